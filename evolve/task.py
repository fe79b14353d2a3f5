"""What a task brings to the loop, and how tasks are found."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic

from rich.console import RenderableType

from evolve.errors import UserError
from evolve.executor import Executor, all_of
from evolve.grammar import Grammar
from evolve.languages import PYTHON, Language
from evolve.machine import require_scratch_space
from evolve.parcels import Parcel
from evolve.records import Job, Program, Result, Rival
from evolve.sandbox import Sandbox
from evolve.settings import S, Section, validate

if TYPE_CHECKING:
    from evolve.report.page import Picture
    from evolve.run import Run


@dataclass(frozen=True)
class Check:
    """A line of `evolve doctor`. `ok` is None for something optional that is absent."""

    name: str
    ok: bool | None
    detail: str


class Task(ABC, Generic[S]):
    """Register a subclass under the entry-point group `evolve.tasks`. Its docstring's first line describes it."""

    Settings: ClassVar[type[Section]] = Section
    entry: ClassVar[str] = ""
    """The function that every program defines."""
    vocabulary: Grammar | None = None
    """The terms that mutation may write between a program's TERMS markers."""
    language: Language = PYTHON
    templates: ClassVar[Path | None] = None
    """A folder of Jinja templates that replace the general ones of the same names."""
    defaults: ClassVar[Mapping[str, Any]] = {}
    """Settings of the run, under dotted keys, that suit this task."""
    rivals: ClassVar[int] = 0
    """How many best programs, past and present, a job brings along, for a task that judges by comparison."""
    holds_out: ClassVar[bool] = True
    """Whether it has cases that selection never sees, for a job with `holdout`."""
    minutes: ClassVar[float] = 4.5
    """The length of a run that is given no budget."""
    checks: ClassVar[tuple[Callable[[], Check], ...]] = ()
    """What `evolve doctor` should try."""
    elsewhere = False
    """Set before `prepare`: candidates will run in a container or on a cluster, whose tools are not this machine's."""

    def __init__(self, settings: S) -> None:
        self.settings = settings

    @abstractmethod
    def starts(self) -> Mapping[str, str]:
        """Starting programs by name. The first is the default."""

    @abstractmethod
    def brief(self) -> str:
        """What a model is told about the task."""

    @abstractmethod
    def evaluate(self, job: Job, sandbox: Sandbox) -> Result:
        """Judge a program, in a worker. Raise `Fault` for a failure that is not the program's."""

    def prepare(self, say: Callable[[str], None]) -> S:
        """Check what this machine has, before any work. Returns the settings with nothing left to depend on it."""
        return self.settings

    @property
    def gpu(self) -> bool:
        """Whether a job needs a GPU to itself. On a cluster, `prepare` then runs on a node that has one."""
        return False

    def files(self) -> Parcel | None:
        """For a task that is a folder: what must go with it to another machine."""
        return None

    def complete(self, code: str) -> str:
        """The whole program, given the code in a model's reply."""
        return code

    async def conclude(self, run: "Run", executor: Executor) -> RenderableType | None:
        """Any closing work of a run, and what to show of it."""
        return None

    @property
    def rating_label(self) -> str:
        """What `ratings` measures, for a study's axes. Ratings under different labels are never compared."""
        return "held-out score" if self.holds_out else "score"

    async def ratings(self, programs: Sequence[Program], run: "Run", executor: Executor) -> list[float | None]:
        """For a study, a figure that compares across runs, where more is better; None for a program that fails.

        The programs are some of the run's best so far, in order, and the last is its best.
        """
        if not self.holds_out:
            return [program.score for program in programs]
        settings, starts = run.settings, run.store.top(1, starts_only=True) if self.rivals else []
        rivals = tuple(Rival(start.id, start.source, start.score) for start in starts)  # the one that all runs share

        async def held_out(program: Program) -> float | None:
            name = executor.name_for(settings.task_name)
            job = Job(name, program.source, settings.task_settings, settings.seed, True, rivals=rivals)
            stored = None if rivals else run.store.result(program.id, holdout=True)
            return (stored or await executor.run(do_job, job)).score

        return await all_of(map(held_out, programs))

    def milestone(self, before: Result, after: Result) -> str:
        """A few words for the report's charts, if the new best program did something that the last one did not."""
        return ""

    def pictures(self, run: "Run") -> "Iterable[Picture]":
        """The task's own sections of the report, for a run that has a best program."""
        return ()


@cache
def registered() -> dict[str, EntryPoint]:
    return {point.name: point for point in sorted(entry_points(group="evolve.tasks"), key=lambda point: point.name)}


def task_class(name: str) -> type[Task[Any]]:
    if name not in registered():
        raise UserError(f"there is no task {name!r}; choose from {', '.join(registered())}, or give a task's folder")
    found: type[Task[Any]] = registered()[name].load()
    return found


def is_folder(name: str) -> bool:
    return name not in registered() and Path(name).is_dir()


def load_task(name: str, settings: Mapping[str, Any]) -> Task[Any]:
    if is_folder(name):
        from evolve.folders.script import ScriptTask
        from evolve.folders.task import FolderSettings, FolderTask

        chosen = validate(FolderSettings, settings, "task.")
        return (ScriptTask if chosen.dockerfile else FolderTask)(chosen, Path(name))
    found = task_class(name)
    return found(validate(found.Settings, settings, "task."))


def executor_for(task: Task[Any], workers: int | None, sandbox: str, ray: str | None) -> Executor:
    return Executor(workers, sandbox, ray, gpu=task.gpu, files=task.files() if ray else None)


def do_job(sandbox: Sandbox, job: Job) -> Result:
    """What a worker runs."""
    require_scratch_space()
    result = _loaded(job.task, json.dumps(job.settings)).evaluate(job, sandbox)
    if result.status != "ok":
        require_scratch_space(result.message + result.feedback)
    return result


def prepare_task(sandbox: Sandbox, name: str, settings: Mapping[str, Any]) -> tuple[Any, list[str]]:
    """`Task.prepare` on a worker, and what it said."""
    said: list[str] = []
    return load_task(name, settings).prepare(said.append), said


@lru_cache(maxsize=4)
def _loaded(name: str, settings: str) -> Task[Any]:
    return load_task(name, json.loads(settings))
