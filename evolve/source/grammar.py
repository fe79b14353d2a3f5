"""A task's vocabulary: a grammar whose sentences are lines of code, each with its meaning in words."""

import math
import random
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

NUMBER = re.compile(r"-?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?")

_SLOT = re.compile(r"<(\w+)>")
_DEEPEST = 6


@dataclass(frozen=True)
class Range:
    """A number to tune: whole if both bounds are. `signed` allows the same sizes below zero too."""

    low: float
    high: float
    signed: bool = False

    def draw(self, rng: random.Random) -> str:
        """Evenly, or evenly in the logarithm when the range spans orders of magnitude."""
        if self.low > 0 and self.high >= 20 * self.low:
            size = math.exp(rng.uniform(math.log(self.low), math.log(self.high)))
        else:
            size = rng.uniform(self.low - self._whole / 2, self.high + self._whole / 2)
        return self._spell(size, rng.choice((1, -1)) if self.signed else 1)

    def nudge(self, text: str, rng: random.Random) -> str:
        """Usually a neighbour of the value; sometimes a fresh draw, to leave a plateau."""
        value = float(text)
        if not value or rng.random() < 0.2:
            return self.draw(rng)
        size, sign = (abs(value), int(math.copysign(1, value))) if self.signed else (value, 1)
        step = min(abs(size), self.high - self.low) * rng.gauss(0, 0.5)
        return self._spell(size + (math.copysign(max(abs(step), 1), step) if self._whole else step), sign)

    @property
    def _whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)

    def _spell(self, size: float, sign: int) -> str:
        size = round(size) if self._whole else float(f"{size:.3g}")
        size = min(max(size, self.low), self.high)
        return repr(sign * (size if self._whole else float(size)))


@dataclass(frozen=True)
class Form:
    """One way to write a symbol. `<name>` is a slot for another symbol; `words` has `{0}`, `{1}` for the slots."""

    code: str
    words: str
    weight: float = 1

    @cached_property
    def parts(self) -> list[str]:
        """Text at the even indices, symbols at the odd."""
        return _SLOT.split(self.code)


@dataclass(frozen=True)
class Tree:
    """A derivation. For a `Range`, the form's code is the number."""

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
        yield path, self
        for index, child in enumerate(self.children):
            yield from child.walk((*path, index))

    def graft(self, path: Sequence[int], branch: "Tree") -> "Tree":
        if not path:
            return branch
        children = list(self.children)
        children[path[0]] = children[path[0]].graft(path[1:], branch)
        return replace(self, children=tuple(children))


def number(symbol: str, text: str) -> Tree:
    return Tree(symbol, Form(text, text))


class Grammar:
    """A line is a `term`. Each symbol's first form must lead to an end, and no form may start with its own symbol."""

    def __init__(self, rules: Mapping[str, Sequence[Form] | Range]) -> None:
        self.rules = rules
        self.parse = lru_cache(maxsize=1024)(self._parse)  # a child has nearly all its parent's lines

    def grow(self, rng: random.Random, symbol: str = "term", depth: int = 0) -> Tree:
        rule = self.rules[symbol]
        if isinstance(rule, Range):
            return number(symbol, rule.draw(rng))
        form = rng.choices(rule, [form.weight for form in rule])[0] if depth < _DEEPEST else rule[0]
        return Tree(symbol, form, tuple(self.grow(rng, slot, depth + 1) for slot in form.parts[1::2]))

    def _parse(self, code: str) -> Tree | None:
        """The derivation of a line, if it has one. The source is the only genome, so a person's lines breed too."""
        return next((tree for tree, end in self._match("term", code, 0) if end == len(code)), None)

    def _match(self, symbol: str, code: str, at: int) -> Iterator[tuple[Tree, int]]:
        rule = self.rules[symbol]
        if isinstance(rule, Range):
            if found := NUMBER.match(code, at):
                yield number(symbol, found[0]), found.end()
            return
        for form in rule:
            for children, end in self._match_parts(form.parts, code, at):
                yield Tree(symbol, form, children), end

    def _match_parts(self, parts: list[str], code: str, at: int) -> Iterator[tuple[tuple[Tree, ...], int]]:
        if not code.startswith(parts[0], at):
            return
        at += len(parts[0])
        if len(parts) == 1:
            yield (), at
            return
        for child, middle in self._match(parts[1], code, at):
            for rest, end in self._match_parts(parts[2:], code, middle):
                yield (child, *rest), end
