"""A run on disk: a folder with its settings, its database and its best program."""

import fcntl
import os
import re
import shutil
import tarfile
import time
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, Self

from evolve import project, state
from evolve.config.reading import read_config
from evolve.config.settings import Settings, dump_settings, load_settings
from evolve.errors import Fault, UserError
from evolve.pareto import Front
from evolve.records import Program, Result
from evolve.source.languages import Language
from evolve.storage.project_folders import write_folder
from evolve.storage.reserve import folder_is_gone
from evolve.system.bundles import FileBundle, unpack
from evolve.system.files import LARGEST_FILE, read_text, write_atomically

SETTINGS, DATABASE, BEST, REPORT = "settings.yaml", "run.db", "best", "report.html"
TASK_COPY = "task.tar"
RUNS = Path("runs")
RUN_AT_ID = re.compile(r"(.+)@#?([0-9]{1,15})")

_LARGEST_COPY_MB = 100
_LOCK_RETRY_SECONDS = 0.2


@dataclass(frozen=True)
class Measure:
    """What `status` shows of a result."""

    score: float | None
    metrics: dict[str, Any]
    message: str

    @classmethod
    def of(cls, result: Result) -> "Measure":
        return cls(result.score, result.metrics, result.message)


@dataclass(frozen=True)
class Standing(Measure):
    """A program's result in selection, which tends to be too high, and on the cases that selection never saw."""

    id: int
    holdout: Measure | None


@dataclass(frozen=True)
class RunStatus:
    """How a run stands. Children that were proposed, but neither evaluated nor failed, wait for a resumption."""

    run: str
    task: str
    proposed: int
    evaluated: int
    failed: int
    tokens: int
    cost: float | None
    """The cost of all the tokens, or None unless all of them have a price."""
    seconds: float
    start: Standing | None
    best: Standing | None
    trials: int = 0
    """The trial evaluations that proposers asked for."""
    closing_seconds: float = field(default=0.0, compare=False)
    """The time that this call spent after the search, which `seconds` leaves out. It is not stored."""
    front: tuple[Standing, ...] = ()
    """With `search.objectives`, the programs that no other beats in every objective."""
    stopped: str = ""
    """Why the search last ended, such as `iterations`, `minutes` or `target_score`."""
    known_cost: float = 0.0
    """The cost of the tokens that have a price."""
    unpriced: tuple[str, ...] = ()
    """The models whose tokens have none."""

    @property
    def best_source(self) -> str:
        """The text of the best program, read from the run's folder."""
        return read_program(f"{self.run}@{self.best.id}" if self.best else self.run)[1]


class Run:
    """An open run. It may have one writer and any number of readers, and a reader never changes the folder.

    The settings file is written first, and is what makes a folder a run.
    """

    def __init__(self, path: Path, *, write: bool = False) -> None:
        from evolve.storage.store import Store  # SQLAlchemy is slow to import, and workers never open a run

        if not (path / SETTINGS).is_file():
            raise UserError(f"{path} is not a run: it has no {SETTINGS}. Runs are under runs/ unless --out was given")
        self.path = path
        self.settings = load_settings(read_config(path / SETTINGS))
        if "name" not in self.settings.task:
            raise UserError(f"{path / SETTINGS} has lost its task's name; put back task.name")
        self._require_a_database()
        if write and not os.access(path, os.W_OK):
            raise UserError(f"{path} is read-only; to search on, make a new run from it with `evolve fork`")
        self._lock = lock(path) if write else None
        try:
            if write and not (path / DATABASE).exists():  # built aside, so that no reader meets half a schema
                draft = path / f".{DATABASE}.new"
                Store(draft).close()
                draft.replace(path / DATABASE)
            self.store = Store(path / DATABASE, write=write)
        except BaseException:
            self._unlock()
            raise
        self._origin: float | None = None
        self._saved_best = ""
        """The project that this writer last put in the best program's folder."""

    @classmethod
    def create(cls, path: Path, settings: Settings) -> Self:
        if (path / SETTINGS).exists():
            raise UserError(f"{path} already holds a run; continue it with `evolve resume`, or give another --out")
        try:
            path.mkdir(parents=True, exist_ok=True)
            if any(not entry.name.startswith(".") for entry in path.iterdir()):
                raise UserError(f"{path} is not empty; give a new folder as --out")
            write_atomically(path / SETTINGS, dump_settings(settings))
        except OSError as error:
            raise UserError(f"cannot make a run in {path}: {error.strerror}") from None
        return cls(path, write=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.store.close()
        self._unlock()

    @property
    def seconds(self) -> float:
        """How long the search has run. The writer's clock goes on from the stored time when this is first read."""
        self._origin = self._origin or time.monotonic() - self.store.seconds()
        return time.monotonic() - self._origin

    @property
    def trouble(self) -> Fault | None:
        """Why the writer should start no more work, if there is a reason."""
        return self.store.reserve.trouble or (None if self.path.is_dir() else folder_is_gone(self.path))

    def name_of(self, program_id: int) -> str:
        return f"{self.path.resolve().name}@{program_id}"

    def text_of(self, program: Program) -> str:
        """Returns a program's source together with its state: the text that is judged, played and exported."""
        packed = self.store.state(program.state)
        if packed is None:
            raise UserError(
                f"the state that {self.name_of(program.id)} learned was dropped, since it could no longer be a parent"
                " and was never the best; choose another program"
            )
        return state.attach(program.source, packed)

    def update(self, **changes: Any) -> None:
        self.settings = self.settings.model_copy(update=changes)
        write_atomically(self.path / SETTINGS, dump_settings(self.settings))

    def save_best(self, program: Program, language: Language) -> None:
        if not project.is_project(source := program.source):
            self.store.reserve.guard(write_atomically)(self.path / (BEST + language.extension), self.text_of(program))
            return
        if not self._saved_best:
            shutil.rmtree(self.path / BEST, ignore_errors=True)
        self.store.reserve.guard(write_folder)(self.path / BEST, source, self._saved_best)
        self._saved_best = source

    def best_paths(self) -> list[Path]:
        """Returns the best program's file or folder, if there is one."""
        return [*self.path.glob(f"{BEST}.*"), *self.path.glob(BEST)]

    def protect_best_file(self) -> Path | None:
        """Sets the best program's file aside if it holds something that the database does not, and says where."""
        for path in self.best_paths():
            if self._is_stored(path):
                continue
            if not self.store.top(1):
                raise self._lost_database("holds no program with a score")
            names = (self.path / f"kept-{number}-{path.name}" for number in count(1))
            return path.rename(next(name for name in names if not name.exists()))
        return None

    def keep_task(self, files: FileBundle) -> None:
        """Stores a copy of a task's folder, so that the run can be resumed on another machine."""
        files = files.without(self.path.resolve())
        if files.size <= _LARGEST_COPY_MB << 20:
            write_atomically(self.path / TASK_COPY, files.pack())
        else:
            (self.path / TASK_COPY).unlink(missing_ok=True)

    def unpack_task(self) -> Path:
        try:
            return unpack((self.path / TASK_COPY).read_bytes())
        except (FileNotFoundError, tarfile.TarError) as error:
            copy = "the run holds no copy" if isinstance(error, OSError) else f"its {TASK_COPY} is unusable ({error})"
            raise UserError(
                f"the task's folder {self.settings.task_name} is not on this machine, and {copy};"
                " say where it is now, with --set task.name=FOLDER"
            ) from None

    def status(self) -> RunStatus:
        start, best = (self._standing(self.store.top(1, starts_only=only)) for only in (True, False))
        proposed, evaluated, failed, tokens, cost = self.store.counts()
        unpriced = tuple(self.store.unpriced_models())
        return RunStatus(
            str(self.path),
            self.settings.task_name,
            proposed,
            evaluated,
            failed,
            tokens,
            None if unpriced else cost,
            self.store.seconds(),
            start,
            best,
            self.store.count_trials(),
            front=tuple(filter(None, (self._standing([program]) for program in self.front()))),
            stopped=self.store.last_stop(),
            known_cost=cost or 0.0,
            unpriced=unpriced,
        )

    def front(self) -> list[Program]:
        """Returns the Pareto front of `search.objectives`, in the order of the first objective."""
        front = Front(self.settings.search.objectives)
        for program in self.store.programs() if front.objectives else ():
            front.add(program)
        return front.programs

    def featured(self) -> dict[str, Result]:
        """Returns the results of the best program and of the start by label: held-out ones, if both have a score."""
        chosen = [program.id for program in reversed(self.store.start_and_best())]
        held_out = [self.store.result(key, holdout=True) for key in chosen]
        holdout = all(result and result.status == "ok" for result in held_out)
        where = ", held out" if holdout else ""
        return {
            f"{label} #{key}{where}": result
            for label, key in zip(("best", "start"), chosen, strict=False)
            if (result := self.store.result(key, holdout=holdout)) and result.status == "ok"
        }

    def _is_stored(self, path: Path) -> bool:
        """Whether a file is a stored program, or a folder holds nothing but files of stored programs."""
        stored = self.store.programs()
        if path.is_dir():
            projects = (program.source for program in stored if project.is_project(program.source))
            known = {(file.name, file.text) for source in projects for file in project.files_of(source).values()}
            found = (each for each in path.rglob("*") if each.is_file() and "__pycache__" not in each.parts)
            return all((each.relative_to(path).as_posix(), each.read_text(errors="replace")) in known for each in found)
        content = path.read_bytes()
        candidates = [program for program in stored if content.startswith(program.source.encode())]
        kept_states = self.store.state_digests() | {""}
        return any(self.text_of(each).encode() == content for each in candidates if each.state in kept_states)

    def _require_a_database(self) -> None:
        """Refuses a run whose database was lost. Only one that was killed as it began may have none."""
        database = self.path / DATABASE
        if database.exists() and not database.stat().st_size:
            raise self._lost_database("is empty")
        has_output = self.best_paths() or (self.path / REPORT).exists()
        if has_output and not database.exists():
            raise self._lost_database("is missing")

    def _lost_database(self, condition: str) -> UserError:
        return UserError(
            f"{self.path / DATABASE} {condition}, so the run's history is lost; restore that file from a copy,"
            " or start a new run from the best program's file with --start"
        )

    def _standing(self, top: list[Program]) -> Standing | None:
        if not (top and (result := top[0].result)):
            return None
        holdout = self.store.result(top[0].id, holdout=True)
        return Standing(
            result.score, result.metrics, result.message, top[0].id, Measure.of(holdout) if holdout else None
        )

    def _unlock(self) -> None:
        if self._lock is not None:
            os.close(self._lock)


def is_run(path: Path) -> bool:
    """Whether a folder is a run, and not a project that happens to have a file of settings."""
    return (path / DATABASE).is_file()


def is_running(path: Path) -> bool:
    try:
        require_no_writer(path)
    except UserError:
        return True
    return False


def require_no_writer(path: Path) -> None:
    os.close(lock(path, fcntl.LOCK_SH))


def recent_runs() -> list[Path]:
    """Returns the runs in the default folder and one level below, the last one started or resumed first."""
    found = [*RUNS.glob(f"*/{SETTINGS}"), *RUNS.glob(f"*/*/{SETTINGS}")]
    return [path.parent for path in sorted(found, key=lambda path: -path.stat().st_mtime)]


def read_program(text: str) -> tuple[str, str]:
    """Returns the name and the text, with any state, of a file, of `RUN` (its best program) or of `RUN@ID`."""
    path, wanted = Path(text), None
    if not path.exists() and (named := RUN_AT_ID.fullmatch(text)):
        path, wanted = Path(named[1]), int(named[2])
    elif not path.is_dir():
        return text, _read_program_file(path)
    with Run(path) as run:
        program = next(iter(run.store.top(1)), None) if wanted is None else run.store.program(wanted)
        if program is None:
            raise UserError(f"{path} has no program " + ("with a score yet" if wanted is None else f"{wanted}"))
        return run.name_of(program.id), run.text_of(program)


def _read_program_file(path: Path) -> str:
    limit = f"{LARGEST_FILE >> 20} MB of source and {state.LARGEST_MB} MB of state"
    text = read_text(path, LARGEST_FILE + 2 * (state.LARGEST_MB << 20), limit)
    try:
        source, packed = state.detach(text)
        state.decode(packed)
    except state.MalformedState as error:
        raise UserError(f"in {path}, {error}; export the program again") from None
    if len(source) > (project.MOST_CHARACTERS if project.is_project(source) else LARGEST_FILE):
        raise UserError(f"{path} is larger than the limit of {limit}")
    return state.attach(source, packed)


def lock(path: Path, kind: int = fcntl.LOCK_EX) -> int:
    """Locks a folder, and returns the descriptor that holds the lock.

    A reader takes the lock for an instant to see whether there is a writer, so a writer tries twice.
    """
    descriptor = os.open(path, os.O_RDONLY)
    pauses = [0, _LOCK_RETRY_SECONDS] if kind == fcntl.LOCK_EX else [0]
    for pause in pauses:
        time.sleep(pause)
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
            return descriptor
    os.close(descriptor)
    raise UserError(f"another process is running {path}; wait for it, or stop it first")
