"""`stand-in:RATE`: mutation at a model's pace, for measuring how a run scales with no model at hand."""

import asyncio
import math
from dataclasses import dataclass

from evolve.config.settings import ModelSettings
from evolve.errors import UserError
from evolve.propose.llm.models.base import LLMInterface, estimate_tokens
from evolve.records import Completion, Prompt

STAND_IN = "stand-in"


def is_stand_in(name: str) -> bool:
    return name.partition(":")[0] == STAND_IN


@dataclass(frozen=True)
class Scripted(Prompt):
    """A prompt that brings its own reply."""

    reply: str


class StandIn(LLMInterface):
    """Recites the reply that mutation wrote for it, at RATE tokens a second for each request."""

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
