"""A study's statistics. The seed is the unit: intervals are Student's, at 95%, and differences are paired by seed."""

import math
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from evolve.study.results import Point

STAND_IN_NOTE = "A throttled stand-in, not a real model: its children come from mutation, and its tokens are simulated."


@dataclass(frozen=True)
class Estimate:
    """A mean with its 95% interval. The bounds are None if there was only one value."""

    mean: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Checkpoint:
    """A point of an arm's curve, averaged over the seeds."""

    seconds: float
    candidates: float
    tokens: float
    rating: Estimate


@dataclass(frozen=True)
class Row:
    """One arm's summary. Its figures come from the runs that have a final rating, and None if there are none."""

    arm: str
    stand_in: bool
    runs: int
    unrated: int
    rating: Estimate | None
    difference: Estimate | None
    """The difference from the baseline, over the seeds that both have."""
    separates: bool
    """Whether the difference's interval leaves out 0."""
    seconds: float | None
    candidates: float | None
    tokens: float | None
    ratings: dict[int, float]
    """The final rating of each seed."""
    curve: list[Checkpoint]

    @property
    def marked(self) -> str:
        """The arm's name, with the footnote mark of `STAND_IN_NOTE` if it uses the stand-in."""
        return f"{self.arm} †" if self.stand_in else self.arm


@dataclass(frozen=True)
class Summary:
    """The results of a study. `label` says what its ratings measure."""

    study: str
    folder: str
    label: str
    arms: list[Row]
    """The first arm is the baseline."""

    @property
    def notes(self) -> list[str]:
        """The footnotes of the study's tables and plots."""
        notes = []
        if any(row.stand_in for row in self.arms):
            notes.append(f"† {STAND_IN_NOTE}")
        if unrated := sum(row.unrated for row in self.arms):
            notes.append(f"Runs left out, because their best program has no rating: {unrated}.")
        return notes


def estimate(values: Sequence[float]) -> Estimate:
    from scipy.special import stdtrit  # slow to import

    mean = fmean(values)
    if len(values) < 2:
        return Estimate(mean, None, None)
    spread = float(stdtrit(len(values) - 1, 0.975)) * stdev(values) / math.sqrt(len(values))
    return Estimate(mean, mean - spread, mean + spread)


def summarise(curves: Mapping[str, Mapping[int, Sequence[Point]]], stand_ins: Container[str] = ()) -> list[Row]:
    """Returns a row for each arm. `curves` is keyed by arm, with the baseline first, and then by seed."""
    rows: list[Row] = []
    for arm, runs in curves.items():
        ratings = {seed: curve[-1].rating for seed, curve in runs.items() if curve[-1].rating is not None}
        baseline = rows[0].ratings if rows else {}
        gaps = [rating - baseline[seed] for seed, rating in ratings.items() if seed in baseline]
        gap = estimate(gaps) if gaps else None
        curve = _mean_curve(runs[seed] for seed in ratings)
        end = curve[-1] if curve else None
        rows.append(
            Row(
                arm,
                stand_in=arm in stand_ins,
                runs=len(ratings),
                unrated=len(runs) - len(ratings),
                rating=end.rating if end else None,
                difference=gap,
                separates=bool(gap and ((gap.low or 0) > 0 or (gap.high or 0) < 0)),
                seconds=end.seconds if end else None,
                candidates=end.candidates if end else None,
                tokens=end.tokens if end else None,
                ratings=ratings,
                curve=curve,
            )
        )
    return rows


def _mean_curve(curves: Iterable[Sequence[Point]]) -> list[Checkpoint]:
    """Averages the curves where every run has a rating. A mean of only the rated runs would be too high."""
    found = []
    for points in zip(*curves, strict=False):
        ratings = [point.rating for point in points if point.rating is not None]
        if len(ratings) == len(points):
            spent = zip(*((point.seconds, point.candidates, point.tokens) for point in points), strict=True)
            seconds, candidates, tokens = map(fmean, spent)
            found.append(Checkpoint(seconds, candidates, tokens, estimate(ratings)))
    return found
