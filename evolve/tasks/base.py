"""The interface of a task: what it brings to the loop."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic

from evolve.config.settings import S, Section
from evolve.execution.concurrency import gather
from evolve.execution.executor import Executor
from evolve.records import Job, Picture, Program, Result, Rival
from evolve.sandbox import Profile, Sandbox
from evolve.source.grammar import Grammar
from evolve.source.languages import PYTHON, Language
from evolve.storage.run import Run
from evolve.system.bundles import FileBundle

if TYPE_CHECKING:  # every worker imports this file, and would start more slowly with rich
    from rich.console import RenderableType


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
    """Settings for a new run of this task, under dotted keys. A stored run keeps the settings that it has."""
    non_scoring_settings: ClassVar[tuple[str, ...]] = ()
    """Its settings that have no effect on a score. All others are part of the judge."""
    rivals: int = 0
    """How many best programs, past and present, a job brings along, for a task that judges by comparison."""
    rivals_only_confirm: bool = False
    """Whether its rivals serve only to confirm a new best, so that a score means the same without them."""
    holds_out: bool = True
    """Whether it has cases that selection never sees, for a job with `holdout`."""
    minutes: ClassVar[float] = 4.5
    """The length of a run that is given no budget."""
    checks: ClassVar[tuple[Callable[[], Check], ...]] = ()
    """What `evolve doctor` should try."""
    takes_projects = False
    """Whether a program may be a folder of several files."""
    may_be_noisy = False
    """Whether a run should measure its start twice, and warn if the scores differ."""
    elsewhere = False
    """Whether candidates will run in a container or on a cluster, with other tools. It is set before `prepare`."""

    def __init__(self, settings: S) -> None:
        self.settings = settings

    @abstractmethod
    def starts(self) -> Mapping[str, str]:
        """Returns the starting programs by name. The first is the default."""

    @abstractmethod
    def brief(self) -> str:
        """Returns what a model is told about the task."""

    @abstractmethod
    def evaluate(self, job: Job, sandbox: Sandbox) -> Result:
        """Judge a program, in a worker. Raise `Fault` for a failure that is not the program's."""

    def prepare(self, say: Callable[[str], None]) -> S:
        """Checks the machine before any work. Returns the settings with every `auto` value resolved for it."""
        return self.settings

    @property
    def gpu(self) -> bool:
        """Whether a job needs a GPU to itself. On a cluster, `prepare` then runs on a node that has one."""
        return False

    @property
    def scores_by_comparison(self) -> bool:
        """Whether a score depends on the rivals that the program met."""
        return self.rivals > 0 and not self.rivals_only_confirm

    def files(self) -> FileBundle | None:
        """Returns the files that must go to another machine with a task that is a folder."""
        return None

    def judge_files(self) -> Mapping[str, Path]:
        """Returns the files that decide a score, by name. A run refuses to resume once one of them has changed."""
        return {}

    def private_paths(self) -> Sequence[Path]:
        """Returns the files and folders that a coding agent may never read, such as held-out data."""
        return ()

    def public_files(self, pattern: str) -> Mapping[str, Path]:
        """Returns the task's files that match a pattern and that a prompt may show, by name."""
        return {}

    def learning_profile(self) -> Profile | None:
        """Returns the sandbox for a program's learning step, whose entry is `serve_learning`, if programs may learn."""
        return None

    def operators(self, source: str) -> Mapping[str, float]:
        """Returns the task's own mutation operators that apply to a program, each with how often to draw it."""
        return {}

    async def mutate(self, operator: str, text: str, seed: int, executor: Executor) -> tuple[str, str] | None:
        """Applies one of `operators` to a program, which comes with its state.

        Returns the child's source and the change in words, or None if the operator finds nothing to change.
        """
        return None

    def complete(self, code: str) -> str:
        """Returns the whole program, given the code in a model's reply."""
        return code

    async def conclude(self, run: Run, executor: Executor) -> "RenderableType | None":
        """Does any closing work of a run, and returns what to show of it."""
        return None

    @property
    def rating_label(self) -> str:
        """What `ratings` measures, for a study's axes. Ratings under different labels are never compared."""
        return "held-out score" if self.holds_out else "score"

    async def ratings(self, programs: Sequence[Program], run: Run, executor: Executor) -> list[float | None]:
        """Rates programs for a study, on a scale that all runs share. More is better, and a failure gets None.

        The programs are some of the run's best so far, in order, and the last is its best.
        """
        if not self.holds_out:
            return [program.score for program in programs]
        settings = run.settings
        starts = run.store.top(1, starts_only=True) if self.scores_by_comparison else []
        rivals = tuple(
            Rival(start.id, run.text_of(start), start.score) for start in starts
        )  # all runs share this rival

        async def held_out(program: Program) -> float | None:
            job = Job(
                settings.task_name, run.text_of(program), settings.task_settings, settings.seed, True, rivals=rivals
            )
            stored = None if rivals else run.store.result(program.id, holdout=True)
            return (stored or await executor.evaluate(job)).score

        return await gather(map(held_out, programs))

    def milestone(self, before: Result, after: Result) -> str:
        """Returns a few words for the report's charts, if a new best program did what the last one did not."""
        return ""

    def pictures(self, run: Run) -> Iterable[Picture]:
        """Returns the task's own sections of the report, for a run that has a best program."""
        return ()
