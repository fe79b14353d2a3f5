"""A finished game as plain data, and the JSON Lines file that holds them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from arena.play.registry import DEFAULT_GAME, load_game
from arena.rules.record import Record
from arena.rules.values import FORFEITS, Ending
from evolve.api import UserError, jsonl

FORMAT = 2
"""The newest format. Othello with no increment is still written in format 1, which release 1 reads rightly."""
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
    reason: str
    """One of its game's endings, `time_limit` or `illegal_limit`."""
    margin: int
    """Black's lead. In Othello it is in discs, with the empty squares going to the winner, and a forfeit loses all."""
    game: str = DEFAULT_GAME
    increment_ms: int = 0

    def side(self, colour: int) -> Side:
        return self.white if colour else self.black

    def margin_for(self, colour: int) -> int:
        return -self.margin if colour else self.margin

    def forfeited_by(self, colour: int) -> bool:
        return self.reason in FORFEITS and self.margin_for(colour) < 0

    def to_json(self) -> dict[str, Any]:
        is_as_in_release_1 = self.game == DEFAULT_GAME and not self.increment_ms
        return {"format": 1 if is_as_in_release_1 else FORMAT, **_GAME.dump_python(self)}

    def record(self) -> Record:
        """Returns the game with its moves read and checked. Raises `ValueError` if one is not legal."""
        rules, sides = load_game(self.game), (self.black, self.white)
        detail = "".join(side.detail for colour, side in enumerate(sides) if self.forfeited_by(colour))
        ending, moves = Ending(self.margin, self.reason, detail), rules.read_moves(self.moves, self.size).moves
        names, micros = tuple(side.name for side in sides), tuple(side.micros for side in sides)
        forced = len(rules.read_moves(self.opening, self.size).moves)
        return Record(rules, names, self.size, moves, ending, micros, forced=forced)

    @staticmethod
    def from_json(fields: dict[str, Any]) -> "Game":
        return _GAME.validate_python(fields)


_GAME = TypeAdapter(Game)


def read_games(path: Path) -> list[Game]:
    return [parse_game(line, where) for line, where in jsonl.read_lines(path)]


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


def parse_game(line: str, where: str) -> Game:
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError):
        raise UserError(f"{where} is not JSON; a game file holds one JSON object a line") from None
    version = fields.get("format") if isinstance(fields, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise UserError(f"{where} is in game format {version}, and this release reads {FORMAT}; upgrade othello-arena")
    if version not in (1, FORMAT):
        raise UserError(f"{where} is not a game: it has no format version")
    try:
        game = Game.from_json(fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise UserError(f"{where} is not a game: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    if game.reason not in (*load_game(game.game).endings, *FORFEITS):
        raise UserError(f"{where} is not a game: reason: {game.game} has no ending {game.reason[:40]!r}")
    return game
