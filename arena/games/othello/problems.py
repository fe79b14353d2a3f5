"""`arena solve`: endgame problems from `.obf` files, solved exactly."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from engines.patterns import DISC
from engines.search import Searcher
from evolve.api import UserError, read_text
from othello.bitboard import legal_moves
from othello.notation import format_moves
from othello.rules import rules_for

MOST_EMPTIES = 36

_PROBLEM = re.compile(r"([-.xo*]{64})\s*([xo*])\s*(;.*)?", re.IGNORECASE)
_TABLE_MB = 128


@dataclass(frozen=True)
class Solution:
    move: str | None
    """`pass` if the side to move must, and None if the game is over."""
    score: int
    """The final margin of the side to move, the empty squares going to the winner."""
    nodes: int
    seconds: float
    empties: int


def read_problems(path: Path) -> list[tuple[int, int]]:
    """The discs of the side to move, and of the other."""
    problems = []
    for number, line in enumerate(map(str.strip, read_text(path).split("\n")), 1):
        if not line or line[0] in "%#":
            continue
        if not (found := _PROBLEM.fullmatch(line)):
            raise UserError(f"{path}, line {number}, must be 64 squares of X, O and -, a space, and X or O to move")
        cells, side = (text.upper().replace("*", "X") for text in found.group(1, 2))
        me, opp = (sum(1 << at for at, cell in enumerate(cells) if cell == disc) for disc in (side, "XO"[side == "X"]))
        if (empties := 64 - (me | opp).bit_count()) > MOST_EMPTIES:
            raise UserError(f"{path}, line {number}, has {empties} empty squares, and the limit is {MOST_EMPTIES}")
        problems.append((me, opp))
    if not problems:
        raise UserError(f"{path} holds no problem")
    return problems


def solve_all(problems: list[tuple[int, int]]) -> Iterator[Solution]:
    searcher = Searcher(megabytes=_TABLE_MB)
    for me, opp in problems:
        began, nodes, empties = time.perf_counter(), searcher.nodes, 64 - (me | opp).bit_count()
        if legal_moves(me, opp):
            line = searcher.solve(me, opp)
            move, score = format_moves([line.square]), line.value // DISC
        elif legal_moves(opp, me):
            move, score = "pass", -searcher.solve(opp, me).value // DISC
        else:
            move, score = None, rules_for(8).final_margin(me, opp)
        yield Solution(move, score, searcher.nodes - nodes, time.perf_counter() - began, empties)
