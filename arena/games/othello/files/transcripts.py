"""Reads a text file of Othello games: move strings, each after optional header lines such as `# black: master`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from arena.rules.game import AnyGame
from arena.rules.record import HEADER, GameLoader, Record
from othello.notation import format_moves, parse_typed

_LATER_NUMBER = re.compile(r"\s*(?!0*1\b)[0-9]")
"""Matches a line that starts with a move number other than 1."""
_PLAIN = re.compile(r"(?:[a-h][1-8]){20,}", re.IGNORECASE)
_SET_UP = re.compile(r"(?=\S*o)([-.xo*]{16,256}\s*[xo*])(?:\s*;.*|\s+(.*)|)", re.IGNORECASE)
"""Matches a position, followed by the comments of an `.obf` file or by moves."""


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
        if _PLAIN.fullmatch(line) and _PLAIN.fullmatch(self.move_lines[-1]) and line[:2] in self.move_lines[-1]:
            return True  # the usual case of a large file, which needs no move to be played
        if self.invalid:
            return self._opens_a_game(line)
        try:
            moves = parse_typed(line)
            opening = Record.from_text(self.game, {"size": self.headers["size"]}, format_moves(filter(None, moves[:2])))
        except ValueError:
            return self._opens_a_game(line)
        if not opening.moves:
            return False
        try:
            game_over = bool(self.record(self.move_lines).ending)
        except ValueError:
            self.invalid = True
            return self._opens_a_game(line)

        numbered_later = bool(_LATER_NUMBER.match(line))
        if len(moves) == 1 or (len(moves) == 2 and numbered_later):
            return game_over
        try:
            self.record([*self.move_lines, line])
        except ValueError:
            return True
        return after_gap and len(moves) > 2 and not numbered_later

    def _opens_a_game(self, line: str) -> bool:
        """Goes by three legal first moves. It serves where a mistake, in the game so far or the line, hides more."""
        first = re.findall("[a-p][0-9]{1,2}", line[:100].lower())[:3]
        try:
            return len(Record.from_text(self.game, {"size": self.headers["size"]}, " ".join(first)).moves) == 3
        except ValueError:
            return False

    def record(self, lines: list[str]) -> Record:
        return Record.from_text(self.game, self.headers, " ".join(lines))

    def load(self) -> Record:
        try:
            return self.record(self.move_lines)
        except ValueError as error:
            raise ValueError(f"at line {self.line}: {error}") from None


def read(game: AnyGame, text: str, size: int) -> Iterator[GameLoader]:
    drafts: list[_Draft] = []  # the last two, since headers at the end of the file belong to the game before them
    after_gap = False
    for number, line in enumerate(text.split("\n"), 1):
        header = HEADER.match(line)
        moves = line.partition("#")[0].strip()
        set_up = _SET_UP.fullmatch(moves)
        if header or moves:
            last = drafts[-1] if drafts else None
            if not last or (last.move_lines and (header or set_up or last.ends_before(moves, after_gap))):
                drafts.append(_Draft(game, number, {"size": str(size)}))
            if header:
                drafts[-1].headers[header[1].lower()] = header[2].strip()
            elif set_up:
                drafts[-1].headers["position"] = set_up[1]
                drafts[-1].move_lines.append(set_up[2] or "")
            else:
                drafts[-1].move_lines.append(moves)
        after_gap = not moves
        if len(drafts) > 2:
            yield drafts.pop(0).load
    if len(drafts) > 1 and not drafts[-1].move_lines and len(drafts[-2].headers) == 1:
        drafts[-2].headers |= drafts[-1].headers
        drafts.pop()
    yield from (draft.load for draft in drafts)
