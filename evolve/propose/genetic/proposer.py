"""Mutation as a proposer."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from evolve.config.settings import Settings
from evolve.propose.base import Child, Proposer
from evolve.propose.genetic.mutation import OPERATORS, mutable, mutate
from evolve.propose.plan import Plan
from evolve.records import Program
from evolve.source.project_marks import genome_of
from evolve.state import attach
from evolve.tasks.base import Task
from evolve.tasks.learning import learns

_GENERAL, _LEARN_ON = "constants and terms", "learn on"
_GENERAL_BESIDE_LEARNING = 4.0
"""How many children get a general mutation for each one that only learns on, if the task has no operators."""


class MutationProposer(Proposer):
    origin = "mutation"

    @classmethod
    def objection(cls, starts: Sequence[Program], task: Task[Any], settings: Settings) -> str:
        if not starts:
            return "with no starting program there is nothing to mutate; give a --start, or name a --model"
        sources = [start.source for start in starts]
        if not any(
            mutable(source, task.vocabulary, task.language) or _more_operators(source, task, settings)
            for source in sources
        ):
            return "the start has nothing for mutation to change; mark a constant with `# tune 1..9`, or name a --model"
        return ""

    async def propose(self, plan: Plan, rng: random.Random) -> Child | None:
        assert plan.parent
        more = _more_operators(plan.parent.source, self.task, self.settings)
        if not more:
            return self._mutate_source(plan, rng)
        if genome_of(plan.parent.source, self.task.vocabulary, self.task.language).has_choices:
            more[_GENERAL] = 1.0 if self.task.operators(plan.parent.source) else _GENERAL_BESIDE_LEARNING
        operator = self.context.bandit.draw("kind", more, rng)
        plan = replace(plan, draws={**plan.draws, "kind": operator})
        assert plan.parent
        if operator == _GENERAL:
            return self._mutate_source(plan, rng)
        if operator == _LEARN_ON:
            return Child(plan.parent.source, "learned on, with no change", draws=plan.draws)
        text = attach(plan.parent.source, self.context.run.store.state(plan.parent.state) or b"")
        changed = await self.task.mutate(operator, text, rng.getrandbits(32), self.context.executor)
        return Child(*changed, draws=plan.draws) if changed else None

    def _mutate_source(self, plan: Plan, rng: random.Random) -> Child | None:
        """Applies the operators on marked constants and terms."""
        assert plan.parent
        search, task = self.settings.search, self.task
        weights = self.context.bandit.weights("operator", {name: OPERATORS[name] for name in search.operators})
        seen = {plan.parent.source} if _learns(plan.parent.source, self.settings) else self.history
        mutant = mutate(
            plan.parent, plan.inspirations, task.vocabulary, rng, seen, weights, task.language, search.steps
        )
        if mutant is None:
            return None
        return Child(mutant.source, mutant.reasoning, mutant.inspiration_ids, {**plan.draws, **mutant.draws})


def _learns(source: str, settings: Settings) -> bool:
    return bool(settings.learning.seconds) and learns(source)


def _more_operators(source: str, task: Task[Any], settings: Settings) -> dict[str, float]:
    """Returns the task's own operators for a program and, if it learns, the one that changes nothing."""
    operators = dict(task.operators(source))
    if _learns(source, settings):
        operators[_LEARN_ON] = 1.0
    return operators
