"""Games in the Generic Game Format of the NBoard protocol and the GGS server: `(;GM[Othello]BO[8 ... *]B[F5];)`."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from othello.notation import format_moves, parse_moves
from othello.position import IllegalMove, Position

PASS = "PA"

_PROPERTY = re.compile(r"(?<![A-Z])([A-Z]{1,2})\[([^\[\]]*)\]")
_CLOCK = re.compile(r"(?:(?:([0-9]{1,4}):)?([0-9]{1,4}):)?([0-9]{1,6}(?:\.[0-9]*)?)")
_FOR_AN_ENGINE = {"PC": "othello-arena", "TI": "60:00"}


class GgfGame(NamedTuple):
    """A game so far. A side's pass is made by `Position.play`, so `owes_pass` says that it has yet to be written."""

    positions: tuple[Position, ...]
    """The first position, and the one after each move."""
    owes_pass: bool = False
    clock_seconds: float | None = None

    @property
    def position(self) -> Position:
        return self.positions[-1]

    def after(self, move: str) -> "GgfGame":
        """Returns the game after a move such as `F5`, `F5/-1.5/0.2` or `PA`. A pass may be left out."""
        name = move.partition("/")[0].strip()
        before = self.position
        if name.upper() in (PASS, "PASS"):
            if before.legal and not self.owes_pass:
                raise IllegalMove(f"{before.player.name.lower()} has a legal move, and cannot pass")
            return self._replace(owes_pass=False)
        if len(squares := parse_moves(name)) != 1:
            raise ValueError(f"{name[:20]!r} is not one move")
        position = before.play(squares[0])
        return self._replace(positions=(*self.positions, position), owes_pass=position.player is before.player)


def properties(text: str) -> list[tuple[str, str]]:
    return _PROPERTY.findall(text)


def read_game(text: str, any_size: bool = False) -> GgfGame:
    """Raises `ValueError` unless the text has a board, by default of 8x8, and only legal moves."""
    listed = properties(text)
    named = dict(listed)
    board = named.get("BO", "").strip().lstrip("0123456789")
    try:
        start = Position.set_up(board)
    except ValueError:
        start = None
    if not start or not (any_size or start.rules.size == 8):
        raise ValueError(f"the game has no board{'' if any_size else ' of 8x8'}, as in BO[8 ---...--- *]")
    game = GgfGame((start,), owes_pass=(board[-1] in "Oo") != bool(start.player.value))
    for name, move in listed:
        if name in ("B", "W"):
            game = game.after(move)
    if clock := _CLOCK.match(named.get("TI", "")):
        hours, minutes, seconds = (float(part or 0) for part in clock.groups())
        game = game._replace(clock_seconds=3600 * hours + 60 * minutes + seconds or None)
    return game


def write_game(position: Position, start: Position | None = None, headers: Mapping[str, str] = _FOR_AN_ENGINE) -> str:
    """Returns the game that led to a position, by default from the standard start, with every pass before its turn."""
    current = start or Position.after()
    size = current.rules.size
    text = "(;GM[Othello]" + "".join(f"{name}[{value}]" for name, value in headers.items())
    text += f"TY[{size}]BO[{size} {current.text().replace('X', '*')}]"
    for square in position.moves:
        mover, current = current.player, current.play(square)
        text += f"{mover.name[0]}[{format_moves([square]).upper()}]"
        if current.player is mover and current.legal:
            text += f"{(~mover).name[0]}[{PASS}]"
    return text + ";)"
