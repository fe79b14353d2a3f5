"""SEARCH/REPLACE blocks. They apply in order, all of them or none."""

import difflib
import re
from typing import NamedTuple

from evolve.errors import Unusable

_OPENING = re.compile(r"\s*<{5,9} ?SEARCH>?\s*", re.IGNORECASE)
_DIVIDER = re.compile(r"\s*={5,9}\s*")
_CLOSING = re.compile(r"\s*>{5,9} ?REPLACE\s*", re.IGNORECASE)
_FENCE = re.compile(r"\s*`{3,}[\w+#-]*\s*")


class Hunk(NamedTuple):
    search: list[str]
    replace: list[str]


def parse(answer: str) -> tuple[str, list[Hunk]]:
    """The text around the blocks, and the blocks."""
    if "<<<<<" not in answer and ">>>>>" not in answer:
        return answer, []
    prose, hunks = [], list[Hunk]()
    inside: list[str] | None = None
    for line in answer.split("\n"):
        if _OPENING.fullmatch(line):
            if inside is not None:
                break
            inside = []
        elif _CLOSING.fullmatch(line):
            if inside is None:
                raise Unusable(f"block {len(hunks) + 1} has no `<<<<<<< SEARCH` line")
            hunks.append(_divide(inside, len(hunks) + 1))
            inside = None
        elif inside is not None:
            inside.append(line)
        elif not _FENCE.fullmatch(line):
            prose.append(line)
    if inside is not None:
        raise Unusable(f"block {len(hunks) + 1} is cut off: it has no `>>>>>>> REPLACE` line")
    return "\n".join(prose).strip(), hunks


def apply(source: str, hunks: list[Hunk]) -> str:
    lines = source.split("\n")
    for number, hunk in enumerate(hunks, 1):
        try:
            lines = _apply(lines, hunk)
        except Unusable as error:
            raise Unusable(f"the SEARCH text of block {number} {error}") from None
    return "\n".join(lines)


def _divide(lines: list[str], number: int) -> Hunk:
    dividers = [index for index, line in enumerate(lines) if _DIVIDER.fullmatch(line)]
    if len(dividers) > 1:  # the code itself has a rule of equals signs
        dividers = [index for index in dividers if lines[index].rstrip() == "======="]
    if len(dividers) != 1:
        raise Unusable(f"block {number} needs exactly one `=======` line between its old lines and its new ones")
    search, replace = lines[: dividers[0]], lines[dividers[0] + 1 :]
    if not any(map(str.strip, search)):
        raise Unusable(f"the SEARCH text of block {number} is empty; to add lines, search for a line beside them")
    for end in (0, -1):  # blank lines at either end only frame the text
        while not search[end].strip():
            del search[end]
            if replace and not replace[end].strip():
                del replace[end]
    return Hunk(search, replace)


def _apply(lines: list[str], hunk: Hunk) -> list[str]:
    """The strictest reading that matches anywhere decides: whole lines, any indentation, or less a last comment."""
    filled = [index for index, line in enumerate(lines) if line.strip()]
    search = [line for line in hunk.search if line.strip()]
    for trim in (str.rstrip, str.strip):
        have, want = [trim(lines[index]) for index in filled], [trim(line) for line in search]
        starts = [at for at, line in enumerate(have) if line == want[0] and have[at : at + len(want)] == want]
        if starts:
            _require_one([filled[at] + 1 for at in starts])
            found = filled[starts[0] : starts[0] + len(want)]
            replace = _reindent(hunk.replace, search, [lines[index] for index in found])
            return [*lines[: found[0]], *replace, *lines[found[-1] + 1 :]]
    source, old = "\n".join(lines), "\n".join(hunk.search).strip()
    if parts := list(re.finditer(rf"^[ \t]*({re.escape(old)})(?=[ \t]*(?:#|//))", source, re.MULTILINE)):
        _require_one([source.count("\n", 0, part.start()) + 1 for part in parts])
        start, end = parts[0].span(1)
        line = source[source.rfind("\n", 0, start) + 1 : end].partition("\n")[0]
        new = _reindent(hunk.replace, search, [line]) if len(search) == 1 else hunk.replace
        return (source[:start] + "\n".join(new).strip() + source[end:]).split("\n")
    raise Unusable(_near_miss([line.strip() for line in lines], [line.strip() for line in search]))


def _require_one(line_numbers: list[int]) -> None:
    if len(line_numbers) > 1:
        places = ", ".join(map(str, line_numbers[:5]))
        raise Unusable(f"is ambiguous: it matches at lines {places}; include more lines, so that it matches once")


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _reindent(replace: list[str], search: list[str], found: list[str]) -> list[str]:
    """Give the new lines the indentation that the old ones really have."""
    pairs = list(zip(map(_indent, search), map(_indent, found), strict=True))
    first = next((_indent(line) for line in replace if line.strip()), None)
    if all(written == real for written, real in pairs) or pairs[0][0] != first == pairs[0][1]:
        return replace
    if len(pairs) > 1 and all(written == real for written, real in pairs[1:]):  # only the first line lost its margin
        return [pairs[0][1] + line.lstrip() for line in replace[:1]] + replace[1:]
    levels = dict(pairs)
    if len(levels) < len(set(pairs)):
        raise Unusable("is not nested as the program is; copy the lines with their indentation")

    def moved(line: str) -> str:
        if outer := [level for level in levels if _indent(line).startswith(level)]:
            return levels[max(outer, key=len)] + line[len(max(outer, key=len)) :]
        shallowest = min(levels, key=len)
        return (
            levels[shallowest][: max(len(levels[shallowest]) - len(shallowest) + len(_indent(line)), 0)] + line.lstrip()
        )

    return [moved(line) if line.strip() else "" for line in replace]


def _near_miss(have: list[str], want: list[str]) -> str:
    known = set(have)
    missing = next((line[:200] for line in want if line not in known), None)
    if missing is None:
        return "does not match: its lines are in the program, but not together in this order"
    close = difflib.get_close_matches(missing, [line[:200] for line in have], n=1, cutoff=0.7)
    return f"does not match: the program has no line `{missing}`" + (f"; the closest is `{close[0]}`" if close else "")
