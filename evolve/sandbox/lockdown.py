"""What a newly forked process gives up before it runs a candidate."""

import ctypes
import os
import resource
import signal
import socket
import struct
import tempfile
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from evolve.sandbox import landlock, libc, seccomp
from evolve.sandbox.profile import MB, Profile

_OPEN_FILES = 128
_CAPABILITIES_V3 = 0x20080522
_CAP_DAC_READ_SEARCH = 1 << 2


def isolate(scratch: Path, output: Path, kept: tuple[int, ...], server: int) -> None:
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
    os.environ.pop("NUMBA_CACHE_DIR", None)
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(scratch)


def limit(profile: Profile) -> None:
    """The caps that the kernel can hold by itself. The watchdog holds the rest.

    Compilers and array libraries reserve far more addresses than they use, so with subprocesses only data counts.
    """
    caps, (memory, column) = (
        profile.caps,
        (resource.RLIMIT_DATA, 5) if profile.subprocesses else (resource.RLIMIT_AS, 0),
    )
    preloaded = int(Path("/proc/self/statm").read_bytes().split()[column]) * resource.getpagesize()
    for kind, most in (
        (memory, preloaded + caps.memory_mb * MB),
        (resource.RLIMIT_FSIZE, max(caps.disk_mb, caps.output_mb) * MB + 1),
        (resource.RLIMIT_NOFILE, _OPEN_FILES * (8 if profile.subprocesses else 1)),
        (resource.RLIMIT_CORE, 0),
    ):
        ceiling = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (most if ceiling == resource.RLIM_INFINITY else min(most, ceiling),) * 2)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)


def confine(profile: Profile, grants: list[landlock.Grant], scratch: Path, server: socket.socket) -> None:
    libc.prctl(libc.PR_SET_NO_NEW_PRIVS, 1)
    _drop_capabilities()
    landlock.restrict(grants, scratch)
    referring = False
    if profile.subprocesses:
        with suppress(OSError):  # a container may hold the one listener there can be; modes then stay as they are
            socket.send_fds(server, [b"%d" % os.getpid()], [listener := seccomp.refer_modes()])
            os.close(listener)
            referring = True
    scoped = landlock.abi() >= landlock.SIGNALS_ABI
    seccomp.restrict(subprocesses=profile.subprocesses, signals_scoped=scoped, referring=referring)


def _drop_capabilities() -> None:
    """Root keeps only the right to read what Landlock grants, for a Python that lives in another user's home."""
    header, held = struct.pack("Ii", _CAPABILITIES_V3, 0), ctypes.create_string_buffer(24)
    libc.call("capget", header, held)
    kept = struct.unpack("6I", held.raw)[0] & _CAP_DAC_READ_SEARCH
    libc.call("capset", header, struct.pack("6I", kept, kept, 0, 0, 0, 0))
