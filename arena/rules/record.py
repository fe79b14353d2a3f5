"""A game as a fixed list of legal moves, to show or to write down, and the plain text in which it is saved."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from arena.rules.values import COLOURS, FORFEITS, Ending, Moves

if TYPE_CHECKING:
    from arena.rules.game import BoardGame

HEADER = re.compile(r"\s*#\s*(game|black|white|size|forfeit|detail):(.*)", re.IGNORECASE)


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

    @classmethod
    def from_text(cls, game: "BoardGame[Any, Any]", headers: Mapping[str, str], moves: str) -> "Record":
        """Raises `ValueError` for a mistake. `headers` are those of a saved game, and must give the size."""
        if not re.fullmatch("[0-9]{1,3}", headers["size"]):
            raise ValueError(f"the size must be a number such as 8, not {headers['size'][:20]!r}")
        size = int(headers["size"])
        position = game.read_moves(moves, size)
        ending = game.ending(position)
        if not ending and headers.get("forfeit") in FORFEITS:
            ending = game.forfeit(position, size, headers["forfeit"], headers.get("detail", ""))
        return cls(game, tuple(headers.get(colour, "") for colour in COLOURS), size, position.moves, ending)

    @cached_property
    def positions(self) -> list[Any]:
        """The starting position, and the position after each move."""
        return list(accumulate(self.moves, self.game.play, initial=self.game.start(self.size)))

    @cached_property
    def move_names(self) -> list[str]:
        return list(map(self.game.move_name, self.positions, self.moves))

    @property
    def headers(self) -> dict[str, str]:
        """What a saved game says before its moves, each in a line such as `# black: master`."""
        headers = {"game": self.game.name, **dict(zip(COLOURS, self.names, strict=True)), "size": str(self.size)}
        if self.ending and self.ending.forfeit:
            headers |= {"forfeit": self.ending.reason, "detail": self.ending.detail}
        return headers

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
