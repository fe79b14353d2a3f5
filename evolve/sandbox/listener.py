"""The fork server's end of a candidate's seccomp listener: it receives the calls that the server makes for it."""

import errno
import fcntl
import select
import socket
import struct
from contextlib import suppress
from pathlib import Path

from evolve.sandbox import broker_link, modes, seccomp

_RECEIVE, _SEND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_NOTICE, _VERDICT, _ADDITION = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI"), struct.Struct("QIIII")


class Listener:
    """Answers one call at a time, and never lets the real call go on, since its arguments could change meanwhile."""

    def __init__(self, descriptor: int, scratch: Path, broker_port: int) -> None:
        self._file = open(descriptor, "rb", buffering=0)  # noqa: SIM115 (`close` closes it)
        self._scratch, self._broker_port = scratch, broker_port
        self.connecting: socket.socket | None = None
        """A connection that the broker has yet to accept. Until it is writable, the candidate's other calls wait."""
        self._socket_call = (0, 0)  # the id of the call that asked for `connecting`, and the type that it asked for

    def fileno(self) -> int:
        """Returns what to wait for: `connecting` to be writable if there is one, and else a call to be readable."""
        return (self.connecting or self._file).fileno()

    def advance(self) -> bool:
        """Handle what `fileno` is ready for. Returns whether any process is left to make another call."""
        if self.connecting:
            self._deliver(self.connecting)
            return True
        poll = select.poll()
        poll.register(self._file, select.POLLIN)
        events = sum(event for _, event in poll.poll(0))
        if not events & select.POLLIN:
            return not events
        with suppress(OSError):  # the caller has been killed meanwhile
            notice = fcntl.ioctl(self._file, _RECEIVE, bytes(_NOTICE.size))
            call_id, thread, _, number, _, _, *arguments = _NOTICE.unpack(notice)
            self._handle(call_id, thread, seccomp.referred_name(number), arguments)
        return True

    def close(self) -> None:
        self._file.close()
        if self.connecting:
            self.connecting.close()

    def _handle(self, call_id: int, thread: int, call: str, arguments: list[int]) -> None:
        try:
            if call == "socket":
                self.connecting = broker_link.start_connecting(self._broker_port)
                self._socket_call = call_id, arguments[1]
                return
            if call == "connect":
                code = broker_link.check_address(thread, arguments, self._broker_port)
            else:
                code = modes.change(thread, call, arguments, self._scratch)
        except OSError as error:
            code = error.errno or errno.EPERM
        self._answer(call_id, code=code)

    def _deliver(self, connection: socket.socket) -> None:
        """Answer the waiting `socket` call with a copy of `connection`, or with the reason why it failed."""
        self.connecting = None
        call_id, kind = self._socket_call
        with connection:
            try:
                broker_link.finish_connecting(connection, self._broker_port)
                connection.setblocking(not kind & socket.SOCK_NONBLOCK)
                addition = _ADDITION.pack(call_id, 0, connection.fileno(), 0, kind & socket.SOCK_CLOEXEC)
                descriptor = fcntl.ioctl(self._file, _ADD_DESCRIPTOR, bytearray(addition))
            except OSError as error:
                self._answer(call_id, code=error.errno or errno.EPERM)
            else:
                self._answer(call_id, value=descriptor)

    def _answer(self, call_id: int, *, value: int = 0, code: int = 0) -> None:
        with suppress(OSError):  # the caller has been killed or interrupted meanwhile
            fcntl.ioctl(self._file, _SEND, _VERDICT.pack(call_id, value, -code, 0))
