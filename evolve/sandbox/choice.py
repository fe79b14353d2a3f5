"""The sandboxes by name, and which of them works here."""

import platform
import sys
from functools import cached_property
from typing import TYPE_CHECKING, Self

from evolve.errors import Fault, UserError
from evolve.sandbox import landlock, seccomp
from evolve.sandbox.local import ForkServers
from evolve.sandbox.process import SandboxedProcess
from evolve.sandbox.profile import Profile

if TYPE_CHECKING:
    from evolve.sandbox.docker.pool import Pool

SANDBOXES = ("auto", "landlock", "docker", "none")


class Sandbox:
    """Starts confined processes.

    The name `auto` means `landlock` where that works, and else `docker`. `none` keeps only the caps and the clock.
    """

    def __init__(self, name: str = "auto") -> None:
        if name not in SANDBOXES:
            raise UserError(f"there is no sandbox {name!r}; choose from {', '.join(SANDBOXES)}")
        self._asked = name
        self.name = name
        if name == "auto":
            self.name = "docker" if _landlock_obstacle() else "landlock"
        self._servers = ForkServers("none" if name == "none" else "landlock")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def check(self) -> None:
        """Raise a `Fault` that names the remedy, unless this sandbox can work here."""
        causes = []
        if self._asked in ("auto", "landlock") and _landlock_obstacle():
            causes.append(_landlock_obstacle())
        if self.name == "docker":
            from evolve.sandbox.docker.engine import connect

            try:
                connect(patience=0).close()
                return
            except Fault as error:
                causes.append(str(error))
        if causes:
            unprotected = ", or pass --sandbox none to run programs unprotected" if sys.platform == "linux" else ""
            raise Fault(f"no sandbox works here: {', and '.join(causes)}{unprotected}")

    def spawn(self, profile: Profile) -> SandboxedProcess:
        """Returns a new process that is locked down and runs `profile.entry`."""
        if self.name == "docker":
            if profile.broker_port:
                raise UserError("a broker for model calls needs the Landlock sandbox; Docker's has no network at all")
            return self.containers.spawn(profile)
        if sys.platform != "linux":
            raise Fault(f"the sandbox {self.name} needs Linux; use --sandbox docker")
        self.check()
        return self._servers.spawn(profile)

    @cached_property
    def containers(self) -> "Pool":
        from evolve.sandbox.docker.pool import Pool  # the `docker` package is slow to import

        return Pool()

    def close(self) -> None:
        self._servers.close()
        if "containers" in vars(self):
            self.containers.close()


def _landlock_obstacle() -> str:
    """Returns why Landlock cannot be used, or an empty string if it can."""
    if not landlock.abi():
        return "the system offers no Landlock (Linux 5.13 or later has it, with landlock in its lsm= boot list)"
    return "" if platform.machine() in seccomp.MACHINES else f"there is no seccomp filter for {platform.machine()}"
