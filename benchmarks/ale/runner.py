"""Runs inside the sandbox: compiles a program, or becomes one."""

import json
import resource
import shutil
import subprocess
from pathlib import Path

from evolve.sandbox import Channel

COMPILED, REFUSED, NO_COMPILER = b"+", b"-", b"?"

_FLAGS = ("-std=gnu++20", "-O2", "-march=native", "-DONLINE_JUDGE", "-DATCODER", "-pipe", "-s", "-w")
_STACK = 1 << 30


def compile_source(channel: Channel) -> None:
    """Answers `[compiler, source]` with the executable, or with the compiler's complaints."""
    compiler, source = json.loads(channel.receive())
    if not shutil.which(compiler):
        return channel.send(NO_COMPILER)
    Path("Main.cpp").write_text(source, errors="replace")
    done = subprocess.run([compiler, *_FLAGS, "Main.cpp"], capture_output=True)
    return channel.send(REFUSED + done.stderr if done.returncode else COMPILED + Path("a.out").read_bytes())


def execute(channel: Channel) -> None:
    """Nothing of ours stays beside the program, and the process that the judge times is the program itself."""
    (executable := Path("a.out").absolute()).touch(0o700)
    executable.write_bytes(channel.receive())
    ceiling = resource.getrlimit(resource.RLIMIT_STACK)[1]
    resource.setrlimit(resource.RLIMIT_STACK, (_STACK if ceiling == resource.RLIM_INFINITY else ceiling, ceiling))
    channel.send(b"")
    channel.become(str(executable))
