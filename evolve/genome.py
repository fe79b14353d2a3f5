"""The parts of a source file that mutation may change: marked constants, and the terms between two markers.

DEPTH = 2  # tune 1..4: plies searched

# TERMS-START
score += 12 * count(me & CORNERS)  # 12 for each disc on a corner
# TERMS-END
"""

import re
from dataclasses import dataclass

from evolve.grammar import NUMBER, Grammar, Range, Tree

_N = NUMBER.pattern
_BOUND = r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"
_CONSTANT = re.compile(
    rf"\b(?P<name>\w+)\s*(?::\s*\w+\s*)?=\s*(?P<value>{_N})[\s,;]*(?:#|//)\s*tune\s+(?P<low>{_BOUND})\s*\.\.\s*(?P<high>{_BOUND})"
)
_MARKER = re.compile(r"(?P<indent>\s*)(?P<comment>#|//)\s*TERMS-(?P<edge>START|END)\b")
_LONGEST_LINE = 400


@dataclass
class Constant:
    name: str
    value: str
    range: Range
    line: int
    span: tuple[int, int]


class Genome:
    """Change `constants` and `terms`, then read `source`. Lines that the grammar cannot derive stay as they are."""

    def __init__(self, source: str, grammar: Grammar | None) -> None:
        self._lines = source.split("\n")
        self._terms_end: tuple[int, str, str] | None = None
        self._term_lines: set[int] = set()
        self.constants: list[Constant] = []
        self.terms: list[Tree] = []
        comment = ""
        for index, line in enumerate(line[:_LONGEST_LINE] for line in self._lines):
            marker = _MARKER.match(line)
            if found := _CONSTANT.search(line):
                bounds = sorted(
                    int(text) if text.lstrip("-").isdigit() else float(text) for text in found.group("low", "high")
                )
                self.constants.append(
                    Constant(found["name"], found["value"], Range(bounds[0], bounds[1]), index, found.span("value"))
                )
            elif grammar is None or self._terms_end:
                continue
            elif marker and marker["edge"] == "START":
                comment = marker["comment"]
            elif marker and comment:
                self._terms_end = index, marker["indent"], comment
            elif comment and (term := grammar.parse(line.partition(f" {comment}")[0].strip())):
                self.terms.append(term)
                self._term_lines.add(index)
        if not self._terms_end:
            self.terms, self._term_lines = [], set()

    @property
    def takes_terms(self) -> bool:
        return self._terms_end is not None

    @property
    def source(self) -> str:
        lines = list(self._lines)
        for constant in self.constants:
            line, (start, end) = lines[constant.line], constant.span
            lines[constant.line] = line[:start] + constant.value + line[end:]
        if self._terms_end:
            index, indent, comment = self._terms_end
            lines[index:index] = [f"{indent}{term.code}  {comment} {term.words}" for term in self.terms]
            lines = [line for index, line in enumerate(lines) if index not in self._term_lines]
        return "\n".join(lines)
