"""Inside the sandbox: loading a Python candidate, and saying what went wrong in it."""

import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

_FILE = "program.py"


class Refused(Exception):
    """The program ran, but broke a rule of its task."""


def load(source: bytes, entry: str) -> Callable[..., Any]:
    """From a file, because compilers such as Triton read a function's source."""
    (path := Path(_FILE).absolute()).write_bytes(source)
    module = sys.modules["program"] = ModuleType("program")
    module.__file__ = str(path)
    exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    function: Callable[..., Any] | None = getattr(module, entry, None)
    if not callable(function):
        raise Refused(f"it defines no {entry}()")
    return function


def failure(error: BaseException) -> dict[str, str]:
    """For the judge: the exception, then the program's own last frames."""
    if isinstance(error, Refused):
        return {"status": "invalid", "message": str(error)}
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if Path(frame.filename).name == _FILE]
    lines = [f"  line {frame.lineno}, in {frame.name}: {frame.line}" for frame in frames[-4:]]
    return {"status": "error", "message": "\n".join([f"{type(error).__name__}: {error}"[:1500], *lines])}
