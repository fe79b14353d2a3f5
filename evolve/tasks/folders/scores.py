"""From an evaluator's metrics and artifacts to a result."""

import math
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from evolve.records import Result

SCORE = "combined_score"
LONGEST_FEEDBACK = 6000

_MOST_METRICS = 100


def reports_an_error(metrics: Mapping[str, Any]) -> bool:
    """The peers' evaluators catch a crash and return it as a score of zero or less, which could beat a real one."""
    error, score = metrics.get("error"), metrics.get(SCORE)
    return isinstance(error, str) and bool(error) and not (isinstance(score, int | float) and score > 0)


def read_metrics(metrics: Mapping[str, Any], artifacts: Mapping[str, str]) -> Result:
    numbers = {name: value for name, value in metrics.items() if type(value) in (int, float)}
    texts = {name: value for name, value in metrics.items() if isinstance(value, str) and value} | dict(artifacts)
    share = LONGEST_FEEDBACK // max(len(texts), 1)
    feedback = "\n".join(f"{name}: {clip(text, share)}" for name, text in texts.items())[: 2 * LONGEST_FEEDBACK]
    if reports_an_error(metrics):
        return Result("error", message=clip(metrics["error"], 1000), feedback=feedback)
    try:
        score = float(metrics[SCORE]) if SCORE in metrics else fmean(numbers.values())
    except (TypeError, ValueError, OverflowError):
        return Result("invalid", message=f"the evaluator gave no number as {SCORE}", feedback=feedback)
    if not math.isfinite(score):
        return Result("invalid", message=f"the score is {score}, not a finite number", feedback=feedback)
    kept = {
        name[:100]: value if not isinstance(value, float) or math.isfinite(value) else None
        for name, value in list(metrics.items())[:_MOST_METRICS]
        if not isinstance(value, str) or len(value) <= 200
    }
    shown = (
        f"{name} {kept[name]:.6g}" if type(kept[name]) is float else f"{name} {kept[name]}"
        for name in kept
        if name not in texts
    )
    return Result("ok", score, kept, clip(", ".join(shown), 1000), feedback)


def clip(text: str, length: int) -> str:
    """Both ends: a log's start says what ran, and its end what went wrong."""
    return text if len(text) <= length else f"{text[: length // 2]} […] {text[len(text) - length // 2 :]}"
