"""The judge's side of a Python candidate's replies, of which it trusts nothing."""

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


def ask(cell: SandboxedProcess, request: bytes, seconds: float) -> bytes:
    """`seconds` is for all that the cell has been asked."""
    try:
        return cell.ask(request, int(seconds * 1e6))
    except Overtime:
        raise Rejected(f"it took over {seconds:g} s", "timeout") from None
    except Died as death:
        raise Rejected(cell.describe_death(death), "error") from None


def read(kind: type[R], reply: bytes, malformed: str = "it sent nonsense to the judge") -> R:
    try:
        parsed = kind.model_validate_json(reply)
    except ValidationError:
        raise Rejected(malformed) from None
    if parsed.status != "ok":
        raise Rejected(parsed.message, parsed.status)
    return parsed
