"""Warm containers. Each holds one candidate at a time, and is emptied before the next."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

from evolve.errors import Lost
from evolve.sandbox.channel import HEADER, frame
from evolve.sandbox.docker import agent, images
from evolve.sandbox.docker.agent import REPLY, REQUEST, Outcome, Verb
from evolve.sandbox.docker.container import STDOUT, Container
from evolve.sandbox.docker.engine import Cleaner, calling, connect
from evolve.sandbox.process import Died, NeedsRestart, Overtime, SandboxedProcess
from evolve.sandbox.profile import CONTAINER_SCRATCH, MB, Caps, Profile

_PRELOADED_MB = 2048
_GRACE_SECONDS = 300


class Pool:
    def __init__(self) -> None:
        self._idle: dict[Profile, list[Container]] = defaultdict(list)
        self._images: dict[Profile, str] = {}

    @cached_property
    def cleaner(self) -> Cleaner:
        return Cleaner()

    def spawn(self, profile: Profile) -> SandboxedProcess:
        idle = self._idle[profile]
        while idle:
            with suppress(Lost):
                return ContainerProcess(idle.pop(), profile.caps, idle.append)
        with calling():
            client = connect()
            if profile not in self._images:
                self._images[profile] = images.for_profile(client, profile)
            image = self._images[profile]
            command = ["python", "-m", agent.__name__, profile.to_json()]
            limits = _container_limits(profile.caps)
            scratch = str(CONTAINER_SCRATCH)
            container = Container(client, self.cleaner.label, image, command, limits, scratch, gpu=profile.gpu)
        return ContainerProcess(container, profile.caps, idle.append)

    def close(self) -> None:
        for idle in self._idle.values():
            while idle:
                idle.pop().remove()
        if "cleaner" in vars(self):
            vars(self).pop("cleaner").close()


def _container_limits(caps: Caps) -> Caps:
    """Returns limits well above the caps, so that the fork server, which can name the cap passed, acts first."""
    return Caps(caps.memory_mb + 2 * caps.output_mb + _PRELOADED_MB, 4 * caps.processes + 32, 2 * caps.disk_mb + 64)


class ContainerProcess(SandboxedProcess):
    """A sandboxed process in a container. Resets travel with the next request, so each answer is one round trip."""

    def __init__(self, container: Container, caps: Caps, release: Callable[[Container], None]) -> None:
        self._container: Container | None = container
        self._release = release
        self._longest = (caps.output_mb + 1) * MB
        self._reset_pending = self._round_pending = False
        self._ending = "its process is closed"
        self._call(Verb.SPAWN)

    def reset_clock(self) -> None:
        self.used = 0
        self._reset_pending = True

    def start_round(self) -> None:
        self.reset_clock()
        self._round_pending = True

    def ask(self, request: bytes, limit: int) -> bytes:
        return self._call(Verb.ASK, request, limit)

    def ask_unless_stalled(self, request: bytes, limit: int, patience: int) -> bytes:
        return self._call(Verb.ASK_UNLESS_STALLED, request, limit, patience)

    def talk(self, text: bytes, limit: int, *, last: bool = False) -> bytes:
        return self._call(Verb.TALK_LAST if last else Verb.TALK, text, limit)

    def close(self) -> None:
        if container := self._container:
            self.output = self._call(Verb.CLOSE).decode(errors="replace")
            self._container = None
            self._release(container)

    def _call(self, verb: Verb, text: bytes = b"", limit: int = 0, patience: int = 0) -> bytes:
        container = self._container
        if container is None:
            raise Died(self._ending)
        try:
            header = REQUEST.pack(verb, self._reset_pending, self._round_pending, limit, patience)
            container.write(frame(header + text))
            reply = self._receive(container, _GRACE_SECONDS + limit / 1e5)
        except BaseException:
            self._container = None
            container.remove()
            raise
        self._reset_pending = self._round_pending = False
        outcome, self.used = REPLY.unpack_from(reply)
        if outcome == Outcome.DONE:
            return reply[REPLY.size :]
        self.close()
        if outcome == Outcome.OVERTIME:
            raise Overtime
        self._ending = reply[REPLY.size :].decode(errors="replace")
        if outcome == Outcome.NEEDS_RESTART:
            raise NeedsRestart(self._ending)
        raise Died(self._ending)

    def _receive(self, container: Container, seconds: float) -> bytes:
        received = bytearray()
        stderr = b""
        while len(received) < HEADER + max(int.from_bytes(received[:HEADER]), REPLY.size):
            try:
                stream, piece = container.read(seconds)
            except TimeoutError:
                raise Lost(f"a Docker container was silent for {seconds:.0f} s") from None
            if stream == STDOUT:
                received += piece
            else:
                stderr = (stderr + piece)[-600:]
            if not stream or len(received) > self._longest:
                cause = stderr.decode(errors="replace") or "the engine may have stopped"
                raise Lost(f"a Docker container ended: {cause}")
        return bytes(received[HEADER:])
