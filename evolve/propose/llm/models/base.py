"""The interface of a model."""

from abc import ABC, abstractmethod

from evolve.config.settings import ModelSettings
from evolve.errors import Fault
from evolve.providers.client import Listener
from evolve.records import Completion, Prompt


class PromptTooLong(Fault):
    """The model's context cannot hold the prompt. The loop tries a shorter one."""

    room: int | None = None
    """The most tokens that a prompt may have, if that is known."""


class LLMInterface(ABC):
    """A model: anything that answers a prompt with a text."""

    listener = Listener()
    """The run replaces it, to hear of notes for the user, and of tokens that were spent in vain."""

    def __init__(self, name: str, settings: ModelSettings) -> None:
        self.name = name
        self.settings = settings

    @abstractmethod
    async def complete(self, prompt: Prompt) -> Completion:
        """Returns the reply, whose token counts are estimated if left at 0. Raise `Fault` to stop the run resumably."""

    async def close(self) -> None:  # noqa: B027 (most have nothing to release)
        """Releases the model's resources. It is called once, when the run ends."""
