"""Keeps a few of the best packings as its state, and improves them by basin hopping in each learning step."""

import random
import time

import numpy as np

from benchmarks.packing.solver import solve
from evolve.state import load

N = 26
STATE = load(__file__)

# EVOLVE-BLOCK-START
POPULATION = 8  # tune 2..20: packings that are kept
SAMPLING = 0.3  # tune 0.1..0.6: the share of a step that is spent on solving from random centres
RESTARTS = 0.3  # tune 0.05..0.9: the share of further walks that begin at random centres
FIRST_STIFFNESS = 10.0  # tune 2.0..100.0: of the circles at such a beginning
PATIENCE = 60  # tune 10..400: hops without a gain that end a walk
TEMPERATURE = 0.001  # tune 0.0001..0.01: the mean loss in the sum that a hop may bring
SPACING = N**-0.5


def list_moves():
    """Returns each move as its weight, the stiffness with which its result is solved, and its function."""
    moves = []
    # MOVES-START
    moves += [(3, 10.0, lambda c: jitter(c, everyone(c), 0.2))]  # jitter all circles by 0.2
    moves += [(3, 10.0, lambda c: relocate(c, smallest(c, 1)))]  # relocate 1 of the smallest circles
    # MOVES-END
    return moves or [(1, FIRST_STIFFNESS, lambda c: scatter())]


def learn(state, seconds, others):
    """Spends a share of the step on solving from random centres, and the rest on walks.

    `fresh` holds the best of those solves, until a walk begins there. `walker` is a walk's present and best packing.
    With many circles a walk outlasts one step, so the latest program's walk is taken up where it stopped.
    """
    began = time.process_time()
    population = survivors([circles for each in [state, *others] for circles in packings_in(each)])
    latest = [state, *others][-1]
    fresh, walker, failures = packings_in(latest, "fresh"), packings_in(latest, "walker"), latest.get("failures", 0)
    while not fresh or time.process_time() < began + SAMPLING * seconds:
        fresh = [max([*fresh, solve(scatter(), FIRST_STIFFNESS)], key=total)]
    while not population or time.process_time() < began + seconds:
        if not walker or failures >= PATIENCE or (fresh and total(fresh[0]) > total(walker[1])):
            start = fresh.pop() if fresh else another_start(population)
            walker, failures = [start, start], 0
        walker, failures = walk(*walker, failures, began + seconds)
        population = survivors([*population, walker[1]])
    learned = {"packings": population, "fresh": fresh, "walker": walker, "failures": failures}
    return {name: np.array(value) for name, value in learned.items()}


def another_start(population):
    return solve(scatter(), FIRST_STIFFNESS) if random.random() < RESTARTS else random.choice(population)


def walk(current, best, failures, deadline):
    """Hops from one local optimum to the next. Returns the last one and the best one, and the hops since the best."""
    moves = list_moves()
    weights = [weight for weight, _, _ in moves]
    while failures < PATIENCE and time.process_time() < deadline:
        [(_, stiffness, move)] = random.choices(moves, weights)
        threshold = total(current) - TEMPERATURE * random.expovariate(1)
        found = solve(move(current.copy()), stiffness, threshold)
        failures += 1
        if total(found) > threshold:
            current = found
        if total(found) > total(best) + 1e-8:
            best, failures = found, 0
    return [current, best], failures


def survivors(packings):
    """Returns the best packings, leaving out any whose radii are nearly those of a better one."""
    kept = []
    for circles in sorted(packings, key=lambda circles: -round(total(circles), 8)):
        radii = np.sort(circles[:, 2])
        if all(np.abs(radii - np.sort(other[:, 2])).mean() > 0.005 * SPACING for other in kept):
            kept.append(circles)
    return kept[:POPULATION]


def scatter():
    return np.column_stack([np.random.random((N, 2)), np.full(N, 0.3 * SPACING)])


# These choose circles, and return their indices. `c` has a row of x, y and r for each circle.


def everyone(c):
    return np.arange(N)


def any_of(c, count):
    return np.random.permutation(N)[:count]


def smallest(c, count):
    return np.argsort(c[:, 2] * np.random.uniform(1, 1.5, N))[:count]


def cluster(c, count):
    return np.argsort(np.linalg.norm(c[:, :2] - np.random.random(2), axis=1))[:count]


def strip(c, count):
    return np.argsort(np.abs(c[:, random.randrange(2)] - random.random()))[:count]


# These change the chosen circles. Distances are in units of SPACING.


def jitter(c, chosen, distance):
    c[chosen, :2] += np.random.normal(0, distance * SPACING, (len(chosen), 2))
    return c


def slide(c, chosen, distance):
    c[chosen, :2] += np.random.normal(0, distance * SPACING, 2)
    return c


def rotate(c, chosen, radians):
    angle, middle = random.gauss(0, radians), c[chosen, :2].mean(axis=0)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    c[chosen, :2] = middle + (c[chosen, :2] - middle) @ turn
    return c


def relocate(c, chosen):
    """Moves each chosen circle to the emptiest of a few random spots."""
    for index in chosen:
        spots = np.random.random((20, 2))
        gaps = (np.linalg.norm(spots[:, None] - c[:, :2], axis=2) - c[:, 2]).min(axis=1)
        gaps = np.minimum(gaps, np.minimum(spots, 1 - spots).min(axis=1))
        c[index] = *spots[gaps.argmax()], 0.1 * SPACING
    return c


# EVOLVE-BLOCK-END


def total(circles):
    return float(circles[:, 2].sum())


def packings_in(state, name="packings"):
    """Returns the packings of a state, unless it was learned for another number of circles."""
    return [circles for circles in state.get(name, []) if np.shape(circles) == (N, 3)]


def run_packing():
    """Returns the best stored packing or, before anything is learned, one solve from random centres."""
    best = max(packings_in(STATE) or [solve(scatter())], key=total)
    return best[:, :2], best[:, 2], total(best)
