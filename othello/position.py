"""A game in progress, as an immutable value."""

from collections.abc import Iterable
from typing import NamedTuple

from othello.notation import format_moves
from othello.rules import Rules, rules_for
from othello.types import OPPONENTS, T_BOARD, T_SQUARE, Player


class IllegalMove(ValueError):
    """A square that the side to move may not play."""


class Position(NamedTuple):
    """Forced passes are made on the way in, so `player` can move unless the game is over."""

    rules: Rules
    me: int
    opp: int
    player: Player
    legal: int
    moves: tuple[T_SQUARE, ...]

    @classmethod
    def after(cls, moves: Iterable[T_SQUARE] = (), size: int = 8) -> "Position":
        """The standard start, with `moves` played."""
        rules, mid = rules_for(size), size // 2
        black = rules.bits[mid, mid - 1] | rules.bits[mid - 1, mid]
        white = rules.bits[mid - 1, mid - 1] | rules.bits[mid, mid]
        position = cls(rules, black, white, Player.BLACK, rules.legal_moves(black, white), ())
        for square in moves:
            position = position.play(square)
        return position

    def play(self, square: T_SQUARE) -> "Position":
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
        """Black's set of squares, and White's."""
        return (self.opp, self.me) if self.player._value_ else (self.me, self.opp)

    @property
    def empties(self) -> int:
        return self.rules.size**2 - (self.me | self.opp).bit_count()

    @property
    def final_margin(self) -> int:
        """Black's, once the game is over."""
        return self.rules.final_margin(*self.discs)

    def legal_squares(self) -> list[T_SQUARE]:
        return self.rules.squares(self.legal)

    def board(self) -> T_BOARD:
        return self.rules.board(*self.discs)

    def text(self) -> str:
        """The squares row by row as X (black), O and -, then a space and the side to move."""
        black, white = self.discs
        cells = ["X" if black & bit else "O" if white & bit else "-" for bit in self.rules.bits.values()]
        return f"{''.join(cells)} {'XO'[self.player.value]}"

    def diagram(self) -> str:
        size, cells = self.rules.size, self.text()
        rows = [f"{row + 1:<{len(str(size))}} {' '.join(cells[size * row : size * row + size])}" for row in range(size)]
        return "\n".join([" " * len(str(size)) + "".join(f" {chr(ord('a') + col)}" for col in range(size)), *rows])
