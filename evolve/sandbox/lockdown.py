"""What a newly forked process gives up before it runs a candidate."""

import ctypes
import os
import resource
import socket
import struct
import tempfile
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from evolve.sandbox import landlock, libc, seccomp
from evolve.sandbox.profile import MB, Profile

_OPEN_FILES = 128
_HIGHEST_PID = 1 << 22
_CAPABILITIES_V3 = 0x20080522
_CAP_DAC_READ_SEARCH = 1 << 2


def isolate(scratch: str, output: str, kept: tuple[int, ...], server: int) -> None:
    """Keep nothing of the server's but these descriptors, and tie this process tree to the server's life."""
    os.setsid()
    libc.die_with(server)
    libc.prctl(libc.PR_SET_CHILD_SUBREAPER, 1)  # orphans stay below us, where the watchdog counts them
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(os.open(output, os.O_WRONLY | os.O_APPEND), 1)
    os.dup2(1, 2)
    for low, high in pairwise([2, *sorted(kept), resource.getrlimit(resource.RLIMIT_NOFILE)[0]]):
        os.closerange(low + 1, high)
    for descriptor in kept:
        os.set_inheritable(descriptor, False)
    os.chdir(scratch)
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = scratch
    os.environ.pop("XDG_CACHE_HOME", None)


def limits_for(profile: Profile) -> dict[int, tuple[int, int]]:
    """The caps that the kernel can hold by itself, for forks of this process. The watchdog holds the rest.

    Compilers and array libraries reserve far more addresses than they use, so with subprocesses only data counts.
    """
    memory, column = (resource.RLIMIT_DATA, 5) if profile.subprocesses else (resource.RLIMIT_AS, 0)
    caps, preloaded = profile.caps, int(Path("/proc/self/statm").read_bytes().split()[column]) * resource.getpagesize()
    wanted = {
        memory: preloaded + caps.memory_mb * MB,
        resource.RLIMIT_FSIZE: max(caps.disk_mb, caps.output_mb) * MB + 1,
        resource.RLIMIT_NOFILE: _OPEN_FILES * (8 if profile.subprocesses else 1),
        resource.RLIMIT_CORE: 0,
    }
    ceilings = {kind: resource.getrlimit(kind)[1] % (1 << 64) for kind in wanted}  # no limit is -1
    return {kind: (min(most, ceilings[kind]),) * 2 for kind, most in wanted.items()}


def limit(limits: dict[int, tuple[int, int]]) -> None:
    for kind, most in limits.items():
        resource.setrlimit(kind, most)


def stand_exposed() -> None:
    """In a container: open to the watchdog, and the first to go when memory runs out."""
    libc.prctl(libc.PR_SET_DUMPABLE, 1)
    Path("/proc/self/oom_score_adj").write_text("1000")


def confine(profile: Profile, ruleset: int | None, server: socket.socket) -> None:
    """With no `ruleset`, a container does Landlock's part."""
    if ruleset is None:  # every process there that is younger than this one is its own
        signals = range(os.getpid(), _HIGHEST_PID)
    else:
        landlock.restrict(ruleset, gpu=profile.gpu)
        signals = range(os.getpid(), os.getpid() + 1)
    scoped = ruleset is not None and landlock.abi() >= landlock.SIGNALS_ABI
    referring = False
    if profile.subprocesses:
        with suppress(OSError):  # a container may hold the one listener there can be; modes then stay as they are
            socket.send_fds(server, [b"%d" % os.getpid()], [listener := seccomp.refer_modes()])
            os.close(listener)
            referring = True
    seccomp.restrict(profile.subprocesses, profile.gpu, None if scoped else signals, referring)


def give_up_privileges() -> None:
    """For this process and its forks.

    Root keeps only the right to read what Landlock grants, for a Python that lives in another user's home.
    """
    libc.prctl(libc.PR_SET_NO_NEW_PRIVS, 1)
    header, held = struct.pack("Ii", _CAPABILITIES_V3, 0), ctypes.create_string_buffer(24)
    libc.call("capget", header, held)
    kept = struct.unpack("6I", held.raw)[0] & _CAP_DAC_READ_SEARCH
    libc.call("capset", header, struct.pack("6I", kept, kept, 0, 0, 0, 0))
