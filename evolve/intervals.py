"""Reads the 95% interval that a result may give for its score, in the metrics `score_low` and `score_high`."""

from collections.abc import Mapping
from typing import Any


def score_interval(metrics: Mapping[str, Any]) -> tuple[float, float] | None:
    """Returns the interval, or None unless both metrics are numbers in rising order."""
    low, high = metrics.get("score_low"), metrics.get("score_high")
    if isinstance(low, int | float) and isinstance(high, int | float) and low <= high:
        return low, high
    return None
