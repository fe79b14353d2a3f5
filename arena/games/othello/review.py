"""Measures what a move cost: exactly near the end of a game, and by a search to a fixed depth before."""

from dataclasses import dataclass
from functools import cache, lru_cache

from arena.play.records import Game
from arena.rules.values import ReviewedMove
from engines.memory import DISC
from engines.search import Line, Searcher
from othello.notation import parse_moves
from othello.position import Position
from othello.types import T_SQUARE


@dataclass(frozen=True)
class Effort:
    """How hard a position is analysed."""

    depth: int
    solved_empties: int
    """A position with at most this many empty squares is solved exactly."""
    with_network: bool = False
    """Whether to evaluate as `master` does. The patterns of `master:DEPTH` are weaker, but take far less memory."""


QUICK = Effort(depth=4, solved_empties=14)
CAREFUL = Effort(depth=7, solved_empties=18)
THOROUGH = Effort(depth=8, solved_empties=22, with_network=True)
_OPENING_DEPTH = 6


def opening_lead(game: Game, colour: int) -> float:
    """Returns the number of discs by which the opening of a game left `colour` ahead."""
    return _value(Position.after(parse_moves(game.opening)), colour, _OPENING_DEPTH, QUICK)


def review_game(game: Game, colour: int) -> dict[Position, ReviewedMove]:
    """Returns a quick review of every move that `colour` made after the opening, by the position before it."""
    record = game.record()
    turns = list(zip(record.positions, record.moves, strict=False))[record.forced :]
    return {position: review_move(position, move, QUICK) for position, move in turns if position.player.value == colour}


def review_move(position: Position, played: T_SQUARE, effort: Effort) -> ReviewedMove:
    """Compares a move with the best one. Both are searched to the same horizon, so an equal move loses nothing."""
    exact = position.empties <= effort.solved_empties
    depth = position.empties if exact else effort.depth
    line = _best_line(position.me, position.opp, depth, effort.with_network)
    played_value = best_value = line.value / DISC
    if played != line.square:
        played_value = min(_value(position.play(played), position.player.value, depth - 1, effort), best_value)
    return ReviewedMove(played, played if played_value == best_value else line.square, played_value, best_value, exact)


def _value(position: Position, colour: int, depth: int, effort: Effort) -> float:
    """Returns what a position is worth to `colour`, in discs."""
    if not position.legal:
        return -position.final_margin if colour else position.final_margin
    value = _best_line(position.me, position.opp, depth, effort.with_network).value / DISC
    return value if position.player.value == colour else -value


@lru_cache(256)
def _best_line(me: int, opp: int, depth: int, with_network: bool) -> Line:
    if with_network:
        from arena.games.othello.analysis import strongest_search

        return strongest_search().fixed(me, opp, depth)
    return _pattern_search().fixed(me, opp, depth)


@cache
def _pattern_search() -> Searcher:
    """Returns a searcher that no player shares, so that a review cannot change a later game."""
    return Searcher(megabytes=2)
