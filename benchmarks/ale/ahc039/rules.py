from random import Random

import numpy as np
from numpy.typing import NDArray

from benchmarks.ale.answers import Solver, WrongAnswer, integers, lines

FISH, SEA, MOST_VERTICES, LONGEST_NET = 5000, 100_000, 1000, 400_000

Points = NDArray[np.int64]


def generate(rng: Random) -> str:
    taken: dict[tuple[int, int], None] = {}
    for total in (FISH, 2 * FISH):
        count = rng.randint(10, 25)
        shoals = [
            (rng.randint(20_000, 80_000), rng.randint(20_000, 80_000), rng.randint(1000, 5000)) for _ in range(count)
        ]
        weights = [rng.random() for _ in shoals]
        while len(taken) < total:
            for x, y, spread in rng.choices(shoals, weights, k=total - len(taken)):
                fish = round(rng.gauss(x, spread)), round(rng.gauss(y, spread))
                if min(fish) >= 0 and max(fish) <= SEA:
                    taken[fish] = None
    return lines([FISH], *taken)


def play(case: str, solver: Solver) -> int:
    numbers = integers(solver(case), 0, SEA)
    net = None
    while len(numbers):  # of several polygons, the last counts
        count, numbers = int(numbers[0]), numbers[1:]
        if not 4 <= count <= MOST_VERTICES or len(numbers) < 2 * count:
            raise WrongAnswer(f"a polygon needs 4 to {MOST_VERTICES} vertices, all printed; this one claims {count}")
        net, numbers = numbers[: 2 * count].reshape(-1, 2), numbers[2 * count :]
    if net is None:
        raise WrongAnswer("it printed no polygon")
    fish = np.fromstring(case, np.int64, sep=" ")[1:].reshape(-1, 2)
    mackerel, sardines = _caught(fish, *_edges(net)).reshape(2, -1)
    return max(0, int(mackerel.sum() - sardines.sum()) + 1)


def _edges(net: Points) -> tuple[Points, Points]:
    """Checks the polygon, and returns the low and the high corner of each edge. An edge is its own bounding box."""
    ends = np.roll(net, -1, axis=0)
    steps = ends - net
    low, high = np.minimum(net, ends), np.maximum(net, ends)
    bad = np.flatnonzero((steps != 0).sum(axis=1) != 1)
    if len(bad):
        raise WrongAnswer(f"the edge from vertex {bad[0]} is slanted, or has no length")
    length = np.abs(steps).sum()
    if length > LONGEST_NET:
        raise WrongAnswer(f"the perimeter is {length}, and the limit is {LONGEST_NET}")
    bad = np.flatnonzero((steps * np.roll(steps, 1, axis=0)).sum(axis=1) < 0)
    if len(bad):
        raise WrongAnswer(f"the polygon doubles back at vertex {bad[0]}")
    reaches = (low[:, None, 0] <= high[:, 0]) & (low[:, None, 1] <= high[:, 1])
    touching = np.triu(reaches & reaches.T, 2)
    touching[0, -1] = False
    if touching.any():
        first, second = np.argwhere(touching)[0]
        raise WrongAnswer(f"the edges from vertices {first} and {second} touch")
    return low, high


def _caught(fish: Points, low: Points, high: Points) -> NDArray[np.bool_]:
    """Tells for each fish whether it is in the net: on an edge, or left of an odd number of edges.

    The fish are sorted by y, so that those level with an edge form a slice.
    """
    order = fish[:, 1].argsort()
    xs, ys = fish[order, 0], fish[order, 1]
    inside, on_edge = np.zeros((2, len(fish)), np.bool_)
    bounds = ys.searchsorted([low[:, 1], high[:, 1], high[:, 1] + 1])
    for left, right, first, top, end in zip(low[:, 0].tolist(), high[:, 0].tolist(), *bounds.tolist(), strict=True):
        inside[first:top] ^= xs[first:top] < left
        on_edge[first:end] |= (
            xs[first:end] == left if left == right else (left <= xs[first:end]) & (xs[first:end] <= right)
        )
    caught = np.empty_like(inside)
    caught[order] = inside | on_edge
    return caught
