"""Turns clicks on squares, and keys, into a move."""

from typing import Any

from arena.rules.game import AnyGame
from arena.rules.values import Square


class Pointing:
    """The move that a person is putting together in one position."""

    def __init__(self, game: AnyGame, position: Any) -> None:
        legal = () if game.ending(position) else game.legal_moves(position)
        self.clicks = {move: tuple(game.clicks(position, move)) for move in legal}
        """The squares that make each legal move."""
        self.chosen: tuple[Square, ...] = ()
        """The squares clicked so far."""
        self.cursor: Any = None
        """The legal move that the keyboard has chosen."""

    @property
    def next_squares(self) -> set[Square]:
        """The squares that would take the move further."""
        done = len(self.chosen)
        return {squares[done] for squares in self.clicks.values() if squares[:done] == self.chosen and squares[done:]}

    @property
    def alternatives(self) -> list[Any]:
        """The moves that the clicks so far have made. There are several when a pawn is promoted."""
        return [move for move, squares in self.clicks.items() if squares == self.chosen]

    def click(self, square: Square) -> Any:
        """Returns the move that a click completes, if it does. A click that leads nowhere begins again."""
        if square not in self.next_squares:
            was_chosen, self.chosen = square in self.chosen, ()
            if was_chosen or square not in self.next_squares:
                return None
        self.chosen += (square,)
        return self.alternatives[0] if len(self.alternatives) == 1 else None

    def move_cursor(self, step: int) -> None:
        legal = list(self.clicks)
        at = legal.index(self.cursor) + step if self.cursor is not None else min(step, 0)
        self.cursor, self.chosen = legal[at % len(legal)], ()
