"""Runs SciPy's SLSQP from guesses at the centres, step by step, and keeps the best packing."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize

N = 26

# EVOLVE-BLOCK-START
FIRST_RADIUS = 0.2  # in units of 1 / sqrt(N)

rng = np.random.RandomState(1)
ONE, OTHER = np.triu_indices(N, 1)
PAIRS = np.arange(len(ONE))
# The variables are all x, all y, then all radii. A wall's constraint is a row of WALLS @ variables + OFFSETS >= 0.
WALLS = np.kron([[1, 0, -1], [0, 1, -1], [-1, 0, -1], [0, -1, -1]], np.eye(N))
OFFSETS = np.repeat([0, 0, 1, 1], N)


class Packing(NamedTuple):
    centres: np.ndarray
    radii: np.ndarray


def construct_packing():
    best = Packing(scatter(N), np.zeros(N))
    # TERMS-START
    best = step(best, 8, 1, lambda: scatter(N))  # 8 tries at random centres, with the seed 1
    # TERMS-END
    return best


def step(best, tries, seed, guess):
    """Each step has its own seed, so what it finds survives a change to a later one."""
    rng.seed(seed)
    for _ in range(tries):
        found = solve(guess())
        if found.radii.sum() > best.radii.sum() + 1e-8:
            best = found
    return best


def scatter(count):
    return rng.random((count, 2))


def lattice(rows, columns, shift=0.0):
    row, column = np.divmod(np.arange(rows * columns), columns)
    return np.column_stack([(column + 0.5 + shift * (row % 2)) / (columns + shift), (row + 0.5) / rows])


def fill(centres):
    """Exactly N: any surplus is dropped at random, and extras go where there is room."""
    centres = rng.permutation(centres)[:N]
    while len(centres) < N:
        spots = scatter(20)
        nearest = np.linalg.norm(spots[:, None] - centres, axis=2).min(axis=1, initial=1)
        centres = np.vstack([centres, spots[np.minimum(nearest, to_walls(spots)).argmax()]])
    return centres


def jitter(centres, spread):
    return centres + rng.normal(0, spread, centres.shape)


def relocate(packing, count):
    order = np.argsort(packing.radii * rng.uniform(1, 1.5, N))
    return fill(packing.centres[order[count:]])


def to_walls(centres):
    return np.minimum(centres, 1 - centres).min(axis=1)


def slack(variables):
    x, y, r = variables.reshape(3, N)
    between = np.hypot(x[ONE] - x[OTHER], y[ONE] - y[OTHER]) - r[ONE] - r[OTHER]
    return np.concatenate([between, WALLS @ variables + OFFSETS])


def slack_jacobian(variables):
    places = variables.reshape(3, N)[:2]
    apart = places[:, ONE] - places[:, OTHER]
    direction = (apart / np.maximum(np.hypot(*apart), 1e-12)).T
    between = np.zeros((len(PAIRS), 3, N))
    between[PAIRS, :2, ONE], between[PAIRS, :2, OTHER] = direction, -direction
    between[PAIRS, 2, ONE] = between[PAIRS, 2, OTHER] = -1
    return np.vstack([between.reshape(-1, 3 * N), WALLS])


def solve(centres):
    slope = np.repeat([0.0, 0.0, -1.0], N)
    found = minimize(
        lambda variables: (slope @ variables, slope),
        np.append(centres.clip(0.01, 0.99).T, np.full(N, FIRST_RADIUS / N**0.5)),
        jac=True,
        method="SLSQP",
        bounds=Bounds(np.repeat([-np.inf, -np.inf, 1e-6], N), np.inf),
        constraints={"type": "ineq", "fun": slack, "jac": slack_jacobian},
        options={"maxiter": 300, "ftol": 1e-10},
    ).x
    violation = max(-slack(found).min(), 0)  # a solve can stop short
    return Packing(found[: 2 * N].reshape(2, N).T, (found[2 * N :] - violation).clip(0))


# EVOLVE-BLOCK-END


def run_packing():
    centres, radii = construct_packing()
    return centres, radii, float(np.sum(radii))
