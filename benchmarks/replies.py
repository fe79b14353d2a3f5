"""Sends the judge's requests to a Python candidate, and validates the untrusted replies."""

from typing import Literal, TypeVar

from pydantic import BaseModel, ValidationError

from evolve.api import Result, Status
from evolve.sandbox import Died, Overtime, SandboxedProcess


class Rejected(Exception):
    """Ends an evaluation with no score."""

    def __init__(self, message: str, status: Status = "invalid") -> None:
        super().__init__(message)
        self.result = Result.failure(status, message[:3000])


class Reply(BaseModel):
    status: Literal["ok", "invalid", "error"] = "ok"
    message: str = ""


R = TypeVar("R", bound=Reply)


def ask(process: SandboxedProcess, request: bytes, seconds: float) -> bytes:
    """Returns the reply to a request. `seconds` covers all requests since the process's clock was last reset."""
    try:
        return process.ask(request, int(seconds * 1e6))
    except Overtime:
        raise Rejected(f"it took over {seconds:g} s", "timeout") from None
    except Died as death:
        raise Rejected(process.describe_death(death), "error") from None


def read(kind: type[R], reply: bytes, malformed: str = "the program's process returned a malformed reply") -> R:
    """Parses a reply. Raises `Rejected` if it is malformed or reports a failure."""
    try:
        parsed = kind.model_validate_json(reply)
    except ValidationError:
        raise Rejected(malformed) from None
    if parsed.status != "ok":
        raise Rejected(parsed.message, parsed.status)
    return parsed
