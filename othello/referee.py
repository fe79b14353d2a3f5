"""Plays one game between two contestants, and keeps the clock."""

import hashlib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

from othello.openings import Opening
from othello.position import IllegalMove, Position
from othello.types import T_SQUARE, Player, Reason

CLOCK_MS = 9999
LONGEST_CLOCK_MS = 86_400_000
ILLEGAL_LIMIT = 3


class ContestantFault(Exception):
    """A trusted contestant broke down. The game counts for nobody."""


class Answer(NamedTuple):
    """A contestant's move and the time that it took. If it gave no move, `square` is None and `detail` says why."""

    square: T_SQUARE | None
    micros: int
    detail: str = ""


class Contestant(ABC):
    """One side of a game. It is trusted code that measures its own time, though a program that it runs need not be."""

    timed = True
    """Whether it can lose on time. A yardstick cannot, since only its fixed level should decide its strength."""

    version = ""
    """A string that tells apart contestants with the same name. It is set by the time that a game has started."""

    @abstractmethod
    def start(self, position: Position, seed: int) -> None:
        """Get ready, off the clock, for a game from `position.moves`."""

    @abstractmethod
    def choose(self, position: Position, micros_left: tuple[int, int]) -> Answer:
        """Answer for `position.player`. A timed contestant returns as soon as its time is up, answered or not."""

    def close(self) -> None:  # noqa: B027 (most have nothing to release)
        """Release any process. A later `start` brings it back."""


@dataclass(frozen=True)
class Outcome:
    position: Position
    winner: Player | None
    reason: Reason
    micros: tuple[int, int]
    details: tuple[str, str]
    """What went wrong last for each side, or an empty string."""

    @property
    def margin(self) -> int:
        """Returns Black's discs less White's, the empty squares going to the winner. A forfeit loses every square."""
        if not self.position.legal:
            return self.position.final_margin
        return self.position.rules.size**2 * (1 if self.winner is Player.BLACK else -1)


def play_game(
    black: Contestant,
    white: Contestant,
    opening: Opening = (),
    *,
    size: int = 8,
    clock_ms: int = CLOCK_MS,
    seed: int = 0,
) -> Outcome:
    """Play from `opening` to the end. After an illegal answer a side is asked again, on the same clock."""
    position = Position.after(opening, size)
    sides = (black, white)
    for colour, side in enumerate(sides):
        # The seed is hashed, so that one side's seed tells it nothing of the other's.
        side.start(position, int.from_bytes(hashlib.sha256(f"{seed} {colour} {opening}".encode()).digest()[:4]))
    budget = clock_ms * 1000
    left = [budget, budget]
    illegal = [0, 0]
    details = ["", ""]

    def ended(winner: Player | None, reason: Reason) -> Outcome:
        return Outcome(position, winner, reason, (budget - left[0], budget - left[1]), (details[0], details[1]))

    while position.legal:
        colour = position.player._value_
        square, micros, detail = sides[colour].choose(position, (max(left[0], 0), max(left[1], 0)))
        left[colour] -= micros
        if left[colour] <= 0 and sides[colour].timed:
            details[colour] = detail or f"its {clock_ms} ms ran out after {len(position.moves)} moves"
            return ended(~position.player, Reason.TIME_LIMIT)
        if square is not None:
            try:
                position = position.play(square)
                continue
            except IllegalMove as error:
                detail = str(error)
        illegal[colour] += 1
        details[colour] = detail
        if illegal[colour] == ILLEGAL_LIMIT:
            return ended(~position.player, Reason.ILLEGAL_LIMIT)

    margin = position.final_margin
    winner = None
    if margin:
        winner = Player.BLACK if margin > 0 else Player.WHITE
    return ended(winner, Reason.TWO_PASSES if position.empties else Reason.NONE_EMPTY)
