"""Sandboxes on this machine: one fork server for each profile."""

import dataclasses
import json
import os
import platform
import socket
import sys
from typing import TYPE_CHECKING, Self

from evolve.errors import Fault, UserError
from evolve.sandbox import landlock, seccomp
from evolve.sandbox.cell import Cell
from evolve.sandbox.profile import Profile

if TYPE_CHECKING:
    import subprocess

SANDBOXES = ("auto", "landlock", "none")

# All that a fork server inherits: which GPUs to use, and where libraries, our kernels' cache and temporary files are.
_INHERITED = ("CUDA_VISIBLE_DEVICES", "LD_LIBRARY_PATH", "NUMBA_CACHE_DIR", "PYTHONPATH", "TMPDIR")
_ENVIRONMENT = {
    "MALLOC_ARENA_MAX": "1",  # or each thread reserves 64 MB of the memory cap
    "NUMBA_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "PATH": f"{os.path.dirname(sys.executable)}:/usr/local/bin:/usr/bin:/bin",  # noqa: PTH120
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
}


class Sandbox:
    """`landlock` confines candidates with Landlock and seccomp; `none` keeps only the caps and the clock."""

    def __init__(self, name: str = "auto") -> None:
        if name not in SANDBOXES:
            raise UserError(f"there is no sandbox {name!r}; choose from {', '.join(SANDBOXES)}")
        self.name = "none" if name == "none" else "landlock"
        self._servers: dict[Profile, tuple[subprocess.Popen[bytes], socket.socket]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def check(self) -> None:
        """Refuse, naming the remedy, unless this sandbox can work here."""
        if sys.platform != "linux":
            raise Fault("candidates run on Linux only; use a Linux machine, container or virtual machine")
        if self.name == "none":
            return
        if platform.machine() not in seccomp.MACHINES:
            cause = f"there is no seccomp filter for {platform.machine()}. Use an x86-64 or ARM64 machine"
        elif not landlock.abi():
            cause = "this kernel offers no Landlock. Use Linux 5.13 or later with landlock in its lsm= boot list"
        else:
            return
        raise Fault(f"no sandbox works here: {cause}, or pass --sandbox none to run programs unprotected")

    def spawn(self, profile: Profile) -> Cell:
        """A new process, locked down and running `profile.entry`."""
        if profile in self._servers and self._servers[profile][0].poll() is not None:
            self._stop_server(profile)
        if profile not in self._servers:
            self._servers[profile] = self._start_server(profile)
        lifeline, far_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
        (their_incoming, outgoing), (incoming, their_outgoing) = os.pipe(), os.pipe()
        try:
            socket.send_fds(self._servers[profile][1], [b"spawn"], [far_end.fileno(), their_incoming, their_outgoing])
        except ConnectionError:
            pass  # the server is gone, which the cell finds and reports
        finally:
            far_end.close()
            os.close(their_incoming)
            os.close(their_outgoing)
        return Cell(lifeline, incoming, outgoing, profile.caps)

    def close(self) -> None:
        for profile in list(self._servers):
            self._stop_server(profile)

    def _start_server(self, profile: Profile) -> "tuple[subprocess.Popen[bytes], socket.socket]":
        import subprocess  # it brings `threading`, which would slow every fork of a server that imports this package

        self.check()
        control, far_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with far_end:
            # A new interpreter, not a fork: it must never have held a key, a database or an opponent's pipe.
            server = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-m",
                    "evolve.sandbox.server",
                    self.name,
                    json.dumps(dataclasses.asdict(profile)),
                ],
                stdin=far_end.fileno(),
                stdout=subprocess.DEVNULL,
                env=_ENVIRONMENT | {name: os.environ[name] for name in _INHERITED if name in os.environ},
                start_new_session=True,
            )
        return server, control

    def _stop_server(self, profile: Profile) -> None:
        server, control = self._servers.pop(profile)
        control.close()
        server.wait()
