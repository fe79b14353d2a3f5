"""The interface of a model, and the retry logic that the built-in models share."""

import asyncio
import random
from abc import ABC, abstractmethod

from evolve.config.settings import ModelSettings
from evolve.errors import Fault
from evolve.records import Completion, Prompt
from evolve.system.keys import redact

_LONGEST_WAIT = 120


class PromptTooLong(Fault):
    """The model's context cannot hold the prompt. The loop tries a shorter one."""


class TransientError(Exception):
    """A temporary failure that is worth retrying, after `wait` seconds if the server asked for that."""

    def __init__(self, cause: str, wait: float | None = None) -> None:
        super().__init__(cause)
        self.wait = wait


class LLMInterface(ABC):
    """A model: anything that answers a prompt with a text."""

    def __init__(self, name: str, settings: ModelSettings) -> None:
        self.name = name
        self.settings = settings

    @abstractmethod
    async def complete(self, prompt: Prompt) -> Completion:
        """Returns the reply, whose token counts are estimated if left at 0. Raise `Fault` to stop the run resumably."""

    async def close(self) -> None:  # noqa: B027 (most have nothing to release)
        """Releases the model's resources. It is called once, when the run ends."""


class Retrying(LLMInterface):
    """A model that repeats `attempt` with exponential backoff for as long as it raises `TransientError`."""

    @abstractmethod
    async def attempt(self, prompt: Prompt) -> Completion: ...

    async def complete(self, prompt: Prompt) -> Completion:
        failures = 0
        while True:
            try:
                return await self.attempt(prompt)
            except TransientError as fault:
                wait = fault.wait
                if wait is None:
                    wait = min(2**failures, 60) * random.uniform(0.4, 0.6)
                failures += 1
                if wait > _LONGEST_WAIT:
                    raise self.fault(f"asks for a wait of {wait:.0f} s", str(fault)) from None
                if failures > self.settings.retries:
                    raise self.fault(f"failed {failures} times in a row", str(fault)) from None
                await asyncio.sleep(wait)

    def fault(self, what: str, detail: str) -> Fault:
        return Fault(f"the model {self.name} {what}: {redact(detail)[:400]}")
