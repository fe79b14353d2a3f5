"""Finds the one place in a program that a SEARCH text means, although the model may not have copied it exactly."""

import difflib
import heapq
import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from evolve.errors import Unusable
from evolve.source.syntax import Piece, Syntax

_NEEDLESS_SPACE = re.compile(r" (?!(?<=\w )\w|(?<=\+ )\+|(?<=- )-)")
"""A space that neither parts two words nor keeps `- -` from being `--`."""
_PLACES_NAMED = 5
_CLOSE_LINES_COMPARED = 10


@dataclass(frozen=True, slots=True)
class Line:
    """A line of a program or of a block, with its code and its comments apart."""

    text: str
    pieces: list[Piece]

    @property
    def code(self) -> str:
        return "".join(text for kind, text in self.pieces if kind != "comment").strip()

    @property
    def comment(self) -> str:
        return " ".join(text for kind, text in self.pieces if kind == "comment").strip()

    @property
    def tight_code(self) -> str:
        """The code without the spaces that a formatter might add or remove. Strings keep theirs."""
        parts = [text if kind == "string" else _tighten(text) for kind, text in self.pieces if kind != "comment"]
        return "".join(parts).strip()


def read_lines(texts: list[str], syntax: Syntax) -> list[Line]:
    if not texts:
        return []
    return [Line(text, pieces) for text, pieces in zip(texts, syntax.lines("\n".join(texts)), strict=True)]


def _tighten(text: str) -> str:
    return _NEEDLESS_SPACE.sub("", " ".join(text.split()))


def _code_then_comment(line: Line) -> str:
    return f"{line.code}\0{line.comment}" if line.text.strip() else ""


class _Reading(NamedTuple):
    """A way to compare lines: two match if they have the same key, and a line whose key is empty is passed over."""

    key: Callable[[Line], str]
    open_ended: bool = False
    """Whether the program's last matching line may go on with a comment."""


_READINGS = (
    _Reading(lambda line: line.text.rstrip()),
    _Reading(lambda line: line.text.strip()),
    _Reading(_code_then_comment, open_ended=True),
    _Reading(lambda line: line.tight_code + _tighten(line.comment)),
    _Reading(lambda line: line.code),
    _Reading(lambda line: line.tight_code),
)
"""From the strictest to the loosest."""


class Match(NamedTuple):
    """The lines `start` to `end` of a program, which a SEARCH text stands for."""

    start: int
    end: int
    pairs: list[tuple[Line, Line]]
    """Each line of the SEARCH text that was compared, with the program's line that it matched."""


class Document:
    """A program that is being edited. It keeps its lines' keys between edits, so a search is one scan of a string."""

    def __init__(self, source: str, syntax: Syntax) -> None:
        self.lines = read_lines(source.split("\n"), syntax)
        self.size = len(source)
        self._keys: dict[_Reading, list[str]] = {}

    def replace(self, start: int, end: int, lines: list[Line]) -> None:
        self.size += sum(len(line.text) + 1 for line in lines)
        self.size -= sum(len(line.text) + 1 for line in self.lines[start:end])
        self.lines[start:end] = lines
        for reading, keys in self._keys.items():
            keys[start:end] = _keys(lines, reading)

    def find(self, search: list[Line]) -> Match:
        """Returns the match under the strictest reading that has any. Raises `Unusable` unless there is just one."""
        for reading in _READINGS:
            if match := self._find(search, reading):
                return match
        raise Unusable(self._explain_mismatch(search))

    def _find(self, search: list[Line], reading: _Reading) -> Match | None:
        wanted = _keys(search, reading)
        compared = [index for index, key in enumerate(wanted) if key]
        if not compared or (reading.open_ended and search[-1].comment):
            return None
        if reading not in self._keys:
            self._keys[reading] = _keys(self.lines, reading)
        keys = self._keys[reading]
        needle = "\n" + "".join(wanted)
        offsets = _occurrences("\n" + "".join(keys), needle[:-1] if reading.open_ended else needle)
        if not offsets:
            return None
        line_ends = list(accumulate(map(len, keys)))
        starts = [bisect_right(line_ends, offset) for offset in offsets]
        if len(starts) > 1:
            places = ", ".join(str(start + 1) for start in starts)
            raise Unusable(f"is ambiguous: it matches at lines {places}; include more lines, so that it matches once")
        start, end = starts[0], bisect_right(line_ends, offsets[0] + len(needle) - 2) + 1
        found = [self.lines[index] for index in range(start, end) if keys[index]]
        pairs = list(zip((search[index] for index in compared), found, strict=True))
        start -= self._count_quoted(search[: compared[0]][::-1], range(start - 1, -1, -1))
        end += self._count_quoted(search[compared[-1] + 1 :], range(end, len(self.lines)))
        return Match(start, end, pairs)

    def _count_quoted(self, comments: list[Line], neighbours: range) -> int:
        """Returns how many lines beside a match belong to it, because the SEARCH text quotes them as comments."""
        quoted = {_tighten(line.text) for line in comments}
        count = 0
        if not quoted:
            return count
        for distance, index in enumerate(neighbours, 1):
            line = self.lines[index]
            if not line.text.strip():
                continue
            if line.code or _tighten(line.text) not in quoted:
                break
            count = distance
        return count

    def _explain_mismatch(self, search: list[Line]) -> str:
        known = dict.fromkeys(line.text.strip() for line in self.lines)
        wanted = [line.text.strip() for line in search if line.text.strip()]
        missing = next((text[:200] for text in wanted if text not in known), None)
        if missing is None:
            return "does not match: its lines are in the program, but not together in this order"
        matcher = difflib.SequenceMatcher(b=missing)

        def shared_characters(text: str) -> float:
            matcher.set_seq1(text)
            return matcher.quick_ratio()

        likely = heapq.nlargest(_CLOSE_LINES_COMPARED, (text[:200] for text in known), key=shared_characters)
        close = difflib.get_close_matches(missing, likely, n=1, cutoff=0.7)
        hint = f"; the closest is `{close[0]}`" if close else ""
        return f"does not match: the program has no line `{missing}`{hint}"


def _keys(lines: list[Line], reading: _Reading) -> list[str]:
    return [f"{key}\n" if key else "" for key in map(reading.key, lines)]


def _occurrences(text: str, part: str) -> list[int]:
    """Returns the first few offsets of `part` in `text`, overlapping ones included."""
    offsets: list[int] = []
    offset = text.find(part)
    while offset >= 0 and len(offsets) < _PLACES_NAMED:
        offsets.append(offset)
        offset = text.find(part, offset + 1)
    return offsets
