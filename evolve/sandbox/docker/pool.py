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
from evolve.sandbox.docker.engine import Janitor, calling, connect
from evolve.sandbox.process import Died, Overtime, SandboxedProcess
from evolve.sandbox.profile import CONTAINER_SCRATCH, MB, Caps, Profile

_PRELOADED_MB = 2048
_GRACE_SECONDS = 300


class Pool:
    def __init__(self) -> None:
        self._idle: dict[Profile, list[Container]] = defaultdict(list)
        self._images: dict[Profile, str] = {}

    @cached_property
    def janitor(self) -> Janitor:
        return Janitor()

    def spawn(self, profile: Profile) -> SandboxedProcess:
        idle = self._idle[profile]
        while idle:
            with suppress(Lost):
                return ContainerProcess(idle.pop(), profile.caps, idle.append)
        with calling():
            client = connect()
            image = self._images[profile] = self._images.get(profile) or images.for_profile(client, profile)
            command = ["python", "-m", agent.__name__, profile.to_json()]
            outer, scratch = _around(profile.caps), str(CONTAINER_SCRATCH)
            container = Container(client, self.janitor.label, image, command, outer, scratch, gpu=profile.gpu)
        return ContainerProcess(container, profile.caps, idle.append)

    def close(self) -> None:
        for idle in self._idle.values():
            while idle:
                idle.pop().remove()
        if "janitor" in vars(self):
            vars(self).pop("janitor").dismiss()


def _around(caps: Caps) -> Caps:
    """The container's limits stand behind the fork server's, which can name the cap that a candidate passed."""
    return Caps(caps.memory_mb + 2 * caps.output_mb + _PRELOADED_MB, 4 * caps.processes + 32, 2 * caps.disk_mb + 64)


class ContainerProcess(SandboxedProcess):
    """Each answer costs one round trip to the container's agent, and nothing else does."""

    def __init__(self, container: Container, caps: Caps, release: Callable[[Container], None]) -> None:
        self._container: Container | None = container
        self._release, self._longest = release, (caps.output_mb + 1) * MB
        self._reset, self._ending = False, "its cell is closed"
        self._call(Verb.SPAWN)

    def reset_clock(self) -> None:
        self.used, self._reset = 0, True

    def ask(self, request: bytes, limit: int) -> bytes:
        return self._call(Verb.ASK, request, limit)

    def talk(self, text: bytes, limit: int, *, last: bool = False) -> bytes:
        return self._call(Verb.TALK_LAST if last else Verb.TALK, text, limit)

    def close(self) -> None:
        if container := self._container:
            self.output = self._call(Verb.CLOSE).decode(errors="replace")
            self._container = None
            self._release(container)

    def _call(self, verb: Verb, text: bytes = b"", limit: int = 0) -> bytes:
        if not (container := self._container):
            raise Died(self._ending)
        try:
            container.write(frame(REQUEST.pack(verb, self._reset, limit) + text))
            reply = self._receive(container, _GRACE_SECONDS + limit / 1e5)
        except BaseException:
            self._container = None
            container.remove()
            raise
        (outcome, self.used), self._reset = REPLY.unpack_from(reply), False
        if outcome == Outcome.DONE:
            return reply[REPLY.size :]
        self.close()
        if outcome == Outcome.OVERTIME:
            raise Overtime
        self._ending = reply[REPLY.size :].decode(errors="replace")
        raise Died(self._ending)

    def _receive(self, container: Container, seconds: float) -> bytes:
        received, complaints = bytearray(), b""
        while len(received) < HEADER + max(int.from_bytes(received[:HEADER]), REPLY.size):
            try:
                stream, piece = container.read(seconds)
            except TimeoutError:
                raise Lost(f"a Docker container was silent for {seconds:.0f} s") from None
            if stream == STDOUT:
                received += piece
            else:
                complaints = (complaints + piece)[-600:]
            if not stream or len(received) > self._longest:
                cause = complaints.decode(errors="replace") or "the engine may have stopped"
                raise Lost(f"a Docker container ended: {cause}")
        return bytes(received[HEADER:])
