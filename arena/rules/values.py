"""The plain values that a game's rules return."""

from collections.abc import Sequence
from typing import Any, NamedTuple

BLACK, WHITE = SIDES = 0, 1
COLOURS = ("black", "white")
"""Every game has these two sides. Pairs of clocks, names and counts hold Black's first, whoever moves first."""
TIME_LIMIT, ILLEGAL_LIMIT = FORFEITS = "time_limit", "illegal_limit"

Square = tuple[int, int]
"""(row, column) of a drawing, from the top left."""
Moves = tuple[Any, ...]


class Ending(NamedTuple):
    margin: int
    """Black's lead, from -64 to 64. It is 0 for a draw, and may be just 1 or -1 for a win."""
    reason: str
    detail: str = ""
    """What the loser of a forfeit did."""

    @property
    def winner(self) -> int | None:
        return None if not self.margin else BLACK if self.margin > 0 else WHITE

    @property
    def forfeit(self) -> bool:
        return self.reason in FORFEITS


class Drawing(NamedTuple):
    """A position as the viewer and the report show it."""

    rows: Sequence[str]
    """From the top, with a character for each square: `-` if empty, `X` and `O` for discs, or else a `piece_svg`'s."""
    last: Sequence[Square] = ()
    """The squares of the last move."""
    alert: Sequence[Square] = ()
    """Squares to mark in red, such as that of a king in check."""
    counts: tuple[int, int] | None = None
    """A figure to show beside each side, such as its discs."""


class Assessment(NamedTuple):
    """What the viewer's analysis makes of a position."""

    move: Any
    """The best move found, or None if the game is over."""
    lead: float
    """Black's expected lead, in the game's own unit."""
    basis: str
    """How the lead was found, as in `depth 9` or `exact`."""
    settled: bool
    """Whether more time would change nothing."""
    source: str = "our search"


class ReviewedMove(NamedTuple):
    """A move beside the best one. The values are the mover's lead after each of them, in the game's own unit."""

    played: Any
    best: Any
    played_value: float
    best_value: float
    exact: bool

    @property
    def loss(self) -> float:
        return self.best_value - self.played_value
