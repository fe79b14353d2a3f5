"""EVOLVE-BLOCK markers: where a program has them, only the lines between them may change."""

from functools import lru_cache
from itertools import zip_longest

from evolve import project
from evolve.errors import Unusable
from evolve.source.comments import BLOCK_MARKER
from evolve.source.languages import Language


def marker_of(line: str) -> str:
    """Returns `START` or `END` if the line is a marker, and otherwise an empty string."""
    marker = BLOCK_MARKER.match(line) if "EVOLVE-BLOCK" in line else None
    return marker[1] if marker else ""


def split(source: str) -> list[list[str]]:
    """Returns the source's lines in parts: fixed lines, markers included, at even indices, and blocks at odd ones."""
    parts: list[list[str]] = [[]]
    expected = "START"
    for number, line in enumerate(source.split("\n"), 1):
        marker = marker_of(line)
        if not marker:
            parts[-1].append(line)
        elif marker != expected:
            raise Unusable(f"the EVOLVE-BLOCK-{marker} at line {number} is out of turn; markers come in pairs")
        elif marker == "START":
            parts[-1].append(line)
            parts.append([])
            expected = "END"
        else:
            parts.append([line])
            expected = "START"
    if expected == "END":
        raise Unusable("an EVOLVE-BLOCK-START has no EVOLVE-BLOCK-END")
    return parts


def has_blocks(source: str) -> bool:
    """Raises `Unusable` if the markers do not come in pairs, within each file."""
    if project.is_project(source):
        return sum(map(_file_has_blocks, project.files_of(source).values())) > 0
    return len(split(source)) > 1


def free_files(source: str) -> set[str]:
    """Returns the names of a project's files that may change, in whole or in part."""
    files, bound = project.files_of(source), has_blocks(source)
    return {name for name, file in files.items() if not bound or file.added or _file_has_blocks(file)}


@lru_cache(maxsize=4 * project.MOST_FILES)
def _file_has_blocks(file: project.File) -> bool:
    try:
        return "EVOLVE-BLOCK" in file.text and len(split(file.text)) > 1
    except Unusable as error:
        raise Unusable(f"in {file.name}, {error}") from None


def free_lines(source: str) -> list[bool]:
    """Returns, for each line of the source, whether it may change."""
    parts = split(source)
    return [index % 2 == 1 or len(parts) == 1 for index, part in enumerate(parts) for _ in part]


def enforce(parent: str, child: str, language: Language) -> str:
    """Returns the child's blocks inside the parent's fixed lines, which the child may leave out but not change."""
    old = split(parent)
    if len(old) == 1:  # markers that a model makes up must not bind its descendants
        return "\n".join(line for line in child.split("\n") if not marker_of(line))
    new = split(child)
    if len(new) == 1 and len(old) == 3:
        new = _find_block(old, new[0])
    if len(new) != len(old):
        raise Unusable(
            f"it must keep the program's {len(old) // 2} pairs of EVOLVE-BLOCK markers, and the code outside"
        )
    parts = list(old)
    parts[1::2] = new[1::2]
    spliced = "\n".join(line for part in parts for line in part)
    fixed_before = [_content(part) for part in old[::2]]
    fixed_after = [_content(part) for part in new[::2]]
    if not any(fixed_after):
        return spliced
    for before, after in zip(fixed_before, fixed_after, strict=True):
        if before == after:
            continue
        if language.canonical(spliced) == language.canonical(child):
            break
        changed = next(was or now for was, now in zip_longest(before, after) if was != now)
        raise Unusable(f"it changes code outside the EVOLVE-BLOCK markers, at `{changed.strip()[:200]}`")
    return spliced


def _content(lines: list[str]) -> list[str]:
    """Returns the lines that are neither blank nor markers, without trailing space."""
    return [line.rstrip() for line in lines if line.strip() and not marker_of(line)]


def _find_block(old: list[list[str]], lines: list[str]) -> list[list[str]]:
    """Splits a rewrite that dropped the one pair of markers, by counting the fixed lines that it should have kept."""
    head, tail = _content(old[0]), _content(old[2])
    filled = [index for index, line in enumerate(lines) if line.strip()]
    if len(filled) < len(head) + len(tail):
        return [lines]
    start = filled[len(head) - 1] + 1 if head else 0
    end = filled[-len(tail)] if tail else len(lines)
    return [lines[:start], lines[start:end], lines[end:]]
