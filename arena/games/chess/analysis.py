"""What our search makes of a position, with the textbook values: for the viewer, for openings, and for feedback."""

import random
from collections import Counter
from collections.abc import Iterator

import chess

from arena.games.chess.position import Position
from arena.play.records import Game
from arena.play.series import Tally
from arena.rules.values import COLOURS, Assessment, ReviewedMove
from engines.chess import Line
from engines.chess.classical import PAWN, classical_search

LARGEST_LEAD = 0.4
"""The most pawns by which either side may be ahead after a balanced opening."""

_LEVEL_DEPTHS = (2, 6)
_SHALLOW, _QUICK, _CAREFUL = 2, 4, 8
_MATE = 100
_DECISIVE = 10
"""A review counts no lead as larger than this, so that a slower way to win is no blunder."""
_LOST, _LEAST_BLUNDER = -1.5, 1.5
_LOSSES_REVIEWED = 4
_SEARCH = classical_search()


def is_level(position: Position) -> bool:
    return all(abs(_pawns(_fixed(position.board, depth))) <= LARGEST_LEAD for depth in _LEVEL_DEPTHS)


def assess(position: Position, seconds: float) -> Assessment:
    if position.ending:
        return Assessment(None, position.ending.margin * _MATE, "final", True)
    line = _SEARCH.best(position.board, seconds / 2, seconds) if seconds else _fixed(position.board, _SHALLOW)
    lead, is_mate = _pawns(line), abs(_pawns(line)) == _MATE
    return Assessment(
        line.move, -lead if position.board.turn else lead, "mate" if is_mate else f"depth {line.depth}", is_mate
    )


def review_move(position: Position, played: chess.Move) -> ReviewedMove:
    found = _compare(position, played, _CAREFUL)
    after, before = (min(max(value, -_DECISIVE), _DECISIVE) for value in (found.played_value, found.best_value))
    return ReviewedMove(played, found.best if after < before else played, after, before, False)


def describe_mistakes(opponent: str, tally: Tally) -> list[str]:
    """Returns lines that say how games were drawn, and name the blunder that lost one."""
    sides = [(game, index % 2) for index, game in enumerate(tally.games)]
    draws = Counter(game.reason for game in tally.games if not game.margin)
    lines = [f"Draws with {opponent}: {', '.join(f'{n} by {reason}' for reason, n in draws.items())}."] if draws else []
    losses = [(game, colour) for game, colour in sides if game.reason == "mate" and game.margin_for(colour) < 0]
    blunders = [blunder for loss in losses[:_LOSSES_REVIEWED] for blunder in _blunders(*loss)]
    if blunders:
        position, (played, best, after, before, _) = max(
            blunders, key=lambda each: min(each[1].best_value, 5) - max(each[1].played_value, -9)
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


def _blunders(game: Game, colour: int) -> Iterator[tuple[Position, ReviewedMove]]:
    """Yields the moves that turned a playable position into a lost one, by a quick search and then a careful one."""
    record = game.record()
    for position, played in list(zip(record.positions, record.moves, strict=False))[record.forced :]:
        if position.board.turn == colour and _throws_away(_compare(position, played, _QUICK)):
            checked = _compare(position, played, _CAREFUL)
            if _throws_away(checked):
                yield position, checked


def _throws_away(move: ReviewedMove) -> bool:
    return move.best_value >= _LOST > move.played_value and move.loss > _LEAST_BLUNDER


def _compare(position: Position, played: chess.Move, depth: int) -> ReviewedMove:
    best, following = _fixed(position.board, depth), position.play(played)
    after = before = _pawns(best)
    if following.ending:
        after = abs(following.ending.margin) * _MATE
    elif played != best.move:
        after = -_pawns(_fixed(following.board, depth - 1))
    return ReviewedMove(played, best.move, min(after, before), before, False)


def _fixed(board: chess.Board, depth: int) -> Line:
    """Returns the same line whatever was searched before."""
    _SEARCH.forget()
    return _SEARCH.best(board, depth=depth, rng=random.Random(0))


def _pawns(line: Line) -> float:
    return min(max(line.value / PAWN, -_MATE), _MATE)
