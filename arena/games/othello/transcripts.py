"""Reads a text file of Othello games: move strings, each after optional header lines such as `# black: master`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from arena.rules.game import AnyGame
from arena.rules.record import HEADER, Record
from othello.notation import format_moves, parse_typed

_LATER_NUMBER = re.compile(r"\s*(?!0*1\b)[0-9]")
"""Matches a line that starts with a move number other than 1."""


@dataclass
class _Draft:
    """The lines of a file that have been assigned to one game so far."""

    game: AnyGame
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
            opening = self.record([format_moves(filter(None, moves[:2]))])
        except ValueError:
            return False
        if not opening.moves:
            return False
        try:
            game_over = bool(self.record(self.move_lines).ending)
        except ValueError:
            self.invalid = True
            return False

        numbered_later = bool(_LATER_NUMBER.match(line))
        if len(moves) == 1 or (len(moves) == 2 and numbered_later):
            return game_over
        try:
            self.record([*self.move_lines, line])
        except ValueError:
            return True
        return after_gap and len(moves) > 2 and not numbered_later

    def record(self, lines: list[str]) -> Record:
        return Record.from_text(self.game, self.headers, " ".join(lines))


def read_transcripts(game: AnyGame, text: str, size: int) -> Iterator[Record]:
    for draft in _drafts(game, text, size):
        try:
            yield draft.record(draft.move_lines)
        except ValueError as error:
            raise ValueError(f"the game at line {draft.line}: {error}") from None


def _drafts(game: AnyGame, text: str, size: int) -> list[_Draft]:
    """Splits a file's text into games, which are not checked yet."""
    drafts: list[_Draft] = []
    after_gap = False
    for number, line in enumerate(text.split("\n"), 1):
        header = HEADER.match(line)
        moves = line.partition("#")[0].strip()
        if header or moves:
            if not drafts or (drafts[-1].move_lines and (header or drafts[-1].ends_before(moves, after_gap))):
                drafts.append(_Draft(game, number, {"size": str(size)}))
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
