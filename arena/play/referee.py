"""Plays one game between two contestants, and keeps the clock."""

import hashlib
from dataclasses import dataclass
from typing import Any

from arena.rules.contestants import Answer, Contestant
from arena.rules.game import USUAL_SIZE, AnyGame
from arena.rules.values import ILLEGAL_LIMIT, TIME_LIMIT, Ending, Moves

CLOCK_MS = 9999
LONGEST_CLOCK_MS = 86_400_000
ILLEGAL_ANSWERS = 3
"""So many in one game lose it."""


@dataclass(frozen=True)
class Outcome:
    position: Any
    ending: Ending
    micros: tuple[int, int]
    details: tuple[str, str]
    """What went wrong last for each side, or an empty string."""


def play_game(
    game: AnyGame,
    black: Contestant,
    white: Contestant,
    opening: Moves = (),
    *,
    size: int = USUAL_SIZE,
    clock_ms: int = CLOCK_MS,
    increment_ms: int = 0,
    seed: int = 0,
    origin: str = "",
) -> Outcome:
    """Play from `opening` to the end. After an illegal answer a side is asked again, on the same clock.

    A side gets `increment_ms` more after each move that it makes in time. `origin` is a set-up position to begin from.
    """
    position = game.after(opening, size, origin)
    sides = (black, white)
    for colour, side in enumerate(sides):
        side.increment_ms = increment_ms
        # The seed is hashed, so that one side's seed tells it nothing of the other's.
        side.start(position, int.from_bytes(hashlib.sha256(f"{seed} {colour} {opening}".encode()).digest()[:4]))
    left, used, illegal, details = [clock_ms * 1000] * 2, [0, 0], [0, 0], ["", ""]

    while not (ending := game.ending(position)):
        colour = game.turn(position)
        move, micros, detail = sides[colour].choose(position, (max(left[0], 0), max(left[1], 0)))
        left[colour] -= micros
        used[colour] += micros
        if left[colour] <= 0 and sides[colour].timed:
            details[colour] = detail or f"its {clock_ms} ms ran out after {len(position.moves)} moves"
            ending = game.forfeit(position, size, TIME_LIMIT, details[colour])
            break
        if move is not None:
            try:
                position = game.play(position, move)
                left[colour] += increment_ms * 1000
                continue
            except ValueError as error:
                detail = str(error)
        illegal[colour] += 1
        details[colour] = detail
        if illegal[colour] == ILLEGAL_ANSWERS:
            ending = game.forfeit(position, size, ILLEGAL_LIMIT, detail)
            break
    return Outcome(position, ending, (used[0], used[1]), (details[0], details[1]))


def ask_for_a_move(game: AnyGame, contestant: Contestant, position: Any, micros_left: tuple[int, int]) -> Answer:
    """Returns a legal move or none, and the time that all tries took. It serves where a client is the referee."""
    left, spent = list(micros_left), 0
    for _ in range(ILLEGAL_ANSWERS):
        move, micros, detail = contestant.choose(position, (max(left[0], 0), max(left[1], 0)))
        left[game.turn(position)] -= micros
        spent += micros
        if move is not None and move in game.legal_moves(position):
            return Answer(move, spent)
    return Answer(None, spent, detail or ("it ran out of time" if move is None else "its move is not legal"))
