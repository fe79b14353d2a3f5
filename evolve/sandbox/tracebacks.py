"""For code inside the sandbox: what went wrong in a candidate, in words fit for the next prompt."""

import os
import traceback

_LONGEST, _FRAMES = 1500, 4


def describe(error: BaseException, unnamed: str = "") -> str:
    """The exception, then its last frames in the scratch folder's files. Lines of the file `unnamed` go by number."""
    scratch = os.environ.get("HOME", "") + "/"
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith(scratch)]
    lines = [f"  {frame.filename}, line {frame.lineno}, in {frame.name}: {frame.line}" for frame in frames[-_FRAMES:]]
    text = "\n".join([f"{type(error).__name__}: {error}"[:_LONGEST].strip(": \n"), *lines])
    return text.replace(f"  {scratch}{unnamed}, ", "  ").replace(scratch, "")
