"""A game as a fixed list of legal moves, to show or to write down, and the plain text in which it is saved."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from arena.rules.values import COLOURS, FORFEITS, Ending, Moves

if TYPE_CHECKING:
    from arena.rules.game import BoardGame

HEADER = re.compile(r"\s*#\s*(game|black|white|size|position|forfeit|detail):(.*)", re.IGNORECASE)

GameLoader = Callable[[], "Record"]
"""A function that checks and returns one game. A file may hold a million, so each is checked only when opened."""


class SavedFile(NamedTuple):
    """A file of games whose format is not known yet."""

    path: Path
    beginning: str
    read_text: Callable[[], str]

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()


@dataclass(frozen=True)
class Record:
    """A game, finished or not."""

    game: "BoardGame[Any, Any]"
    names: tuple[str, ...]
    size: int
    moves: Moves
    ending: Ending | None = None
    micros: tuple[int, ...] | None = None
    """The time that each side used, if it is known."""
    origin: str = ""
    """The position before the moves, as `set_up` reads it, or an empty string for the usual start."""
    forced: int = field(default=0, compare=False)
    """How many of the first moves were an opening that the players were given."""
    tags: Mapping[str, str] = field(default_factory=dict, compare=False)
    """What else its file said of it, by the names of PGN, such as `Event` and `Date`."""

    @classmethod
    def from_text(cls, game: "BoardGame[Any, Any]", headers: Mapping[str, str], moves: str) -> "Record":
        """Raises `ValueError` for a mistake. `headers` are those of a saved game, and must give the size."""
        if not re.fullmatch("[0-9]{1,3}", headers["size"]):
            raise ValueError(f"the size must be a number such as 8, not {headers['size'][:20]!r}")
        size, origin = int(headers["size"]), headers.get("position", "")
        if origin:
            start = game.set_up(origin)
            size, origin = len(game.drawing(start).rows), game.position_text(start)
            origin = "" if origin == game.position_text(game.start(size)) else origin
        position = game.read_moves(moves, size, origin)
        ending = game.ending(position)
        if not ending and headers.get("forfeit") in FORFEITS:
            ending = game.forfeit(position, size, headers["forfeit"], headers.get("detail", ""))
        names = tuple(headers.get(colour, "") for colour in COLOURS)
        return cls(game, names, size, position.moves, ending, origin=origin)

    def move_number(self, ply: int) -> int:
        return self.game.move_number(self.positions[0], ply)

    def up_to(self, ply: int) -> "Record":
        """Returns the unfinished game of the first moves."""
        return replace(self, moves=self.moves[:ply], ending=None, micros=None, tags={})

    @cached_property
    def positions(self) -> list[Any]:
        """The starting position, and the position after each move."""
        return list(accumulate(self.moves, self.game.play, initial=self.game.after((), self.size, self.origin)))

    @cached_property
    def move_names(self) -> list[str]:
        return list(map(self.game.move_name, self.positions, self.moves))

    @property
    def headers(self) -> dict[str, str]:
        """What a saved game says before its moves, each in a line such as `# black: master`."""
        headers = {"game": self.game.name, **dict(zip(COLOURS, self.names, strict=True)), "size": str(self.size)}
        if self.origin:
            headers["position"] = self.origin
        if self.ending and self.ending.forfeit:
            headers |= {"forfeit": self.ending.reason, "detail": self.ending.detail}
        return headers

    @property
    def verdict(self) -> str:
        """Who won, and by what score."""
        if not (ending := self.ending):
            return ""
        words = "Drawn" if ending.winner is None else f"{COLOURS[ending.winner].title()} wins"
        counts = self.game.drawing(self.positions[-1]).counts
        if counts and ending.reason in self.game.endings:
            return f"{words} {max(counts)}\N{EN DASH}{min(counts)}"
        return f"{words} by forfeit" if ending.forfeit else words

    @property
    def cause(self) -> str:
        """Why the game ended, as a sentence."""
        if not self.ending:
            return ""
        loser = COLOURS[self.ending.margin > 0].title()
        forfeits = dict(zip(FORFEITS, (f"{loser} ran out of time", f"{loser} gave no legal move"), strict=True))
        cause = {**self.game.endings, **forfeits}.get(self.ending.reason, "The game was decided off the board")
        return f"{cause}: {self.ending.detail}" if self.ending.detail else f"{cause}."

    def passed(self, ply: int) -> int | None:
        """Returns the side that had to pass after `ply` moves, if one did."""
        turn, position = self.game.turn, self.positions[ply]
        if ply and not self.game.ending(position) and turn(position) == turn(self.positions[ply - 1]):
            return 1 - turn(position)
        return None
