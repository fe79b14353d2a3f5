"""Compares two programs' evaluations on positions that a deep search has labelled, for error and for speed.

It takes a fraction of a second, and tells apart evaluations that would need many thousands of games.
"""

import math
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from arena.play.sandboxed import SandboxedProgram
from engines.native import Array
from othello.bitboard import legal_moves, lowest, play

LABELS_FILE = Path(__file__).parent / "data" / "labels.npz"
"""The output of `arena.games.othello.labelling`. No program can read it."""

ELO_PER_PERCENT = 7
"""Roughly what a search gains when the error of its evaluation falls by 1%."""
ELO_PER_DOUBLING = 25
"""Roughly what it loses when its evaluation takes twice as long."""

_TIMED_TREES, _TIMED_DEPTH, _TIMINGS = 60, 3, 7


class Comparison(NamedTuple):
    error: float
    """The candidate's root mean square error, in discs."""
    error_ratio: float
    time_ratio: float

    @property
    def elo(self) -> float:
        """The gain in strength that these figures suggest."""
        return -100 * ELO_PER_PERCENT * math.log(self.error_ratio) - ELO_PER_DOUBLING * math.log2(self.time_ratio)

    def __str__(self) -> str:
        return f"error {self.error:.3f} discs ({self.error_ratio - 1:+.2%}), time {self.time_ratio - 1:+.0%}"


def compare(candidate: SandboxedProgram, champion: SandboxedProgram) -> Comparison | None:
    """Returns None if the two evaluate alike, or if either has no working `estimate`."""
    boards, _ = _labels()
    ours, theirs = candidate.estimate(boards), champion.estimate(boards)
    if not ours or not theirs or np.array_equal(ours.margins, theirs.margins):
        return None
    error, champions_error = _error(ours.margins), _error(theirs.margins)
    micros: list[list[int]] = [[], []]
    for _ in range(_TIMINGS):  # in turns, so that a change in the machine's speed meets both
        for times, program in zip(micros, (candidate, champion), strict=True):
            if not (timed := program.estimate(_leaves())):
                return None
            times.append(max(timed.micros, 1))
    return Comparison(error, error / champions_error, float(np.median(np.divide(micros[0], micros[1]))))


def _error(estimates: Array) -> float:
    """Returns the root mean square error, after the best scale and offset for each number of empty squares.

    Those wander as a network learns, and hardly change the moves that a search picks.
    """
    boards, margins = _labels()
    discs = np.bitwise_count(boards[0] | boards[1])
    squared = 0.0
    for count in np.unique(discs):
        estimated, labelled = (values[discs == count].astype(float) for values in (estimates, margins))
        estimated, labelled = estimated - estimated.mean(), labelled - labelled.mean()
        scale = max(estimated @ labelled, 0) / max(estimated @ estimated, 1e-9)
        squared += np.sum((labelled - scale * estimated) ** 2)
    return math.sqrt(squared / len(margins)) or 1e-9


@cache
def _labels() -> tuple[Array, Array]:
    with np.load(LABELS_FILE) as file:
        return file["boards"], file["margins"]


@cache
def _leaves() -> Array:
    """Returns positions in the order in which a search meets them, since the speed of an evaluation depends on it."""

    def below(me: int, opp: int, depth: int) -> Iterator[tuple[int, int]]:
        legal = legal_moves(me, opp) if depth else 0
        if not legal:
            yield me, opp
        while legal:
            yield from below(*play(me, opp, lowest(legal)), depth - 1)
            legal ^= lowest(legal)

    boards, _ = _labels()
    roots = boards.T[:: boards.shape[1] // _TIMED_TREES].tolist()
    return np.array([leaf for me, opp in roots for leaf in below(me, opp, _TIMED_DEPTH)], np.uint64).T.copy()
