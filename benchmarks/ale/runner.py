"""Runs inside the sandbox: compiles a program, or executes one."""

import json
import resource
import shutil
import subprocess
from pathlib import Path

from evolve.sandbox import Channel

COMPILED, REFUSED, NO_COMPILER = b"+", b"-", b"?"
"""The first byte of the reply of `compile_source`."""

_FLAGS = ("-std=gnu++20", "-O2", "-march=native", "-DONLINE_JUDGE", "-DATCODER", "-pipe", "-s", "-w")
_STACK = 1 << 30


def compile_source(channel: Channel) -> None:
    """Answers `[compiler, source]` with the executable, or with the compiler's errors."""
    compiler, source = json.loads(channel.receive())
    if not shutil.which(compiler):
        channel.send(NO_COMPILER)
        return
    Path("Main.cpp").write_text(source, errors="replace")
    done = subprocess.run([compiler, *_FLAGS, "Main.cpp"], capture_output=True)
    if done.returncode:
        channel.send(REFUSED + done.stderr)
    else:
        channel.send(COMPILED + Path("a.out").read_bytes())


def execute(channel: Channel) -> None:
    """Receives an executable and replaces this process with it, so that the judge times the program alone."""
    executable = Path("a.out").absolute()
    executable.touch(0o700)
    executable.write_bytes(channel.receive())
    ceiling = resource.getrlimit(resource.RLIMIT_STACK)[1]
    resource.setrlimit(resource.RLIMIT_STACK, (_STACK if ceiling == resource.RLIM_INFINITY else ceiling, ceiling))
    channel.send(b"")
    channel.become(str(executable))
