"""The task for a folder that holds a Python evaluator."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from evolve import project
from evolve.config.settings import ModelSettings
from evolve.errors import Fault, UserError
from evolve.providers import broker
from evolve.providers.endpoints import Endpoint, endpoint_of
from evolve.records import Job, Result, Usage
from evolve.sandbox import STARTUP_FOLDER, Died, Overtime, Profile, Sandbox, SandboxedProcess
from evolve.source.languages import Language
from evolve.storage.project_folders import read_folder
from evolve.system.bundles import FileBundle
from evolve.system.files import expand_home, read_text
from evolve.tasks.base import Task
from evolve.tasks.folders import advice, environment, layout, parent_files, profiles, stages
from evolve.tasks.folders.contents import Contents
from evolve.tasks.folders.judge_files import judge_files
from evolve.tasks.folders.scores import summary, with_printed_crash
from evolve.tasks.folders.settings import FolderSettings
from evolve.tasks.repeats import ADDED_METRICS, COUNT, measure_repeatedly

_SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"


class FolderTask(Task[FolderSettings]):
    """The evaluator runs in the sandbox with its candidate, in a scratch folder that imitates the task's."""

    Settings = FolderSettings
    non_scoring_settings = ("brief",)
    rivals_only_confirm = True
    find_evaluator = staticmethod(layout.find_evaluator)

    def __init__(self, settings: FolderSettings, folder: Path) -> None:
        super().__init__(settings)
        self.folder = folder.resolve()
        evaluator, starts = self.find_evaluator(self.folder), layout.find_starts(self.folder)
        examples = [*starts, Path(settings.solution_path or "")]
        self.language = Language(settings.extension or examples[0].suffix.lower() or ".py")
        self.holds_out = settings.dockerfile or layout.evaluates_holdout(evaluator)
        self._contents = Contents(self.folder, evaluator, starts, self.holds_out)
        self.takes_projects = not settings.dockerfile
        self.rivals = 1 if settings.repeats > 1 else 0
        self.may_be_noisy = settings.repeats == 1 and not settings.model  # a second call of a model would cost tokens

    @property
    def gpu(self) -> bool:
        return self.settings.gpu

    def starts(self) -> Mapping[str, str]:
        folders = {path.name: read_folder(path)[0] for path in self._contents.starts if path.is_dir()}
        extension = self.language.extension
        return folders or {
            path.name: read_text(path) for path in self._contents.starts if path.suffix.lower() == extension
        }

    def files(self) -> FileBundle:
        above = parent_files.for_a_copy(self.folder, self.settings.parent_files)
        return FileBundle({".": self.folder, **above}, self._contents.private)

    def judge_files(self) -> Mapping[str, Path]:
        evolving = [path for path in self._contents.starts if path.is_dir()]
        files = judge_files(self.folder, [*self._contents.private, *evolving], self.settings.readable)
        files |= {f"../{name}": path for name, path in self._parent_files.items()}
        return files | {str(path.relative_to(self.folder)): path for path in self._contents.start_data.values()}

    def private_paths(self) -> Sequence[Path]:
        return [*self._contents.private, *self._contents.held_out]

    def public_files(self, pattern: str) -> Mapping[str, Path]:
        if not pattern or pattern.startswith("/") or ".." in Path(pattern).parts:
            return {}
        hidden = self.private_paths()
        found = {path.relative_to(self.folder): path.resolve() for path in sorted(self.folder.glob(pattern))}
        return {
            str(name): path
            for name, path in found.items()
            if path.is_file() and path.is_relative_to(self.folder) and not any(map(path.is_relative_to, hidden))
        }

    def learning_profile(self) -> Profile | None:
        if not self.language.is_python or self.settings.dockerfile or self.settings.has_own_python:
            return None
        return profiles.for_learning(self._profile)

    def brief(self) -> str:
        settings = self.settings
        has_our_libraries = self.language.is_python and not (settings.has_own_python or settings.dockerfile)
        libraries = " numpy, SciPy and numba are installed." if has_our_libraries else ""
        return f"{settings.brief} One whole evaluation may take {settings.timeout:g} s.{libraries}"

    def prepare(self, say: Callable[[str], None]) -> FolderSettings:
        settings, source = self.settings, read_text(self._contents.evaluator)
        thresholds = settings.thresholds
        if thresholds is None:
            thresholds = stages.OPENEVOLVE_THRESHOLDS if "openevolve" in source else stages.SKYDISCOVER_THRESHOLDS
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
            _endpoint(settings.model, settings.model_url, settings.timeout).headers()  # refuses a key that is not set
        if interpreter := self._python(say):
            environment.folders_of(interpreter)  # refuses what is not a Python
        for name in environment.withheld(source, [*settings.env, *(broker.VARIABLES if settings.model else ())]):
            remedy = "task.model=NAME, and it gets a stand-in" if name in broker.VARIABLES else f"task.env={name}"
            say(f"warning: the evaluator reads {name}, which the sandbox withholds; to pass it, add --set {remedy}")
        for warning in advice.about_home(source, settings):
            say(warning)
        if (self.folder / layout.HELD_OUT).is_dir() and not self.holds_out:
            say(f"warning: candidates can read {layout.HELD_OUT}/, because the evaluator defines no evaluate_holdout")
        return settings.model_copy(update=pinned)

    def evaluate(self, job: Job, sandbox: Sandbox) -> Result:
        spent: list[Usage] = []

        def measure(seed: int) -> Result:
            result = self.measure(replace(job, seed=seed), sandbox)
            spent.extend(result.usage)
            return result

        result = (
            measure_repeatedly(measure, job, self.settings.repeats) if self.settings.repeats > 1 else measure(job.seed)
        )
        if COUNT in result.metrics and self.settings.repeats > 1:
            own = {name: value for name, value in result.metrics.items() if name not in ADDED_METRICS}
            result = replace(result, message=f"{summary(own)} ({result.message})")
        return _without_secrets(replace(result, usage=tuple(spent)), environment.secrets(self.settings.env))

    def measure(self, job: Job, sandbox: Sandbox) -> Result:
        """Evaluates a program once."""
        settings, variables = self.settings, environment.variables(self.settings.env)
        profile = self._holdout_profile if job.holdout else self._profile
        if self.settings.has_own_python and sandbox.name == "docker":
            raise UserError("task.python and task.install need the sandbox landlock; under Docker, use a Dockerfile")
        if not settings.model:
            return self._measure_in(profile, variables, job, sandbox)
        server = _shared_broker(settings.model, settings.model_url, settings.timeout)
        account = broker.Account(settings.model_tokens)
        with server.serving(account) as addresses:
            profile = replace(profile, broker_port=server.server_port)
            result = self._measure_in(profile, variables | addresses, job, sandbox)
        if account.fault:
            raise Fault(f"in an evaluation, {account.fault}; see task.model and task.model_url")
        if account.refused:
            result = Result.failure(
                "error", f"it asked for over {settings.model_tokens:,} tokens, see task.model_tokens"
            )
        return replace(result, usage=tuple(account.spent))

    def _measure_in(self, profile: Profile, variables: dict[str, str], job: Job, sandbox: Sandbox) -> Result:
        if "PYTHONPATH" in variables:
            variables = variables | {"PYTHONPATH": f"{STARTUP_FOLDER}:{variables['PYTHONPATH']}"}
        request: dict[str, Any] = {
            "seed": job.seed,
            "env": variables,
            "script": self.settings.script and not job.holdout,
        }
        request |= self._evaluator_request | self._describe_program(job.source)
        with sandbox.spawn(profile) as process:
            try:
                if python := self._python():
                    process.ask(os.fsencode(python), int(self.settings.timeout * 1e6))
                    request["env"] = {"PATH": f"{python.parent}:{_SYSTEM_PATH}"} | variables
                result = stages.run(process, self._load(process, request, job, sandbox), self.settings)
            except Overtime:
                return self._too_slow
            except Died as death:
                result = Result.failure("error", process.describe_death(death))
            except ValidationError:
                return Result.failure("error", "the evaluator's process returned a malformed result")
        result = with_printed_crash(result, process.output)
        if result.status == "ok":
            return result
        remedy = self._remedy(f"{result.message}\n{result.feedback}", sandbox, process.output)
        return replace(result, message=result.message + remedy)

    def _load(self, process: SandboxedProcess, request: dict[str, Any], job: Job, sandbox: Sandbox) -> list[str]:
        """Has the process load the evaluator, and returns the names of the functions to call."""
        evaluator = self._contents.evaluator
        loaded = stages.ask(process, request, self.settings.timeout)
        if loaded.error:
            raise UserError(f"{evaluator} cannot be loaded: {loaded.error}{self._remedy(loaded.error, sandbox)}")
        if chosen := ["evaluate_holdout"] if job.holdout else stages.choose(loaded.functions, self.settings.staged):
            return chosen
        raise UserError(f"{evaluator} must define evaluate(program_path), which returns a dict of metrics")

    @cached_property
    def _evaluator_request(self) -> dict[str, Any]:
        """The part of the runner's first message that says where the evaluator and its imports are."""
        outside = self.settings.readable if parent_files.changes_import_path(self._contents.evaluator) else ()
        copied = {} if str(self.folder.parent) in outside else self._parent_files
        return {
            "evaluator": str(self._contents.evaluator.relative_to(self.folder)),
            "parent_files": {name: read_text(path) for name, path in copied.items()},
            "import_last": [path for path in outside if Path(path).is_dir()],
        }

    def _describe_program(self, source: str) -> dict[str, Any]:
        if not project.is_project(source):
            return {"name": f"evolved_program{self.language.extension}", "source": source}
        files = {file.name: file.text for file in project.files_of(source).values()}
        return {
            "name": "evolved_program",
            "files": files,
            "data": {n: str(p) for n, p in self._contents.start_data.items()},
        }

    def _remedy(self, error: str, sandbox: Sandbox, output: str = "") -> str:
        return advice.remedy(error, self._contents, self.settings, sandbox.name, output)

    @property
    def _too_slow(self) -> Result:
        return Result.failure("timeout", f"it took over {self.settings.timeout:g} s")

    @property
    def _parent_files(self) -> dict[str, Path]:
        return parent_files.locate(self.folder, self.settings.parent_files)

    def _python(self, say: Callable[[str], None] = lambda text: None) -> Path | None:
        """Returns the evaluator's own interpreter, if it has one. With `task.install`, the first call makes it."""
        given = environment.find_python(self.settings.python) if self.settings.python else None
        if not self.settings.install:
            return given
        if not self._contents.requirements:
            raise UserError(f"there is nothing to install: {self.folder} has no requirements.txt or pyproject.toml")
        return environment.installed_python(self._contents.requirements, given, say)

    @cached_property
    def _profile(self) -> Profile:
        return profiles.for_selection(self._holdout_profile, self._contents)

    @cached_property
    def _holdout_profile(self) -> Profile:
        return profiles.for_holdout(self._contents, self.settings, self._python())


def _endpoint(model: str, url: str | None, timeout: float) -> Endpoint:
    return endpoint_of(model, ModelSettings(base_url=url, timeout=timeout))


@cache
def _shared_broker(model: str, url: str | None, timeout: float) -> broker.Broker:
    """Returns this process's broker for a model. It keeps its port, so one fork server serves every evaluation."""
    return broker.Broker(_endpoint(model, url, timeout))


def _without_secrets(result: Result, secrets: Mapping[str, str]) -> Result:
    """Returns the result with the value of each variable replaced by its name, wherever the evaluator printed it."""

    def clean(text: Any) -> Any:
        for name, value in secrets.items():
            text = text.replace(value, f"[{name}]") if isinstance(text, str) else text
        return text

    metrics = {clean(name): clean(value) for name, value in result.metrics.items()}
    return replace(result, metrics=metrics, message=clean(result.message), feedback=clean(result.feedback))
