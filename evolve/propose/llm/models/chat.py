"""The model behind OpenAI's API, or any server that speaks its chat protocol."""

import os
import re
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from evolve.config.settings import ModelSettings
from evolve.errors import UserError
from evolve.propose.llm.models.base import PromptTooLong, Retrying, TransientError
from evolve.records import Completion, Prompt
from evolve.system.keys import KEY_VARIABLE

_TOO_LONG = re.compile(r"exceed_context_size|context[_ ](length|window|size)|prompt is too long", re.IGNORECASE)
_REMEDIES = {
    401: f"refused the key; check {KEY_VARIABLE}",
    403: f"refused the key; check {KEY_VARIABLE}",
    404: "is unknown to its server; check --model and --base-url",
}


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Response(BaseModel):
    """The body of a completion. We validate it because a 200 may hold an error, a web page or half a body."""

    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class ChatModel(Retrying):
    def __init__(self, name: str, settings: ModelSettings) -> None:
        import openai  # importing takes half a second, which a run with no model should not spend

        super().__init__(name, settings)
        key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (key or settings.base_url or os.environ.get("OPENAI_BASE_URL")):
            raise UserError(f"the model {name} needs a key in {KEY_VARIABLE}, or --base-url for a server of your own")
        if not (key.isascii() and key.isprintable()):
            raise UserError(f"{KEY_VARIABLE} holds characters that no key has; copy it again")
        self._client = openai.AsyncOpenAI(
            api_key=key or "none", base_url=settings.base_url, timeout=settings.timeout, max_retries=0
        )
        self._options = settings.model_dump(include={"temperature", "max_tokens"}, exclude_none=True) | settings.extra

    async def attempt(self, prompt: Prompt) -> Completion:
        import openai

        options = self._options
        messages = [{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}]
        request = {"model": self.name, "messages": messages, **options}
        try:
            body = await self._client.post("/chat/completions", body=request, cast_to=bytes)
            response = _Response.model_validate_json(body)
        except openai.APIConnectionError as error:
            raise TransientError(f"{self._client.base_url}: {error} {error.__cause__ or ''}") from None
        except ValidationError:
            raise TransientError(f"its answer is not a completion: {body.decode(errors='replace')}") from None
        except openai.APIStatusError as error:
            status = error.status_code
            cause = error.message
            if (status in (408, 409, 429) or status >= 500) and error.code != "insufficient_quota":
                raise TransientError(cause, _seconds(error.response.headers.get("retry-after", ""))) from None
            if status == 413 or _TOO_LONG.search(cause):
                raise PromptTooLong(self.fault("cannot hold the prompt", cause)) from None
            accepted = _without_refused(options, cause)
            if status == 400 and accepted != options:
                self._options = accepted
                return await self.attempt(prompt)
            raise self.fault(_REMEDIES.get(status, "refused the request"), cause) from None
        choice = response.choices[0]
        usage = response.usage or _Usage()
        tokens = usage.prompt_tokens or 0, usage.completion_tokens or 0
        return Completion(choice.message.content or "", *tokens, cut_off=choice.finish_reason == "length")

    async def close(self) -> None:
        await self._client.close()


def _seconds(retry_after: str) -> float | None:
    """Returns the wait that a `Retry-After` header asks for, or None if it is not a number."""
    return float(retry_after) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after) else None


def _without_refused(options: dict[str, Any], refusal: str) -> dict[str, Any]:
    """Returns the options without the one that the server refused, or with it renamed.

    Reasoning models take no temperature, and call the limit on tokens `max_completion_tokens`.
    """
    if "temperature" in options and "temperature" in refusal:
        return {key: value for key, value in options.items() if key != "temperature"}
    if "max_completion_tokens" in refusal:
        return {"max_completion_tokens" if key == "max_tokens" else key: value for key, value in options.items()}
    return options
