"""Runs inside the sandbox: loads a Python candidate, and describes its failures."""

import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from evolve.sandbox import describe

_FILE = "program.py"


class Refused(Exception):
    """The program ran, but broke a rule of its task."""


def load(source: bytes, entry: str) -> Callable[..., Any]:
    """Returns the program's function `entry`. The source is saved first, because Triton reads it from its file."""
    path = Path(_FILE).absolute()
    path.write_bytes(source)
    module = sys.modules["program"] = ModuleType("program")
    module.__file__ = str(path)
    exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    function: Callable[..., Any] | None = getattr(module, entry, None)
    if not callable(function):
        raise Refused(f"it defines no {entry}()")
    return function


def failure(error: BaseException) -> dict[str, str]:
    """Returns the reply that tells the judge of an exception."""
    if isinstance(error, Refused):
        return {"status": "invalid", "message": str(error)}
    return {"status": "error", "message": describe(error, _FILE)}
