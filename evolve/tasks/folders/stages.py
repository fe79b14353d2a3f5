"""Talks to `runner` in the sandbox: chooses which of an evaluator's functions to call, and calls them in turn."""

import json
import math
from typing import Any

from pydantic import BaseModel, StrictBool, StrictFloat, StrictInt

from evolve.records import Result
from evolve.sandbox import SandboxedProcess
from evolve.tasks.folders.scores import LONGEST_FEEDBACK, read_failure, read_metrics, reported_failure
from evolve.tasks.folders.settings import FolderSettings

OPENEVOLVE_THRESHOLDS = (0.5, 0.75)
SKYDISCOVER_THRESHOLDS = (0.3, 0.6)

_STAGES = ("evaluate_stage1", "evaluate_stage2", "evaluate_stage3")

_Scalar = StrictBool | StrictInt | StrictFloat | str | None


class Answer(BaseModel):
    error: str = ""
    functions: list[str] = []
    metrics: dict[str, _Scalar] = {}
    artifacts: dict[str, _Scalar] = {}


def ask(process: SandboxedProcess, message: object, seconds: float) -> Answer:
    process.reset_clock()
    return Answer.model_validate_json(process.ask(json.dumps(message).encode(), int(seconds * 1e6)))


def choose(functions: list[str], staged: bool) -> list[str]:
    """Returns the names of the functions to call, in order, given those that the evaluator defines."""
    if _STAGES[0] in functions and (staged or "evaluate" not in functions):
        return [name for name in _STAGES if name in functions]
    return next(([name] for name in ("evaluate", "main", "__main__") if name in functions), [])


def run(process: SandboxedProcess, stages: list[str], settings: FolderSettings) -> Result:
    """Calls the stages until one fails or misses its threshold. Later stages' metrics override earlier ones."""
    metrics: dict[str, Any] = {}
    artifacts: dict[str, Any] = {}
    thresholds = [*(settings.thresholds or ()), math.inf]
    for stage, threshold in zip(stages, thresholds, strict=False):
        answer = ask(process, stage, settings.timeout)
        if answer.error:
            return Result.failure("error", answer.error[:LONGEST_FEEDBACK])
        metrics |= answer.metrics
        artifacts |= answer.artifacts
        # Only this stage's own answer counts here, so that an earlier stage's score cannot hide a crash.
        if failure := reported_failure(answer.metrics, answer.artifacts):
            return read_failure(*failure, answer.metrics, artifacts)
        result = read_metrics(metrics, artifacts, settings.feature_dimensions)
        if result.score is None or result.score < threshold:
            break
    return result
