"""The fork server: imports a profile's modules once, then forks, watches and buries its candidates.

Each candidate hangs on a lifeline, a socket whose other end the judge holds. When the judge lets go, or dies, the
candidate's process group is killed and its files are removed. The server ends when its control socket closes.
"""

import gc
import importlib
import json
import os
import pkgutil
import select
import signal
import socket
import sys
import time
import traceback
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NoReturn, cast

from evolve.sandbox import landlock, libc, lockdown, modes, seccomp, watchdog
from evolve.sandbox.channel import Channel
from evolve.sandbox.profile import CONTAINER_SCRATCH, Confinement, Profile
from evolve.sandbox.workspace import Workspace

_PATROL_SECONDS = 0.025


@dataclass
class Candidate:
    lifeline: socket.socket
    room: Workspace
    pid: int = 0


def preload(profile: Profile) -> Any:
    """Returns the profile's entry."""
    entry = pkgutil.resolve_name(profile.entry)
    for name in profile.preloaded:
        with suppress(ImportError):
            importlib.import_module(name)
    if profile.warm_up:
        pkgutil.resolve_name(profile.warm_up)()
    return entry


class Server:
    def __init__(self, profile: Profile, confinement: Confinement) -> None:
        self.profile, self.entry = profile, preload(profile)
        self.confined, self.contained = confinement != "none", confinement == "container"
        self.grants = landlock.grants_for(profile) if confinement == "landlock" else None
        self.candidates: dict[socket.socket, Candidate] = {}
        self.listeners: dict[int, Candidate] = {}
        self.door, self.far_door = socket.socketpair(type=socket.SOCK_SEQPACKET)  # new listeners come through it
        self.rooms = [Workspace(profile, None, CONTAINER_SCRATCH)] if self.contained else []
        self.next_patrol = 0.0
        self.limits = lockdown.limits_for(profile)
        os.environ.pop("NUMBA_CACHE_DIR", None)
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        if self.contained:  # or a candidate, being the same user, could write to our memory through /proc
            libc.prctl(libc.PR_SET_DUMPABLE, 0)
        if self.confined:
            lockdown.give_up_privileges()
            seccomp.assemble(profile.subprocesses, profile.gpu, None, profile.subprocesses)  # cached for every fork
            seccomp.assemble_referral()

    def serve(self, control: socket.socket) -> None:
        libc.prctl(libc.PR_SET_CHILD_SUBREAPER, 1)
        gc.freeze()  # or a candidate's first collection would copy every preloaded page, on its clock
        gc.enable()
        try:
            while True:
                wait = max(self.next_patrol - time.monotonic(), 0) if self.candidates else None
                waiting: list[Any] = [self.door, *self.candidates, control, *self.listeners]
                for ready in select.select(waiting, [], [], wait)[0][:1]:
                    if ready is self.door:
                        self.admit_listener()
                    elif ready in self.listeners:
                        if not modes.decide(ready, self.listeners[ready].room.scratch):
                            self.drop_listener(ready)
                    elif ready is not control:
                        self.bury(self.candidates[ready])
                    elif descriptors := socket.recv_fds(control, 16, 3)[1]:
                        self.spawn(*descriptors)
                    else:
                        return
                if time.monotonic() >= self.next_patrol:
                    self.patrol()
                    self.next_patrol = time.monotonic() + _PATROL_SECONDS
        finally:
            for candidate in list(self.candidates.values()):
                self.bury(candidate)
            for room in () if self.contained else self.rooms:
                room.remove()

    def spawn(self, lifeline: int, incoming: int, outgoing: int) -> None:
        if not self.candidates:
            self.next_patrol = time.monotonic() + _PATROL_SECONDS
        room = self.rooms.pop() if self.rooms else Workspace(self.profile, self.grants)
        candidate, server = Candidate(socket.socket(fileno=lifeline), room), os.getpid()
        candidate.pid = os.fork()
        if candidate.pid == 0:
            self.become(room, incoming, outgoing, server)
        os.close(incoming)
        os.close(outgoing)
        self.candidates[candidate.lifeline] = candidate

    def admit_listener(self) -> None:
        pid, [listener], _, _ = socket.recv_fds(self.door, 16, 1)
        if candidate := next((candidate for candidate in self.candidates.values() if candidate.pid == int(pid)), None):
            self.listeners[listener] = candidate
        else:
            os.close(listener)

    def drop_listener(self, listener: int) -> None:
        del self.listeners[listener]
        os.close(listener)

    def become(self, room: Workspace, incoming: int, outgoing: int, server: int) -> NoReturn:
        status = 1
        try:
            channel = Channel(incoming, outgoing)
            try:
                if self.contained:
                    lockdown.stand_exposed()
                kept = (incoming, outgoing, self.far_door.fileno(), *filter(None, [room.ruleset]))
                lockdown.isolate(str(room.scratch), str(room.output), kept, server)
                lockdown.limit(self.limits)
                if self.confined:
                    lockdown.confine(self.profile, room.ruleset, self.far_door)
                self.far_door.close()
            except OSError as error:
                channel.send(str(error).encode())
                raise
            channel.send(b"%d" % os.getpid())
            self.entry(channel)
            status = 0
        except BaseException:  # noqa: BLE001 (whatever happens, this process must not go on as a server)
            traceback.print_exc()
        finally:
            os._exit(status)

    def patrol(self) -> None:
        for candidate in list(self.candidates.values()):
            exited = os.waitid(os.P_PID, candidate.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            if (cause := self.breach(candidate)) or exited:
                self.bury(candidate, cause)

    def breach(self, candidate: Candidate) -> str:
        return watchdog.breach(self.profile, candidate.pid, candidate.room.scratch, candidate.room.output)

    def bury(self, candidate: Candidate, cause: str = "") -> None:
        """Kill all of it, remove its files, and tell the judge how it ended."""
        os.kill(candidate.pid, signal.SIGKILL)
        with suppress(ProcessLookupError):  # it may not have made its group yet
            os.killpg(candidate.pid, signal.SIGKILL)
        code = os.waitstatus_to_exitcode(os.waitpid(candidate.pid, 0)[1])
        with suppress(ChildProcessError):
            while True:
                os.waitpid(-candidate.pid, 0)
        if code == -signal.SIGXFSZ:
            cause = cause or self.breach(candidate) or f"it passed the cap of {self.profile.caps.disk_mb} MB of disk"
        if not cause:
            cause = f"it exited with status {code}" if code >= 0 else f"it died of a signal: {signal.strsignal(-code)}"
        report = json.dumps([cause, candidate.room.vacate()])
        self.rooms.append(candidate.room)
        del self.candidates[candidate.lifeline]
        for listener in [listener for listener, owner in self.listeners.items() if owner is candidate]:
            self.drop_listener(listener)
        with candidate.lifeline, suppress(ConnectionError):
            candidate.lifeline.send(report.encode())


def main() -> None:
    gc.disable()  # while preloading, when there is nothing to collect
    confinement, profile = cast(Confinement, sys.argv[1]), Profile.from_json(sys.argv[2])
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            Server(profile, confinement).serve(socket.socket(fileno=os.dup(0)))
    except OSError as error:  # such as a full disk
        sys.exit(f"the sandbox's fork server stopped: {error}")
    os._exit(0)  # nothing is left to tidy, and unloading numba is slow


if __name__ == "__main__":
    main()
