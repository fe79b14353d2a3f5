"""Reads and rewrites a program's list of tables: the quoted names between its TABLES markers, one on each line."""

import re

from engines.tables.groups import parse_group
from engines.tables.kernels import COUNTS, MOST_GROUPS

_START = re.compile(r"([ \t]*)# TABLES-START\b")
_END = re.compile(r"[ \t]*# TABLES-END\b")
_NAME = re.compile(r"""[ \t]*(["'])([^"']*)\1,[ \t]*(?:#.*)?""")


def read_names(source: str) -> list[str] | None:
    """Returns the names, or None unless the program has the markers with nothing but quoted names between them."""
    lines = source.split("\n")
    span = _span(lines)
    if span is None:
        return None
    found = [_NAME.fullmatch(line) for line in lines[span] if line.strip() and not line.lstrip().startswith("#")]
    return list(dict.fromkeys(match[2] for match in found if match)) if all(found) else None


def read_tables(source: str) -> list[str] | None:
    """Returns the names only if they are valid for `Tables`."""
    names = read_names(source)
    try:
        groups = [parse_group(name) for name in names or [] if name not in COUNTS]
    except ValueError:
        return None
    return names if len(groups) <= MOST_GROUPS else None


def write_tables(source: str, names: list[str]) -> str:
    lines = source.split("\n")
    span = _span(lines)
    assert span
    indent = lines[span.start - 1].partition("#")[0]
    lines[span] = [f'{indent}"{name}",' for name in names]
    return "\n".join(lines)


def _span(lines: list[str]) -> slice | None:
    start = next((number + 1 for number, line in enumerate(lines) if _START.match(line)), len(lines))
    end = next((number for number in range(start, len(lines)) if _END.match(lines[number])), None)
    return None if end is None else slice(start, end)
