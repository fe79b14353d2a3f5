"""Sandboxes on this machine: one fork server for each profile."""

import os
import socket
import sys
from typing import TYPE_CHECKING

from evolve.sandbox.forked import ForkedProcess
from evolve.sandbox.process import SandboxedProcess
from evolve.sandbox.profile import Confinement, Profile

if TYPE_CHECKING:
    import subprocess

SEARCH_PATH = f"{os.path.dirname(sys.executable)}:/usr/local/bin:/usr/bin:/bin"  # noqa: PTH120

# All that a fork server inherits: which GPUs to use, and where libraries, our kernels' cache and temporary files are.
_INHERITED = (
    "CUDA_VISIBLE_DEVICES", "HOME", "LD_LIBRARY_PATH", "NUMBA_CACHE_DIR", "PYTHONPATH", "TMPDIR", "XDG_CACHE_HOME",
)  # fmt: skip
_ENVIRONMENT = {
    "CARGO_CARGO_NEW_VCS": "none",  # `cargo init` and git both fail if /etc/gitconfig exists and cannot be read
    "GIT_CONFIG_NOSYSTEM": "1",
    "MALLOC_ARENA_MAX": "1",  # or each thread reserves 64 MB of the memory cap
    "NUMBA_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "PATH": SEARCH_PATH,
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
}


class ForkServers:
    def __init__(self, confinement: Confinement) -> None:
        self._confinement = confinement
        self._servers: dict[Profile, tuple[subprocess.Popen[bytes], socket.socket]] = {}

    def spawn(self, profile: Profile) -> SandboxedProcess:
        if profile in self._servers and self._servers[profile][0].poll() is not None:
            self._stop_server(profile)
        if profile not in self._servers:
            self._servers[profile] = self._start_server(profile)
        supervision, far_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
        their_incoming, outgoing = os.pipe()
        incoming, their_outgoing = os.pipe()
        try:
            socket.send_fds(self._servers[profile][1], [b"spawn"], [far_end.fileno(), their_incoming, their_outgoing])
        except ConnectionError:
            pass  # the server is gone, which `ForkedProcess` finds and reports
        finally:
            far_end.close()
            os.close(their_incoming)
            os.close(their_outgoing)
        return ForkedProcess(supervision, incoming, outgoing, profile)

    def close(self) -> None:
        for profile in list(self._servers):
            self._stop_server(profile)

    def _start_server(self, profile: Profile) -> "tuple[subprocess.Popen[bytes], socket.socket]":
        import subprocess  # it brings `threading`, which would slow every fork of a server that imports this package

        control, far_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with far_end:
            # A new interpreter, not a fork: it must never have held a key, a database or an opponent's pipe.
            server = subprocess.Popen(
                [sys.executable, "-P", "-m", "evolve.sandbox.server", self._confinement, profile.to_json()],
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
