"""The interface of a model, and the retrying that ours share."""

import asyncio
import os
import random
from abc import ABC, abstractmethod

from evolve.config.settings import ModelSettings
from evolve.errors import Fault
from evolve.records import Completion, Prompt

KEY_VARIABLE = "OPENAI_API_KEY"
CHARACTERS_PER_TOKEN = 3
"""Code runs at three to four, so estimates err on the high side."""

_SHORTEST_SECRET = 8
_LONGEST_WAIT = 120


class PromptTooLong(Fault):
    """The model's context cannot hold the prompt. The loop tries a shorter one."""


class PassingFault(Exception):
    """Worth another try, after `wait` seconds if the server named them."""

    def __init__(self, cause: str, wait: float | None = None) -> None:
        super().__init__(cause)
        self.wait = wait


class LLMInterface(ABC):
    def __init__(self, name: str, settings: ModelSettings) -> None:
        self.name, self.settings = name, settings

    @abstractmethod
    async def complete(self, prompt: Prompt) -> Completion:
        """Raise `Fault` to end the run, resumably. Tokens that are left at 0 are estimated."""

    async def close(self) -> None:  # noqa: B027 (most have nothing to release)
        """Called once, when the run ends."""


class Retrying(LLMInterface):
    @abstractmethod
    async def attempt(self, prompt: Prompt) -> Completion: ...

    async def complete(self, prompt: Prompt) -> Completion:
        failures = 0
        while True:
            try:
                return await self.attempt(prompt)
            except PassingFault as fault:
                wait = min(2**failures, 60) * random.uniform(0.4, 0.6) if fault.wait is None else fault.wait
                failures += 1
                if wait > _LONGEST_WAIT:
                    raise self.fault(f"asks for a wait of {wait:.0f} s", str(fault)) from None
                if failures > self.settings.retries:
                    raise self.fault(f"failed {failures} times in a row", str(fault)) from None
                await asyncio.sleep(wait)

    def fault(self, what: str, detail: str) -> Fault:
        return Fault(f"the model {self.name} {what}: {redact(detail)[:400]}")


def estimate_tokens(text: str) -> int:
    return -(-len(text) // CHARACTERS_PER_TOKEN)


def redact(text: str) -> str:
    """Without the key. A short one is a local server's placeholder, and could be any word of a program."""
    key = os.environ.get(KEY_VARIABLE, "").strip()
    return text.replace(key, "[key]") if len(key) >= _SHORTEST_SECRET else text
