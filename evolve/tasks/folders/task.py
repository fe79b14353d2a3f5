"""The task for a folder that holds a Python evaluator."""

import json
import math
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, StrictBool, StrictFloat, StrictInt, ValidationError

from evolve import project
from evolve.errors import Fault, UserError
from evolve.records import Job, Result, Usage
from evolve.sandbox import STARTUP_FOLDER, Caps, Died, Overtime, Profile, Sandbox, SandboxedProcess, explain_refusal
from evolve.source.languages import Language
from evolve.storage.project_folders import read_folder
from evolve.system.bundles import FileBundle
from evolve.system.files import expand_home, read_text
from evolve.tasks.base import Task
from evolve.tasks.folders import broker, environment, layout
from evolve.tasks.folders.judge_files import judge_files
from evolve.tasks.folders.scores import LONGEST_FEEDBACK, read_failure, read_metrics, reported_failure, summary
from evolve.tasks.folders.settings import FolderSettings
from evolve.tasks.repeats import ADDED_METRICS, COUNT, measure_repeatedly

_STAGES = ("evaluate_stage1", "evaluate_stage2", "evaluate_stage3")
OPENEVOLVE_THRESHOLDS = (0.5, 0.75)
_SKYDISCOVER_THRESHOLDS = (0.3, 0.6)
_SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"

_Scalar = StrictBool | StrictInt | StrictFloat | str | None


class _Answer(BaseModel):
    error: str = ""
    functions: list[str] = []
    metrics: dict[str, _Scalar] = {}
    artifacts: dict[str, _Scalar] = {}


class FolderTask(Task[FolderSettings]):
    """The evaluator runs in the sandbox with its candidate, in a scratch folder that imitates the task's."""

    Settings = FolderSettings
    non_scoring_settings = ("brief",)
    find_evaluator = staticmethod(layout.find_evaluator)

    def __init__(self, settings: FolderSettings, folder: Path) -> None:
        super().__init__(settings)
        self.folder = folder.resolve()
        self._evaluator = self.find_evaluator(self.folder)
        self._starts = layout.find_starts(self.folder)
        self.language = Language(
            settings.extension or next((path.suffix.lower() for path in self._starts), "") or ".py"
        )
        self.holds_out = settings.dockerfile or layout.evaluates_holdout(self._evaluator)
        self.takes_projects = not settings.dockerfile
        self.rivals = 1 if settings.repeats > 1 else 0
        self.may_be_noisy = settings.repeats == 1 and not settings.model  # a second call of a model would cost tokens

    @property
    def gpu(self) -> bool:
        return self.settings.gpu

    def starts(self) -> Mapping[str, str]:
        folders = {path.name: read_folder(path)[0] for path in self._starts if path.is_dir()}
        extension = self.language.extension
        return folders or {path.name: read_text(path) for path in self._starts if path.suffix.lower() == extension}

    def files(self) -> FileBundle:
        return FileBundle({".": self.folder}, self._private)

    def judge_files(self) -> Mapping[str, Path]:
        evolving = [path for path in self._starts if path.is_dir()]
        files = judge_files(self.folder, [*self._private, *evolving], self.settings.readable)
        return files | {str(path.relative_to(self.folder)): path for path in self._start_data.values()}

    def public_files(self, pattern: str) -> Mapping[str, Path]:
        if not pattern or pattern.startswith("/") or ".." in Path(pattern).parts:
            return {}
        hidden = [*self._private, *self._held_out]
        found = {path.relative_to(self.folder): path.resolve() for path in sorted(self.folder.glob(pattern))}
        return {
            str(name): path
            for name, path in found.items()
            if path.is_file() and path.is_relative_to(self.folder) and not any(map(path.is_relative_to, hidden))
        }

    def learning_profile(self) -> Profile | None:
        if not self.language.is_python or self.settings.dockerfile or self._has_own_python:
            return None
        return replace(self._profile, entry="evolve.tasks.folders.runner:learn")

    def brief(self) -> str:
        return f"{self.settings.brief} An evaluation may take {self.settings.timeout:g} s."

    def prepare(self, say: Callable[[str], None]) -> FolderSettings:
        settings, source = self.settings, read_text(self._evaluator)
        thresholds = settings.thresholds
        if thresholds is None:
            thresholds = OPENEVOLVE_THRESHOLDS if "openevolve" in source else _SKYDISCOVER_THRESHOLDS
        readable = tuple(str(expand_home(path).resolve()) for path in settings.readable)
        python = settings.python and str(environment.find_python(settings.python))
        pinned = {
            "thresholds": thresholds,
            "extension": self.language.extension,
            "readable": readable,
            "python": python,
        }
        environment.variables(settings.env)  # refuses a name that is not set
        if settings.model:
            broker.require_a_server(settings.model, settings.model_url)
        if interpreter := self._python(say):
            environment.folders_of(interpreter)  # refuses what is not a Python
        for name in environment.withheld(source, [*settings.env, *(broker.VARIABLES if settings.model else ())]):
            remedy = "task.model=NAME, and it gets a stand-in" if name in broker.VARIABLES else f"task.env={name}"
            say(f"warning: the evaluator reads {name}, which the sandbox withholds; to pass it, add --set {remedy}")
        if (self.folder / layout.HELD_OUT).is_dir() and not self.holds_out:
            say(f"warning: candidates can read {layout.HELD_OUT}/, because the evaluator defines no evaluate_holdout")
        return settings.model_copy(update=pinned)

    def evaluate(self, job: Job, sandbox: Sandbox) -> Result:
        spent: list[Usage] = []

        def measure(seed: int) -> Result:
            result = self.measure(replace(job, seed=seed), sandbox)
            spent.extend(filter(None, [result.usage]))
            return result

        result = (
            measure_repeatedly(measure, job, self.settings.repeats) if self.settings.repeats > 1 else measure(job.seed)
        )
        if COUNT in result.metrics and self.settings.repeats > 1:
            own = {name: value for name, value in result.metrics.items() if name not in ADDED_METRICS}
            result = replace(result, message=f"{summary(own)} ({result.message})")
        if spent:
            totals = sum(each.prompt_tokens for each in spent), sum(each.completion_tokens for each in spent)
            result = replace(result, usage=Usage(spent[0].model, *totals))
        return _without_secrets(result, environment.secrets(self.settings.env))

    def measure(self, job: Job, sandbox: Sandbox) -> Result:
        """Evaluates a program once."""
        settings, variables = self.settings, environment.variables(self.settings.env)
        profile = self._holdout_profile if job.holdout else self._profile
        if self._has_own_python and sandbox.name == "docker":
            raise UserError("task.python and task.install need the sandbox landlock; under Docker, use a Dockerfile")
        if not settings.model:
            return self._measure_in(profile, variables, job, sandbox)
        server = broker.shared_broker(settings.model, settings.model_url, settings.timeout)
        with server.account(settings.model_tokens) as account:
            profile = replace(profile, broker_port=server.server_port)
            result = self._measure_in(profile, variables | server.variables(account), job, sandbox)
        if account.fault:
            raise Fault(f"{account.fault.strip()}; check task.model, task.model_url and the key")
        if account.refused:
            result = Result.failure(
                "error", f"it asked for over {settings.model_tokens:,} tokens, see task.model_tokens"
            )
        return replace(result, usage=account.usage(settings.model))

    def _measure_in(self, profile: Profile, variables: dict[str, str], job: Job, sandbox: Sandbox) -> Result:
        if "PYTHONPATH" in variables:
            variables = variables | {"PYTHONPATH": f"{STARTUP_FOLDER}:{variables['PYTHONPATH']}"}
        request: dict[str, Any] = {"evaluator": str(self._evaluator.relative_to(self.folder))}
        request |= {"seed": job.seed, "env": variables, **self._describe_program(job.source)}
        with sandbox.spawn(profile) as process:
            try:
                if python := self._python():
                    process.ask(os.fsencode(python), int(self.settings.timeout * 1e6))
                    request["env"] = {"PATH": f"{python.parent}:{_SYSTEM_PATH}"} | variables
                loaded = self._ask(process, request)
                if loaded.error:
                    raise UserError(
                        f"{self._evaluator} cannot be loaded: {loaded.error}{self._remedy(loaded.error, sandbox)}"
                    )
                stages = ["evaluate_holdout"] if job.holdout else self._choose_stages(loaded.functions)
                result = self._run_stages(process, stages)
            except Overtime:
                return self._too_slow
            except Died as death:
                result = Result.failure("error", process.describe_death(death))
            except ValidationError:
                return Result.failure("error", "the evaluator's process returned a malformed result")
        if result.status == "ok":
            return result
        return replace(result, message=result.message + self._remedy(f"{result.message}\n{result.feedback}", sandbox))

    def _describe_program(self, source: str) -> dict[str, Any]:
        if not project.is_project(source):
            return {"name": f"evolved_program{self.language.extension}", "source": source}
        files = {file.name: file.text for file in project.files_of(source).values()}
        return {"name": "evolved_program", "files": files, "data": {n: str(p) for n, p in self._start_data.items()}}

    def _remedy(self, error: str, sandbox: Sandbox) -> str:
        """Returns advice to append to an error, or an empty text."""
        if "ModuleNotFoundError" in error and not self._has_own_python:
            if self._requirements:
                return f"; to install {self._requirements.name} into an environment of its own, add --install"
            return "; install it beside othello-arena, or name an environment that has it with --set task.python=FOLDER"
        if layout.HELD_OUT in error and self._held_out and ("PermissionError" in error or "FileNotFoundError" in error):
            return f"; the sandbox shows {layout.HELD_OUT}/ only to evaluate_holdout"
        refusal = "" if sandbox.name == "none" else explain_refusal(error)
        return refusal and f"\n{refusal}"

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

    @property
    def _held_out(self) -> list[Path]:
        paths = (folder / layout.HELD_OUT for folder in self._folders if self.holds_out)
        return [each for path in paths if path.exists() for each in dict.fromkeys((path, path.resolve()))]

    @cached_property
    def _start_data(self) -> dict[str, Path]:
        """The files of a starting folder that are not text, by their names in it. Every version gets them."""
        return {name: start / name for start in self._starts[:1] if start.is_dir() for name in read_folder(start)[1]}

    @cached_property
    def _requirements(self) -> Path | None:
        return environment.find_requirements([*self._folders, *filter(Path.is_dir, self._starts[:1])])

    @property
    def _has_own_python(self) -> bool:
        return bool(self.settings.python or self.settings.install)

    def _python(self, say: Callable[[str], None] = lambda text: None) -> Path | None:
        """Returns the evaluator's own interpreter, if it has one. With `task.install`, the first call makes it."""
        given = environment.find_python(self.settings.python) if self.settings.python else None
        if not self.settings.install:
            return given
        if not self._requirements:
            raise UserError(f"there is nothing to install: {self.folder} has no requirements.txt or pyproject.toml")
        return environment.installed_python(self._requirements, given, say)

    @cached_property
    def _profile(self) -> Profile:
        everything = self._holdout_profile
        return replace(everything, private=(*everything.private, *map(str, self._held_out)))

    @cached_property
    def _holdout_profile(self) -> Profile:
        profile = Profile(
            "evolve.tasks.folders.runner:serve",
            warm_up="evolve.tasks.folders.runner:stand_in_for_peers",
            preloaded=layout.worth_preloading([self._evaluator, *self._starts[:1]]),
            libraries=layout.libraries(self._folders),
            packages=("evolve",),  # for `evolve.state`, also in a subprocess
            readable=(str(self.folder), *self.settings.readable),
            private=tuple(map(str, self._private)),
            mirrored=tuple(map(str, self._folders)),
            subprocesses=True,
            gpu=self.settings.gpu,
            caps=self._caps,
        )
        if not (python := self._python()):
            return profile
        readable = (*profile.readable, *environment.folders_of(python))
        return replace(profile, entry="evolve.tasks.folders.runner:hand_over", preloaded=(), readable=readable)


def _without_secrets(result: Result, secrets: Mapping[str, str]) -> Result:
    """Returns the result with the value of each variable replaced by its name, wherever the evaluator printed it."""

    def clean(text: Any) -> Any:
        for name, value in secrets.items():
            text = text.replace(value, f"[{name}]") if isinstance(text, str) else text
        return text

    metrics = {clean(name): clean(value) for name, value in result.metrics.items()}
    return replace(result, metrics=metrics, message=clean(result.message), feedback=clean(result.feedback))
