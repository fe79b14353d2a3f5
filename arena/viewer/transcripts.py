"""Reads and writes games as text: a move string, after optional header lines such as `# black: master`."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from arena.play.move_strings import read_moves
from arena.viewer.game import Ending, LiveGame, Record
from evolve.api import UserError
from evolve.ui import harmless
from othello.notation import format_moves, parse_typed
from othello.position import Position
from othello.referee import CLOCK_MS
from othello.types import Player, Reason

SAVED = Path("runs/games")

_HEADER = re.compile(r"\s*#\s*(black|white|size|forfeit|detail):(.*)", re.IGNORECASE)
_FORFEITS = {reason.name.lower(): reason for reason in (Reason.TIME_LIMIT, Reason.ILLEGAL_LIMIT)}
_LATER_NUMBER = re.compile(r"\s*(?!0*1\b)[0-9]")
"""Matches a line that starts with a move number other than 1."""


@dataclass
class _Draft:
    """The lines of a file that have been assigned to one game so far."""

    line: int
    """The number of the line where the game starts."""
    headers: dict[str, str] = field(default_factory=dict)
    move_lines: list[str] = field(default_factory=list)
    invalid: bool = False
    """Whether the moves are known to hold a mistake, so that there is no point in reading them again."""

    def ends_before(self, line: str, after_gap: bool) -> bool:
        """Returns whether `line` starts a new game. `after_gap` says that the line before it had no moves.

        A game may run over many lines, and a line of a move or two may look like an opening by chance. Only a line
        that starts with a legal first move makes this read the game so far. A valid game has at most four such lines,
        so the time to read a file is linear in its length.
        """
        if self.invalid:
            return False
        try:
            moves = parse_typed(line)
            opening = self._read([format_moves(filter(None, moves[:2]))])
        except (UserError, ValueError):
            return False
        if not opening.moves:
            return False
        try:
            game_over = not self._read(self.move_lines).legal
        except UserError:
            self.invalid = True
            return False

        numbered_later = bool(_LATER_NUMBER.match(line))
        if len(moves) == 1 or (len(moves) == 2 and numbered_later):
            return game_over
        try:
            self._read([*self.move_lines, line])
        except UserError:
            return True
        return after_gap and len(moves) > 2 and not numbered_later

    def record(self) -> Record:
        position = self._read(self.move_lines)
        names = [self.headers.get(side.name.lower(), "") for side in Player]
        record = replace(LiveGame(position, CLOCK_MS, names).record, micros=None)
        forfeit = _FORFEITS.get(self.headers.get("forfeit", ""))
        if forfeit and position.legal:
            return replace(record, ending=Ending(~position.player, forfeit, self.headers.get("detail", "")))
        return record

    def _read(self, lines: list[str]) -> Position:
        size = self.headers["size"]
        if not re.fullmatch("[0-9]{1,3}", size):
            raise UserError(f"the size must be a number such as 8, not {size[:20]!r}")
        return read_moves(" ".join(lines), int(size))


def read_transcripts(text: str, size: int, where: Path) -> Iterator[Record]:
    for draft in _drafts(text, size):
        try:
            yield draft.record()
        except UserError as error:
            raise UserError(f"{where}, the game at line {draft.line}: {error}") from None


def _drafts(text: str, size: int) -> list[_Draft]:
    """Splits a file's text into games, which are not checked yet."""
    drafts: list[_Draft] = []
    after_gap = False
    for number, line in enumerate(text.split("\n"), 1):
        header = _HEADER.match(line)
        moves = line.partition("#")[0].strip()
        if header or moves:
            if not drafts or (drafts[-1].move_lines and (header or drafts[-1].ends_before(moves, after_gap))):
                drafts.append(_Draft(number, {"size": str(size)}))
            if header:
                drafts[-1].headers[header[1].lower()] = header[2].strip()
            else:
                drafts[-1].move_lines.append(moves)
        after_gap = not moves
    # Headers at the end of the file belong to the last game, if it has none of its own.
    if len(drafts) > 1 and not drafts[-1].move_lines and len(drafts[-2].headers) == 1:
        drafts[-2].headers |= drafts[-1].headers
        drafts.pop()
    return drafts


def one_line(text: str) -> str:
    return harmless(" ".join(text.split()))


def save(record: Record) -> Path:
    """Writes a game to a new file, never over an existing one, and returns its path."""
    headers = {"black": record.names[0], "white": record.names[1], "size": str(record.size)}
    if record.ending and record.ending.forfeit:
        headers |= {"forfeit": record.ending.reason.name.lower(), "detail": record.ending.detail}
    lines = [f"# {key}: {one_line(value)}" for key, value in headers.items() if value]
    SAVED.mkdir(parents=True, exist_ok=True)
    copies = count(1)
    while True:
        path = SAVED / f"{time.strftime('%Y-%m-%d')}-{next(copies)}.txt"
        with suppress(FileExistsError), path.open("x", encoding="utf-8") as file:
            file.write("\n".join([*lines, format_moves(record.moves), ""]))
            return path
