"""Lets a candidate change the modes of its own files, as a linker or `shutil.copy` must, and of no others.

Landlock does not cover these calls and seccomp cannot see a path, so the kernel hands each one to the fork server,
which opens the file itself and looks where it is. Times are not kept: setting them just succeeds.
"""

import errno
import os
import struct
from pathlib import Path

from evolve.sandbox.libc import read_memory

_WORKING_FOLDER = -100


def change(thread: int, call: str, arguments: list[int], scratch: Path) -> int:
    """Make the call on behalf of `thread` if its file is under `scratch`. Returns 0, or an error number."""
    if call == "utimensat" and not arguments[1]:
        return 0
    if call == "chmod":
        at, name, mode = _WORKING_FOLDER, arguments[0], arguments[1]
    elif call == "fchmod":
        at, name, mode = arguments[0], 0, arguments[1]
    else:
        at, name, mode = arguments[:3]
    at = struct.unpack("i", struct.pack("I", at & 0xFFFFFFFF))[0]  # a descriptor is a signed 32-bit number
    path = Path(f"/proc/{thread}", "cwd" if at == _WORKING_FOLDER else f"fd/{at}")
    if name:
        path /= os.fsdecode(read_memory(thread, name, 4096).partition(b"\0")[0])
    held = os.open(path, os.O_PATH)  # from here on it is this file, whatever the candidate renames
    try:
        handle = Path(f"/proc/self/fd/{held}")
        if not handle.readlink().is_relative_to(scratch):
            return errno.EPERM
        if call != "utimensat":
            handle.chmod(mode & 0o777 | (0o700 if handle.is_dir() else 0))
        return 0
    finally:
        os.close(held)
