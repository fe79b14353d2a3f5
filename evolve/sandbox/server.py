"""The fork server: imports a profile's modules once, then forks candidates, watches them and cleans up after them.

Each candidate has a supervision socket, whose other end the judge holds. The server sends two messages on it: a
description of the workspace at the start, and a report at the end. When the judge closes its end, or dies, the
candidate's process group is killed and its files are removed. The server ends when its control socket closes.
"""

import gc
import importlib
import json
import os
import pkgutil
import resource
import select
import signal
import socket
import sys
import time
import traceback
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NoReturn, cast

from evolve.sandbox import landlock, libc, lockdown, seccomp, semaphores
from evolve.sandbox.channel import Channel
from evolve.sandbox.listener import Listener
from evolve.sandbox.profile import CONTAINER_SCRATCH, Confinement, Profile
from evolve.sandbox.watchdog import Watchdog
from evolve.sandbox.workspace import Workspace

_SECONDS_BETWEEN_CHECKS = 0.025


@dataclass
class Candidate:
    pid: int
    supervision: socket.socket
    workspace: Workspace
    watchdog: Watchdog


def preload(profile: Profile) -> Any:
    """Import and warm up what the profile names, and return its entry function."""
    entry = pkgutil.resolve_name(profile.entry)
    for name in profile.preloaded:
        with suppress(ImportError):
            importlib.import_module(name)
    if profile.warm_up:
        pkgutil.resolve_name(profile.warm_up)()
    return entry


class Server:
    def __init__(self, profile: Profile, confinement: Confinement) -> None:
        self.profile = profile
        if profile.subprocesses:
            semaphores.prepare_for_subprocesses()
        self.entry = preload(profile)
        self.confined = confinement != "none"
        self.in_container = confinement == "container"
        self.grants = landlock.grants_for(profile) if confinement == "landlock" else None
        self.candidates: dict[socket.socket, Candidate] = {}
        self.listeners: dict[Listener, Candidate] = {}
        """The seccomp listeners, on which candidates' changes of file modes and requests for sockets arrive."""
        self.listener_receiver, self.listener_sender = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self.idle_workspaces = [Workspace(profile, None, CONTAINER_SCRATCH)] if self.in_container else []
        self.next_check = 0.0
        self.limits = lockdown.limits_for(profile)
        os.environ.pop("NUMBA_CACHE_DIR", None)
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        if self.in_container:  # or a candidate, being the same user, could write to our memory through /proc
            libc.prctl(libc.PR_SET_DUMPABLE, 0)
        if self.confined:
            lockdown.give_up_privileges()
            broker = bool(profile.broker_port)
            if profile.subprocesses or broker:  # the filters are cached for every fork
                seccomp.assemble_referral(profile.subprocesses, broker)
            seccomp.assemble(profile.subprocesses, profile.gpu, broker, None, profile.subprocesses or broker)

    def serve(self, control: socket.socket) -> None:
        libc.prctl(libc.PR_SET_CHILD_SUBREAPER, 1)
        gc.freeze()  # or a candidate's first collection would copy every preloaded page, on its clock
        gc.enable()
        try:
            while self.handle_one_event(control):
                if time.monotonic() >= self.next_check:
                    self.check_candidates()
                    self.next_check = time.monotonic() + _SECONDS_BETWEEN_CHECKS
        finally:
            for candidate in list(self.candidates.values()):
                self.finish(candidate)
            if not self.in_container:
                for workspace in self.idle_workspaces:
                    workspace.remove()

    def handle_one_event(self, control: socket.socket) -> bool:
        """Wait for an event, until the next check is due at most. Returns False once `control` has closed."""
        timeout = max(self.next_check - time.monotonic(), 0) if self.candidates else None
        connecting = [listener for listener in self.listeners if listener.connecting]
        listening = [listener for listener in self.listeners if not listener.connecting]
        sources: list[Any] = [self.listener_receiver, *self.candidates, control, *listening]
        readable, writable, _ = select.select(sources, connecting, [], timeout)
        if not readable and not writable:
            return True
        source = (writable or readable)[0]  # handling it may close the others
        if source is self.listener_receiver:
            self.accept_listener()
        elif isinstance(source, Listener):
            if not source.advance():
                self.drop_listener(source)
        elif source is control:
            _, descriptors, _, _ = socket.recv_fds(control, 16, 3)
            if not descriptors:
                return False
            self.spawn(socket.socket(fileno=descriptors[0]), *descriptors[1:])
        else:
            self.finish(self.candidates[source])
        return True

    def spawn(self, supervision: socket.socket, incoming: int, outgoing: int) -> None:
        if not self.candidates:
            self.next_check = time.monotonic() + _SECONDS_BETWEEN_CHECKS
        workspace = self.idle_workspaces.pop() if self.idle_workspaces else Workspace(self.profile, self.grants)
        scratch = str(workspace.scratch)
        description = [scratch, self.limits[lockdown.memory_limit(self.profile)], self.limits[resource.RLIMIT_NOFILE]]
        with suppress(ConnectionError):  # the judge has gone, which the next event will show
            socket.send_fds(supervision, [json.dumps(description).encode()], [workspace.output])
        server_pid = os.getpid()
        pid = os.fork()
        if pid == 0:
            self.run_child(workspace, incoming, outgoing, server_pid)
        os.close(incoming)
        os.close(outgoing)
        watchdog = Watchdog(self.profile, pid, scratch, workspace.output)
        self.candidates[supervision] = Candidate(pid, supervision, workspace, watchdog)

    def accept_listener(self) -> None:
        pid, [listener], _, _ = socket.recv_fds(self.listener_receiver, 16, 1)
        for candidate in self.candidates.values():
            if candidate.pid == int(pid):
                self.listeners[Listener(listener, candidate.workspace.scratch, self.profile.broker_port)] = candidate
                return
        os.close(listener)

    def drop_listener(self, listener: Listener) -> None:
        del self.listeners[listener]
        listener.close()

    def run_child(self, workspace: Workspace, incoming: int, outgoing: int, server_pid: int) -> NoReturn:
        """Lock down the newly forked process, send the judge its id, and run the profile's entry."""
        status = 1
        try:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)  # a pool ends its workers with it
            channel = Channel(incoming, outgoing)
            try:
                if self.in_container:
                    lockdown.prepare_for_container()
                kept = [incoming, outgoing, self.listener_sender.fileno()]
                if workspace.ruleset is not None:
                    kept.append(workspace.ruleset)
                lockdown.isolate(str(workspace.scratch), workspace.output, kept, server_pid)
                lockdown.apply_limits(self.limits)
                if self.confined:
                    lockdown.confine(self.profile, workspace.ruleset, self.listener_sender)
                self.listener_sender.close()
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

    def check_candidates(self) -> None:
        """Finish each candidate that has exited or passed a cap."""
        for candidate in list(self.candidates.values()):
            exited = os.waitid(os.P_PID, candidate.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            cause = candidate.watchdog.breach()
            if cause or exited:
                self.finish(candidate, cause)

    def finish(self, candidate: Candidate, cause: str = "") -> None:
        """Kill all of a candidate's processes, remove its files, and tell the judge how it ended."""
        del self.candidates[candidate.supervision]
        for listener, owner in list(self.listeners.items()):
            if owner is candidate:
                self.drop_listener(listener)
        exit_code = _kill_group(candidate.pid)
        report = json.dumps([cause or self.describe_exit(candidate, exit_code), candidate.workspace.end_of_output()])
        self.recycle(candidate.workspace)
        with candidate.supervision, suppress(ConnectionError):
            candidate.supervision.send(report.encode())

    def describe_exit(self, candidate: Candidate, code: int) -> str:
        if code == -signal.SIGXFSZ:  # the kernel refused to let a file grow: its output, or one of its own
            return candidate.watchdog.breach() or f"it passed the cap of {self.profile.caps.disk_mb} MB of disk"
        if code < 0:
            return f"it died of a signal: {signal.strsignal(-code)}"
        return f"it exited with status {code}"

    def recycle(self, workspace: Workspace) -> None:
        """Keep a workspace for the next candidate, or discard it if this one has damaged it."""
        try:
            workspace.reset()
        except OSError:
            if self.in_container:  # it has no other folder, so the judge must replace the container
                raise
            with suppress(OSError):
                workspace.remove()
        else:
            self.idle_workspaces.append(workspace)


def _kill_group(pid: int) -> int:
    """Kill a child and its process group, wait for them all, and return the child's exit code."""
    os.kill(pid, signal.SIGKILL)
    with suppress(ProcessLookupError):  # it may not have made its group yet
        os.killpg(pid, signal.SIGKILL)
    _, status = os.waitpid(pid, 0)
    with suppress(ChildProcessError):
        while True:
            os.waitpid(-pid, 0)
    return os.waitstatus_to_exitcode(status)


def main() -> None:
    gc.disable()  # while preloading, when there is nothing to collect
    confinement = cast(Confinement, sys.argv[1])
    profile = Profile.from_json(sys.argv[2])
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            Server(profile, confinement).serve(socket.socket(fileno=os.dup(0)))
    except OSError as error:  # such as a full disk
        sys.exit(f"the sandbox's fork server stopped: {error}")
    os._exit(0)  # nothing is left to tidy, and unloading numba is slow


if __name__ == "__main__":
    main()
