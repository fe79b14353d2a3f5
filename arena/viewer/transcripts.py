"""Games as text: a move string, under lines such as `# black: master` that say what the moves cannot."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from arena.viewer.game import Ending, Record, Scoresheet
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


def read_moves(text: str, size: int) -> Position:
    """Where a typed move string leads. Moves are counted as players count them, without the passes."""
    try:
        position, moves = Position.after(size=size), parse_typed(text)
    except ValueError as error:
        raise UserError(str(error)) from None
    may_pass = False
    for square in moves:
        move, side = f"move {len(position.moves) + 1}", position.player
        if square is None and (may_pass or not position.legal):
            may_pass = False
            continue
        name = format_moves([square]) if square else "a pass"
        if square and square not in position.rules.bits:
            raise UserError(f"{move}, {name}, is off the {size}x{size} board; for another board give --size")
        if not position.legal:
            raise UserError(f"{move}, {name}, comes after the end of the game")
        if square is None or square not in position.legal_squares():
            choices = " ".join(format_moves([legal]) for legal in position.legal_squares())
            raise UserError(f"{move}, {name}, is not legal: {side.name.title()} can play {choices}")
        position = position.play(square)
        may_pass = position.player is side
    return position


@dataclass
class _Draft:
    line: int
    headers: dict[str, str] = field(default_factory=dict)
    moves: str = ""

    def read(self, more: str = "") -> Position:
        if not re.fullmatch("[0-9]{1,3}", self.headers["size"]):
            raise UserError(f"the size must be a number such as 8, not {self.headers['size'][:20]!r}")
        return read_moves(f"{self.moves} {more}", int(self.headers["size"]))

    def ends_before(self, line: str, gap: bool) -> bool:
        """A game may run over many lines, and a line of a move or two may look like an opening by chance."""
        try:
            moves = parse_typed(line)
            opening = replace(self, moves="").read(format_moves(filter(None, moves[:2])))
            over = not self.read().legal
        except (UserError, ValueError):
            return False
        if len(moves) <= 2 and (len(moves) < 2 or _LATER_NUMBER.match(line)):
            return over and bool(opening.moves)
        with suppress(UserError):
            return bool(self.read(line)) and gap and len(moves) > 2 and not _LATER_NUMBER.match(line)
        return True

    def record(self) -> Record:
        position, headers = self.read(), self.headers
        record = Scoresheet(position, CLOCK_MS, [headers.get(side.name.lower(), "") for side in Player]).record
        reason = _FORFEITS.get(headers.get("forfeit", "")) if position.legal else None
        ending = Ending(~position.player, reason, headers.get("detail", "")) if reason else record.ending
        return replace(record, ending=ending, micros=None)


def read_transcripts(text: str, size: int, where: Path) -> Iterator[Record]:
    for draft in _drafts(text, size):
        try:
            yield draft.record()
        except UserError as error:
            raise UserError(f"{where}, the game at line {draft.line}: {error}") from None


def _drafts(text: str, size: int) -> list[_Draft]:
    drafts, gap = list[_Draft](), False
    for number, line in enumerate(text.split("\n"), 1):
        header, moves = _HEADER.match(line), line.partition("#")[0].strip()
        if header or moves:
            if not drafts or (drafts[-1].moves and (header or drafts[-1].ends_before(moves, gap))):
                drafts.append(_Draft(number, {"size": str(size)}))
            if header:
                drafts[-1].headers[header[1].lower()] = header[2].strip()
            else:
                drafts[-1].moves += f" {moves}"
        gap = not moves
    if len(drafts) > 1 and not drafts[-1].moves and len(drafts[-2].headers) == 1:  # they came after its moves
        drafts[-2].headers |= drafts[-1].headers
        drafts.pop()
    return drafts


def one_line(text: str) -> str:
    return harmless(" ".join(text.split()))


def save(record: Record) -> Path:
    """Into a new file, whatever is there already."""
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
