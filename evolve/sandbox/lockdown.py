"""What a newly forked process gives up before it runs a candidate."""

import ctypes
import os
import resource
import socket
import struct
import tempfile
from itertools import pairwise
from pathlib import Path

from evolve.sandbox import landlock, libc, seccomp, watchdog
from evolve.sandbox.profile import MB, Profile

_OPEN_FILES = 128
_HIGHEST_PID = 1 << 22
_CAPABILITIES_V3 = 0x20080522
_CAP_DAC_READ_SEARCH = 1 << 2


def isolate(scratch: str, output: int, kept: list[int], server_pid: int) -> None:
    """Move into the workspace, close the server's descriptors except those in `kept`, and die when the server does."""
    os.setsid()
    libc.die_with(server_pid)
    libc.prctl(libc.PR_SET_CHILD_SUBREAPER, 1)  # orphans stay below us, where the watchdog counts them
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(os.open(f"/proc/self/fd/{output}", os.O_WRONLY | os.O_APPEND), 1)
    os.dup2(1, 2)
    for low, high in pairwise([2, *sorted(kept), resource.getrlimit(resource.RLIMIT_NOFILE)[0]]):
        os.closerange(low + 1, high)
    for descriptor in kept:
        os.set_inheritable(descriptor, False)
    os.chdir(scratch)
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = scratch
    os.environ.pop("XDG_CACHE_HOME", None)


def memory_limit(profile: Profile) -> int:
    """Returns the kind of resource limit that caps a profile's memory.

    Compilers and array libraries reserve far more addresses than they use, so with subprocesses only data counts.
    """
    return resource.RLIMIT_DATA if profile.subprocesses else resource.RLIMIT_AS


def limits_for(profile: Profile) -> dict[int, int]:
    """Returns the caps that the kernel can enforce on forks of this process. The watchdog enforces the rest."""
    caps = profile.caps
    limits = {
        memory_limit(profile): watchdog.mapped_bytes(profile, os.getpid()) + caps.memory_mb * MB,
        resource.RLIMIT_FSIZE: max(caps.disk_mb, caps.output_mb) * MB + 1,
        resource.RLIMIT_NOFILE: _OPEN_FILES * (8 if profile.subprocesses else 1),
        resource.RLIMIT_CORE: 0,
    }
    for kind, wanted in limits.items():
        _, ceiling = resource.getrlimit(kind)
        if ceiling != resource.RLIM_INFINITY:
            limits[kind] = min(wanted, ceiling)
    return limits


def apply_limits(limits: dict[int, int]) -> None:
    for kind, most in limits.items():
        resource.setrlimit(kind, (most, most))


def prepare_for_container() -> None:
    """Let the watchdog inspect this process, and make it the first to be killed when the container is out of memory."""
    libc.prctl(libc.PR_SET_DUMPABLE, 1)
    Path("/proc/self/oom_score_adj").write_text("1000")


def confine(profile: Profile, ruleset: int | None, server: socket.socket) -> None:
    """Apply Landlock and seccomp to this process. With no `ruleset`, a container does Landlock's part."""
    if ruleset is None:  # in a container, every process younger than this one is its descendant
        signals = range(os.getpid(), _HIGHEST_PID)
    else:
        landlock.restrict(ruleset, gpu=profile.gpu)
        signals = range(os.getpid(), os.getpid() + 1)
    scoped = ruleset is not None and landlock.abi() >= landlock.SIGNALS_ABI
    referring = (profile.subprocesses or bool(profile.broker_port)) and _refer_calls(profile, server)
    seccomp.restrict(profile, None if scoped else signals, referring)


def _refer_calls(profile: Profile, server: socket.socket) -> bool:
    """Send the server a listener for the calls that it makes on this process's behalf. Returns whether that worked."""
    try:
        listener = seccomp.refer(profile)
    except OSError as error:  # a container may hold the one listener there can be; modes then stay as they are
        if profile.broker_port:
            raise OSError(f"a broker needs a seccomp listener, which this system does not give: {error}") from error
        return False
    socket.send_fds(server, [b"%d" % os.getpid()], [listener])
    os.close(listener)
    return True


def give_up_privileges() -> None:
    """Drop the capabilities of this process and its forks, and forbid gaining new ones.

    Root keeps only the right to read what Landlock grants, for a Python that lives in another user's home.
    """
    libc.prctl(libc.PR_SET_NO_NEW_PRIVS, 1)
    header = struct.pack("Ii", _CAPABILITIES_V3, 0)
    held = ctypes.create_string_buffer(24)
    libc.call("capget", header, held)
    kept = struct.unpack("6I", held.raw)[0] & _CAP_DAC_READ_SEARCH
    libc.call("capset", header, struct.pack("6I", kept, kept, 0, 0, 0, 0))
