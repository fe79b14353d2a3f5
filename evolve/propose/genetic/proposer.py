"""Mutation as a proposer."""

import random
from collections.abc import Sequence
from typing import Any

from evolve.config.settings import Settings
from evolve.propose.base import Child, Proposer
from evolve.propose.genetic.mutation import OPERATORS, mutable, mutate
from evolve.propose.plan import Plan
from evolve.records import Program
from evolve.tasks.base import Task


class MutationProposer(Proposer):
    origin = "mutation"

    @classmethod
    def objection(cls, starts: Sequence[Program], task: Task[Any], settings: Settings) -> str:
        if not starts:
            return "with no starting program there is nothing to mutate; give a --start, or name a --model"
        if not any(mutable(start.source, task.vocabulary, task.language) for start in starts):
            return "the start has nothing for mutation to change; mark a constant with `# tune 1..9`, or name a --model"
        return ""

    async def propose(self, plan: Plan, rng: random.Random) -> Child | None:
        assert plan.parent
        search, task = self.settings.search, self.task
        weights = self.context.bandit.weights("operator", {name: OPERATORS[name] for name in search.operators})
        mutant = mutate(
            plan.parent, plan.inspirations, task.vocabulary, rng, self.history, weights, task.language, search.steps
        )
        if mutant is None:
            return None
        return Child(mutant.source, mutant.reasoning, mutant.inspiration_ids, {**plan.draws, **mutant.draws})
