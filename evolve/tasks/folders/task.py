"""The task for a folder that holds a Python evaluator."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, StrictBool, StrictFloat, StrictInt, ValidationError

from evolve.config.settings import Section
from evolve.errors import UserError
from evolve.records import Job, Result
from evolve.sandbox import Caps, Died, Overtime, Profile, Sandbox, SandboxedProcess
from evolve.source.languages import Language
from evolve.system.bundles import FileBundle
from evolve.system.files import expand_home, read_text
from evolve.tasks.base import Task
from evolve.tasks.folders import layout
from evolve.tasks.folders.judge_files import judge_files
from evolve.tasks.folders.scores import LONGEST_FEEDBACK, read_failure, read_metrics, reported_failure

_STAGES = ("evaluate_stage1", "evaluate_stage2", "evaluate_stage3")
OPENEVOLVE_THRESHOLDS = (0.5, 0.75)
_SKYDISCOVER_THRESHOLDS = (0.3, 0.6)

_Scalar = StrictBool | StrictInt | StrictFloat | str | None


class FolderSettings(Section):
    brief: str = "Improve the program so that its score is as high as possible."
    extension: str | None = Field(None, pattern=r"^\.\w+$")
    """The programs' file extension. By default it is that of the starting program, or `.py`."""
    timeout: float = Field(300, gt=0, le=1e7)
    """Seconds for each stage."""
    staged: bool = True
    thresholds: tuple[float, ...] | None = None
    """The scores that a program needs to enter the second stage and the third."""
    feature_dimensions: tuple[str, ...] = ()
    """Metrics that only describe a program, and so stay out of the mean that stands in for `combined_score`."""
    memory_mb: int = Field(3072, ge=64)
    processes: int = Field(256, ge=1)
    disk_mb: int = Field(1024, ge=1)
    readable: tuple[str, ...] = ()
    """Files and folders outside the task's that its evaluator reads or runs."""
    env: dict[str, str | int | float] = Field(default_factory=dict)
    """Environment variables for the evaluator, which inherits none."""
    dockerfile: bool = False
    """Whether to judge by the folder's own Dockerfile and `evaluate.sh`."""


class _Answer(BaseModel):
    error: str = ""
    functions: list[str] = []
    metrics: dict[str, _Scalar] = {}
    artifacts: dict[str, _Scalar] = {}


class FolderTask(Task[FolderSettings]):
    """The evaluator runs in the sandbox with its candidate, in a scratch folder that imitates the task's."""

    Settings = FolderSettings
    holds_out = False
    non_scoring_settings = ("brief",)
    find_evaluator = staticmethod(layout.find_evaluator)

    def __init__(self, settings: FolderSettings, folder: Path) -> None:
        super().__init__(settings)
        self.folder = folder.resolve()
        self._evaluator = self.find_evaluator(self.folder)
        self._starts = layout.find_starts(self.folder)
        self.language = Language(settings.extension or next((path.suffix.lower() for path in self._starts), ".py"))

    def starts(self) -> Mapping[str, str]:
        return {path.name: read_text(path) for path in self._starts if path.suffix.lower() == self.language.extension}

    def files(self) -> FileBundle:
        return FileBundle({".": self.folder}, self._private)

    def judge_files(self) -> Mapping[str, Path]:
        return judge_files(self.folder, self._private, self.settings.readable)

    def learning_profile(self) -> Profile | None:
        if not self.language.is_python or self.settings.dockerfile:
            return None
        return replace(self._profile, entry="evolve.tasks.folders.runner:learn")

    def brief(self) -> str:
        return f"{self.settings.brief} An evaluation may take {self.settings.timeout:g} s."

    def prepare(self, say: Callable[[str], None]) -> FolderSettings:
        thresholds = self.settings.thresholds
        if thresholds is None:
            for_openevolve = "openevolve" in read_text(self._evaluator)
            thresholds = OPENEVOLVE_THRESHOLDS if for_openevolve else _SKYDISCOVER_THRESHOLDS
        readable = tuple(str(expand_home(path).resolve()) for path in self.settings.readable)
        pinned = {"thresholds": thresholds, "extension": self.language.extension, "readable": readable}
        return self.settings.model_copy(update=pinned)

    def evaluate(self, job: Job, sandbox: Sandbox) -> Result:
        request = {
            "name": f"evolved_program{self.language.extension}",
            "evaluator": str(self._evaluator.relative_to(self.folder)),
            "source": job.source,
            "seed": job.seed,
            "env": self.settings.env,
        }
        with sandbox.spawn(self._profile) as process:
            try:
                loaded = self._ask(process, request)
                if loaded.error:
                    raise UserError(f"{self._evaluator} cannot be loaded: {loaded.error}{_remedy(loaded.error)}")
                return self._run_stages(process, self._choose_stages(loaded.functions))
            except Overtime:
                return self._too_slow
            except Died as death:
                return Result.failure("error", process.describe_death(death))
            except ValidationError:
                return Result.failure("error", "the evaluator's process returned a malformed result")

    def _choose_stages(self, functions: list[str]) -> list[str]:
        """Returns the names of the functions to call, in order, given those that the evaluator defines."""
        if _STAGES[0] in functions and (self.settings.staged or "evaluate" not in functions):
            return [name for name in _STAGES if name in functions]
        for name in ("evaluate", "main"):
            if name in functions:
                return [name]
        raise UserError(f"{self._evaluator} must define evaluate(program_path), which returns a dict of metrics")

    def _run_stages(self, process: SandboxedProcess, stages: list[str]) -> Result:
        """Calls the stages until one fails or misses its threshold. Later stages' metrics override earlier ones."""
        metrics: dict[str, Any] = {}
        artifacts: dict[str, Any] = {}
        thresholds = [*(self.settings.thresholds or ()), math.inf]
        for stage, threshold in zip(stages, thresholds, strict=False):
            answer = self._ask(process, stage)
            if answer.error:
                return Result.failure("error", answer.error[:LONGEST_FEEDBACK])
            metrics |= answer.metrics
            artifacts |= answer.artifacts
            # Only this stage's own answer counts here, so that an earlier stage's score cannot hide a crash.
            if failure := reported_failure(answer.metrics, answer.artifacts):
                return read_failure(*failure, answer.metrics, artifacts)
            result = read_metrics(metrics, artifacts, self.settings.feature_dimensions)
            if result.score is None or result.score < threshold:
                break
        return result

    def _ask(self, process: SandboxedProcess, message: object) -> _Answer:
        process.reset_clock()
        return _Answer.model_validate_json(process.ask(json.dumps(message).encode(), int(self.settings.timeout * 1e6)))

    @property
    def _too_slow(self) -> Result:
        return Result.failure("timeout", f"it took over {self.settings.timeout:g} s")

    @property
    def _folders(self) -> list[Path]:
        return list(dict.fromkeys([self.folder, self._evaluator.parent]))

    @property
    def _private(self) -> list[Path]:
        return [path for folder in self._folders for path in layout.private_entries(folder)]

    @property
    def _caps(self) -> Caps:
        return Caps(self.settings.memory_mb, self.settings.processes, self.settings.disk_mb, output_mb=64)

    @cached_property
    def _profile(self) -> Profile:
        return Profile(
            "evolve.tasks.folders.runner:serve",
            warm_up="evolve.tasks.folders.runner:warm_up",
            preloaded=layout.worth_preloading([self._evaluator, *self._starts[:1]]),
            libraries=layout.libraries(self._folders),
            packages=("evolve",),  # for `evolve.state`, also in a subprocess
            readable=(str(self.folder), *self.settings.readable),
            private=tuple(map(str, self._private)),
            mirrored=tuple(map(str, self._folders)),
            subprocesses=True,
            caps=self._caps,
        )


def _remedy(error: str) -> str:
    """Returns advice to append to the error of an evaluator that cannot be loaded, or an empty text."""
    if error.startswith("ModuleNotFoundError"):
        return "; install it beside othello-arena"
    if error.startswith("PermissionError"):
        return "; name files outside the folder in task.readable"
    return ""
