"""`arena solve`: endgame problems from `.obf` files, solved exactly."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from engines.memory import DISC
from engines.search import Searcher
from evolve.api import UserError, read_text
from othello.bitboard import legal_moves
from othello.notation import format_moves
from othello.position import Position
from othello.rules import rules_for

MOST_EMPTIES = 36

_TABLE_MB = 128


@dataclass(frozen=True)
class Solution:
    move: str | None
    """The best move. It is `pass` if the side to move has no move, and None if the game is over."""
    score: int
    """The final margin of the side to move, the empty squares going to the winner."""
    nodes: int
    seconds: float
    empties: int


def read_problems(path: Path) -> list[tuple[int, int]]:
    """Returns each problem of an `.obf` file as two bitboards: the discs of the side to move, then the opponent's."""
    problems = []
    for number, line in enumerate(map(str.strip, read_text(path).split("\n")), 1):
        if not line or line[0] in "%#":
            continue
        try:
            position = Position.set_up(line)
        except ValueError as error:
            raise UserError(f"{path}, line {number}, {str(error).removeprefix('a position ')}") from None
        if position.rules.size != 8:
            raise UserError(f"{path}, line {number}, must be 64 squares, since the solver knows only 8x8")
        is_whites_turn = line.partition(";")[0].rstrip()[-1] in "Oo"  # as written, before any forced pass
        me, opp = position.discs[:: -1 if is_whites_turn else 1]
        empties = 64 - (me | opp).bit_count()
        if empties > MOST_EMPTIES:
            raise UserError(f"{path}, line {number}, has {empties} empty squares, and the limit is {MOST_EMPTIES}")
        problems.append((me, opp))
    if not problems:
        raise UserError(f"{path} holds no problem")
    return problems


def solve_all(problems: list[tuple[int, int]]) -> Iterator[Solution]:
    searcher = Searcher(megabytes=_TABLE_MB)
    for me, opp in problems:
        empties = 64 - (me | opp).bit_count()
        nodes_before = searcher.nodes
        began = time.perf_counter()
        if legal_moves(me, opp):
            line = searcher.solve(me, opp)
            move, score = format_moves([line.square]), line.value // DISC
        elif legal_moves(opp, me):
            move, score = "pass", -searcher.solve(opp, me).value // DISC
        else:
            move, score = None, rules_for(8).final_margin(me, opp)
        yield Solution(move, score, searcher.nodes - nodes_before, time.perf_counter() - began, empties)
