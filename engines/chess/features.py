"""The features that an evaluation can have, and the kernels that look them up.

A feature names some pieces and a property, as in "passed pawns by rank". Each of those pieces adds the weight that its
property picks out, and the opponent's subtract theirs. A weight has two values: for a full board and an empty one.

A `plan` is a row of words: the number of features, four words for each, and from `WEIGHTS` on the packed weights.
"""

import re
from typing import Any, NamedTuple

from numba import types

from bitchess.attacks import (
    EVERY,
    ONE,
    beside,
    bishop_attacks,
    count,
    first,
    kernel,
    king_attacks,
    knight_attacks,
    rook_attacks,
)
from bitchess.board import BISHOPS, BOARD, KINGS, KNIGHTS, ME, OPP, PAWNS, QUEENS, ROOKS, Board, turned
from engines.native import WORDS, Pointer, helper, stack_array, words_at

KINDS = {"pawns": PAWNS, "knights": KNIGHTS, "bishops": BISHOPS, "rooks": ROOKS, "queens": QUEENS, "kings": KINGS}
CONDITIONS = {
    "": "",
    "passed": "no opposing pawn is ahead on its file or the next ones",
    "isolated": "no own pawn is on the next files",
    "open": "no own pawn is ahead on its file",
    "guarded": "an own pawn protects it",
    "threatened": "an opposing pawn attacks it",
    "blocked": "the square ahead is occupied",
    "sheltering": "it is next to its king, or one rank further on",
}
PROPERTIES = {
    "": 1, "number": 11, "rank": 8, "file": 4, "square": 32, "moves": 28, "threats": 9, "attacks near their king": 9,
    "distance to their king": 8, "distance to own king": 8,
}  # fmt: skip
"""How many values each has. Files and squares are the same on both wings."""
MOST_FEATURES = 32
WEIGHTS = 1 + 4 * MOST_FEATURES
FULL_BOARD = 14
"""The number of pieces other than pawns and kings at the start."""

_PASSED, _ISOLATED, _OPEN, _GUARDED, _THREATENED, _BLOCKED, _SHELTERING = range(1, 8)
_NUMBER, _RANK, _FILE, _SQUARE, _MOVES, _THREATS, _NEAR_THEIR_KING, _TO_THEIR_KING, _TO_OWN_KING = range(1, 10)
_NAME = re.compile(r"(?:(\w+) )??(\w+)(?: by (.+))?")

entry_array = stack_array(WORDS, 16 * MOST_FEATURES)


class Feature(NamedTuple):
    kind: int
    condition: int
    property: int
    size: int

    @classmethod
    def named(cls, name: str) -> "Feature":
        found = _NAME.fullmatch(name)
        condition, kind, by = found.groups("") if found else ("", "", "")
        if condition not in CONDITIONS or kind not in KINDS or by not in PROPERTIES:
            raise ValueError(f"{name!r} is not a feature such as 'queens' or 'passed pawns by rank'")
        return cls(KINDS[kind], list(CONDITIONS).index(condition), list(PROPERTIES).index(by), PROPERTIES[by])


@helper
def _and_below(squares: Any) -> Any:
    squares |= squares >> 8
    squares |= squares >> 16
    return squares | squares >> 32


@helper
def _where(board: Board, condition: int) -> Any:
    """Returns the squares on which a piece of the side to move meets a condition."""
    ours, theirs = board[PAWNS] & board[ME], board[PAWNS] & board[OPP]
    if condition == _PASSED:
        return ~_and_below((theirs | beside(theirs)) >> 8)
    if condition == _ISOLATED:
        on_first_rank = _and_below(beside(ours)) << 56
        return ~_and_below(on_first_rank)
    if condition == _OPEN:
        return ~_and_below(ours >> 8)
    if condition == _GUARDED:
        return beside(ours) << 8
    if condition == _THREATENED:
        return beside(theirs) >> 8
    if condition == _BLOCKED:
        return (board[ME] | board[OPP]) >> 8
    around = king_attacks(first(board[KINGS] & board[ME]))
    return around | around << 8


@helper
def _attacks(kind: int, square: int, occupied: Any) -> Any:
    if kind == PAWNS:
        return beside(ONE << square) << 8
    if kind == KNIGHTS:
        return knight_attacks(square)
    if kind == BISHOPS:
        return bishop_attacks(square, occupied)
    if kind == ROOKS:
        return rook_attacks(square, occupied)
    return bishop_attacks(square, occupied) | rook_attacks(square, occupied) if kind == QUEENS else king_attacks(square)


@helper
def _value(board: Board, kind: int, by: int, square: int) -> int:
    """Returns the property `by` of the piece on a square."""
    rank, file = square >> 3, square & 7
    if by <= _SQUARE:
        from_the_edge = min(file, 7 - file)
        return 4 * rank + from_the_edge if by == _SQUARE else rank if by == _RANK else from_the_edge * (by == _FILE)
    king = first(board[KINGS] & (board[ME] if by == _TO_OWN_KING else board[OPP]))
    if by >= _TO_THEIR_KING:
        return max(abs(rank - (king >> 3)), abs(file - (king & 7)))
    counted = ~board[ME] if by == _MOVES else board[OPP] if by == _THREATS else king_attacks(king)
    return count(_attacks(kind, square, board[ME] | board[OPP]) & counted)


@kernel(types.int64(WORDS, BOARD, WORDS))
def find_entries(plan: Pointer, board: Board, entries: Pointer) -> int:
    """Writes the indices of the weights that the side to move earns, and returns their number."""
    found = 0
    for feature in range(1, 1 + 4 * plan[0], 4):
        kind, condition, by, start = plan[feature], plan[feature + 1], plan[feature + 2], plan[feature + 3]
        pieces = board[kind] & board[ME] & (_where(board, condition) if condition else EVERY)
        number = min(count(pieces), 10)
        while pieces:
            entries[found] = start + (number if by == _NUMBER else _value(board, kind, by, first(pieces)))
            found += 1
            pieces &= pieces - ONE
    return found


@helper
def fullness(board: Board) -> int:
    return min(count(board[KNIGHTS] | board[BISHOPS] | board[ROOKS] | board[QUEENS]), FULL_BOARD)


@kernel(types.int64(WORDS, BOARD))
def evaluate(plan: Pointer, board: Board) -> int:
    """Returns a board's value for the side to move. A word holds the weight for a full board above the other."""
    entries, total = entry_array(), 0
    for index in range(find_entries(plan, board, entries)):
        total += plan[WEIGHTS + entries[index]]
    for index in range(find_entries(plan, turned(board), entries)):
        total -= plan[WEIGHTS + entries[index]]
    when_full = (total + (1 << 31)) >> 32
    when_empty = total - (when_full << 32)
    return int((when_full * fullness(board) + when_empty * (FULL_BOARD - fullness(board))) / FULL_BOARD)


@kernel(types.int64(types.int64, BOARD))
def evaluate_at(plan_at: int, board: Board) -> int:
    """Like `evaluate`, for Python, which has the plan's address and no pointer."""
    return evaluate(words_at(plan_at), board)
