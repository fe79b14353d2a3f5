"""Lets a candidate reach one TCP port on 127.0.0.1, where the broker listens, and nothing else.

seccomp cannot see an address, and Landlock sees only its port. So a candidate never makes or connects a socket itself.
When it asks for one, the fork server gives it one that is already connected to the broker. Its `connect` then does
nothing, and only reports whether the address was the broker's.
"""

import errno
import os
import socket
import struct
import sys

from evolve.sandbox.libc import read_memory

_HOST = "127.0.0.1"


def start_connecting(port: int) -> socket.socket:
    """Returns a socket that becomes writable once the broker has accepted or refused it."""
    connection = socket.socket()
    connection.setblocking(False)
    code = connection.connect_ex((_HOST, port))
    if code not in (0, errno.EINPROGRESS):
        connection.close()
        raise OSError(code, os.strerror(code))
    return connection


def finish_connecting(connection: socket.socket, port: int) -> None:
    """Raise the error if connecting failed. Else the kernel marks the socket as connected, so it can never listen."""
    code = connection.connect_ex((_HOST, port))
    if code not in (0, errno.EISCONN):
        raise OSError(code, os.strerror(code))
    if connection.getsockname() == (_HOST, port):  # with no broker there, TCP can connect a socket to itself
        raise OSError(errno.ECONNREFUSED, os.strerror(errno.ECONNREFUSED))


def check_address(thread: int, arguments: list[int], port: int) -> int:
    """Returns 0 if the `arguments` of a thread's `connect` name the broker, and else an error number."""
    broker = socket.AF_INET.to_bytes(2, sys.byteorder) + struct.pack("!H", port) + socket.inet_aton(_HOST)
    return 0 if read_memory(thread, arguments[1], len(broker)) == broker else errno.EPERM
