"""The form in which a server takes a request. It begins as the settings say, and changes as the server objects."""

import re
from dataclasses import dataclass, replace
from typing import Any

from evolve.providers.client import CHAT, RESPONSES
from evolve.providers.endpoints import Endpoint
from evolve.providers.refusals import Kind, Refusal
from evolve.records import Prompt

_ONLY_RESPONSES = re.compile(
    r"v1/responses|responses (api|endpoint)|not a chat model|chatCompletion operation does not work", re.IGNORECASE
)
_THE_CAP = re.compile(r"max_?(completion_|output_?)?tokens", re.IGNORECASE)
_LARGEST_CAP = re.compile(r"(?:at most |> |\[1, |less than or equal to `?)(\d+)")
_NO_SYSTEM_MESSAGE = re.compile(
    r"support 'system'|system (role|message).* not (supported|enabled)|developer instruction", re.I
)


@dataclass(frozen=True)
class Dialect:
    path: str
    temperature: float | None
    cap: int | None
    """The most tokens that a reply may have."""
    streams: bool
    cap_field: str = "max_tokens"
    asks_for_usage: bool = True
    """Whether a stream is asked to end with its count of tokens."""
    has_system_message: bool = True

    @classmethod
    def of(cls, endpoint: Endpoint) -> "Dialect":
        settings = endpoint.settings
        path = RESPONSES if settings.api == "responses" else CHAT
        return cls(path, settings.temperature, settings.max_tokens, settings.stream)

    def request(self, endpoint: Endpoint, prompt: Prompt) -> dict[str, Any]:
        extra = dict(endpoint.settings.extra)
        body: dict[str, Any] = {
            "model": endpoint.model,
            "temperature": self.temperature,
            "stream": self.streams or None,
        }
        if self.path == RESPONSES:
            body |= {"instructions": prompt.system, "input": prompt.user, "max_output_tokens": self.cap, "store": False}
            if effort := extra.pop("reasoning_effort", None):
                body["reasoning"] = {"effort": effort}
        else:
            texts = {"system": prompt.system, "user": prompt.user} if self.has_system_message else {"user": prompt.text}
            body |= {"messages": [{"role": role, "content": text} for role, text in texts.items()]}
            body[self.cap_field] = self.cap
            if self.streams and self.asks_for_usage:
                body["stream_options"] = {"include_usage": True}
        return {key: value for key, value in body.items() if value is not None} | extra

    def after(self, refusal: Refusal, may_change_api: bool) -> "tuple[Dialect, str] | None":
        """Returns the dialect that answers a server's objection, and the change in words, if there is one."""
        said = refusal.details
        if self.path == CHAT and may_change_api and refusal.status in (400, 404) and _ONLY_RESPONSES.search(said):
            return replace(self, path=RESPONSES), "is served by the Responses API"
        if refusal.kind is not Kind.MALFORMED:
            return None
        if self.temperature is not None and "temperature" in said.lower():
            return replace(self, temperature=None), f"takes no temperature of {self.temperature:g}, so none is sent"
        if self.cap and _THE_CAP.search(said):
            return self._with_another_cap(said)
        if self.streams and self.asks_for_usage and re.search("stream_options|include_usage", said):
            return replace(self, asks_for_usage=False), "takes no stream_options"
        if self.streams and re.search(r"\bstream", said, re.IGNORECASE):
            return replace(self, streams=False), "does not stream"
        if self.has_system_message and _NO_SYSTEM_MESSAGE.search(said):
            return replace(self, has_system_message=False), "takes no system message, so that begins the prompt"
        return None

    def _with_another_cap(self, said: str) -> "tuple[Dialect, str] | None":
        assert self.cap
        largest = _LARGEST_CAP.search(said)
        if largest and 0 < int(largest[1]) < self.cap:
            return replace(self, cap=int(largest[1])), f"writes at most {int(largest[1]):,} tokens, so that is its cap"
        if self.cap_field == "max_tokens" and "max_completion_tokens" in said:
            return replace(self, cap_field="max_completion_tokens"), "calls its cap max_completion_tokens"
        if re.search("too (large|high)|exceed|greater than|above|range", said, re.IGNORECASE):
            return replace(self, cap=None), f"writes fewer than {self.cap:,} tokens, so no cap is sent"
        return None
