from random import Random

import numpy as np
from scipy import ndimage

from benchmarks.ale.answers import Solver, letter, lines

SIDE, CANDIES, FLAVOURS = 10, 100, (1, 2, 3)


def generate(rng: Random) -> str:
    flavours = [rng.choice(FLAVOURS) for _ in range(CANDIES)]
    return lines(flavours, *([rng.randint(1, empty)] for empty in range(CANDIES, 0, -1)))


def play(case: str, solver: Solver) -> int:
    """Returns the solver's score. It learns where each candy lands only after it has chosen the previous tilt."""
    opening, *places = case.splitlines(keepends=True)
    box = np.zeros((SIDE, SIDE), np.int8)
    views = {"F": box.T, "B": box.T[:, ::-1], "L": box, "R": box[:, ::-1]}  # in each, the tilt is leftwards
    rows = np.arange(SIDE)[:, None]
    for turn, (flavour, place) in enumerate(zip(opening.split(), places, strict=True), 1):
        box.flat[np.flatnonzero(box == 0)[int(place) - 1]] = int(flavour)
        answer = solver(opening + place if turn == 1 else place, last=turn == CANDIES)
        if answer or turn < CANDIES:
            view = views[letter(" ".join(answer), "FBLR")]
            view[:] = view[rows, (view == 0).argsort(kind="stable")]
    groups = sum(int((np.bincount(ndimage.label(box == kind)[0].flat)[1:] ** 2).sum()) for kind in FLAVOURS)
    ideal = sum(int((box == kind).sum()) ** 2 for kind in FLAVOURS)
    return (2_000_000 * groups + ideal) // (2 * ideal)
