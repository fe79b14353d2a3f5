"""Checks that circles fit in the unit square with no overlap at all."""

import numpy as np
from numpy.typing import NDArray

from benchmarks.replies import Rejected

ROUNDING = 1e-6
"""Violations up to this size are shrunk away. It is the tolerance of the other frameworks' judges."""

_MARGIN = 1e-15
"""This exceeds the floating-point error of any gap in the unit square, so circles that fit here fit exactly."""
_NAMED = 5
"""How many violations a message names."""

Floats = NDArray[np.float64]


def fit(centres: Floats, radii: Floats) -> tuple[Floats, Floats]:
    """Returns the circles, each shrunk by its share of its worst violation. Raises `Rejected` beyond `ROUNDING`."""
    in_range = (np.abs(centres) <= 2).all(axis=1) & (np.abs(radii) <= 2)  # false for NaN too
    bad = np.flatnonzero(~in_range)
    if len(bad):
        raise Rejected(f"circle {bad[0]} is not finite, or far outside the square")
    overlaps, overhangs = _violations(centres, radii)
    violations = [(-radii[i], f"circle {i} has a negative radius") for i in np.flatnonzero(radii < -ROUNDING)]
    violations += [(overhangs[i], f"circle {i} leaves the square") for i in np.flatnonzero(overhangs > ROUNDING)]
    violations += [
        (overlaps[i, j], f"circles {i} and {j} overlap") for i, j in np.argwhere(np.triu(overlaps > ROUNDING))
    ]
    if violations:
        worst = [f"{words}, by {size:.3g}" for size, words in sorted(violations, reverse=True)[:_NAMED]]
        if len(violations) > _NAMED:
            worst.append(f"and {len(violations) - _NAMED} more")
        raise Rejected("; ".join(worst))
    centres, radii = centres.clip(0, 1), radii.clip(0)
    overlaps, overhangs = _violations(centres, radii)
    shares = np.maximum(overlaps / 2, overlaps - radii)  # half each, unless the other has less than that to give
    excess = np.maximum(shares.max(axis=1), overhangs) + _MARGIN
    return centres, (radii - excess.clip(0)).clip(0)


def _violations(centres: Floats, radii: Floats) -> tuple[Floats, Floats]:
    """Returns how far each pair of circles overlaps, and how far each circle reaches outside the square."""
    overlaps = radii[:, None] + radii - np.linalg.norm(centres[:, None] - centres, axis=2)
    np.fill_diagonal(overlaps, -1)
    return overlaps, radii - np.minimum(centres, 1 - centres).min(axis=1)
