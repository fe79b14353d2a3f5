"""The connection to a cluster's head."""

import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, redirect_stdout, suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar
from urllib.parse import urlsplit

import ray
from ray.exceptions import RayError

from evolve.errors import Fault, UserError

T = TypeVar("T")

_RECOUNT_SECONDS, _SILENCE_SECONDS = 1, 20


class Head:
    """Makes all calls to a cluster's head in one thread, since a call to a dead head blocks until Ray exits."""

    def __init__(self, address: str, needs: Sequence[str]) -> None:
        _join(address)
        self.address, self._needs = address, needs
        self.capacity = 0
        """How many workers the living nodes hold, with one of each resource in `needs`."""
        self._count()
        self._calls: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()
        self._stack = ExitStack()
        self._stack.enter_context(redirect_stdout(sys.stderr))  # Ray prints its warnings where our result belongs

    def send(self, call: Callable[[], T]) -> Future[T]:
        """Queue a call for the thread, and return the future of its result."""
        done = Future[T]()
        self._calls.put((call, done))
        return done

    def require_alive(self) -> None:
        if self._silent:
            raise Fault(f"the head of the Ray cluster at {self.address} has not answered for {_SILENCE_SECONDS} s")

    def leave(self) -> None:
        """Disconnect from the cluster, which ends all our actors."""
        with self._stack:
            self._calls.put(None)
            self._thread.join(0 if self._silent else _SILENCE_SECONDS)
            if not self._thread.is_alive():
                ray.shutdown()

    @property
    def _silent(self) -> bool:
        return time.monotonic() - self._counted > _SILENCE_SECONDS

    def _count(self) -> None:
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        self.capacity = sum(int(min(node.get(need, 0) for need in self._needs)) for node in nodes)
        self._counted = time.monotonic()

    def _serve(self) -> None:
        while True:
            with suppress(Empty):
                item = self._calls.get(timeout=_RECOUNT_SECONDS)
                if item is None:
                    return
                call, done = item
                try:
                    done.set_result(call())
                except Exception as error:  # noqa: BLE001 (it is for whoever waits)
                    done.set_exception(error)
            if time.monotonic() - self._counted >= _RECOUNT_SECONDS:
                with suppress(RayError, ConnectionError):
                    self._count()


def _join(address: str) -> None:
    """Connect to a running cluster, never starting one. We try the address first, since Ray retries for minutes."""
    try:
        place = urlsplit(address if "://" in address else f"//{address}")
        if not (place.hostname and place.port):
            raise ValueError
    except ValueError:
        raise UserError(
            f"--ray takes HOST:PORT, or ray://HOST:PORT from outside the cluster, not {address!r}"
        ) from None
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    our_handler = signal.getsignal(signal.SIGTERM)
    try:
        socket.create_connection((place.hostname, place.port), timeout=10).close()
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, RuntimeError, ValueError) as error:
        raise Fault(f"cannot join a Ray cluster at {address}: {summarize(error)}") from None
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, our_handler)


def summarize(error: BaseException) -> str:
    return " ".join(str(error).split())[-400:]
