"""Resumes a stored run."""

import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from evolve.config.settings import Settings, dotted, load_settings
from evolve.errors import UserError
from evolve.execution.concurrency import run_to_completion
from evolve.launch.assembly import assemble, prepare, read_starts, store_starts
from evolve.launch.session import search_and_conclude
from evolve.launch.stored_runs import changed_settings, compare_judges, folder_is_gone
from evolve.records import Judge
from evolve.storage.run import Run, RunStatus, require_no_writer
from evolve.system.files import AnyPath
from evolve.tasks.base import Task
from evolve.tasks.jobs import executor_for
from evolve.ui.progress import SILENT, Observer


def resume(
    path: AnyPath,
    *,
    iterations: int | None = None,
    minutes: float | None = None,
    workers: int | None = None,
    sandbox: str | None = None,
    ray: str | None = None,
    settings: Mapping[str, Any] | None = None,
    observer: Observer = SILENT,
) -> RunStatus:
    """Goes on for that many more iterations or minutes. Given neither, it goes on for what is left of the budget.

    `settings` changes how the search goes on, but not how programs are judged: that takes a `fork`.
    """
    load_settings({"iterations": iterations, "minutes": minutes, "workers": workers})  # refuses a wrong value
    changes = dotted(settings or {})
    with Run(Path(path)) as stored:  # as a reader, so that a refusal leaves the folder exactly as it was
        require_no_writer(stored.path)
        _require_allowed(changes, stored)
        chosen, task = prepare(changed_settings(stored, changes, sandbox), ray, observer)
        parts = assemble(chosen, task)
        digest, judge = require_the_same_judge(stored, task, chosen)
    with (
        executor_for(task, workers or chosen.workers, chosen.sandbox, ray) as executor,
        Run(Path(path), write=True) as run,
    ):
        if kept := run.protect_best_file():
            observer.note(f"The best program's file differs from every stored program, so it is kept as {kept}.")
        if run.store.judge() is None:
            run.store.refresh_fingerprints(task.language.fingerprint)
        if not _has_work(run):  # what made the starts fail may have been mended since
            run.store.forget_starts_results()
        run.store.set_judge(digest, judge)
        if run.store.program(1) is None:
            store_starts(run, read_starts(chosen, task))
        chosen = _with_budget(chosen, run, iterations, minutes, observer)
        with _trying_settings(run, chosen, undo=bool(changes or sandbox), observer=observer):
            return run_to_completion(search_and_conclude(run, task, executor, parts, observer))


def _require_allowed(changes: Mapping[str, Any], stored: Run) -> None:
    if "task.name" in changes and not folder_is_gone(stored.settings):
        name = stored.settings.task_name
        raise UserError(f"task.name cannot be set on resuming, unless the task's folder has gone; it is {name}")
    for key in changes.keys() - {"task.name"}:
        if key.partition(".")[0] in ("task", "seed"):
            raise UserError(f"{key} cannot be set on resuming, as it changes the judge; set it in {_fork(stored)}")
        if key in ("starts", "sandbox"):
            raise UserError(
                f"{key} cannot be set on resuming; start a new run from this one, with --start {stored.path}"
            )


def require_the_same_judge(stored: Run, task: Task[Any], settings: Settings) -> tuple[str, Judge]:
    digest, judge, difference = compare_judges(stored, task, settings)
    if difference and _has_work(stored):
        raise UserError(
            f"the judge has changed since this run's programs were scored ({difference}), so old and new scores would"
            f" not compare. Undo that, or judge the programs again, for no tokens, with {_fork(stored)}"
        )
    return digest, judge


def _has_work(run: Run) -> bool:
    """Whether the run has come further than starting programs with no score."""
    return bool(run.store.top(1) or run.store.counts().proposed)


def _fork(run: Run) -> str:
    return f"`evolve fork {shlex.quote(str(run.path))} --out NEW`"


def _with_budget(
    settings: Settings, run: Run, iterations: int | None, minutes: float | None, observer: Observer
) -> Settings:
    """Returns the settings with that much more to spend than the run has spent."""
    iterations_spent = run.store.counts().proposed + run.store.count_trials()
    minutes_spent = run.store.seconds() / 60
    if iterations is None and minutes is None:
        out_of_iterations = settings.iterations is not None and iterations_spent >= settings.iterations
        if out_of_iterations or (settings.minutes and minutes_spent >= settings.minutes):
            observer.note("The run's budget is spent. To search on, add --minutes or --iterations.")
        return settings
    totals = {
        "iterations": None if iterations is None else iterations_spent + iterations,
        "minutes": None if minutes is None else minutes_spent + minutes,
    }
    return settings.model_copy(update=totals)


@contextmanager
def _trying_settings(run: Run, settings: Settings, *, undo: bool, observer: Observer) -> Iterator[None]:
    """Saves the settings. With `undo`, the earlier ones come back if the run fails before its next child."""
    earlier, proposed = run.settings, run.store.counts().proposed
    run.update(**dict(settings))
    try:
        yield
    except Exception:
        if undo and run.path.is_dir() and run.store.counts().proposed == proposed:
            run.update(**dict(earlier))
            observer.note("The run keeps the settings that it had before this command.")
        raise
