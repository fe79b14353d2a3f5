"""Decides, one measurement at a time, whether a candidate is better than the best beyond the noise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Literal, NamedTuple

Verdict = Literal["better", "not better"]


class Measurements(NamedTuple):
    mean: float
    deviation: float
    """The standard deviation of a single measurement."""
    size: int

    @classmethod
    def of(cls, values: Sequence[float]) -> "Measurements":
        return cls(fmean(values), stdev(values) if len(values) > 1 else 0.0, len(values))


class Lead(NamedTuple):
    """How far a candidate is ahead."""

    mean: float
    deviation: float
    """The noise of a single measurement."""
    error: float
    """The standard error of `mean`."""

    @classmethod
    def paired(cls, differences: Sequence[float], least_deviation: float = 0) -> "Lead":
        """From measurements that each compare the two directly, such as the margins of games."""
        mean, deviation, size = Measurements.of(differences)
        deviation = max(deviation, least_deviation)
        return cls(mean, deviation, deviation / math.sqrt(size))

    @classmethod
    def between(cls, candidate: Measurements, best: Measurements) -> "Lead":
        """From separate measurements. The noise is pooled, so that a candidate can be judged after its first."""
        squares = sum((each.size - 1) * each.deviation**2 for each in (candidate, best))
        deviation = math.sqrt(squares / max(candidate.size + best.size - 2, 1))
        return cls(candidate.mean - best.mean, deviation, deviation * math.sqrt(1 / candidate.size + 1 / best.size))


@dataclass(frozen=True)
class Confirmation:
    """A rule for when to stop measuring. Its thresholds are in standard errors."""

    narrow_win: float
    """The lead that wins after the last measurement."""
    clear_win: float
    """The lead that wins at once."""
    give_up: float
    """Measuring ends once the lead is this far short of `worthwhile`."""
    worthwhile: float = 0
    """The least gain that is worth looking for, in deviations of a single measurement."""

    def verdict(self, lead: Lead, *, is_last: bool) -> Verdict | None:
        """Returns None if another measurement is needed."""
        if lead.mean > 0 and lead.mean >= (self.narrow_win if is_last else self.clear_win) * lead.error:
            return "better"
        if is_last or lead.mean - self.worthwhile * lead.deviation <= -self.give_up * lead.error:
            return "not better"
        return None
