"""Reads the French Othello Federation's WTHOR database: a `.wtb` file, and the lists of names beside it."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from arena.rules.game import USUAL_SIZE, AnyGame
from arena.rules.record import GameLoader, Record, SavedFile
from arena.rules.values import Ending
from othello.notation import format_moves

_HEADER = struct.Struct("<4xI2xHBB2x")
"""The number of games, their year, the board's size, and whether the file holds puzzles."""
_GAME = struct.Struct("<3HBx60s")
"""The numbers of the tournament and of the two players, Black's discs, and the moves as 10 * row + column from 1."""
_PLAYER_BYTES, _TOURNAMENT_BYTES = 20, 26
_LARGEST_MB = 512


def recognises(file: SavedFile) -> bool:
    return file.suffix == ".wtb"


def read(game: AnyGame, path: Path) -> Iterator[GameLoader]:
    if path.stat().st_size > _LARGEST_MB << 20:
        raise ValueError(f"it is larger than the limit of {_LARGEST_MB} MB")
    data = path.read_bytes()
    count, year, size, has_puzzles = _HEADER.unpack_from(data.ljust(_HEADER.size, b"\xff"))
    if size not in (0, USUAL_SIZE) or has_puzzles:
        raise ValueError("it is not a WTHOR file of games on 8x8")
    players = _names(path.parent, "wthor.jou", _PLAYER_BYTES)
    tournaments = _names(path.parent, "wthor.trn", _TOURNAMENT_BYTES)

    def load(offset: int) -> Record:
        if offset + _GAME.size > len(data):
            raise ValueError(f"the file is cut off here, though it should hold {count:,} games")
        tournament, black, white, black_discs, numbers = _GAME.unpack_from(data, offset)
        moves = format_moves((number // 10 - 1, number % 10 - 1) for number in numbers.rstrip(b"\0"))
        record = Record.from_text(game, {"size": str(USUAL_SIZE)}, moves)
        return replace(
            record,
            names=tuple(players.get(number, f"player {number}") for number in (black, white)),
            ending=record.ending or Ending(2 * black_discs - 64, "resignation"),
            tags={"Event": tournaments.get(tournament, f"tournament {tournament}"), "Date": str(year)},
        )

    end = min(_HEADER.size + count * _GAME.size, len(data) + 1)
    return (partial(load, offset) for offset in range(_HEADER.size, end, _GAME.size))


def _names(folder: Path, file_name: str, width: int) -> dict[int, str]:
    """Returns each name in a list by its number, or nothing if the folder lacks that list."""
    path = next((each for each in folder.iterdir() if each.name.lower() == file_name), None)
    text = path.read_bytes()[_HEADER.size :].decode("latin-1") if path else ""
    return dict(enumerate(text[at : at + width].partition("\0")[0].strip() for at in range(0, len(text), width)))
