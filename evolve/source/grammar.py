"""A task's vocabulary: a grammar whose sentences are lines of code, each with its meaning in words."""

import math
import random
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property, lru_cache

from evolve.source.numbers import Numeral, read_numeral

NUMBER = re.compile(r"-?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?")

_SLOT = re.compile(r"<(\w+)>")
_DEEPEST_GROWN = 6
_DEEPEST_PARSED = 60
_LONGEST_PARSED = 400
_FEWEST_DIGITS = 3
_FEWEST_VALUES = 90
"""Rounding leaves at least this many values in a range of fractions."""
_EXACT_IN_A_FLOAT = 2**52


@dataclass(frozen=True)
class Range:
    """The values that a tuned number may take: integers if both bounds are. `signed` allows their negatives too."""

    low: float
    high: float
    signed: bool = False

    def draw(self, rng: random.Random) -> str:
        """Returns a random value as text: uniform, or log-uniform if the range spans orders of magnitude."""
        return repr(self._draw(rng))

    def nudge(self, text: str, rng: random.Random) -> str:
        """Returns a value near the literal `text`, in its style. Sometimes it is a fresh draw, to leave a plateau."""
        numeral = read_numeral(text) or Numeral(0)
        if not numeral.value or rng.random() < 0.2:
            return numeral.write(self._draw(rng))
        size, sign = numeral.value, 1
        if self.signed and size < 0:
            size, sign = -size, -1
        step = min(abs(size), self.high - self.low) * rng.gauss(0, 0.5)
        if self._whole:
            step = round(math.copysign(max(abs(step), 1), step))
        return numeral.write(sign * self._fit(size + step))

    def value_at(self, position: float) -> float:
        """Returns the rounded value at a position from 0 to 1. The scale is that of `draw`, and has no negatives."""
        if not 0 < position < 1:
            return self._fit(self.low if position <= 0 else self.high)
        low, high = self._scaled_ends
        scaled = low + position * (high - low)
        return self._fit(math.exp(scaled) if self._logarithmic else scaled)

    def position_of(self, value: float) -> float:
        """Returns the position from 0 to 1 at which `value_at` gives this value, or else the nearest bound."""
        low, high = self._scaled_ends
        inside = min(max(value, self.low), self.high)
        scaled = math.log(inside) if self._logarithmic else inside
        return (scaled - low) / (high - low) if high > low else 0.5

    @property
    def step(self) -> float:
        """The mean distance between the positions of neighbouring whole numbers. It is 0 for fractions."""
        return 1 / (self.high - self.low + 1) if self._whole else 0

    @property
    def _scaled_ends(self) -> tuple[float, float]:
        """The ends of the scale. For whole numbers they lie a half outside, so that each bound has a full share."""
        margin = 0.5 if self._whole else 0
        low, high = self.low - margin, self.high + margin
        return (math.log(low), math.log(high)) if self._logarithmic else (low, high)

    @property
    def _logarithmic(self) -> bool:
        return self.low > 0 and self.high >= 20 * self.low

    def _draw(self, rng: random.Random) -> float:
        if self._logarithmic:
            size = math.exp(rng.uniform(math.log(self.low), math.log(self.high)))
        elif not self._whole:
            size = rng.uniform(self.low, self.high)
        elif max(abs(self.low), abs(self.high)) < _EXACT_IN_A_FLOAT:
            size = rng.uniform(self.low - 0.5, self.high + 0.5)
        else:
            size = rng.randint(int(self.low), int(self.high))
        sign = rng.choice((1, -1)) if self.signed else 1
        return sign * self._fit(size)

    @property
    def _whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)

    @cached_property
    def _digits(self) -> int:
        """The significant digits to keep: as many as the bounds have, and more if the range is narrow."""
        low, high = Decimal(str(self.low)), Decimal(str(self.high))
        digits = max(_FEWEST_DIGITS, *(len(bound.normalize().as_tuple().digits) for bound in (low, high)))
        if low == high:
            return digits
        spacing = (high - low) / _FEWEST_VALUES
        return max(digits, max(abs(low), abs(high)).adjusted() - spacing.adjusted() + 1)

    def _fit(self, size: float) -> float:
        """Returns `size` rounded, and moved to the nearest bound if it lies outside the range."""
        if self._whole:
            return min(max(round(size), self.low), self.high)
        rounded = float(f"{size:.{self._digits}g}")
        return float(min(max(rounded, self.low), self.high))


@dataclass(frozen=True)
class Form:
    """One way to write a symbol. `<name>` is a slot for another symbol; `words` has `{0}`, `{1}` for the slots."""

    code: str
    words: str
    weight: float = 1

    @cached_property
    def parts(self) -> list[str]:
        """The code cut at its slots: literal text at the even indices, and symbols at the odd ones."""
        return _SLOT.split(self.code)


@dataclass(frozen=True)
class Tree:
    """How a piece of code derives from a symbol. If the symbol is a `Range`, the form's code is the number."""

    symbol: str
    form: Form
    children: tuple["Tree", ...] = ()

    @cached_property
    def code(self) -> str:
        children = iter(self.children)
        return _SLOT.sub(lambda _: next(children).code, self.form.code)

    @property
    def words(self) -> str:
        return self.form.words.format(*(child.words for child in self.children))

    def walk(self, path: tuple[int, ...] = ()) -> Iterator[tuple[tuple[int, ...], "Tree"]]:
        """Yields every subtree, this one included, with the child indices that lead to it."""
        yield path, self
        for index, child in enumerate(self.children):
            yield from child.walk((*path, index))

    def graft(self, path: Sequence[int], branch: "Tree") -> "Tree":
        """Returns a copy in which `branch` replaces the subtree at `path`."""
        if not path:
            return branch
        children = list(self.children)
        children[path[0]] = children[path[0]].graft(path[1:], branch)
        return replace(self, children=tuple(children))


def number(symbol: str, text: str) -> Tree:
    """Returns the leaf for a value of a `Range` symbol."""
    return Tree(symbol, Form(text, text))


class Grammar:
    """The rules by which lines of code are generated and parsed. A whole line is the symbol `term`.

    Always taking a symbol's first form must end the derivation, and no form may start with its own symbol.
    """

    def __init__(self, rules: Mapping[str, Sequence[Form] | Range]) -> None:
        self.rules = rules
        self.parse = lru_cache(maxsize=1024)(self._parse)  # a child has nearly all its parent's lines

    def grow(self, rng: random.Random, symbol: str = "term", depth: int = 0) -> Tree:
        """Returns a random derivation of `symbol`."""
        rule = self.rules[symbol]
        if isinstance(rule, Range):
            return number(symbol, rule.draw(rng))
        form = rng.choices(rule, [form.weight for form in rule])[0] if depth < _DEEPEST_GROWN else rule[0]
        return Tree(symbol, form, tuple(self.grow(rng, slot, depth + 1) for slot in form.parts[1::2]))

    def _parse(self, code: str) -> Tree | None:
        """Returns the derivation of a line, or None. Any line that parses can be mutated, whoever wrote it."""
        if len(code) > _LONGEST_PARSED:
            return None
        return _Parser(self.rules, code).derivations("term", 0, 0).get(len(code))


class _Parser:
    """Parses one line. It tries each symbol once at each offset, so an ambiguous grammar takes no exponential time."""

    def __init__(self, rules: Mapping[str, Sequence[Form] | Range], code: str) -> None:
        self._rules, self._code = rules, code
        self._known: dict[tuple[str, int], dict[int, Tree]] = {}

    def derivations(self, symbol: str, start: int, depth: int) -> dict[int, Tree]:
        """Returns, for each offset at which `symbol` can end if it begins at `start`, its first derivation."""
        if depth > _DEEPEST_PARSED:
            return {}
        if (symbol, start) in self._known:
            return self._known[symbol, start]
        rule = self._rules[symbol]
        trees: dict[int, Tree] = {}
        if not isinstance(rule, Range):
            for form in rule:
                for end, children in self._fill_slots(form, start, depth).items():
                    trees.setdefault(end, Tree(symbol, form, children))
        elif found := NUMBER.match(self._code, start):
            trees[found.end()] = number(symbol, found[0])
        self._known[symbol, start] = trees
        return trees

    def _fill_slots(self, form: Form, start: int, depth: int) -> dict[int, tuple[Tree, ...]]:
        """Returns, for each offset at which `form` can end, the derivations of its slots."""
        if not self._code.startswith(form.parts[0], start):
            return {}
        filled: dict[int, tuple[Tree, ...]] = {start + len(form.parts[0]): ()}
        for symbol, text in zip(form.parts[1::2], form.parts[2::2], strict=True):
            longer: dict[int, tuple[Tree, ...]] = {}
            for offset, children in filled.items():
                for end, child in self.derivations(symbol, offset, depth + 1).items():
                    if self._code.startswith(text, end):
                        longer.setdefault(end + len(text), (*children, child))
            filled = longer
        return filled
