"""A game in progress, as an immutable value."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from othello.notation import format_moves
from othello.rules import SIZES, Rules, rules_for
from othello.types import OPPONENTS, T_BOARD, T_SQUARE, Player

_SET_UP = re.compile(r"([-.xo*\s]{17,2000})(;.*)?", re.IGNORECASE | re.DOTALL)


class IllegalMove(ValueError):
    """A square that the side to move may not play."""


class Position(NamedTuple):
    """A position and the moves that led to it. `play` makes forced passes, so `player` can move until the game ends."""

    rules: Rules
    me: int
    opp: int
    player: Player
    legal: int
    moves: tuple[T_SQUARE, ...]

    @classmethod
    def after(cls, moves: Iterable[T_SQUARE] = (), size: int = 8) -> "Position":
        """Returns the position after playing `moves` from the standard start."""
        rules = rules_for(size)
        mid = size // 2
        black = rules.bits[mid, mid - 1] | rules.bits[mid - 1, mid]
        white = rules.bits[mid - 1, mid - 1] | rules.bits[mid, mid]
        position = cls(rules, black, white, Player.BLACK, rules.legal_moves(black, white), ())
        for square in moves:
            position = position.play(square)
        return position

    @classmethod
    def set_up(cls, text: str) -> "Position":
        """Returns the position that `text` or a line of an `.obf` file describes, after any forced pass."""
        found = _SET_UP.fullmatch(text)
        letters = "".join(found[1].split()).upper().replace("*", "X") if found else "-"
        squares, side = letters[:-1], letters[-1:]
        size = math.isqrt(len(squares))
        if size * size != len(squares) or size not in SIZES or side not in "XO":
            raise ValueError("a position must be 64 squares of X, O and -, a space, and X or O to move")
        rules, player = rules_for(size), Player("XO".index(side))
        discs = [sum(bit for bit, on in zip(rules.bits.values(), squares, strict=True) if on == sign) for sign in "XO"]
        me, opp = discs[player.value], discs[(~player).value]
        if (me | opp).bit_count() < 4:
            raise ValueError("a position must have four discs or more")
        if rules.legal_moves(opp, me) and not rules.legal_moves(me, opp):
            me, opp, player = opp, me, ~player
        return cls(rules, me, opp, player, rules.legal_moves(me, opp), ())

    def play(self, square: T_SQUARE) -> "Position":
        """Returns the position after a move, or raises `IllegalMove`."""
        rules, me, opp, player, legal, moves = self
        move = rules.bits.get(square, 0) & legal
        if not move:
            name = f"{square}, {format_moves([square])}," if square in rules.bits else f"{square}, off the board,"
            raise IllegalMove(f"{name} is not a legal move for {player.name.lower()} after {len(moves)} moves")
        opp, me = rules.play(me, opp, move)
        moves += (square,)
        if legal := rules.legal_moves(opp, me):  # the referee's hottest line: the constructor would double its cost
            return tuple.__new__(Position, (rules, opp, me, OPPONENTS[player._value_], legal, moves))
        return Position(rules, me, opp, player, rules.legal_moves(me, opp), moves)

    @property
    def discs(self) -> tuple[int, int]:
        """Returns Black's set of squares, and White's."""
        return (self.opp, self.me) if self.player._value_ else (self.me, self.opp)

    @property
    def empties(self) -> int:
        return self.rules.size**2 - (self.me | self.opp).bit_count()

    @property
    def final_margin(self) -> int:
        """Returns Black's margin in a finished game."""
        return self.rules.final_margin(*self.discs)

    def legal_squares(self) -> list[T_SQUARE]:
        return self.rules.squares(self.legal)

    def board(self) -> T_BOARD:
        return self.rules.board(*self.discs)

    def text(self) -> str:
        """Returns the squares row by row as X (black), O and -, then a space and the side to move."""
        black, white = self.discs
        squares = ["X" if black & bit else "O" if white & bit else "-" for bit in self.rules.bits.values()]
        return f"{''.join(squares)} {'XO'[self.player.value]}"

    def diagram(self) -> str:
        """Returns the board as lines of text, with its columns' letters and its rows' numbers."""
        size = self.rules.size
        squares = self.text()
        width = len(str(size))
        letters = " ".join(chr(ord("a") + col) for col in range(size))
        lines = [f"{'':{width}} {letters}"]
        for row in range(size):
            lines.append(f"{row + 1:<{width}} {' '.join(squares[size * row : size * (row + 1)])}")
        return "\n".join(lines)
