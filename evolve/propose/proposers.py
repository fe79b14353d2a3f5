"""All the proposers of a run: draws one for each plan, asks it, and stores its child."""

import random
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from evolve import project, state
from evolve.errors import Unusable, UserError
from evolve.execution.executor import Executor
from evolve.propose.base import Child, ProposerContext
from evolve.propose.budget import Budget
from evolve.propose.llm.models import STAND_IN, LLMInterface
from evolve.propose.llm.proposer import ModelProposer
from evolve.propose.plan import Plan
from evolve.propose.registry import proposer_classes
from evolve.records import Program, Prompt, Result
from evolve.search.bandit import Bandit
from evolve.search.history import History
from evolve.source import blocks
from evolve.storage.run import Run
from evolve.tasks.base import Task
from evolve.tasks.learning import learns
from evolve.ui.progress import Observer


class Proposers:
    def __init__(
        self,
        run: Run,
        task: Task[Any],
        models: Mapping[str, LLMInterface],
        history: History,
        budget: Budget,
        observer: Observer,
        executor: Executor,
        evaluate: Callable[[str, Program | None], Awaitable[Result]],
    ) -> None:
        self._run, self._task, self._history = run, task, history
        self._bandit = Bandit(run.settings.search.bandit)
        classes = proposer_classes(run.settings.model)
        self.model_names = [name for name, kind in classes.items() if kind.calls_models]
        """The names of the models and agents among them."""
        has_models = bool(self.model_names)
        context = ProposerContext(
            run, task, history, self._bandit, budget, observer, executor, evaluate, self._store, has_models
        )
        self._by_class = {
            kind: kind(context, models) if issubclass(kind, ModelProposer) else kind(context)
            for kind in dict.fromkeys(classes.values())
        }
        self._by_name = {name: self._by_class[kind] for name, kind in classes.items()}

    def observe(self, program: Program) -> None:
        self._bandit.update(program.draws, self._history.beats_parent(program))
        for proposer in self._by_class.values():
            proposer.observe(program)

    def time_is_up(self) -> None:
        for proposer in self._by_class.values():
            proposer.time_is_up()

    def close(self) -> None:
        for proposer in self._by_class.values():
            proposer.close()

    def preview(self, plan: Plan) -> Prompt | None:
        return self._by_name[plan.draws["model"]].preview(plan)

    async def ask(self, prompts: Iterable[Prompt]) -> str:
        """Returns the answer of the run's first model to the first prompt that fits, if it has a model."""
        for name, proposer in self._by_name.items():
            if isinstance(proposer, ModelProposer) and name.partition(":")[0] != STAND_IN:
                return await proposer.answer(name, prompts)
        return ""

    def add_draws(self, plan: Plan, rng: random.Random) -> Plan:
        """Returns the plan with the draws that it lacks: first its proposer, and then that proposer's own."""
        name = plan.draws.get("model") or self._draw_name(plan, rng)
        if name not in self._by_name:
            raise UserError(f"a plan names the model {name}, but the run has only {', '.join(self._by_name)}")
        return replace(plan, draws={"model": name, **self._by_name[name].draw(plan, rng), **plan.draws})

    def lacks_draws(self, plan: Plan) -> bool:
        proposer = self._by_name.get(plan.draws.get("model", ""))
        return not proposer or any(kind not in plan.draws for kind in proposer.required_draws)

    async def propose(self, plan: Plan, rng: random.Random) -> Program | None:
        """Returns the stored child, or None if the proposer found nothing new. A refused child has its result."""
        name = plan.draws["model"]
        if self._by_name[name].needs_parent and not plan.parent:
            raise UserError(f"{name} needs a parent, and no program has a score; give a --start, or name a --model")
        child = await self._by_name[name].propose(plan, rng)
        if child is None:
            return None
        if not (isinstance(child, Child) and isinstance(child.source, str)):
            raise UserError(f"{name} must return Child(source) or None from propose(), not {child!r:.60}")
        return self._store(plan, child)

    def _draw_name(self, plan: Plan, rng: random.Random) -> str:
        able = [name for name, proposer in self._by_name.items() if plan.parent or not proposer.needs_parent]
        weights = {name: self._run.settings.model.weights.get(name, 1) for name in able or self._by_name}
        return self._bandit.draw("model", weights, rng)

    def _store(self, plan: Plan, child: Child) -> Program:
        parent = child.parent or plan.parent
        if project.is_project(child.source) and not child.refusal:
            try:
                project.check(child.source)
            except Unusable as error:
                child = replace(child, source="", refusal=str(error))
        draws = {**(child.draws or plan.draws), "model": plan.draws["model"]}
        if parent and parent is not plan.parent and "island" in parent.draws:
            draws["island"] = parent.draws["island"]
        program = Program(
            child.source,
            self._by_name[plan.draws["model"]].origin,
            child.reasoning,
            parent.id if parent else None,
            tuple(child.inspiration_ids),
            draws,
            fingerprint="" if child.refusal else self._task.language.fingerprint(child.source),
            attempt=plan.attempt,
            results_seen=plan.results_seen,
        )
        if refusal := child.refusal or self._refusal(program):
            program = replace(program, result=Result.failure("invalid", refusal))
        [program] = self._run.store.add(
            [program], self._run.seconds, child.exchange, child.earlier_exchange_id, child.trial_ids
        )
        self._history.note_stored(program)
        return program

    def _refusal(self, program: Program) -> str:
        """Says why a child is not worth evaluating, if it is not."""
        learns_on = self._run.settings.learning.seconds and learns(program.source)  # so it will differ in its state
        if not learns_on and (original := self._history.duplicate_of(program)):
            which = "its parent" if original == program.parent_id else f"#{original}"
            return f"it is a duplicate of {which}, comments aside"
        try:
            blocks.has_blocks(program.source)
            if state.detach(program.source)[1]:
                return state.ONLY_BY_LEARNING
        except (Unusable, state.MalformedState) as error:
            return str(error)
        return ""
