"""Describes a candidate's exception for the next prompt. This runs inside the sandbox."""

import os
import traceback

_LONGEST, _FRAMES = 1500, 4


def describe(error: BaseException, unnamed: str = "", *, scratch: str = "") -> str:
    """Returns the exception and its last frames in the scratch folder's files. The file name `unnamed` is left out.

    `scratch` names that folder, for a process whose HOME may have been changed.
    """
    scratch = (scratch or os.environ.get("HOME", "")) + "/"
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith(scratch)]
    lines = [f"  {frame.filename}, line {frame.lineno}, in {frame.name}: {frame.line}" for frame in frames[-_FRAMES:]]
    text = "\n".join([f"{type(error).__name__}: {error}"[:_LONGEST].strip(": \n"), *lines])
    return text.replace(f"  {scratch}{unnamed}, ", "  ").replace(scratch, "")
