"""Finds what a learned evaluation takes each piece to be worth, for the report."""

import random
from collections.abc import Iterator
from contextlib import suppress
from statistics import fmean

import chess

from arena.play.openings import choose_openings
from arena.play.registry import load_game
from engines.chess import Evaluation, State
from engines.chess.classical import classical_search
from engines.chess.features import Feature
from evolve import state
from evolve.api import Picture, Run, bars

_GAMES, _FIRST_PLY, _LAST_PLY = 20, 20, 80


def piece_values(learned: State) -> dict[str, float]:
    """Returns what the evaluation loses, on average, when one piece is taken off the board in a middle game."""
    evaluation = Evaluation([name for name in learned if _is_a_feature(name)], learned)
    losses: dict[chess.PieceType, list[float]] = {kind: [] for kind in chess.PIECE_TYPES if kind != chess.KING}
    for board in _middle_games():
        for kind, found in losses.items():
            for square in board.pieces(kind, board.turn):
                without = board.copy(stack=False)
                without.remove_piece_at(square)
                found.append(evaluation.value(board) - evaluation.value(without))
    return {chess.piece_name(kind): fmean(found) for kind, found in losses.items()}


def pictures(run: Run) -> Iterator[Picture]:
    """Yields nothing for a program that keeps its knowledge in some other form."""
    packed = run.store.state(run.store.top(1)[0].state)
    with suppress(ValueError):
        values = piece_values(state.decode(packed) if packed else {})
        if values["pawn"] > 0:
            in_pawns = {name: max(value / values["pawn"], 0) for name, value in values.items()}
            caption = "What the best program's learned weights lose, in pawns, when a piece is taken off the board."
            yield bars("Piece values", {"best": in_pawns}, "{:.1f}", caption, full=max(in_pawns.values()))


def _is_a_feature(name: str) -> bool:
    with suppress(ValueError):
        return bool(Feature.named(name))
    return False


def _middle_games() -> Iterator[chess.Board]:
    search, rng = classical_search(), random.Random(0)
    for opening in choose_openings(load_game("chess"), "balanced", _GAMES, "piece values"):
        board = chess.Board()
        while board.ply() < _LAST_PLY and not board.is_game_over():
            board.push(
                opening[board.ply()] if board.ply() < len(opening) else search.best(board, depth=2, rng=rng).move
            )
            if board.ply() >= _FIRST_PLY and board.ply() % 5 == 0:
                yield board
