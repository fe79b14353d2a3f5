"""Writes Markdown and CSV tables, escaping text so that it cannot become markup or a formula."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

from evolve.ui.terminal import harmless


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$@]", r"\\\g<0>", " ".join(harmless(text).split()))


def markdown_line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(map(markdown_text, cells))} |"


def csv_table(lines: Sequence[Mapping[str, object]]) -> str:
    """Returns CSV whose columns are the keys of the longest line, and then any others.

    Text that looks like a formula is quoted.
    """

    def cell(value: object) -> object:
        return re.sub(r"^(?=\s*[=+@-])", "'", harmless(value)) if isinstance(value, str) else value

    file = io.StringIO()
    columns = dict.fromkeys(key for line in (max(lines, key=len, default={}), *lines) for key in line)
    writer = csv.DictWriter(file, columns, lineterminator="\n")
    writer.writerow({key: cell(key) for key in columns})
    writer.writerows({key: cell(value) for key, value in line.items()} for line in lines)
    return file.getvalue()
