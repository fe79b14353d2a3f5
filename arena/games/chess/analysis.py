"""What our search makes of a position, with the textbook values: for the viewer, for openings, and for feedback."""

import random
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import chess

from arena.games.chess.position import Position
from arena.play.records import Game
from arena.play.series import Tally
from arena.rules.values import COLOURS, Assessment
from engines.chess import Line
from engines.chess.classical import PAWN, classical_search

LARGEST_LEAD = 0.4
"""The most pawns by which either side may be ahead after a balanced opening."""

_LEVEL_DEPTHS = (2, 6)
_QUICK, _CAREFUL = 4, 8
_MATE = 100
_LOST, _LEAST_BLUNDER = -1.5, 1.5
_LOSSES_REVIEWED = 4
_SEARCH = classical_search()


class Blunder(NamedTuple):
    position: Position
    played: chess.Move
    best: chess.Move
    before: float
    """The mover's lead in pawns, had it played the best move."""
    after: float


def is_level(position: Position) -> bool:
    return all(abs(_pawns(_fixed(position.board, depth))) <= LARGEST_LEAD for depth in _LEVEL_DEPTHS)


def assess(position: Position, seconds: float) -> Assessment:
    if position.ending:
        return Assessment(None, position.ending.margin * _MATE, "final", True)
    line = _SEARCH.best(position.board, seconds / 2, seconds)
    lead, is_mate = _pawns(line), abs(_pawns(line)) == _MATE
    return Assessment(
        line.move, -lead if position.board.turn else lead, "mate" if is_mate else f"depth {line.depth}", is_mate
    )


def describe_mistakes(opponent: str, tally: Tally) -> list[str]:
    """Returns lines that say how games were drawn, and name the blunder that lost one."""
    sides = [(game, index % 2) for index, game in enumerate(tally.games)]
    draws = Counter(game.reason for game in tally.games if not game.margin)
    lines = [f"Draws with {opponent}: {', '.join(f'{n} by {reason}' for reason, n in draws.items())}."] if draws else []
    losses = [(game, colour) for game, colour in sides if game.reason == "mate" and game.margin_for(colour) < 0]
    blunders = [blunder for loss in losses[:_LOSSES_REVIEWED] for blunder in _blunders(*loss)]
    if blunders:
        position, played, best, before, after = max(
            blunders, key=lambda each: min(each.before, 5) - max(each.after, -9)
        )
        board = position.board.copy()
        outcome = "being mated by force" if after == -_MATE else f"{after:+.1f}"
        lines.append(
            f"It lost a game to {opponent}, as {COLOURS[board.turn].title()}, by the blunder {board.san(played)} at"
            f" move {board.fullmove_number}, in place of {board.san(best)}. By a search of {_CAREFUL} plies with the"
            f" textbook values, that took its lead in pawns from {before:+.1f} to {outcome}. The position was"
            f" {board.fen()}"
        )
    elif losses:
        lines.append(f"No single move was found to have lost a game to {opponent}: it was outplayed bit by bit.")
    return lines


def _blunders(game: Game, colour: int) -> Iterator[Blunder]:
    """Yields the moves that turned a playable position into a lost one, by a quick search and then a careful one."""
    record = game.record()
    for position, played in list(zip(record.positions, record.moves, strict=False))[len(game.opening.split()) :]:
        if position.board.turn == colour and _judge(position, played, _QUICK):
            yield from filter(None, [_judge(position, played, _CAREFUL)])


def _judge(position: Position, played: chess.Move, depth: int) -> Blunder | None:
    best = _fixed(position.board, depth)
    if best.move == played or _pawns(best) < _LOST:
        return None
    before, after = _pawns(best), -_pawns(_fixed(position.play(played).board, depth - 1))
    return Blunder(position, played, best.move, before, after) if after < min(_LOST, before - _LEAST_BLUNDER) else None


def _fixed(board: chess.Board, depth: int) -> Line:
    """Returns the same line whatever was searched before."""
    _SEARCH.forget()
    return _SEARCH.best(board, depth=depth, rng=random.Random(0))


def _pawns(line: Line) -> float:
    return min(max(line.value / PAWN, -_MATE), _MATE)
