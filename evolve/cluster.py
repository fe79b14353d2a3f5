"""Workers on a Ray cluster. Each is an actor that relays to an ordinary worker process, with its sandbox."""

import asyncio
import logging
import os
import signal
import socket
import threading
import time
from contextlib import suppress
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

from evolve.crew import Crew
from evolve.errors import Fault, Lost, UserError
from evolve.parcels import Parcel, unpack
from evolve.sandbox import Sandbox
from evolve.terminal import say
from evolve.worker import Worker

try:
    import ray
    from ray.exceptions import RayError
except ImportError:
    raise UserError("--ray needs Ray; run `pip install '.[ray]'` in the checkout") from None

_DISTRIBUTION = "othello-arena"
_POLL_SECONDS, _CENSUS_SECONDS, _WORRYING_SECONDS = 0.02, 1, 30
_FAILED_STARTS = 3


class _Relay:
    """On a node. Ray's process holds the cluster's connections, so neither judge nor candidate runs in it."""

    def start(self, sandbox: str, release: str, files: bytes | None) -> str:
        """Returns what stands in the way, if anything does."""
        try:
            if version(_DISTRIBUTION) != release:
                raise Fault(f"it has {_DISTRIBUTION} {version(_DISTRIBUTION)}, and the run has {release}")
            Sandbox(sandbox).check()
            self._worker = Worker(sandbox, unpack(files) if files else None)
        except (Fault, OSError) as error:
            return f"the node {socket.gethostname()} cannot work: {error}"
        return ""

    def call(self, request: bytes) -> bytes | Lost:
        try:
            return asyncio.run(self._worker.call(request))
        except Lost as error:
            return error


class _Actor:
    def __init__(self, gpu: bool, *arguments: Any) -> None:
        self._handle = ray.remote(_Relay).options(num_cpus=1, num_gpus=int(gpu)).remote()
        self.started = self._handle.start.remote(*arguments).future()

    async def call(self, request: bytes) -> bytes:
        try:
            reply: bytes | Lost = await self._handle.call.remote(request)
        except RayError as error:
            raise Lost(f"Ray lost its worker: {_gist(error)}") from None
        if isinstance(reply, Lost):
            raise reply
        return reply

    def stop(self) -> None:
        ray.kill(self._handle)


class RayCrew(Crew[_Actor]):
    """A job takes only a worker that has started, so none waits for a node that may never come.

    Workers are asked for as jobs queue, up to `workers`, or else to what the cluster holds just then.
    """

    def __init__(self, workers: int | None, sandbox: str, address: str, gpu: bool, files: Parcel | None) -> None:
        super().__init__()
        _join(address)
        self._address, self._wanted, self._gpu = address, workers, gpu
        self._arguments = sandbox, version(_DISTRIBUTION), files and ray.put(files.pack())
        self._starting: list[_Actor] = []
        self._hired = self._jobs = self._failed_starts = 0
        self._queue, self._freed, self._closed = asyncio.Lock(), asyncio.Event(), threading.Event()
        self._count()
        threading.Thread(target=self._keep_counting, daemon=True).start()

    @property
    def size(self) -> int:
        if time.monotonic() - self._counted > _WORRYING_SECONDS:
            raise Fault(f"the head of the Ray cluster at {self._address} has not answered for {_WORRYING_SECONDS} s")
        return self._wanted or max(self._capacity, 1)

    def close(self) -> None:
        """Leaving the cluster ends this process's actors."""
        self._closed.set()
        if time.monotonic() - self._counted < _WORRYING_SECONDS:
            ray.shutdown()

    async def _take(self) -> _Actor:
        self._jobs += 1
        try:
            async with self._queue:
                worry = time.monotonic() + _WORRYING_SECONDS
                while self._recruit():
                    if time.monotonic() > worry and self._hired == len(self._starting):
                        say(f"Waiting for a free {'GPU' if self._gpu else 'core'} on the cluster at {self._address}.")
                        worry += 10 * _WORRYING_SECONDS
                    self._freed.clear()
                    with suppress(TimeoutError):
                        async with asyncio.timeout(_POLL_SECONDS):
                            await self._freed.wait()
                return self._idle.pop()
        except BaseException:
            self._jobs -= 1
            raise

    def _recruit(self) -> bool:
        """Take on the workers that have started, and ask for more. Returns whether there is still none free."""
        for actor in [actor for actor in self._starting if actor.started.done()]:
            self._starting.remove(actor)
            if error := actor.started.exception():
                self._dismiss(actor)
                self._failed_starts += 1
                if self._failed_starts >= _FAILED_STARTS * self.size:
                    raise Fault(f"Ray cannot start a worker; has every node {_DISTRIBUTION}? {_gist(error)}")
            elif refusal := actor.started.result():
                raise Fault(refusal)
            else:
                self._idle.append(actor)
                self._failed_starts = 0
        while self._hired < min(self._jobs, self.size):
            self._starting.append(_Actor(self._gpu, *self._arguments))
            self._hired += 1
        return not self._idle

    def _returned(self) -> None:
        self._jobs -= 1
        self._freed.set()

    def _dismiss(self, hand: _Actor) -> None:
        super()._dismiss(hand)
        self._hired -= 1

    def _count(self) -> None:
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        needs = ("CPU", "GPU") if self._gpu else ("CPU",)
        self._capacity = sum(int(min(node.get(need, 0) for need in needs)) for node in nodes)
        self._counted = time.monotonic()

    def _keep_counting(self) -> None:
        """In a thread, because asking a head that has died blocks."""
        while not self._closed.wait(_CENSUS_SECONDS):
            with suppress(RayError, ConnectionError):
                self._count()


def _join(address: str) -> None:
    """Never starts a cluster. The address is tried first, since Ray would keep trying it for minutes."""
    try:
        place = urlsplit(address if "://" in address else f"//{address}")
        if not (place.hostname and place.port):
            raise ValueError
    except ValueError:
        raise UserError(
            f"--ray takes HOST:PORT, or ray://HOST:PORT from outside the cluster, not {address!r}"
        ) from None
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    ours = signal.getsignal(signal.SIGTERM)
    try:
        socket.create_connection((place.hostname, place.port), timeout=10).close()
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, RuntimeError, ValueError) as error:
        raise Fault(f"cannot join a Ray cluster at {address}: {_gist(error)}") from None
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, ours)


def _gist(error: BaseException) -> str:
    return " ".join(str(error).split())[-400:]
