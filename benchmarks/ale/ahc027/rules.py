from random import Random

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from benchmarks.ale.answers import STEPS, Solver, WrongAnswer, letter, lines

MOST_MOVES = 100_000

Plan = NDArray[np.bool_]
"""A floor plan, true where it is open. Cell (i, j) is at (2i + 1, 2j + 1), with walls between and around the cells."""


def generate(rng: Random) -> str:
    side = rng.randint(20, 40)
    segments = rng.randint(1, side)
    plan = _draw_walls(rng, side, segments)
    while ndimage.label(plan)[1] > 1:  # the floor must be connected
        plan = _draw_walls(rng, side, segments)
    powers = np.zeros((side, side))
    regions = rng.randint(1, side // 2)
    for _ in range(regions):
        region = _grow(rng, plan, (rng.randrange(side), rng.randrange(side)), rng.randint(side, side**2 // regions))
        powers[tuple(np.transpose(region))] = 2 * rng.random()
    walls = (["".join("0" if gap else "1" for gap in row)] for gaps in _gaps(plan) for row in gaps)
    return lines([side], *walls, *([round(10 ** (power + rng.random())) for power in row] for row in powers))


def play(case: str, solver: Solver) -> int:
    words = case.split()
    side = int(words[0])
    plan = _open_floor(side)
    for gaps, rows in zip(_gaps(plan), (words[1:side], words[side : 2 * side]), strict=True):
        gaps[:] = [[mark == "0" for mark in row] for row in rows]
    cells = _walk(plan, "".join(solver(case))) @ (side, 1)
    missed = np.flatnonzero(np.bincount(cells, minlength=side**2) == 0)
    if len(missed):
        raise WrongAnswer(f"the walk never visits {divmod(int(missed[0]), side)}")
    # Each cell's visits in order, each with the number of moves since the one before; the first looks back a lap.
    times = np.argsort(cells, kind="stable")
    firsts = np.flatnonzero(np.diff(cells[times], prepend=-1))
    waits = np.diff(times, prepend=0)
    waits[firsts] = times[firsts] + len(cells) - times[np.roll(firsts, -1) - 1]
    dirt = int(np.array(words[2 * side :], np.int64)[cells[times]] @ (waits * (waits - 1) // 2))
    return (2 * dirt + len(cells)) // (2 * len(cells))


def _walk(plan: Plan, route: str) -> NDArray[np.int64]:
    """Returns the cell that each move enters."""
    if not 0 < len(route) <= MOST_MOVES:
        raise WrongAnswer(f"the walk has {len(route)} moves, not 1 to {MOST_MOVES}")
    table = np.zeros((128, 2), np.int64)
    for move in sorted(set(route)):
        table[ord(move)] = STEPS[letter(move, "UDLR")]
    steps = table[np.frombuffer(route.encode(), np.uint8)]
    cells = steps.cumsum(axis=0)
    crossed = (2 * cells + 1 - steps).clip(0, len(plan) - 1)
    blocked = np.flatnonzero(~plan[tuple(crossed.T)])
    if len(blocked):
        raise WrongAnswer(f"move {blocked[0] + 1} crosses a wall")
    if cells[-1].any():
        raise WrongAnswer("the walk does not end at (0, 0)")
    return cells


def _open_floor(side: int) -> Plan:
    plan = np.zeros((2 * side + 1,) * 2, np.bool_)
    plan[1::2, 1:-1] = plan[1:-1, 1::2] = True
    return plan


def _gaps(plan: Plan) -> tuple[Plan, Plan]:
    """Returns views of the plan: the gap below each cell, and the gap to its right."""
    return plan[2:-1:2, 1::2], plan[1::2, 2:-1:2]


def _draw_walls(rng: Random, side: int, segments: int) -> Plan:
    plan = _open_floor(side)
    below, beside = _gaps(plan)
    for _ in range(segments):
        gaps = rng.choice((below, below[:, ::-1], beside.T, beside.T[:, ::-1]))
        length = rng.randint(3, side // 2)
        gaps[rng.randrange(side - 1), rng.randrange(side) :][:length] = False
    return plan


def _grow(rng: Random, plan: Plan, start: tuple[int, int], size: int) -> list[tuple[int, int]]:
    """Returns a random connected region of `size` cells that contains `start`."""
    region = [start]
    members = {start}
    steps = list(STEPS.values())
    is_open = plan.tolist()
    while len(region) < size:
        row, column = rng.choice(region)
        down, right = rng.choice(steps)
        cell = (row + down, column + right)
        if cell not in members and is_open[2 * row + 1 + down][2 * column + 1 + right]:
            region.append(cell)
            members.add(cell)
    return region
