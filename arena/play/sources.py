"""Finds the games in a file, a run or a move string, and saves a game as text."""

import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import count, islice, takewhile
from pathlib import Path

from pydantic import ValidationError

from arena.play.records import RUN_GAMES, Game, parse_game
from arena.play.registry import DEFAULT_GAME, load_game, registered
from arena.rules.game import AnyGame
from arena.rules.record import GameLoader, Record, SavedFile
from evolve.api import RUN_AT_ID, Run, UserError, jsonl, read_text
from evolve.ui import harmless

SAVED = Path("runs/games")

_LARGEST_FILE = 512 << 20
_BEGINNING = 20_000
"""The number of characters by which a file's format is told."""


class StoredGames:
    """The games of a source. A file is split into games only as far as is needed, so a large one opens at once."""

    def __init__(self, source: str, loaders: Iterable[GameLoader]) -> None:
        self._source, self._unread = source, iter(loaders)
        self._found: list[GameLoader] = []
        self.is_counted = False
        if not self.has(0):
            raise UserError(f"{source} holds no games")

    @property
    def count(self) -> int:
        """The number of games found so far, which is all of them once `is_counted` is true."""
        return len(self._found)

    def has(self, index: int) -> bool:
        self._found += islice(self._unread, max(index + 1 - self.count, 0))
        self.is_counted |= index >= self.count
        return 0 <= index < self.count

    def __getitem__(self, index: int) -> GameLoader:
        if not self.has(index):
            raise IndexError(index)
        return partial(self._load, index)

    def __iter__(self) -> Iterator[GameLoader]:
        return (self[index] for index in takewhile(self.has, count()))

    def numbered(self, number: int) -> Record:
        """Returns the game with a number that the user gave, counting from 1."""
        if not self.has(min(number - 1, _LARGEST_FILE)):
            self.has(_LARGEST_FILE)
            raise UserError(f"there is no game {number}; give --game from 1 to {self.count}")
        return self._load(number - 1)

    def _load(self, index: int) -> Record:
        with _naming(f"{self._source}, game {index + 1}"):
            return self._found[index]()


def stored_games(source: str, size: int) -> StoredGames:
    """`size` is the board's side for move strings that give none."""
    path = Path(source)
    program = RUN_AT_ID.fullmatch(source)
    if os.path.isdir(source):  # noqa: PTH112 (pathlib raises on a move string, which may be too long for a name)
        loaders = list(_games_of_json(path / RUN_GAMES)) if (path / RUN_GAMES).exists() else []
        return StoredGames(source, loaders or _games_of_program(path, None))
    if os.path.exists(source):  # noqa: PTH110
        with _naming(source):
            return StoredGames(source, _games_of_file(path, size))
    if program:
        return StoredGames(source, _games_of_program(Path(program[1]), int(program[2])))
    record = _from_move_string(source, size)
    return StoredGames(source, [lambda: record])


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
    path = new_file(game.suffix)
    path.write_text(f"{text}\n", encoding="utf-8")
    return path


def new_file(suffix: str) -> Path:
    """Makes an empty file in the folder of saved games, under a name that is not taken."""
    SAVED.mkdir(parents=True, exist_ok=True)
    copies = count(1)
    while True:
        path = SAVED / f"{time.strftime('%Y-%m-%d')}-{next(copies)}{suffix}"
        with suppress(FileExistsError):
            path.touch(exist_ok=False)
            return path


@contextmanager
def _naming(where: str) -> Iterator[None]:
    try:
        yield
    except UserError:  # it names its place already
        raise
    except ValueError as error:
        raise UserError(f"{where}: {error}") from None
    except OSError as error:
        raise UserError(f"cannot read {error.filename}: {error.strerror}") from None


def _games_of_file(path: Path, size: int) -> Iterable[GameLoader]:
    with path.open(encoding="utf-8-sig", errors="replace") as opened:
        file = SavedFile(path, opened.read(_BEGINNING), partial(read_text, path, _LARGEST_FILE))
    if re.search(r'^[\s\[]*\{\s*"\w+"\s*:', file.beginning[:1000], re.MULTILINE):
        return _games_of_json(path)
    return _game_of(file).read_games(file, size)


def _games_of_json(path: Path) -> Iterator[GameLoader]:
    def load(line: str, where: str) -> Record:
        return parse_game(line, where).record()

    return (partial(load, *each) for each in jsonl.read_lines(path))


def _game_of(file: SavedFile) -> AnyGame:
    """Goes by a line such as `# game: othello`, or else asks each game."""
    named = re.search(r"^#[ \t]*game:[ \t]*(\S+)[ \t]*$", file.beginning, re.IGNORECASE | re.MULTILINE)
    if named and named[1].lower() in registered():
        return load_game(named[1])
    for name in dict.fromkeys([DEFAULT_GAME, *registered()]):
        try:
            if load_game(name).recognises(file):
                return load_game(name)
        except UserError:  # its extra is not installed, so the file may or may not be its own
            if file.beginning.lstrip().startswith("["):
                raise
    return load_game(DEFAULT_GAME)


def _from_move_string(source: str, size: int) -> Record:
    if not re.match(r"[\W\d]*\w\d", source) or re.search(r"\.[a-z]{3,}$", source):
        raise UserError(f"there is no file or run {source[:80]!r}, and it is not a move string such as f5d6c3")
    return typed_game(load_game(DEFAULT_GAME), source, size)


def typed_game(game: AnyGame, moves: str, size: int, position: str = "") -> Record:
    try:
        return Record.from_text(game, {"size": str(size), "position": position}, moves)
    except ValueError as error:
        raise UserError(str(error)) from None


def _games_of_program(path: Path, program_id: int | None) -> list[GameLoader]:
    """Returns the games that are stored with a program's result, or with the best program's if the id is None."""
    with Run(path) as run:
        program = next(iter(run.store.top(1)), None) if program_id is None else run.store.program(program_id)
        if program_id is not None and not program:
            raise UserError(f"{path} has no program {program_id}")
        result = run.store.result(program.id) if program else None
    if not (program and result):
        return []
    try:
        games = [Game.from_json(game) for game in result.attachments.get("games", [])]
    except ValidationError:
        return []
    return [partial(named_in_run, game, path, program.id) for game in games]


def named_in_run(game: Game, run: Path, program_id: int) -> Record:
    """Returns a game that was played in selection, with each program named as RUN@ID."""
    record, prefix = game.record(), f"{run.resolve().name}@"
    names = (f"#{program_id}" if name == "candidate" else name for name in record.names)
    return replace(record, names=tuple(prefix + name[1:] if name[:1] == "#" else name for name in names))
