"""A folder with an evaluator, as a task."""

import json
import math
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

from pydantic import BaseModel, Field, StrictBool, StrictFloat, StrictInt, ValidationError

from evolve.errors import UserError
from evolve.folders import layout
from evolve.inputs import read_text
from evolve.languages import Language
from evolve.records import Job, Result
from evolve.sandbox import Caps, Cell, Died, Overtime, Profile, Sandbox
from evolve.settings import Section
from evolve.task import Task

SCORE = "combined_score"

_STAGES = ("evaluate_stage1", "evaluate_stage2", "evaluate_stage3")
_OPENEVOLVE_THRESHOLDS, _SKYDISCOVER_THRESHOLDS = (0.5, 0.75, 0.9), (0.3, 0.6)
_LONGEST_FEEDBACK = 6000
_MOST_METRICS = 100


class FolderSettings(Section):
    brief: str = "Improve the program so that its score is as high as possible."
    extension: str | None = Field(None, pattern=r"^\.\w+$")
    """None given: that of the starting program, or `.py`."""
    timeout: float = Field(300, gt=0, le=1e7)
    """Seconds for each stage."""
    staged: bool = True
    thresholds: tuple[float, ...] | None = None
    """The score that opens the second stage, and the third."""
    memory_mb: int = Field(3072, ge=64)
    processes: int = Field(256, ge=1)
    disk_mb: int = Field(1024, ge=1)
    readable: tuple[str, ...] = ()
    """Files and folders outside the task's that its evaluator reads or runs."""
    env: dict[str, str | int | float] = Field(default_factory=dict)
    """Environment variables for the evaluator, which inherits none."""


class _Answer(BaseModel):
    error: str = ""
    functions: list[str] = []
    metrics: dict[str, StrictBool | StrictInt | StrictFloat | str | None] = {}
    artifacts: dict[str, str] = {}


class FolderTask(Task[FolderSettings]):
    """The evaluator runs in the sandbox with its candidate, in a scratch folder that imitates the task's."""

    Settings = FolderSettings
    holds_out = False

    def __init__(self, settings: FolderSettings, folder: Path) -> None:
        super().__init__(settings)
        self.folder = folder.resolve()
        self._evaluator, self._starts = layout.find_evaluator(self.folder), layout.find_starts(self.folder)
        self.language = Language(settings.extension or next((path.suffix.lower() for path in self._starts), ".py"))

    def starts(self) -> Mapping[str, str]:
        return {path.name: read_text(path) for path in self._starts if path.suffix.lower() == self.language.extension}

    def brief(self) -> str:
        return f"{self.settings.brief} An evaluation may take {self.settings.timeout:g} s."

    def prepare(self, say: Callable[[str], None]) -> FolderSettings:
        thresholds = self.settings.thresholds
        if thresholds is None:
            thresholds = (
                _OPENEVOLVE_THRESHOLDS if "openevolve" in read_text(self._evaluator) else _SKYDISCOVER_THRESHOLDS
            )
        readable = tuple(str(Path(path).expanduser().resolve()) for path in self.settings.readable)
        pinned = {"thresholds": thresholds, "extension": self.language.extension, "readable": readable}
        return self.settings.model_copy(update=pinned)

    def evaluate(self, job: Job, sandbox: Sandbox) -> Result:
        names = {
            "name": f"evolved_program{self.language.extension}",
            "evaluator": str(self._evaluator.relative_to(self.folder)),
        }
        with sandbox.spawn(self._profile) as cell:
            try:
                loaded = self._ask(cell, names | {"source": job.source, "seed": job.seed, "env": self.settings.env})
                if loaded.error:
                    raise UserError(f"{self._evaluator} cannot be loaded: {loaded.error}{_remedy(loaded.error)}")
                return self._climb(cell, loaded.functions)
            except Overtime:
                return Result.failure("timeout", f"it took over {self.settings.timeout:g} s")
            except Died as death:
                return Result.failure("error", cell.obituary(death))
            except ValidationError:
                return Result.failure("error", "it sent nonsense to the judge")

    def _climb(self, cell: Cell, functions: list[str]) -> Result:
        """Later stages' metrics override earlier ones."""
        stages = [name for name in _STAGES if name in functions]
        if stages[:1] != [_STAGES[0]] or (not self.settings.staged and "evaluate" in functions):
            stages = [name for name in functions if name in ("evaluate", "main")][:1]
        if not stages:
            raise UserError(f"{self._evaluator} must define evaluate(program_path), which returns a dict of metrics")
        metrics, artifacts = dict[str, Any](), dict[str, str]()
        for stage, threshold in zip(stages, [*(self.settings.thresholds or ()), math.inf], strict=False):
            answer = self._ask(cell, stage)
            if answer.error:
                return Result.failure("error", answer.error[:_LONGEST_FEEDBACK])
            if _reports_an_error(answer.metrics):  # an earlier stage's score must not stand in for it
                return _result(answer.metrics, artifacts | answer.artifacts)
            result = _result(metrics := metrics | answer.metrics, artifacts := artifacts | answer.artifacts)
            if result.score is None or result.score < threshold:
                break
        return result

    def _ask(self, cell: Cell, message: object) -> _Answer:
        cell.reset_clock()
        return _Answer.model_validate_json(cell.ask(json.dumps(message).encode(), int(self.settings.timeout * 1e6)))

    @cached_property
    def _profile(self) -> Profile:
        settings, folders = self.settings, list(dict.fromkeys([self.folder, self._evaluator.parent]))
        return Profile(
            "evolve.folders.guest:serve",
            warm_up="evolve.folders.guest:warm_up",
            preloaded=layout.worth_preloading([self._evaluator, *self._starts[:1]]),
            readable=(str(self.folder), *settings.readable),
            private=tuple(str(path) for folder in folders for path in layout.private_entries(folder)),
            mirrored=tuple(map(str, folders)),
            subprocesses=True,
            caps=Caps(settings.memory_mb, settings.processes, settings.disk_mb, output_mb=64),
        )


def _remedy(error: str) -> str:
    if error.startswith("ModuleNotFoundError"):
        return "; install it beside othello-arena"
    return "; name files outside the folder in task.readable" if error.startswith("PermissionError") else ""


def _reports_an_error(metrics: Mapping[str, Any]) -> bool:
    """The peers' evaluators catch a crash and return it as a score of zero or less, which could beat a real one."""
    error, score = metrics.get("error"), metrics.get(SCORE)
    return isinstance(error, str) and bool(error) and not (isinstance(score, int | float) and score > 0)


def _result(metrics: Mapping[str, Any], artifacts: Mapping[str, str]) -> Result:
    numbers = {name: value for name, value in metrics.items() if type(value) in (int, float)}
    texts = {name: value for name, value in metrics.items() if isinstance(value, str) and value} | dict(artifacts)
    share = _LONGEST_FEEDBACK // max(len(texts), 1)
    feedback = "\n".join(f"{name}: {_clip(text, share)}" for name, text in texts.items())[: 2 * _LONGEST_FEEDBACK]
    if _reports_an_error(metrics):
        return Result("error", message=_clip(metrics["error"], 1000), feedback=feedback)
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
    return Result("ok", score, kept, _clip(", ".join(shown), 1000), feedback)


def _clip(text: str, length: int) -> str:
    """Both ends: a log's start says what ran, and its end what went wrong."""
    return text if len(text) <= length else f"{text[: length // 2]} […] {text[len(text) - length // 2 :]}"
