"""Finds the games in a game file, a run, a text file or a move string, and saves a game as text."""

import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

from pydantic import ValidationError

from arena.play.records import RUN_GAMES, Game, read_games
from arena.play.registry import DEFAULT_GAME, load_game, registered
from arena.rules.game import AnyGame, BoardGame
from arena.rules.record import Record
from evolve.api import RUN_AT_ID, Run, UserError, read_text
from evolve.ui import harmless

SAVED = Path("runs/games")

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
            return _require_games([_loader(record) for record in _read_text_file(path, size)], source)
        games = read_games(path)
    elif program:
        games = _games_of_program(Path(program[1]), int(program[2]))
    else:
        return [_loader(_from_move_string(source, size))]
    loaders: list[GameLoader] = [
        partial(_record, game, f"{source}, game {number}") for number, game in enumerate(games, 1)
    ]
    return _require_games(loaders, source)


def one_line(text: str) -> str:
    return harmless(" ".join(text.split()))


def save(record: Record) -> Path:
    """Writes a game to a new file, never over an existing one, and returns its path."""
    game = record.game
    if write := game.formats.get(game.suffix[1:]):
        text = write(record)
    else:
        lines = [f"# {key}: {one_line(value)}" for key, value in record.headers.items() if value]
        text = "\n".join([*lines, game.format_moves(record.moves)])
    SAVED.mkdir(parents=True, exist_ok=True)
    copies = count(1)
    while True:
        path = SAVED / f"{time.strftime('%Y-%m-%d')}-{next(copies)}{game.suffix}"
        with suppress(FileExistsError), path.open("x", encoding="utf-8") as file:
            file.write(f"{text}\n")
            return path


def _read_text_file(path: Path, size: int) -> list[Record]:
    text = read_text(path)
    game = _game_of(path, text)
    try:
        return list(game.read_games(text, size))
    except ValueError as error:
        raise UserError(f"{path}, {error}") from None


def _game_of(path: Path, text: str) -> AnyGame:
    """Goes by a line such as `# game: othello`, or else by the file's suffix."""
    named = re.search(r"^#[ \t]*game:[ \t]*(\S+)[ \t]*$", text, re.IGNORECASE | re.MULTILINE)
    if named and named[1].lower() in registered():
        return load_game(named[1])
    for name, entry in registered().items() if path.suffix.lower() != BoardGame.suffix else ():
        try:
            if load_game(name).suffix == path.suffix.lower():
                return load_game(name)
        except UserError:  # its extra is not installed, so the file may or may not be its own
            if entry.extras and text.lstrip().startswith("["):
                raise
    return load_game(DEFAULT_GAME)


def _loader(record: Record) -> GameLoader:
    return lambda: record


def _require_games(games: list[GameLoader], source: str) -> list[GameLoader]:
    if not games:
        raise UserError(f"{source} holds no games")
    return games


def _holds_json(path: Path) -> bool:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return bool(re.search(r'\{\s*"\w+"\s*:', file.read(1000)))
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None


def _from_move_string(source: str, size: int) -> Record:
    if not re.match(r"[\W\d]*\w\d", source) or re.search(r"\.[a-z]{3,}$", source):
        raise UserError(f"there is no file or run {source[:80]!r}, and it is not a move string such as f5d6c3")
    return typed_game(load_game(DEFAULT_GAME), source, size)


def typed_game(game: AnyGame, moves: str, size: int) -> Record:
    try:
        return Record.from_text(game, {"size": str(size)}, moves)
    except ValueError as error:
        raise UserError(str(error)) from None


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
        return game.record()
    except ValueError as error:
        raise UserError(f"{where}: {error}") from None
