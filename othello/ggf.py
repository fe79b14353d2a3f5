"""Games on 8x8 in the Generic Game Format, which the NBoard protocol uses: `(;GM[Othello]BO[8 ... *]B[F5]W[D6];)`."""

import re
from typing import NamedTuple

from othello.notation import format_moves, parse_moves
from othello.position import IllegalMove, Position
from othello.types import Player

PASS = "PA"

_PROPERTY = re.compile(r"(?<![A-Z])([A-Z]{1,2})\[([^\[\]]*)\]")
_BOARD = re.compile(r"8([-*O]{64})([*O])")
_CLOCK = re.compile(r"(?:(?:([0-9]{1,4}):)?([0-9]{1,4}):)?([0-9]{1,6}(?:\.[0-9]*)?)")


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


def read_game(text: str) -> GgfGame:
    """Raises `ValueError` unless the text has a board of 8x8, and only legal moves."""
    properties = _PROPERTY.findall(text)
    named = dict(properties)
    board = _BOARD.fullmatch("".join(named.get("BO", "").split()))
    if not board:
        raise ValueError("the game has no board of 8x8, as in BO[8 ---...--- *]")
    game = _set_up(board[1], Player.BLACK if board[2] == "*" else Player.WHITE)
    for name, move in properties:
        if name in ("B", "W"):
            game = game.after(move)
    if clock := _CLOCK.match(named.get("TI", "")):
        hours, minutes, seconds = (float(part or 0) for part in clock.groups())
        game = game._replace(clock_seconds=3600 * hours + 60 * minutes + seconds or None)
    return game


def write_game(position: Position) -> str:
    """Returns the game that led from the standard start to a position, with every pass before its turn."""
    current = Position.after()
    text = f"(;GM[Othello]PC[othello-arena]TI[60:00]TY[8]BO[8 {current.text().replace('X', '*')}]"
    for square in position.moves:
        mover, current = current.player, current.play(square)
        text += f"{mover.name[0]}[{format_moves([square]).upper()}]"
        if current.player is mover and current.legal:
            text += f"{(~mover).name[0]}[{PASS}]"
    return text + ";)"


def _set_up(squares: str, player: Player) -> GgfGame:
    rules = Position.after().rules
    discs = [sum(bit for bit, on in zip(rules.bits.values(), squares, strict=True) if on == sign) for sign in "*O"]
    me, opp = discs[player.value], discs[(~player).value]
    if legal := rules.legal_moves(me, opp):
        return GgfGame((Position(rules, me, opp, player, legal, ()),))
    return GgfGame((Position(rules, opp, me, ~player, rules.legal_moves(opp, me), ()),), owes_pass=True)
