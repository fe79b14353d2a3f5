"""Runs one of our own `ai()` programs as a contestant, in the referee's process."""

import time

from othello.position import Position
from othello.program import seed_generators
from othello.referee import Answer, Contestant
from othello.types import T_PLAYER_FN


class Builtin(Contestant):
    """A yardstick that calls an `ai()` directly. Use it only for our own code, since it has no sandbox or clock."""

    timed = False

    def __init__(self, ai: T_PLAYER_FN) -> None:
        self._ai = ai

    def start(self, position: Position, seed: int) -> None:
        seed_generators(seed)

    def choose(self, position: Position, micros_left: tuple[int, int]) -> Answer:
        began = time.thread_time_ns()
        square = self._ai(position.board(), position.player, (micros_left[0] // 1000, micros_left[1] // 1000))
        return Answer(square, (time.thread_time_ns() - began) // 1000)
