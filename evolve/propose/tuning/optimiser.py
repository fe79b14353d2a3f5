"""CMA-ES with restarts, over the settings of one program."""

import math
import random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evolve.propose.tuning.space import Setting, Space

FAILED = -math.inf
"""The score that stands for a failed evaluation."""

_SPREADS = (0.15, 0.3, 0.6)
"""The standard deviation at the first start and at the restarts, in turn, as a share of each range."""
_MARGIN = 0.1
"""Points may lie this far outside a range, where they stand for its bound. Otherwise no bound would ever be tried."""
_GENERATION_SIZE = 6
"""Small generations gain more from a few hundred trials. The size is rounded up to a multiple of the workers."""
_IDLE_BEFORE_RESTART = 3
_REPEATS_BEFORE_GIVING_UP = 60


class Optimiser:
    """Offers one generation of settings at a time. The same seed and the same scores give the same generations."""

    _cma: Any
    _points: list[NDArray[np.float64]]
    """The points behind `generation`, before rounding."""
    _elite: NDArray[np.float64]
    """The best point since the last restart."""
    _elite_score: float

    def __init__(self, space: Space, start_score: float, seed: str, workers: int) -> None:
        self.space = space
        self.scores: dict[Setting, float] = {space.start: start_score}
        """The scores that are known. The caller adds those of `generation`, and then calls `advance`."""
        self.generation: list[Setting] = []
        self.generations_done = 0
        self._size = math.ceil(_GENERATION_SIZE / workers) * workers
        self._rng = random.Random(seed)
        self._offered = {space.start}
        self._starts = 0
        self._idle = 0
        """The generations in a row that taught nothing, because they held no new setting or their scores were equal."""
        self._repeats = 0
        """The generations in a row that held no new setting, across restarts."""
        self._restart()
        self._sample()

    @property
    def best(self) -> Setting:
        return max(self.scores, key=self.scores.__getitem__)

    @property
    def mean(self) -> Setting:
        """The setting at the centre of the distribution, which averages out the luck of single scores."""
        return self.space.setting_at(self._cma.mean)

    @property
    def exhausted(self) -> bool:
        """Whether even restarts find no setting that is new, as happens with a few small ranges of whole numbers."""
        return self._repeats >= _REPEATS_BEFORE_GIVING_UP

    def advance(self, *, noisy: bool = False) -> None:
        """Learns from the generation's scores, and samples the next. A setting with no score ties with the best.

        Unless scores are noisy, the best point since the last restart replaces the worst of a generation that is worse.
        """
        best = self.best
        scores = [self.scores.get(setting, self.scores[best]) for setting in self.generation]
        flat = min(scores) == max(scores) != FAILED
        points = list(self._points)
        if max(scores) >= self._elite_score:
            self._elite, self._elite_score = points[scores.index(max(scores))], max(scores)
        elif not noisy:
            worst = scores.index(min(scores))
            points[worst], scores[worst] = self._elite, self._elite_score
        centre = self.space.point_of(best)
        # Failures rank by their distance from the best, so a generation that all failed still leads back to it.
        keys = [
            (-score, math.dist(point, centre) if score == FAILED else 0)
            for point, score in zip(points, scores, strict=True)
        ]
        order = sorted(keys)
        self._cma.tell([(point, order.index(key)) for point, key in zip(points, keys, strict=True)])
        self.generations_done += 1

        only_repeats = self._offered.issuperset(self.generation)
        self._offered.update(self.generation)
        self._repeats = self._repeats + 1 if only_repeats else 0
        self._idle = self._idle + 1 if only_repeats or flat else 0
        if self._idle >= _IDLE_BEFORE_RESTART or self._cma.should_stop():
            self._restart()
        self._sample()

    def _restart(self) -> None:
        """Starts a distribution around the best setting, wide enough to reach the neighbours of a whole number."""
        from cmaes import CMA  # it imports scipy.stats, which takes most of a second

        spread = _SPREADS[self._starts % len(_SPREADS)]
        deviations = np.array([max(spread, span.step / 2) for span in self.space.ranges])
        self._elite, self._elite_score = np.array(self.space.point_of(self.best)), self.scores[self.best]
        self._cma = CMA(
            self._elite,
            spread,
            bounds=np.tile([-_MARGIN, 1 + _MARGIN], (len(deviations), 1)),
            seed=self._rng.getrandbits(32),
            population_size=self._size,
            cov=np.diag((deviations / spread) ** 2),
        )
        self._starts += 1
        self._idle = 0

    def _sample(self) -> None:
        self._points = [self._cma.ask() for _ in range(self._size)]
        self.generation = [self.space.setting_at(point) for point in self._points]
