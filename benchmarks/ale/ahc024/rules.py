from random import Random

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from benchmarks.ale.answers import STEPS, Solver, WrongAnswer, integers, lines

SIDE, COLOURS = 50, 100


def generate(rng: Random) -> str:
    grid = [[0] * SIDE for _ in range(SIDE)]
    steps = list(STEPS.values())
    blank = [divmod(cell, SIDE) for cell in rng.sample(range(SIDE**2), SIDE**2)]
    for colour in range(1, COLOURS + 1):
        row, column = blank.pop()
        grid[row][column] = colour
    while blank:
        index = rng.randrange(len(blank))
        row, column = blank[index]
        down, right = rng.choice(steps)
        if 0 <= row + down < SIDE and 0 <= column + right < SIDE and grid[row + down][column + right]:
            grid[row][column] = grid[row + down][column + right]
            del blank[index]
    return lines((SIDE, COLOURS), *grid)


def play(case: str, solver: Solver) -> int:
    side, colours, *cells = map(int, case.split())
    numbers = integers(solver(case), 0, colours)
    if len(numbers) % side**2 or not len(numbers):
        raise WrongAnswer(f"it printed {len(numbers)} numbers, and a map has {side**2}")
    given, drawn = (np.pad(np.reshape(grid, (side, side)), 1) for grid in (cells, numbers[-(side**2) :]))
    for colour, box in enumerate(ndimage.find_objects(drawn + 1, colours + 1)):
        if box is None or ndimage.label(drawn[box] == colour)[1] > 1:
            raise WrongAnswer(f"colour {colour} is not one connected region")
    wanted = _borders(given, colours)
    changed = np.argwhere(wanted != _borders(drawn, colours))
    if len(changed):
        one, other = changed[0]
        raise WrongAnswer(f"colours {one} and {other} must {'' if wanted[one, other] else 'not '}share a side")
    return int((drawn[1:-1, 1:-1] == 0).sum()) + 1


def _borders(grid: NDArray[np.int64], colours: int) -> NDArray[np.bool_]:
    """Returns a matrix that tells, for each two colours, whether they share a side."""
    touching = np.eye(colours + 1, dtype=np.bool_)
    touching[grid[1:], grid[:-1]] = touching[grid[:, 1:], grid[:, :-1]] = True
    return touching | touching.T
