"""Language models as a proposer: builds a prompt, reads the reply, and asks once more if the reply is unusable."""

import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from evolve.config.settings import ModelSettings
from evolve.errors import BudgetSpent, Unusable
from evolve.project import is_project
from evolve.propose.base import Child, Proposer, ProposerContext
from evolve.propose.llm.advice import Adviser
from evolve.propose.llm.edits.reading import read_child
from evolve.propose.llm.edits.replies import split_thoughts
from evolve.propose.llm.models import LLMInterface, model_class
from evolve.propose.llm.prompts import context_builder
from evolve.propose.llm.requests import NoPromptFits, Requests
from evolve.propose.plan import Plan
from evolve.records import Exchange, Program, Prompt
from evolve.search.selection import INDEPENDENT

_EDIT_WEIGHTS = {"diff": 0.6, "rewrite": 0.3, "crossover": 0.1}
_SHORT_PROGRAM = 4000
"""Rewrites of a program with more characters than this are drawn less often, since they cost more tokens."""
_TINY_PROGRAM, _SMALL_CHANGES = 600, ("tweak", "fix")
"""Only a program that is no longer than this is rewritten whole for a small change."""
_ANCESTORS_LEFT_OUT = 10
_QUOTED_LENGTHS = (12_000, 500)
"""How much of a refused reply the request for its repair shows: the first of these that fits."""


class ModelProposer(Proposer):
    """Serves all the models of a run. A plan names its model in `draws["model"]`."""

    origin = "model"
    needs_parent = False
    calls_models = True
    required_draws = ("edit", "imperative", "variation")

    def __init__(self, context: ProposerContext, models: Mapping[str, LLMInterface]) -> None:
        super().__init__(context)
        self._builder = context_builder(self.task, self.settings)
        self._requests = Requests(models, self.settings, context.budget, context.observer)
        self._task_has_own_prompt = bool(self.task.templates and (self.task.templates / "prompt.jinja").exists())
        if self.settings.search.name.lower() != INDEPENDENT:
            self._adviser = Adviser(self.settings.prompt.advice_every, context.run.store.advice(), self.history)
        else:
            self._adviser = Adviser(0, (), self.history)

    @staticmethod
    def open_model(name: str, settings: ModelSettings) -> LLMInterface:
        return model_class(name)(name, settings)

    def draw(self, plan: Plan, rng: random.Random) -> Mapping[str, str]:
        bandit, prompt = self.context.bandit, self.settings.prompt
        weights = self._edit_weights(plan)
        draws = {
            "edit": bandit.draw("edit", weights, rng),
            "imperative": bandit.draw("imperative", dict.fromkeys(prompt.imperatives, 1), rng),
            "variation": bandit.draw("variation", dict.fromkeys(prompt.variations, 1), rng),
            "advice": self._adviser.draw(bandit, rng),
        }
        is_long = plan.parent and len(plan.parent.source) > _TINY_PROGRAM
        if is_long and draws["edit"] == "rewrite" and draws["imperative"] in _SMALL_CHANGES and "diff" in weights:
            draws["edit"] = "diff"
        return draws

    def observe(self, program: Program) -> None:
        self._adviser.observe(program)

    def time_is_up(self) -> None:
        self._requests.report_cancelled()

    async def propose(self, plan: Plan, rng: random.Random) -> Child | None:
        if self._adviser.claim():
            await self._rewrite_advice(plan.draws["model"])
        plan, child = await self._ask(plan, self._builder.build)
        assert child.exchange
        if child.refusal and self.settings.prompt.repair and not child.exchange.completion.refusal:
            return await self._repair(plan, child)
        return child

    def preview(self, plan: Plan) -> Prompt:
        prompts = ((None, self._builder.build(shorter)) for shorter in self._filled_in(plan).shorter())
        return next(self._requests.fitting(plan.draws["model"], prompts))[1]

    async def answer(self, model: str, prompts: Iterable[Prompt]) -> str:
        """Asks a controller's question. The answer is empty if no prompt fits, or the run's tokens are spent."""
        try:
            _, exchange = await self._requests.ask(model, "controller", ((None, prompt) for prompt in prompts))
        except (NoPromptFits, BudgetSpent):
            return ""
        self.context.run.store.add_exchange(exchange)
        return split_thoughts(exchange.completion.text)[1].strip()

    def _edit_weights(self, plan: Plan) -> dict[str, float]:
        if not plan.parent:
            return {"rewrite": 1.0}
        weights = {str(edit): _EDIT_WEIGHTS[edit] for edit in self.settings.prompt.edits}
        if not self._inspirations(plan):
            weights.pop("crossover", None)
        if is_project(plan.parent.source):
            return {"diff": _EDIT_WEIGHTS["diff"]} | {edit: weights[edit] for edit in weights.keys() & {"crossover"}}
        if "rewrite" in weights:
            weights["rewrite"] *= min(_SHORT_PROGRAM / max(len(plan.parent.source), 1), 1)
        return weights or {"rewrite": 1.0}

    def _inspirations(self, plan: Plan) -> Sequence[Program]:
        """Returns the inspirations that are worth their tokens. A task with a prompt of its own is given them all.

        Our own prompts tell of the parent's ancestors in words, so the weaker of those are not shown again.
        """
        parent = plan.parent
        if not parent or self._task_has_own_prompt:
            return plan.inspirations
        ancestors = [] if self.settings.prompt.templates else self.history.ancestry(parent, _ANCESTORS_LEFT_OUT)
        outgrown = {each.id for each in ancestors if each.scored and parent.scored and each.score < parent.score}
        others = (other for other in plan.inspirations if other.id not in outgrown)
        return [other for other in others if not self.history.far_weaker(other, than=parent)]

    async def _ask(self, plan: Plan, build: Callable[[Plan], Prompt]) -> tuple[Plan, Child]:
        """Sends the longest form of the plan's prompt that fits. Returns that form of the plan, and its child."""
        options = ((shorter, build(shorter)) for shorter in self._filled_in(plan).shorter())
        plan, exchange = await self._requests.ask(plan.draws["model"], "child", options)
        return plan, self._read(exchange, plan)

    def _filled_in(self, plan: Plan) -> Plan:
        """Returns the plan with all that its prompt may show."""
        inspirations = self._inspirations(plan)
        if plan.draws.get("edit") == "crossover":
            inspirations = inspirations[:1]
            if not inspirations:  # a controller changed the plan after its edit was drawn
                plan = replace(plan, draws={**plan.draws, "edit": "rewrite"})
        plan = replace(plan, inspirations=inspirations, advice=self._adviser.text(plan.draws.get("advice", "")))
        return plan.with_history(self.history, self.settings)

    async def _repair(self, plan: Plan, refused: Child) -> Child:
        """Tells the model why its reply was refused. The first reply is stored at once, since it is paid for."""
        first = refused.exchange
        assert first
        first_id = self.context.run.store.add_exchange(first)
        refused = replace(refused, exchange=None, earlier_exchange_id=first_id)
        quotations = (first.completion.text[:length] for length in _QUOTED_LENGTHS)
        options = ((None, self._builder.repair(first.prompt, reply, refused.refusal)) for reply in quotations)
        try:
            _, second = await self._requests.ask(first.model, "repair", options)
        except (NoPromptFits, BudgetSpent):
            return refused
        except BaseException:
            self.context.store(plan, refused)
            raise
        return replace(self._read(second, plan), earlier_exchange_id=first_id)

    def _read(self, exchange: Exchange, plan: Plan) -> Child:
        child = Child("", "", tuple(program.id for program in plan.inspirations), plan.draws, exchange=exchange)
        if exchange.completion.refusal:
            return replace(child, refusal=exchange.completion.refusal)
        parent = plan.parent.source if plan.parent else ""
        try:
            reasoning, source = read_child(exchange.completion, parent, self.task, self.settings.longest_program)
        except Unusable as error:
            return replace(child, refusal=str(error))
        return replace(child, source=source, reasoning=reasoning)

    async def _rewrite_advice(self, model: str) -> None:
        with suppress(NoPromptFits):
            options = ((None, prompt) for prompt in self._adviser.prompts(self._builder))
            _, exchange = await self._requests.ask(model, "advice", options)
            advice = self._adviser.read(exchange.completion.text)
            self._adviser.add(self.context.run.store.add_advice(advice, exchange))
