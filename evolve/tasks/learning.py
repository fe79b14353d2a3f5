"""The learning step, as a worker runs it before it judges a program."""

import json
import re
from dataclasses import replace

from evolve import state
from evolve.project import is_project
from evolve.records import Learning, Result
from evolve.sandbox import Died, Overtime, Profile, Sandbox
from evolve.sandbox.learner import LEARNED

LOAD_SECONDS = 15
GRACE_SECONDS = 5
"""`learn` is stopped after twice the seconds that it was given and these, which leave room for compiling."""

_LEARN = re.compile(r"^def learn\(", re.MULTILINE)
_USES_STATE = re.compile(r"\bevolve\.state\b|^from evolve import .*\bstate\b", re.MULTILINE)
_LONGEST_CAUSE = 2000


def learns(source: str) -> bool:
    """Whether a line of the program begins with `def learn(`. A project of several files cannot learn."""
    return not is_project(source) and bool(_LEARN.search(source))


def inherits_state(source: str) -> bool:
    return learns(source) or (not is_project(source) and bool(_USES_STATE.search(source)))


def learn(text: str, learning: Learning, profile: Profile, sandbox: Sandbox) -> bytes | Result:
    """Runs the `learn` of a program, which comes with its inherited state. Returns the new state, or the failure."""
    caps = replace(profile.caps, output_mb=max(profile.caps.output_mb, int(learning.state_mb) + 2))
    request = {"seconds": learning.seconds, "seed": learning.seed, "state_mb": learning.state_mb}
    request_line = json.dumps(request | {"sizes": [len(other) for other in learning.others]}).encode()
    step, limit = "loading for the learning step", float(LOAD_SECONDS)
    with sandbox.spawn(replace(profile, caps=caps)) as process:
        try:
            reply = process.ask(text.encode(), int(limit * 1e6))
            if not reply:
                step, limit = f"learn(), which was given {learning.seconds:g} s,", 2 * learning.seconds + GRACE_SECONDS
                process.reset_clock()
                reply = process.ask(b"".join([request_line, b"\n", *learning.others]), int(limit * 1e6))
        except Overtime:
            return Result.failure("timeout", f"{step} took over {limit:g} s")
        except Died as death:
            return Result.failure("error", f"in the learning step, {process.describe_death(death)}")
    if not reply.startswith(LEARNED):
        status, _, cause = reply[:_LONGEST_CAUSE].decode(errors="replace").partition(" ")
        return Result.failure("invalid" if status == "invalid" else "error", f"the learning step failed: {cause}")
    packed = reply.removeprefix(LEARNED)
    try:
        state.decode(packed, learning.state_mb)  # the program could have sent anything
    except state.MalformedState as error:
        return Result.failure("invalid", f"the learning step failed: {error}")
    return packed
