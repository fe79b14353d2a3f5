"""Whether circles fit in the unit square with no overlap at all."""

import numpy as np
from numpy.typing import NDArray

from benchmarks.replies import Rejected

ROUNDING = 1e-6
"""Violations up to this size are shrunk away. It is the tolerance of the other frameworks' judges."""

_MARGIN = 1e-15
"""More than floating point can misjudge a gap in the unit square by, so that what fits here fits exactly."""
_NAMED = 5

Floats = NDArray[np.float64]


def fit(centres: Floats, radii: Floats) -> tuple[Floats, Floats]:
    """The same circles, each shrunk by its share of its worst violation. Raises `Rejected` for a larger one."""
    if len(bad := np.flatnonzero(~(np.abs(centres) <= 2).all(axis=1) | ~(np.abs(radii) <= 2))):
        raise Rejected(f"circle {bad[0]} is not finite, or far outside the square")
    overlaps, overhangs = _violations(centres, radii)
    faults = [(-radii[i], f"circle {i} has a negative radius") for i in np.flatnonzero(radii < -ROUNDING)]
    faults += [(overhangs[i], f"circle {i} leaves the square") for i in np.flatnonzero(overhangs > ROUNDING)]
    faults += [(overlaps[i, j], f"circles {i} and {j} overlap") for i, j in np.argwhere(np.triu(overlaps > ROUNDING))]
    if faults:
        worst = [f"{words}, by {size:.3g}" for size, words in sorted(faults, reverse=True)[:_NAMED]]
        raise Rejected("; ".join(worst) + (f"; and {len(faults) - _NAMED} more" if len(faults) > _NAMED else ""))
    centres, radii = centres.clip(0, 1), radii.clip(0)
    overlaps, overhangs = _violations(centres, radii)
    shares = np.maximum(overlaps / 2, overlaps - radii)  # half each, unless the other has less than that to give
    excess = np.maximum(shares.max(axis=1), overhangs) + _MARGIN
    return centres, (radii - excess.clip(0)).clip(0)


def _violations(centres: Floats, radii: Floats) -> tuple[Floats, Floats]:
    overlaps = radii[:, None] + radii - np.linalg.norm(centres[:, None] - centres, axis=2)
    np.fill_diagonal(overlaps, -1)
    return overlaps, radii - np.minimum(centres, 1 - centres).min(axis=1)
