"""The tree search with the shipped evaluation as its default."""

from typing import Any

from engines import patterns
from engines.native import Array, Pointer
from engines.searcher import Line, Style, TreeSearch, scorer

__all__ = ["Line", "Searcher", "Style", "learned", "scorer"]


@scorer
def learned(weights: Pointer, me: int, opp: int) -> int:
    return patterns.evaluate(weights, me, opp)


class Searcher(TreeSearch):
    def __init__(
        self, score: Any = learned, style: Style | None = None, megabytes: float = 32, weights: Array | None = None
    ) -> None:
        super().__init__(score, patterns.load() if weights is None else weights, style, megabytes)
