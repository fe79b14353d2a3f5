"""Finds the games for `arena replay` in a game file, a run, a text file or a move string."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from arena.play.move_strings import read_moves
from arena.play.records import RUN_GAMES, Game, read_games
from arena.viewer.game import Ending, LiveGame, Record
from arena.viewer.transcripts import read_transcripts
from evolve.api import RUN_AT_ID, Run, UserError, read_text
from othello.referee import CLOCK_MS
from othello.types import Player, Reason

GameLoader = Callable[[], Record]
"""A function that checks and returns one game. A file may hold a million, so each is checked only when opened."""


def stored_games(source: str, size: int) -> list[GameLoader]:
    """Returns a loader for each game in `source`. `size` is the board's side for move strings that give none."""
    path = Path(source)
    program = RUN_AT_ID.fullmatch(source)
    if os.path.isdir(source):  # noqa: PTH112 (pathlib raises on a move string, which may be too long for a name)
        games = read_games(path / RUN_GAMES) if (path / RUN_GAMES).exists() else []
        games = games or _games_of_program(path, None)
    elif os.path.exists(source):  # noqa: PTH110
        if not _holds_json(path):
            records = read_transcripts(read_text(path), size, path)
            return _require_games([_loader(record) for record in records], source)
        games = read_games(path)
    elif program:
        games = _games_of_program(Path(program[1]), int(program[2]))
    else:
        return [_loader(_from_move_string(source, size))]
    loaders: list[GameLoader] = [
        partial(_record, game, f"{source}, game {number}") for number, game in enumerate(games, 1)
    ]
    return _require_games(loaders, source)


def _loader(record: Record) -> GameLoader:
    return lambda: record


def _require_games(games: list[GameLoader], source: str) -> list[GameLoader]:
    if not games:
        raise UserError(f"{source} holds no games")
    return games


def _holds_json(path: Path) -> bool:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return bool(re.search(r'\{\s*"', file.read(1000)))
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None


def _from_move_string(source: str, size: int) -> Record:
    if not re.match(r"[\W\d]*\w\d", source) or re.search(r"\.[a-z]{3,}$", source):
        raise UserError(f"there is no file or run {source[:80]!r}, and it is not a move string such as f5d6c3")
    return replace(LiveGame(read_moves(source, size), CLOCK_MS).record, micros=None)


def _games_of_program(path: Path, program_id: int | None) -> list[Game]:
    """Returns the games that are stored with a program's result, or with the best program's if the id is None."""
    with Run(path) as run:
        program = next(iter(run.store.top(1)), None) if program_id is None else run.store.program(program_id)
        if program_id is not None and not program:
            raise UserError(f"{path} has no program {program_id}")
        result = run.store.result(program.id) if program else None
    if not result:
        return []
    try:
        return [Game.from_json(game) for game in result.attachments.get("games", [])]
    except ValidationError:
        return []


def _record(game: Game, where: str) -> Record:
    try:
        moves = read_moves(game.moves, game.size).moves
    except UserError as error:
        raise UserError(f"{where}: {error}") from None
    sides = (game.black, game.white)
    winner = None if game.winner == "draw" else Player[game.winner.upper()]
    detail = "".join(side.detail for colour, side in enumerate(sides) if game.forfeited_by(colour))
    ending = Ending(winner, Reason[game.reason.upper()], detail)
    return Record(tuple(side.name for side in sides), game.size, moves, ending, tuple(side.micros for side in sides))
