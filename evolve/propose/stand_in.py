"""`stand-in:RATE`: mutation at a model's pace, for measuring how a run scales with no model at hand."""

import asyncio
import math
import random
from collections.abc import Mapping
from dataclasses import dataclass, replace

from evolve.config.settings import ModelSettings
from evolve.errors import UserError
from evolve.propose.base import Child, ProposerContext
from evolve.propose.genetic.proposer import MutationProposer
from evolve.propose.llm.edits.replies import fenced
from evolve.propose.llm.models import STAND_IN, LLMInterface, estimate_tokens
from evolve.propose.llm.proposer import ModelProposer
from evolve.propose.plan import Plan
from evolve.records import Completion, Prompt


def is_stand_in(name: str) -> bool:
    return name.partition(":")[0] == STAND_IN


@dataclass(frozen=True)
class Scripted(Prompt):
    """A prompt that brings its own reply."""

    reply: str


class StandIn(LLMInterface):
    """Returns the reply that mutation wrote for it, at RATE tokens a second for each request."""

    def __init__(self, name: str, settings: ModelSettings) -> None:
        super().__init__(name, settings)
        try:
            self._rate = float(name.partition(":")[2])
        except ValueError:
            self._rate = math.nan
        if not self._rate > 0:
            raise UserError(f"{name} needs a rate in tokens a second, as in {STAND_IN}:100")

    async def complete(self, prompt: Prompt) -> Completion:
        assert isinstance(prompt, Scripted)
        await asyncio.sleep(estimate_tokens(prompt.reply) / self._rate)
        return Completion(prompt.reply)


class StandInProposer(ModelProposer):
    """Builds and counts each prompt as for a model, but mutation writes the reply."""

    needs_parent = True

    def __init__(self, context: ProposerContext, models: Mapping[str, LLMInterface]) -> None:
        super().__init__(context, models)
        self._mutation = MutationProposer(context)

    @staticmethod
    def open_model(name: str, settings: ModelSettings) -> LLMInterface:
        return StandIn(name, settings)

    async def propose(self, plan: Plan, rng: random.Random) -> Child | None:
        """When mutation finds nothing new, the reply repeats the parent, as that of a model out of ideas does."""
        assert plan.parent
        mutant = await self._mutation.propose(plan, rng) or Child(plan.parent.source)
        reply = f"{mutant.reasoning}\n\n{fenced(mutant.source, self.task.language.name)}"

        def build(plan: Plan) -> Prompt:
            prompt = self._builder.build(plan)
            return Scripted(prompt.system, prompt.user, reply)

        _, child = await self._ask(replace(plan, draws=mutant.draws or plan.draws), build)
        return child
