"""From a plan to a stored child, by mutation or by asking a model."""

import random
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from evolve.config.plugins import load_class
from evolve.config.settings import MUTATION, Settings
from evolve.errors import Unusable, UserError
from evolve.propose.genetic.mutation import OPERATORS, mutate
from evolve.propose.llm.advice import Adviser
from evolve.propose.llm.edits.reading import read_child
from evolve.propose.llm.edits.replies import fenced
from evolve.propose.llm.models import LLMInterface
from evolve.propose.llm.models.stand_in import Scripted, is_stand_in
from evolve.propose.llm.prompts import ContextBuilder
from evolve.propose.llm.requests import NoPromptFits, Requests
from evolve.propose.plan import Plan
from evolve.records import Exchange, Program, Prompt, Result
from evolve.search.bandit import Bandit
from evolve.search.history import History
from evolve.search.selection import INDEPENDENT, Sample
from evolve.storage.run import Run
from evolve.tasks.base import Task
from evolve.ui.progress import Observer

_EDITS = {"diff": 0.6, "rewrite": 0.3, "crossover": 0.1}
_SHORT_PROGRAM = 4000
_QUOTED = 12_000
"""How much of a refused reply its repair shows."""


def context_builder(task: Task[Any], settings: Settings) -> ContextBuilder:
    return load_class(settings.prompt.builder, ContextBuilder, {"templates": ContextBuilder})(task, settings)


class Proposer:
    def __init__(
        self, run: Run, task: Task[Any], models: Mapping[str, LLMInterface], history: History, observer: Observer
    ) -> None:
        self._run, self._task, self._history = run, task, history
        self._settings = settings = run.settings
        self._context = context_builder(task, settings)
        self._bandit = Bandit(settings.search.bandit)
        self._learns = learns = settings.search.name.lower() != INDEPENDENT
        """Whether a prompt may tell of earlier children."""
        self._adviser = Adviser(settings.prompt.advice_every * learns, run.store.pages() if learns else (), history)
        self.requests = Requests(models, settings, run.store.counts(), observer)

    def observe(self, program: Program) -> None:
        self._bandit.update(program.draws, self._history.beats_parent(program))
        self._adviser.observe(program)

    def plan(self, sample: Sample | None, rng: random.Random) -> Plan:
        """Draw who makes the child, and what they are asked."""
        parent, inspirations, island = sample or (None, (), None)
        model, prompt = self._settings.model, self._settings.prompt
        sources = {name: model.weights.get(name, 1) for name in model.names or [MUTATION] if parent or name != MUTATION}
        draws = {"model": self._bandit.draw("model", sources, rng)} | (
            {} if island is None else {"island": str(island)}
        )
        if draws["model"] != MUTATION:
            edits = {
                str(edit): _EDITS[edit] for edit in prompt.edits if parent and (inspirations or edit != "crossover")
            }
            if parent and "rewrite" in edits:  # a long program is dear to write out
                edits["rewrite"] *= min(_SHORT_PROGRAM / len(parent.source or " "), 1)
            draws["edit"] = self._bandit.draw("edit", edits or {"rewrite": 1.0}, rng)
            draws["imperative"] = self._bandit.draw("imperative", dict.fromkeys(prompt.imperatives, 1), rng)
            draws["variation"] = self._bandit.draw("variation", dict.fromkeys(prompt.variations, 1), rng)
            draws["advice"] = self._adviser.draw(self._bandit, rng)
        return Plan(parent, inspirations, draws)

    async def propose(self, plan: Plan, rng: random.Random) -> Program | None:
        """None if mutation finds nothing new. A child with no usable source already has its result."""
        if plan.draws["model"] == MUTATION:
            child = self._mutate(plan, rng)
            return child and self._store(child)
        if is_stand_in(plan.draws["model"]):
            return await self._ask_stand_in(plan, rng)
        if self._adviser.claim():
            await self._rewrite_advice(plan.draws["model"])
        return await self._ask(plan)

    def _mutate(self, plan: Plan, rng: random.Random) -> Program | None:
        assert plan.parent
        weights = self._bandit.weights("operator", {name: OPERATORS[name] for name in self._settings.search.operators})
        grammar, language, steps = self._task.vocabulary, self._task.language, self._settings.search.steps
        child = mutate(plan.parent, plan.inspirations, grammar, rng, self._history, weights, language, steps)
        return child and replace(child, draws={**plan.draws, **child.draws})

    async def _ask_stand_in(self, plan: Plan, rng: random.Random) -> Program:
        """When mutation finds nothing new it repeats the parent, as a model out of ideas does."""
        if not plan.parent:
            raise UserError("a stand-in only mutates, so it needs a starting program; give a --start")
        child = self._mutate(plan, rng) or replace(plan.parent, reasoning="", draws=dict(plan.draws))
        script = f"{child.reasoning}\n\n{fenced(child.source, self._task.language.name)}"
        return await self._ask(replace(plan, draws=child.draws), script)

    def _prompt(self, plan: Plan, script: str) -> Prompt:
        prompt = self._context.build(plan)
        return Scripted(prompt.system, prompt.user, script) if script else prompt

    async def _ask(self, plan: Plan, script: str = "") -> Program:
        plan = replace(
            plan,
            inspirations=plan.inspirations[:1] if plan.draws.get("edit") == "crossover" else plan.inspirations,
            lineage=self._history.lineage(plan.parent) if self._settings.prompt.reasoning else (),
            setbacks=self._history.setbacks(plan.parent) if self._learns else (),
            advice=self._adviser.text(plan.draws.get("advice", "")),
        )
        options = ((shorter, self._prompt(shorter, script)) for shorter in plan.shorter())
        plan, first = await self.requests.ask(plan.draws["model"], "child", options)
        child = self._read(first, plan)
        if not child.result or script or not self._settings.prompt.repair or self.requests.spent_budget:
            return self._store(child, first)
        earlier = self._run.store.add_exchange(first)  # paid for, whatever becomes of the repair
        replies = (first.completion.text[:_QUOTED], first.completion.text[:500])
        repairs = ((None, self._context.repair(first.prompt, reply, child.result.message)) for reply in replies)
        try:
            _, second = await self.requests.ask(first.model, "repair", repairs)
        except NoPromptFits:
            return self._store(child, earlier=earlier)
        except BaseException:
            self._store(child, earlier=earlier)
            raise
        return self._store(self._read(second, plan), second, earlier)

    def _read(self, exchange: Exchange, plan: Plan) -> Program:
        parent, inspirations = plan.parent, tuple(program.id for program in plan.inspirations)
        child = Program("", "model", "", parent.id if parent else None, inspirations, dict(plan.draws))
        try:
            reasoning, source = read_child(
                exchange.completion, parent.source if parent else "", self._task, self._settings.longest_program
            )
        except Unusable as error:
            return replace(child, result=Result.failure("invalid", str(error)))
        return replace(child, source=source, reasoning=reasoning)

    def _store(self, child: Program, exchange: Exchange | None = None, earlier: int | None = None) -> Program:
        if not child.result:
            child = replace(child, fingerprint=self._task.language.fingerprint(child.source))
            if twin := self._history.twin_of(child):
                same = "its parent" if twin == child.parent_id else f"#{twin}"
                child = replace(child, result=Result.failure("invalid", f"it is a duplicate of {same}, comments aside"))
        [child] = self._run.store.add([child], self._run.seconds, exchange, earlier)
        self._history.note_stored(child)
        return child

    async def _rewrite_advice(self, model: str) -> None:
        with suppress(NoPromptFits):
            options = ((None, prompt) for prompt in self._adviser.prompts(self._context))
            _, exchange = await self.requests.ask(model, "advice", options)
            self._adviser.add(self._run.store.add_page(self._adviser.page_from(exchange.completion.text), exchange))
