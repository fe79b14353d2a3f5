"""A program's state: the named arrays that it has learned, and that its children start from.

A program and its state travel as one text, in which the state is a closing block of comments. So a player is one file,
and a program reads its own state with `STATE = load(__file__)`. Nothing here unpickles, so any state is safe to read.
This module is public, and it is light enough for the sandbox: numpy is imported only when arrays are needed.
"""

import base64
import json
import math
import os
import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

__all__ = ["LARGEST_MB", "MalformedState", "attach", "decode", "detach", "encode", "load"]

LARGEST_MB = 32
"""No state may be larger, uncompressed. A run sets its own, lower cap."""

_START = "\n# STATE-START"
_HEADING = f"{_START}: the arrays that this program has learned, which evolve.state.load(__file__) reads\n"
_END = "# STATE-END"
ONLY_BY_LEARNING = "it holds a STATE block, which only a learning step may write"
_LINE = 116
_DTYPE = re.compile(r"\|[biu]1|<[iuf][248]")
"""Booleans, integers and floats, little-endian."""
_MOST_ARRAYS, _MOST_DIMENSIONS = 4096, 16


class MalformedState(ValueError):
    """Something that should be a state is not one, or is too large."""


def load(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Returns the state in a program's file, which is empty if the program has learned nothing yet."""
    return decode(detach(Path(path).read_text("utf-8-sig"))[1])


def encode(arrays: Mapping[str, Any], largest_mb: float = LARGEST_MB) -> bytes:
    """Returns the arrays as compressed bytes: a line of JSON that lists them, and then their contents."""
    import numpy as np

    if not isinstance(arrays, Mapping) or not all(isinstance(name, str) for name in arrays):
        raise MalformedState(f"a state must be a dict of arrays under names that are text, not {arrays!r:.60}")
    if not arrays:
        return b""
    plain = {name: np.asarray(arrays[name]) for name in sorted(arrays)}
    listing = [[name, array.dtype.str, list(array.shape)] for name, array in plain.items()]
    _check(listing, largest_mb)
    return zlib.compress(b"".join([json.dumps(listing).encode(), b"\n", *(a.tobytes() for a in plain.values())]), 1)


def decode(packed: bytes, largest_mb: float = LARGEST_MB) -> dict[str, Any]:
    """Returns the arrays that `encode` packed. They can be written to."""
    import numpy as np

    if not packed:
        return {}
    try:
        inflater = zlib.decompressobj()
        first_line, _, contents = inflater.decompress(packed, int((largest_mb + 1) * (1 << 20))).partition(b"\n")
        listing = json.loads(first_line)
        size = _check(listing, largest_mb)
    except MalformedState:
        raise
    except (zlib.error, ValueError, TypeError, RecursionError):
        raise MalformedState("the state is damaged") from None
    if size != len(contents) or not inflater.eof or inflater.unused_data:
        raise MalformedState("the state is damaged: its size is not the one that it states")
    arrays, offset = {}, 0
    for name, dtype, shape in listing:
        arrays[name] = np.frombuffer(contents, dtype, math.prod(shape), offset).reshape(shape).copy()
        offset += arrays[name].nbytes
    return arrays


def attach(source: str, packed: bytes) -> str:
    """Returns the source followed by the state, or just the source if the state is empty."""
    if not packed:
        return source
    text = base64.b64encode(packed).decode()
    lines = [f"# {text[at : at + _LINE]}\n" for at in range(0, len(text), _LINE)]
    return "".join([source, _HEADING, *lines, _END, "\n"])


def has_block(text: str) -> bool:
    return _START in text


def detach(text: str) -> tuple[str, bytes]:
    """Returns the source and the packed state that `attach` joined. Lines after the state stay part of the source."""
    source, found, rest = text.rpartition(_START)
    if not found:
        return text, b""
    block, ended, after = rest.partition("\n")[2].partition(_END)
    try:
        if not ended:
            raise ValueError
        packed = base64.b64decode(block)  # this skips the comment signs and the line ends
    except ValueError:
        raise MalformedState("the state at the end of the program is cut off or damaged") from None
    after = after.partition("\n")[2]
    if after.strip():
        source += after if source.endswith("\n") else f"\n{after}"
    return source, packed


def _check(listing: Any, largest_mb: float) -> int:
    """Refuses a listing of anything but plain arrays within the cap. Returns their size in bytes."""
    if len(listing) > _MOST_ARRAYS:
        raise MalformedState(f"the state has {len(listing):,} arrays, and the limit is {_MOST_ARRAYS:,}")
    size = 0
    for name, dtype, shape in listing:
        if not (isinstance(name, str) and _DTYPE.fullmatch(dtype)):
            raise MalformedState(f"the state's {name!r:.60} is not an array of booleans, integers or floats")
        is_shape = len(shape) <= _MOST_DIMENSIONS and all(type(length) is int and length >= 0 for length in shape)
        if not is_shape or math.prod(max(length, 1) for length in shape) >= 1 << 48:
            raise MalformedState(f"the state's {name!r:.60} has an impossible shape")
        size += math.prod(shape) * int(dtype[-1])
    if size > largest_mb * (1 << 20):
        raise MalformedState(f"the state has {size / (1 << 20):.1f} MB, and the limit is {largest_mb:g} MB")
    return size
