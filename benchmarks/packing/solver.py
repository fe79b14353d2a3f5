"""A fast local solver for circles in the unit square. It is public: programs may import `solve`.

Circles are an (n, 3) array of x, y and r. The method is an augmented Lagrangian, minimised by L-BFGS over the pairs of
circles that are near each other. The sandbox loads the compiled code once, so no program pays for compiling it.
"""

import math

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

__all__ = ["solve"]

Floats = NDArray[np.float64]
Pairs = NDArray[np.int64]

_MEMORY = 5
"""How many of its latest steps L-BFGS remembers."""
_MOST_STEPS = 1000
_NEAR = 0.6
"""Circles are neighbours if the gap between them is below this, in units of 1 / sqrt(n)."""
_ROUNDS = 15
_SOFTEST, _STIFFEST = 0.1, 3000.0
_FIRST_TOLERANCE, _LAST_TOLERANCE = 1e-2, 1e-7


def solve(circles: ArrayLike, stiffness: float = 10.0, at_least: float = 0.0) -> Floats:
    """Returns a locally optimal packing near the given circles, which may overlap. The result is always valid.

    The circles first overlap as far as `stiffness` lets them: soft ones, at about 3, slide past each other, and hard
    ones, at about 1000, keep their places. It stops short of the optimum if the sum looks set to stay below `at_least`.
    """
    result = np.array(circles, np.float64, order="C")
    if result.ndim != 2 or result.shape[1] != 3 or not result.size or not np.isfinite(result).all():
        raise ValueError("the circles must be an (n, 3) array of finite x, y and r")
    if not stiffness >= _SOFTEST:
        raise ValueError(f"the stiffness must be at least {_SOFTEST}, not {stiffness}")
    result.clip(-1, 2, out=result)
    _optimise(result.reshape(-1), min(stiffness, _STIFFEST), at_least)
    return result


# The kernels take the circles as one vector, z = x0, y0, r0, x1, ... Row i of `multipliers` has a column for each later
# circle, and then five more: for the four walls, and for r >= 0.


@njit(cache=True, fastmath=True)
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for k in range(len(a)):
        total += a[k] * b[k]
    return total


@njit(cache=True, fastmath=True)
def _add(target: Floats, factor: float, vector: Floats) -> None:
    for k in range(len(target)):
        target[k] += factor * vector[k]


@njit(cache=True, fastmath=True)
def _set(target: Floats, factor: float, vector: Floats) -> None:
    for k in range(len(target)):
        target[k] = factor * vector[k]


@njit(cache=True, fastmath=True)
def _list_neighbours(z: Floats, reach: float, pairs: Pairs) -> int:
    """Fills `pairs` with the circles that are less than `reach` apart, and returns how many pairs there are."""
    count = 0
    for i in range(len(z) // 3):
        for j in range(i + 1, len(z) // 3):
            dx, dy = z[3 * i] - z[3 * j], z[3 * i + 1] - z[3 * j + 1]
            if dx * dx + dy * dy < (z[3 * i + 2] + z[3 * j + 2] + reach) ** 2:
                pairs[count, 0], pairs[count, 1] = i, j
                count += 1
    return count


@njit(cache=True, fastmath=True)
def _drift(z: Floats, earlier: Floats) -> float:
    """Returns a bound on how far the rim of any circle has moved outwards."""
    drift = 0.0
    for k in range(0, len(z), 3):
        drift = max(drift, abs(z[k] - earlier[k]) + abs(z[k + 1] - earlier[k + 1]) + z[k + 2] - earlier[k + 2])
    return drift


@njit(cache=True, fastmath=True)
def _energy(z: Floats, pairs: Pairs, multipliers: Floats, stiffness: float, slope: Floats, update: bool) -> float:
    """Returns the augmented Lagrangian, and puts its gradient in `slope`. `update` stores the new multipliers."""
    n = len(z) // 3
    total, squares = 0.0, 0.0
    for i in range(n):
        x, y, r = z[3 * i], z[3 * i + 1], z[3 * i + 2]
        left = max(multipliers[i, n] + stiffness * (r - x), 0.0)
        right = max(multipliers[i, n + 1] + stiffness * (r + x - 1), 0.0)
        below = max(multipliers[i, n + 2] + stiffness * (r - y), 0.0)
        above = max(multipliers[i, n + 3] + stiffness * (r + y - 1), 0.0)
        inside = max(multipliers[i, n + 4] - stiffness * r, 0.0)
        total += r
        squares += left * left + right * right + below * below + above * above + inside * inside
        slope[3 * i], slope[3 * i + 1] = right - left, above - below
        slope[3 * i + 2] = left + right + below + above - inside - 1
        if update:
            multipliers[i, n], multipliers[i, n + 1] = left, right
            multipliers[i, n + 2], multipliers[i, n + 3] = below, above
            multipliers[i, n + 4] = inside
    for pair in range(len(pairs)):
        i, j = pairs[pair, 0], pairs[pair, 1]
        dx, dy = z[3 * i] - z[3 * j], z[3 * i + 1] - z[3 * j + 1]
        distance = math.sqrt(dx * dx + dy * dy) + 1e-30  # centres may be equal
        force = max(multipliers[i, j] + stiffness * (z[3 * i + 2] + z[3 * j + 2] - distance), 0.0)
        if update:
            multipliers[i, j] = force
        if force > 0:
            squares += force * force
            push_x, push_y = force * dx / distance, force * dy / distance
            slope[3 * i] -= push_x
            slope[3 * j] += push_x
            slope[3 * i + 1] -= push_y
            slope[3 * j + 1] += push_y
            slope[3 * i + 2] += force
            slope[3 * j + 2] += force
    return squares / (2 * stiffness) - total


@njit(cache=True, fastmath=True)
def _minimise(z: Floats, multipliers: Floats, stiffness: float, tolerance: float) -> float:
    """Runs L-BFGS until the gradient is shorter than `tolerance`, and updates the multipliers. Returns the energy."""
    size, n = len(z), len(z) // 3
    reach = _NEAR / math.sqrt(n)
    pairs, listed_at = np.empty((n * (n - 1) // 2, 2), np.int64), z.copy()
    near = pairs[: _list_neighbours(z, reach, pairs)]
    slope, direction, trial, trial_slope = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    steps, changes = np.empty((_MEMORY, size)), np.empty((_MEMORY, size))
    curvatures, shares = np.empty(_MEMORY), np.empty(_MEMORY)
    stored, scale = 0, 0.1 / stiffness
    energy = _energy(z, near, multipliers, stiffness, slope, False)
    for _ in range(_MOST_STEPS):
        if _dot(slope, slope) < tolerance * tolerance:
            break
        _set(direction, -1.0, slope)
        oldest = max(stored - _MEMORY, 0)
        for age in range(stored - 1, oldest - 1, -1):
            k = age % _MEMORY
            shares[k] = _dot(steps[k], direction) / curvatures[k]
            _add(direction, -shares[k], changes[k])
        _set(direction, scale, direction)
        for age in range(oldest, stored):
            k = age % _MEMORY
            _add(direction, shares[k] - _dot(changes[k], direction) / curvatures[k], steps[k])

        descent = _dot(slope, direction)
        length = min(1.0, reach / math.sqrt(_dot(direction, direction) + 1e-300))
        while length > 1e-9:
            _set(trial, 1.0, z)
            _add(trial, length, direction)
            if _drift(trial, listed_at) > reach / 2:
                _set(listed_at, 1.0, trial)
                near = pairs[: _list_neighbours(trial, reach, pairs)]
            trial_energy = _energy(trial, near, multipliers, stiffness, trial_slope, False)
            if trial_energy <= energy + 1e-4 * length * descent + 1e-14:  # the last term allows for rounding
                break
            length *= 0.3
        else:
            break

        _add(slope, -1.0, trial_slope)
        curvature = -length * _dot(slope, direction)
        if curvature > 1e-30:
            k = stored % _MEMORY
            _set(steps[k], length, direction)
            _set(changes[k], -1.0, slope)
            curvatures[k] = curvature
            scale = curvature / _dot(slope, slope)
            stored += 1
        _set(z, 1.0, trial)
        _set(slope, 1.0, trial_slope)
        energy = trial_energy
    return _energy(z, near, multipliers, stiffness, slope, True)


@njit(cache=True)
def _shrink(z: Floats) -> None:
    """Shrinks the circles until none overlaps another or a wall."""
    for i in range(0, len(z), 3):
        x, y = min(max(z[i], 0.0), 1.0), min(max(z[i + 1], 0.0), 1.0)
        z[i], z[i + 1] = x, y
        z[i + 2] = max(min(z[i + 2], x, y, 1 - x, 1 - y), 0.0)
        for j in range(0, i, 3):
            distance = math.sqrt((x - z[j]) ** 2 + (y - z[j + 1]) ** 2)
            overlap = z[i + 2] + z[j + 2] - distance
            if overlap > 0:
                z[i + 2] = min(max(z[i + 2] - overlap / 2, 0.0), distance)
                z[j + 2] = distance - z[i + 2]


@njit("void(float64[::1], float64, float64)", cache=True)
def _optimise(z: Floats, stiffness: float, at_least: float) -> None:
    """Minimises the energy again and again, with stiffer circles and a smaller tolerance, and leaves `z` valid."""
    n = len(z) // 3
    multipliers = np.zeros((n, n + 5))
    tolerance = _FIRST_TOLERANCE
    for _ in range(_ROUNDS):
        squares = _dot(multipliers.reshape(-1), multipliers.reshape(-1))
        bound = squares / (2 * stiffness) - _minimise(z, multipliers, stiffness, tolerance)
        if bound < at_least:  # by duality, the nearest optimum has no larger sum than the bound
            break
        stiffness = min(4 * stiffness, _STIFFEST)
        tolerance = max(tolerance / 3, _LAST_TOLERANCE)
    _shrink(z)
