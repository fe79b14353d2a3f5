"""Reads the body of a reply, in the chat protocol or the Responses API, whether it was streamed or not."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field, NonNegativeInt, ValidationError

from evolve.records import Completion
from evolve.tokens import estimate_tokens

_CUT_OFF = ("length", "model_length", "max_tokens", "max_output_tokens")
_FILTERED = ("content_filter", "refusal")
_SERVER_FAILED = ("error", "failed", "insufficient_system_resource")


def _any_of(*paths: str) -> Any:
    return Field(None, validation_alias=AliasChoices(*(AliasPath(*path.split(".")) for path in paths)))


class _Usage(BaseModel):
    prompt: NonNegativeInt | None = _any_of("prompt_tokens", "input_tokens")
    completion: NonNegativeInt | None = _any_of("completion_tokens", "output_tokens")
    total_tokens: NonNegativeInt | None = None
    cached: NonNegativeInt | None = _any_of(
        "prompt_tokens_details.cached_tokens", "input_tokens_details.cached_tokens", "prompt_cache_hit_tokens"
    )
    thinking: NonNegativeInt | None = _any_of(
        "completion_tokens_details.reasoning_tokens", "output_tokens_details.reasoning_tokens"
    )
    cost: Any = None


class _Part(BaseModel):
    type: str = "text"
    text: str | None = None
    refusal: str | None = None


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    thoughts: Any = _any_of("reasoning_content", "reasoning")


class _Choice(BaseModel):
    message: _Message | None = _any_of("message", "delta")
    finish_reason: str | None = None
    error: Any = None


class _Event(BaseModel):
    """A whole body, or one event of a stream. The fields from `type` on are those of the Responses API."""

    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None
    type: str = ""
    delta: Any = None
    response: "_Event | None" = None
    output: list[_Message] | None = None
    status: Any = None
    why_incomplete: str | None = _any_of("incomplete_details.reason")


@dataclass
class Reply:
    """What has come of a reply. A 200 may hold an error, a web page, or a part of a stream."""

    body: bytes = b""
    streamed: bool = False
    finished: bool = False
    error: Any = None
    """An error inside the body, as the server gave it."""
    usage: _Usage | None = None
    _finish_reason: str = ""
    _refusal: str = ""
    _texts: list[str] = field(default_factory=list)
    _thoughts: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, body: bytes) -> "Reply":
        events = [line[5:].strip() for line in body.splitlines() if line.startswith(b"data:")]
        reply = cls(body, streamed=bool(events))
        for event in filter(None, events or [body]):
            if event == b"[DONE]":
                reply.finished = bool(reply.finished or reply._texts)
                continue
            try:
                reply._take(_Event.model_validate_json(event), event)
            except ValidationError:
                reply.error = reply.error or event.decode(errors="replace")
        return reply

    @property
    def was_billed(self) -> bool:
        """Whether it shows that the model began to work."""
        return bool(self.usage or self._texts or self._thoughts or (self.streamed and not self.error))

    def completion(self, prompt_tokens: int) -> Completion:
        """Returns its text and its tokens. `prompt_tokens` is an estimate, for a server that counts none."""
        text, usage = "".join(self._texts), self.usage or _Usage()
        prompt = usage.prompt or prompt_tokens
        written = estimate_tokens(text + "".join(self._thoughts)) if usage.completion is None else usage.completion
        only_in_the_total = max((usage.total_tokens or 0) - prompt - written, 0)  # as Gemini reports its thinking
        refusal = self._refusal
        if self._finish_reason.startswith(_FILTERED):
            refusal = refusal or f"the reply ended with {self._finish_reason}"
        return Completion(
            text,
            prompt,
            written + only_in_the_total,
            cut_off=self._finish_reason in _CUT_OFF,
            cached_tokens=min(usage.cached or 0, prompt),
            thinking_tokens=usage.thinking or only_in_the_total,
            cost=usage.cost if isinstance(usage.cost, int | float) and 0 <= usage.cost < 1e9 else None,
            refusal=refusal,
        )

    def _take(self, event: _Event, text: bytes) -> None:
        event_type = event.type
        if event_type == "response.output_text.delta":
            self._texts.append(str(event.delta))
        event = event.response or event
        self.usage = event.usage or self.usage
        self.error = self.error or event.error or (text.decode(errors="replace") if event_type == "error" else None)
        for choice in (event.choices or [])[:1]:
            self._add(choice.message or _Message())
            self.error = self.error or choice.error
            if choice.finish_reason or (choice.message and not self.streamed):
                self._finish(choice.finish_reason or "")
        if event.status in ("completed", "incomplete", "failed"):
            if event.output:  # which repeats all that was streamed
                self._texts.clear()
            for item in event.output or ():
                self._add(item)
            self._finish(event.why_incomplete or event.status)

    def _add(self, message: _Message) -> None:
        """Mistral gives a list of parts, with the model's thinking among them."""
        parts = message.content if isinstance(message.content, list) else [_Part(text=message.content)]
        self._texts += [part.text for part in parts if part.text and part.type in ("text", "output_text")]
        self._refusal += "".join(filter(None, [message.refusal, *(part.refusal for part in parts)]))
        if message.thoughts:
            self._thoughts.append(str(message.thoughts))

    def _finish(self, reason: str) -> None:
        self.finished, self._finish_reason = True, reason
        if reason in _SERVER_FAILED:
            self.error = self.error or f"the reply ended with {reason}"
