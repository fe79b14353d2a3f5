"""Tells the judge when numba starts and stops compiling during a warm-up call, so that only thinking is timed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

from evolve.sandbox import Channel

COMPILING, THINKING = b"C", b"T"
"""The notices. Each is sent in place of a reply, and the judge answers it with an empty message."""


@contextmanager
def sent_through(channel: Channel) -> Iterator[None]:
    """Send a notice whenever compiling starts or stops within the block, in any thread."""
    listener = _Notifier(channel)
    try:
        with event.install_listener("numba:compiler_lock", listener):
            yield
    finally:
        listener.stop()


class _Notifier(event.Listener):  # type: ignore[misc]
    """Counts those who hold or await numba's compiler lock, which a compilation takes many times over."""

    def __init__(self, channel: Channel) -> None:
        self._channel: Channel | None = channel
        self._lock = threading.Lock()
        self._holders = 0

    def on_start(self, _: Any) -> None:
        with self._lock:
            self._holders += 1
            if self._holders == 1:
                self._notify(COMPILING)

    def on_end(self, _: Any) -> None:
        with self._lock:
            if self._holders == 1:
                self._notify(THINKING)
            self._holders = max(self._holders - 1, 0)  # another thread may have begun before we listened

    def stop(self) -> None:
        """Wait for any notice under way, and send no more, so that the channel is free for the answer."""
        with self._lock:
            self._channel = None

    def _notify(self, notice: bytes) -> None:
        if self._channel:
            self._channel.send(notice)
            self._channel.receive()
