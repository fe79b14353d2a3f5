"""Finds the parts of a source that mutation may change: marked constants, and the terms between two markers.

DEPTH = 2  # tune 1..4: plies searched

# TERMS-START
score += 12 * count(me & CORNERS)  # 12 for each disc on a corner
# TERMS-END

In a source that has neither, the plain numbers may change instead. Nothing outside its EVOLVE-BLOCKs may.
"""

import math
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from evolve.source.blocks import free_lines
from evolve.source.comments import TERMS_MARKER, TUNE_MARK, written_bounds
from evolve.source.grammar import Grammar, Range, Tree
from evolve.source.languages import PYTHON, Language
from evolve.source.numbers import SIGNED, Numeral, read_numeral

_ASSIGNMENT = re.compile(
    r"\b(?P<name>[^\W\d]\w*+)"
    r"""(?:["'\]]{0,2}\s*+(?::\s*+[\w.\[\]<>]++\s*+)?(?::?=|:|<-)\s*+|\{|(?P<spaced>\s++))"""
    rf"(?P<value>{SIGNED})\Z"
)
_LONGEST_ASSIGNMENT = 300
_MOST_TERMS_READ = 100
"""Later terms are left alone, because crossover compares every term of one parent with every term of the other."""


@dataclass
class Constant:
    """A number in the source that mutation may change. `line` counts from 0, and `span` is its columns."""

    name: str
    value: str
    range: Range
    line: int
    span: tuple[int, int]


class _TermsEnd(NamedTuple):
    """The TERMS-END marker, whose indentation and comment sign the terms take."""

    line: int
    indent: str
    comment: str


class _UnreadableMark(ValueError):
    """A `tune` comment that mutation cannot follow. The message says why."""


class Genome:
    """The changeable parts of a source. Change `constants` and `terms`, then read `source`.

    Lines that the grammar cannot derive stay as they are.
    """

    def __init__(self, source: str, grammar: Grammar | None, language: Language = PYTHON) -> None:
        self._lines = source.split("\n")
        self._language = language
        self._terms_end: _TermsEnd | None = None
        self._term_lines: set[int] = set()
        self.constants: list[Constant] = []
        self.terms: list[Tree] = []
        self.problems: list[str] = []
        """A message for each mark that could not be read."""
        free = [index for index, is_free in enumerate(free_lines(source)) if is_free]
        self._read_constants(free)
        self.has_marks = bool(self.constants)
        """Whether `constants` are marked ones, and not the plain numbers of a source with no marks."""
        if grammar:
            self._read_terms(free, grammar)
        if not self.constants and not self.takes_terms:
            self.constants = [replace(number) for number in _plain_numbers(source, language)]

    @property
    def has_choices(self) -> bool:
        return bool(self.constants) or self.takes_terms

    @property
    def takes_terms(self) -> bool:
        return self._terms_end is not None

    @property
    def source(self) -> str:
        """The source with the present constants and terms."""
        lines = list(self._lines)
        by_line = defaultdict(list)
        for constant in self.constants:
            by_line[constant.line].append(constant)
        for index, constants in by_line.items():
            lines[index] = _with_values(lines[index], constants)
        if self._terms_end:
            index, indent, comment = self._terms_end
            lines[index:index] = [
                indent + term.code + ("" if f'"{term.words}"' in term.code else f"  {comment} {term.words}")
                for term in self.terms
            ]
            lines = [line for index, line in enumerate(lines) if index not in self._term_lines]
        return "\n".join(lines)

    def _read_constants(self, free: list[int]) -> None:
        for index in free:
            line = self._lines[index]
            mark = TUNE_MARK.search(line) if "tune" in line else None
            if not mark:
                continue
            try:
                self.constants.append(_marked_constant(mark, index))
            except _UnreadableMark as error:
                if index not in self._quoted_marks:
                    self.problems.append(f"the tune mark on line {index + 1} {error}")

    @cached_property
    def _quoted_marks(self) -> set[int]:
        """The lines on which a string, such as a docstring, only mentions a mark."""
        lines = self._language.syntax.lines("\n".join(self._lines))
        return {
            index
            for index, pieces in enumerate(lines)
            if any(kind == "string" and "tune" in text for kind, text in pieces)
        }

    def _read_terms(self, free: list[int], grammar: Grammar) -> None:
        marked = {constant.line for constant in self.constants}
        terms: dict[int, Tree] = {}
        comment = ""  # the START marker's comment sign, once that marker has been seen
        for index in free:
            line = self._lines[index]
            if marker := TERMS_MARKER.match(line):
                if marker["edge"] == "START":
                    comment = marker["comment"]
                elif comment:
                    self._terms_end = _TermsEnd(index, marker["indent"], comment)
                    self.terms, self._term_lines = list(terms.values()), set(terms)
                    return
            elif comment and index not in marked and len(terms) < _MOST_TERMS_READ:
                code = line.partition(f" {comment}")[0].strip()
                if term := grammar.parse(code):
                    terms[index] = term
        if comment:
            self.problems.append("the TERMS-START marker has no TERMS-END")


def _with_values(line: str, constants: list[Constant]) -> str:
    parts, end = [], 0
    for constant in constants:
        parts += [line[end : constant.span[0]], constant.value]
        end = constant.span[1]
    return "".join(parts) + line[end:]


def _marked_constant(mark: re.Match[str], index: int) -> Constant:
    """Returns the constant that is assigned just before a `tune` mark."""
    code = mark.string[: mark.start()].rstrip(" \t,;)]}")
    found = _ASSIGNMENT.search(code, max(len(code) - _LONGEST_ASSIGNMENT, 0))
    numeral = read_numeral(found["value"]) if found else None
    if not found or not numeral or (found["spaced"] and not code.lstrip().startswith("#define")):
        raise _UnreadableMark("must follow NAME = NUMBER, as in `DEPTH = 2  # tune 1..9`")
    return Constant(found["name"], found["value"], _marked_range(mark, numeral), index, found.span("value"))


def _marked_range(mark: re.Match[str], numeral: Numeral) -> Range:
    """Returns the range that a mark gives, in the type of the marked number."""
    bounds = written_bounds(mark)
    first = read_numeral(bounds["low"]) if bounds else None
    second = read_numeral(bounds["high"]) if bounds else None
    if not (bounds and first and second):
        raise _UnreadableMark("must give two finite numbers as LOW..HIGH, as in `# tune 1..9`")
    low, high = sorted([first.value, second.value])
    if "..." in bounds[0] and not numeral.is_integer:  # `0...5` is 0 to .5 if the value is there, else 0. to 5
        fraction = read_numeral(f".{bounds['high']}")
        if bounds["low"].endswith(".") and fraction and first.value <= numeral.value <= fraction.value:
            low, high = first.value, fraction.value
    has_decimals = re.search(r"(?<!\.)\.\d", f"{bounds['low']} {bounds['high']}") or low % 1 or high % 1
    if not numeral.is_integer or (has_decimals and not numeral.must_stay_integer):
        return Range(float(low), float(high))
    least, greatest = numeral.limits
    low, high = max(math.ceil(low), least), min(math.floor(high), greatest)
    if low > high:
        raise _UnreadableMark("gives a range that holds no value of the number's type")
    return Range(low, high)


@lru_cache(maxsize=32)
def _plain_numbers(source: str, language: Language) -> list[Constant]:
    """Returns the numbers of an unmarked source that are worth tuning."""
    constants, free = [], free_lines(source)
    line_starts = [0, *accumulate(len(line) + 1 for line in source.split("\n"))]
    found_on_line = Counter[int]()
    for offset, text in language.numbers(source):
        line = bisect_right(line_starts, offset) - 1
        if free[line] and (span := _plain_range(text)):
            found_on_line[line] += 1
            name, column = f"number {found_on_line[line]} of line {line + 1}", offset - line_starts[line]
            constants.append(Constant(name, text, span, line, (column, column + len(text))))
    return constants


def _plain_range(text: str) -> Range | None:
    """Returns the range from a quarter to four times a number, or None if the number is unlikely to be a quantity."""
    numeral = read_numeral(text)
    if not numeral or not 1e-100 <= numeral.value < 1e15:
        return None
    if not numeral.is_integer:
        return Range(numeral.value / 4, numeral.value * 4)
    greatest = numeral.limits[1]
    if not 3 <= numeral.value <= greatest or re.match(r"0\d", text):  # 0755 is octal in some languages only
        return None
    return Range(max(numeral.value // 4, 3), min(numeral.value * 4, greatest))
