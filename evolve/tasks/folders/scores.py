"""Turns the metrics and artifacts that an evaluator returns into a result."""

import math
import re
from collections.abc import Collection, Mapping
from statistics import fmean
from typing import Any

from evolve.records import Result, Status

SCORE = "combined_score"
PRIVATE = "private."
"""What begins the name of a metric that is stored, but kept out of the score and of all that a prompt shows."""
LONGEST_FEEDBACK = 6000
ELISION = " […] "
"""What stands for the middle of a text that was shortened."""

_MOST_METRICS = 100
_LONGEST_MESSAGE = 1000

_CAUSES = (
    "error",
    "error_message",
    "exception",
    "compilation_error",
    "failure_reason",
    "traceback",
    "full_traceback",
)
"""The names under which the peers' evaluators describe a crash, with the most telling first."""
_LABELS = ("error_type", "failure_stage")
"""The names under which they only classify a crash. Its description is then in one of `_LOGS`."""
_LOGS = ("message", "stderr")
"""The names of texts that also accompany a good result, and so prove nothing by being present."""
_FAILED_STATUSES = ("error", "failed", "failure")
_EMPTY = ("", "none", "null", "[]", "{}")
_TRACEBACK = "Traceback (most recent call last):"
_PRINTED_TRACEBACK = re.compile(r'^(?:  File ".*\n(?:    .*\n)*)+(?P<exception>[\w.]+(?:: .*)?)$', re.MULTILINE)
"""A traceback without its first line, which may be missing when only the end of the output is kept."""


def reported_failure(metrics: Mapping[str, Any], artifacts: Mapping[str, Any]) -> tuple[Status, str] | None:
    """Returns the status and cause of a failure that the evaluator reports beside its score, or None.

    The peers' evaluators catch a crash and return it as a score of zero or less, which could beat a real score.
    A positive `combined_score` always stands, and a number under one of these names is a measurement.
    """
    score = metrics.get(SCORE)
    if isinstance(score, int | float) and score > 0:
        return None
    entries = [*artifacts.items(), *metrics.items()]
    flags = {name for name, value in entries if value is True}
    texts = {name: value for name, value in entries if isinstance(value, str) and value.strip().lower() not in _EMPTY}
    status = texts.get("status", "").lower()
    cause = next((texts[name] for name in (*_CAUSES, *_LOGS, *_LABELS) if name in texts), None)

    if "timeout" in flags or status == "timeout":
        return "timeout", cause or "the evaluator reported a timeout"
    if "error" in flags or status in _FAILED_STATUSES or any(name in texts for name in (*_CAUSES, *_LABELS)):
        return "error", cause or "the evaluator reported an error"
    if _TRACEBACK in texts.get("stderr", "") and _score(metrics, ()) in (0, None):
        return "error", texts["stderr"]
    return None


def with_printed_crash(result: Result, output: str) -> Result:
    """Returns a failure in place of a score of exactly zero, if the evaluator printed a Python traceback.

    Only the last traceback is taken from `output`, since the rest may hold private metrics.
    """
    tracebacks = list(_PRINTED_TRACEBACK.finditer(output)) if result.score == 0 else []
    if not tracebacks:
        return result
    last = tracebacks[-1]
    message = clip(f"the evaluator printed a crash and scored it 0: {last['exception']}", _LONGEST_MESSAGE)
    return Result("error", message=message, feedback=f"{result.feedback}\n{_TRACEBACK}\n{last[0]}".strip())


def summary(metrics: Mapping[str, Any]) -> str:
    """Returns the public metrics that are not texts, in one line."""
    shown = {name: value for name, value in _public(metrics).items() if not (isinstance(value, str) and value)}
    return clip(", ".join(_format_metric(name, value) for name, value in shown.items()), _LONGEST_MESSAGE)


def read_failure(status: Status, cause: str, metrics: Mapping[str, Any], artifacts: Mapping[str, Any]) -> Result:
    """Returns a failed result. A text that the evaluator gave under several names enters its feedback once."""
    first_names: dict[str, str] = {}
    for name, text in _texts(metrics, artifacts).items():
        first_names.setdefault(text.strip(), name)
    distinct = {name: text for text, name in first_names.items()}
    return Result(status, message=clip(cause, _LONGEST_MESSAGE), feedback=_feedback(distinct))


def read_metrics(
    metrics: Mapping[str, Any], artifacts: Mapping[str, Any], feature_dimensions: Collection[str] = ()
) -> Result:
    """Returns the result of an evaluation that reported no failure. It is invalid unless its score is finite."""
    texts = _texts(metrics, artifacts)
    feedback = _feedback(texts)
    score = _score(metrics, feature_dimensions)
    if score is None:
        return Result("invalid", message=f"the evaluator gave no number as {SCORE}", feedback=feedback)
    if not math.isfinite(score):
        return Result("invalid", message=f"the score is {score}, not a finite number", feedback=feedback)
    stored = _storable(metrics)
    return Result("ok", score, stored, summary(stored), feedback)


def clip(text: str, length: int) -> str:
    """Shortens a text by cutting out its middle: a log's start says what ran, and its end what went wrong."""
    if len(text) <= length:
        return text
    half = length // 2
    return f"{text[:half]}{ELISION}{text[len(text) - half :]}"


def _score(metrics: Mapping[str, Any], feature_dimensions: Collection[str]) -> float | None:
    """Returns `combined_score`, or else the mean of the numeric metrics, or None if there is no such number.

    As in OpenEvolve, feature dimensions stay out of the mean unless they are the only numbers.
    """
    numbers = {name: value for name, value in _public(metrics).items() if type(value) in (int, float)}
    objectives = [value for name, value in numbers.items() if name not in feature_dimensions]
    try:
        if SCORE in metrics:
            return float(metrics[SCORE])
        return fmean(objectives or numbers.values())
    except (TypeError, ValueError, OverflowError):
        return None


def _public(metrics: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in metrics.items() if not name.startswith(PRIVATE)}


def _texts(metrics: Mapping[str, Any], artifacts: Mapping[str, Any]) -> dict[str, str]:
    text_metrics = {name: value for name, value in _public(metrics).items() if isinstance(value, str) and value}
    return text_metrics | {name: str(value) for name, value in artifacts.items()}


def _feedback(texts: Mapping[str, str]) -> str:
    share = LONGEST_FEEDBACK // max(len(texts), 1)
    lines = [f"{name}: {clip(text, share)}" for name, text in texts.items()]
    return "\n".join(lines)[: 2 * LONGEST_FEEDBACK]


def _storable(metrics: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the metrics to store: long texts are left out, and NaN and infinity, which JSON lacks, become None."""
    stored: dict[str, Any] = {}
    for name, value in list(metrics.items())[:_MOST_METRICS]:
        if isinstance(value, float) and not math.isfinite(value):
            stored[name[:100]] = None
        elif not isinstance(value, str) or len(value) <= 200:
            stored[name[:100]] = value
    return stored


def _format_metric(name: str, value: Any) -> str:
    return f"{name} {value:.6g}" if isinstance(value, float) else f"{name} {value}"
