"""Reads a move string as people type it, and says what is wrong with a bad one."""

from othello.notation import format_moves, parse_typed
from othello.position import Position


def read_moves(text: str, size: int, start: Position | None = None) -> Position:
    """Returns the position after a typed move string. A `ValueError` gives the move's number, not counting passes."""
    position, may_pass = start or Position.after(size=size), start is not None
    for square in parse_typed(text):
        move = f"move {len(position.moves) + 1}"
        side = position.player
        if square is None and (may_pass or not position.legal):
            may_pass = False
            continue
        name = format_moves([square]) if square else "a pass"
        if square and square not in position.rules.bits:
            raise ValueError(f"{move}, {name}, is off the {size}x{size} board; for another board give --size")
        if not position.legal:
            raise ValueError(f"{move}, {name}, comes after the end of the game")
        if square is None or square not in position.legal_squares():
            choices = " ".join(format_moves([legal]) for legal in position.legal_squares())
            raise ValueError(f"{move}, {name}, is not legal: {side.name.title()} can play {choices}")
        position = position.play(square)
        may_pass = position.player is side
    return position
