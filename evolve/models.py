"""Where completions come from."""

import json
import os
from abc import ABC, abstractmethod
from typing import Any

from evolve.errors import Fault, UserError
from evolve.records import Completion, Prompt
from evolve.settings import ModelSettings

KEY_VARIABLE = "OPENAI_API_KEY"


class LLMInterface(ABC):
    def __init__(self, name: str, settings: ModelSettings) -> None:
        self.name, self.settings = name, settings

    @abstractmethod
    async def complete(self, prompt: Prompt) -> Completion:
        """Raise `Fault` to end the run, resumably."""

    async def close(self) -> None:  # noqa: B027 (most have nothing to release)
        """Called once, when the run ends."""


class OpenAIModel(LLMInterface):
    """OpenAI, or any server that speaks its chat protocol."""

    def __init__(self, name: str, settings: ModelSettings) -> None:
        import openai  # half a second, which a run with no model should not pay

        super().__init__(name, settings)
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key or settings.base_url or os.environ.get("OPENAI_BASE_URL")):
            raise UserError(f"the model {name} needs a key in {KEY_VARIABLE}, or --base-url for a server of your own")
        self._client = openai.AsyncOpenAI(
            api_key=self._key or "none", base_url=settings.base_url, timeout=settings.timeout, max_retries=5
        )

    async def complete(self, prompt: Prompt) -> Completion:
        import openai

        # Reasoning models refuse these, so they are sent only when the user sets them.
        options: dict[str, Any] = self.settings.model_dump(include={"temperature", "max_tokens"}, exclude_none=True)
        messages: Any = [{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}]
        try:
            response = await self._client.chat.completions.create(model=self.name, messages=messages, **options)
        except (openai.OpenAIError, json.JSONDecodeError) as error:
            raise self._fault(str(error)) from None
        if not getattr(response, "choices", None):
            raise self._fault(f"its answer is not a completion: {response}")
        choice, usage = response.choices[0], response.usage
        return Completion(
            choice.message.content or "",
            prompt_tokens=(usage and usage.prompt_tokens) or 0,
            completion_tokens=(usage and usage.completion_tokens) or 0,
            cut_off=choice.finish_reason == "length",
        )

    async def close(self) -> None:
        await self._client.close()

    def _fault(self, cause: str) -> Fault:
        cause = cause.replace(self._key, "[key]") if self._key else cause
        return Fault(f"the model {self.name} at {self._client.base_url} failed: {cause[:300]}")
