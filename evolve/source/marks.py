"""The parts of a source file that mutation may change: marked constants, and the terms between two markers.

DEPTH = 2  # tune 1..4: plies searched

# TERMS-START
score += 12 * count(me & CORNERS)  # 12 for each disc on a corner
# TERMS-END

A source with neither offers its plain numbers instead. Nothing outside its EVOLVE-BLOCKs is offered.
"""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from evolve.source.blocks import free_lines
from evolve.source.grammar import NUMBER, Grammar, Range, Tree
from evolve.source.languages import PYTHON, Language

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

    def __init__(self, source: str, grammar: Grammar | None, language: Language = PYTHON) -> None:
        self._lines = source.split("\n")
        self._terms_end: tuple[int, str, str] | None = None
        self._term_lines: set[int] = set()
        self.constants: list[Constant] = []
        self.terms: list[Tree] = []
        comment, free = "", free_lines(source)
        for index, line in enumerate(line[:_LONGEST_LINE] for line in self._lines):
            if not free[index]:
                continue
            marker = _MARKER.match(line)
            if found := _CONSTANT.search(line):
                whole = all(text.lstrip("-").isdigit() for text in found.group("value", "low", "high"))
                bounds = sorted(int(text) if whole else float(text) for text in found.group("low", "high"))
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
            self.constants = self.constants or [replace(number) for number in _plain_numbers(source, language)]

    @property
    def takes_terms(self) -> bool:
        return self._terms_end is not None

    @property
    def source(self) -> str:
        lines = list(self._lines)
        for constant in reversed(self.constants):  # so that the spans still to come on a line stay true
            line, (start, end) = lines[constant.line], constant.span
            lines[constant.line] = line[:start] + constant.value + line[end:]
        if self._terms_end:
            index, indent, comment = self._terms_end
            lines[index:index] = [f"{indent}{term.code}  {comment} {term.words}" for term in self.terms]
            lines = [line for index, line in enumerate(lines) if index not in self._term_lines]
        return "\n".join(lines)


@lru_cache(maxsize=32)
def _plain_numbers(source: str, language: Language) -> list[Constant]:
    """Each may go from a quarter to four times its value. Whole numbers below 3 are seldom quantities, and stay."""
    constants, free = list[Constant](), free_lines(source)
    for at, text in language.numbers(source):
        line, column = source.count("\n", 0, at), at - source.rfind("\n", 0, at) - 1
        if free[line] and NUMBER.fullmatch(text) and (3 if text.isdigit() else 1e-100) <= (value := float(text)) < 1e15:
            span = Range(max(int(value) // 4, 3), int(value) * 4) if text.isdigit() else Range(value / 4, value * 4)
            name = f"number {sum(other.line == line for other in constants) + 1} of line {line + 1}"
            constants.append(Constant(name, text, span, line, (column, column + len(text))))
    return constants
