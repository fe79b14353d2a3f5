"""EVOLVE-BLOCK markers: where a program has them, only the lines between them may change."""

import re
from itertools import zip_longest

from evolve.errors import Unusable
from evolve.source.languages import Language

_MARKER = re.compile(r"[^\w\n]*EVOLVE-BLOCK-(START|END)\b")


def split(source: str) -> list[list[str]]:
    """Fixed lines at the even indices, markers included, and the blocks' lines at the odd."""
    parts: list[list[str]] = [[]]
    for number, line in enumerate(source.split("\n"), 1):
        marker = _MARKER.match(line) if "EVOLVE-BLOCK" in line else None
        if not marker:
            parts[-1].append(line)
        elif (marker[1] == "START") != len(parts) % 2:
            raise Unusable(f"the EVOLVE-BLOCK-{marker[1]} at line {number} is out of turn; markers come in pairs")
        elif marker[1] == "START":
            parts[-1].append(line)
            parts.append([])
        else:
            parts.append([line])
    if len(parts) % 2 == 0:
        raise Unusable("an EVOLVE-BLOCK-START has no EVOLVE-BLOCK-END")
    return parts


def has_blocks(source: str) -> bool:
    return len(split(source)) > 1


def free_lines(source: str) -> list[bool]:
    """For each line, whether it may change."""
    parts = split(source)
    return [index % 2 == 1 or len(parts) == 1 for index, part in enumerate(parts) for _ in part]


def enforce(parent: str, child: str, language: Language) -> str:
    """The parent's fixed lines around the child's blocks. The child may leave those lines out, but not change them."""
    old = split(parent)
    if len(old) == 1:  # markers that a model makes up must not bind its descendants
        return "\n".join(line for line in child.split("\n") if not _MARKER.match(line))
    new = split(child)
    if len(new) == 1 and len(old) == 3:
        new = _find_block(old, new[0])
    if len(new) != len(old):
        raise Unusable(
            f"it must keep the program's {len(old) // 2} pairs of EVOLVE-BLOCK markers, and the code outside"
        )
    spliced = "\n".join(line for index, part in enumerate(old) for line in (new[index] if index % 2 else part))
    before, after = ([_code(part) for part in parts[::2]] for parts in (old, new))
    if before == after or not any(after) or language.fingerprint(spliced) == language.fingerprint(child):
        return spliced
    pairs = (pair for both in zip(before, after, strict=True) for pair in zip_longest(*both))
    was, now = next(pair for pair in pairs if pair[0] != pair[1])
    raise Unusable(f"it changes code outside the EVOLVE-BLOCK markers, at `{(was or now).strip()[:200]}`")


def _code(lines: list[str]) -> list[str]:
    return [line.rstrip() for line in lines if line.strip() and not _MARKER.match(line)]


def _find_block(old: list[list[str]], lines: list[str]) -> list[list[str]]:
    """A rewrite that dropped the markers and kept what is around them."""
    head, tail = _code(old[0]), _code(old[2])
    filled = [-1, *(index for index, line in enumerate(lines) if line.strip()), len(lines)]
    if len(filled) - 2 < len(head) + len(tail):
        return [lines]
    start, end = filled[len(head)] + 1, filled[-len(tail) - 1]
    return [lines[:start], lines[start:end], lines[end:]]
