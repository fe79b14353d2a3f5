"""Reads a server's error, in whichever shape it comes, and decides what kind it is."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import Any

from evolve.system.keys import redact


class Kind(Enum):
    PASSING = auto()
    """A fault that may be gone at the next try."""
    LIMIT = auto()
    """A rate limit, to be waited out."""
    TOO_LONG = auto()
    """A shorter prompt may be accepted."""
    MODERATED = auto()
    """This prompt is refused for its content, and others may be accepted."""
    MALFORMED = auto()
    """The request has a field or a value that the server does not take."""
    SET_UP = auto()
    """No request can work until the user mends something: the key, the name, the address or the account."""


_UNPAID = re.compile(r"insufficient_quota|credit balance|billing_hard_limit|limit: 0\b", re.IGNORECASE)
_TOO_LONG = re.compile(
    r"context[_ ](length|window|size|limit)|maximum (model|prompt|sequence) length|(prompt|input|string) (is )?too long"
    r"|too many (input )?tokens|too large for model|tokens? (count .*)?exceeds? the|`inputs` tokens \+"
    r"|reduce the length of the messages|while limit is \d",
    re.IGNORECASE,
)
_OVER_THE_RATE_LIMIT_ALONE = re.compile(r"request too large", re.IGNORECASE)
_MODERATED = re.compile(
    r"invalid_prompt|content[_ ](filter|policy|management)|moderation|flagged|prohibited_content|content exists risk",
    re.IGNORECASE,
)
_BAD_KEY = re.compile(r"api[_ ]key", re.IGNORECASE)
_WAIT = re.compile(
    r'(?:(?:retry|try again) (?:in|after) |"retryDelay": ")(?:(\d+)m(?!s))?(\d+(?:\.\d+)?) ?(ms|s)', re.I
)
_LONGEST_WORDS = 600


class Refusal(Exception):
    """An error from a model's server. Its text is the server's own words."""

    def __init__(self, status: int, body: Any, headers: Mapping[str, str] | None = None) -> None:
        """`body` is text or parsed JSON. An error that came with the status 200 may name its own."""
        error = _innermost(body)
        super().__init__(redact(_words(error))[:_LONGEST_WORDS] or f"status {status}, with no message")
        code = error.get("code")
        self.status = code if status == 200 and isinstance(code, int) and code >= 400 else status
        self.details = " ".join([str(self), *(str(error.get(key) or "") for key in ("code", "type", "param"))])
        """The words, and the codes that came with them."""
        self.kind = _kind(self.status, self.details)
        self.wait = _wait(headers or {}, json.dumps(error))
        """The seconds that the server asks us to wait, or None."""

    @property
    def is_about_the_key(self) -> bool:
        return self.status == 401 or (self.status in (400, 403) and bool(_BAD_KEY.search(self.details)))


def _innermost(body: Any) -> dict[str, Any]:
    """Returns the object that describes the error. Gemini wraps it in a list, and LM Studio gives only a text."""
    if isinstance(body, str):
        with suppress(ValueError, RecursionError):
            body = json.loads(body)
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict) and isinstance(body.get("error"), dict):
        body = body["error"]
    return body if isinstance(body, dict) else {"message": body}


def _words(error: Mapping[str, Any]) -> str:
    """OpenRouter puts the cause in `metadata`. Its `flagged_input` is left out, since that is a part of our prompt."""
    metadata = error["metadata"] if isinstance(error.get("metadata"), dict) else {}
    parts = [*map(error.get, ("error", "message", "detail")), metadata.get("raw"), metadata.get("reasons")]
    said = ": ".join(part if isinstance(part, str) else json.dumps(part) for part in parts if part)
    return " ".join((said or (json.dumps(error) if any(error.values()) else "")).split())


def _kind(status: int, details: str) -> Kind:
    if status in (401, 402) or _UNPAID.search(details):
        return Kind.SET_UP
    if status == 429:
        return Kind.TOO_LONG if _OVER_THE_RATE_LIMIT_ALONE.search(details) else Kind.LIMIT
    if status == 413 or _TOO_LONG.search(details):
        return Kind.TOO_LONG
    if status in (200, 400, 403, 451) and _MODERATED.search(details):
        return Kind.MODERATED
    if status in (200, 408, 409) or status >= 500:
        return Kind.PASSING
    return Kind.MALFORMED if status in (400, 422) and not _BAD_KEY.search(details) else Kind.SET_UP


def _wait(headers: Mapping[str, str], error: str) -> float | None:
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", headers.get(header, "")):
            return float(headers[header]) * unit
    with suppress(ValueError):
        return max(parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time(), 0)
    if found := _WAIT.search(error):
        return 60 * int(found[1] or 0) + float(found[2]) / (1000 if found[3] == "ms" else 1)
    return None
