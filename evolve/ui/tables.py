"""Cells for Markdown and CSV, in which a name stays text."""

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
    """The longest line names the columns. A spreadsheet takes no text in it for a formula."""

    def cell(value: object) -> object:
        return re.sub(r"^(?=\s*[=+@-])", "'", harmless(value)) if isinstance(value, str) else value

    writer = csv.DictWriter(file := io.StringIO(), max(lines, key=len, default={}), lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: cell(value) for key, value in line.items()} for line in lines)
    return file.getvalue()
