"""Measures what each of a player's moves cost: exactly near the end of a game, and by `master:DEPTH` before."""

from dataclasses import dataclass
from functools import cache

from arena.play.records import Game
from engines.memory import DISC
from engines.search import Searcher
from othello.notation import parse_moves
from othello.position import Position
from othello.types import T_SQUARE


@dataclass(frozen=True)
class Effort:
    """How hard a position is analysed."""

    depth: int
    solved_empties: int
    """A position with at most this many empty squares is solved exactly."""


QUICK = Effort(depth=4, solved_empties=14)
CAREFUL = Effort(depth=7, solved_empties=18)
_OPENING_DEPTH = 6


@dataclass(frozen=True)
class ReviewedMove:
    """A move beside the best one. The values are the mover's final margin after each of them, in discs."""

    position: Position
    played: T_SQUARE
    best: T_SQUARE
    played_value: float
    best_value: float
    exact: bool

    @property
    def loss(self) -> float:
        return self.best_value - self.played_value


def opening_lead(game: Game, colour: int) -> float:
    """Returns the number of discs by which the opening of a game left `colour` ahead."""
    position = Position.after(parse_moves(game.opening))
    return _value(position, colour, _OPENING_DEPTH)


def review_game(game: Game, colour: int) -> list[ReviewedMove]:
    """Returns a quick review of every move that `colour` made after the opening."""
    opening = parse_moves(game.opening)
    position = Position.after(opening)
    reviewed = []
    for move in parse_moves(game.moves)[len(opening) :]:
        if position.player.value == colour:
            reviewed.append(review_move(position, move, QUICK))
        position = position.play(move)
    return reviewed


def review_move(position: Position, played: T_SQUARE, effort: Effort) -> ReviewedMove:
    """Compares a move with the best one. Both are searched to the same horizon, so an equal move loses nothing."""
    exact = position.empties <= effort.solved_empties
    depth = position.empties if exact else effort.depth
    line = _searcher().fixed(position.me, position.opp, depth)
    best_value = line.value / DISC
    played_value = best_value
    if played != line.square:
        played_value = min(_value(position.play(played), position.player.value, depth - 1), best_value)
    return ReviewedMove(position, played, line.square, played_value, best_value, exact)


def _value(position: Position, colour: int, depth: int) -> float:
    """Returns what a position is worth to `colour`, in discs."""
    if not position.legal:
        return -position.final_margin if colour else position.final_margin
    value = _searcher().fixed(position.me, position.opp, depth).value / DISC
    return value if position.player.value == colour else -value


@cache
def _searcher() -> Searcher:
    """Returns a searcher that no player shares, so that a review cannot change a later game."""
    return Searcher(megabytes=2)
