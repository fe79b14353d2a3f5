"""What a newly forked process gives up before it runs a candidate."""

import ctypes
import os
import resource
import signal
import struct
import tempfile
from pathlib import Path

from evolve.sandbox import landlock, libc, seccomp
from evolve.sandbox.profile import MB, Caps, Profile

_OPEN_FILES = 128
_CAPABILITIES_V3 = 0x20080522
_CAP_DAC_READ_SEARCH = 1 << 2


def isolate(scratch: Path, output: Path, channel: tuple[int, int], server: int) -> None:
    """Keep nothing of the server's but the channel, and tie this process tree to the server's life."""
    os.setsid()
    libc.die_with(server)
    libc.prctl(libc.PR_SET_CHILD_SUBREAPER, 1)  # orphans stay below us, where the watchdog counts them
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(os.open(output, os.O_WRONLY | os.O_APPEND), 1)
    os.dup2(1, 2)
    low, high = sorted(channel)
    for start, stop in ((3, low), (low + 1, high), (high + 1, resource.getrlimit(resource.RLIMIT_NOFILE)[0])):
        os.closerange(start, stop)
    for descriptor in channel:
        os.set_inheritable(descriptor, False)
    os.chdir(scratch)
    os.environ.pop("NUMBA_CACHE_DIR", None)
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(scratch)


def limit(caps: Caps) -> None:
    """The caps that the kernel can hold by itself. The watchdog holds the rest."""
    preloaded = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    for kind, most in (
        (resource.RLIMIT_AS, preloaded + caps.memory_mb * MB),
        (resource.RLIMIT_FSIZE, max(caps.disk_mb, caps.output_mb) * MB + 1),
        (resource.RLIMIT_NOFILE, _OPEN_FILES),
        (resource.RLIMIT_CORE, 0),
    ):
        ceiling = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (most if ceiling == resource.RLIM_INFINITY else min(most, ceiling),) * 2)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)


def confine(profile: Profile, grants: list[landlock.Grant], scratch: Path) -> None:
    libc.prctl(libc.PR_SET_NO_NEW_PRIVS, 1)
    _drop_capabilities()
    landlock.restrict(grants, scratch)
    seccomp.restrict(subprocesses=profile.subprocesses, signals_scoped=landlock.abi() >= landlock.SIGNALS_ABI)


def _drop_capabilities() -> None:
    """Root keeps only the right to read what Landlock grants, for a Python that lives in another user's home."""
    header, held = struct.pack("Ii", _CAPABILITIES_V3, 0), ctypes.create_string_buffer(24)
    libc.call("capget", header, held)
    kept = struct.unpack("6I", held.raw)[0] & _CAP_DAC_READ_SEARCH
    libc.call("capset", header, struct.pack("6I", kept, kept, 0, 0, 0, 0))
