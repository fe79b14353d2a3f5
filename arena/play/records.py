"""A finished game as plain data, and the JSON Lines file that holds them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from evolve.api import UserError, jsonl

FORMAT = 1
RUN_GAMES = "games.jsonl"
"""The name of a run's own game file."""


@dataclass(frozen=True)
class Side:
    """One player's part in a game."""

    name: str
    version: str
    """An engine's version, or the start of a program's SHA-256."""
    micros: int
    detail: str
    """The player's last illegal answer, or how it ran out of time. It is empty if neither happened."""


@dataclass(frozen=True)
class Game:
    """A finished game. Its methods take a colour as 0 for Black and 1 for White."""

    black: Side
    white: Side
    size: int
    clock_ms: int
    seed: int
    opening: str
    moves: str
    """The whole game, opening included."""
    winner: Literal["black", "white", "draw"]
    reason: Literal["none_empty", "two_passes", "time_limit", "illegal_limit"]
    margin: int
    """Black's discs less White's, the empty squares going to the winner. A forfeit loses the whole board."""

    def side(self, colour: int) -> Side:
        return self.white if colour else self.black

    def margin_for(self, colour: int) -> int:
        return -self.margin if colour else self.margin

    def forfeited_by(self, colour: int) -> bool:
        return self.reason in ("time_limit", "illegal_limit") and self.margin_for(colour) < 0

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, **_GAME.dump_python(self)}

    @staticmethod
    def from_json(fields: dict[str, Any]) -> "Game":
        return _GAME.validate_python(fields)


_GAME = TypeAdapter(Game)


def read_games(path: Path) -> list[Game]:
    return [_parse(line, where) for line, where in jsonl.read_lines(path)]


class GameFile:
    """A game file opened for appending. It is read first, so that a file of any other kind is refused untouched."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.earlier = read_games(path) if path.exists() else []
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            jsonl.prepare_to_append(path)
        except OSError as error:
            raise UserError(f"cannot write games to {path}: {error.strerror}") from None

    def append(self, games: Iterable[Game]) -> None:
        jsonl.append(self.path, (game.to_json() for game in games))


def _parse(line: str, where: str) -> Game:
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError):
        raise UserError(f"{where} is not JSON; a game file holds one JSON object a line") from None
    version = fields.get("format") if isinstance(fields, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise UserError(f"{where} is in game format {version}, and this release reads {FORMAT}; upgrade othello-arena")
    if version != FORMAT:
        raise UserError(f"{where} is not a game: it has no format version")
    try:
        return Game.from_json(fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise UserError(f"{where} is not a game: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
