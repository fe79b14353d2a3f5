"""Starts a new run."""

import time
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

from evolve.config.settings import Settings
from evolve.execution.concurrency import run_to_completion
from evolve.launch.assembly import assemble, prepare, read_starts, store_starts
from evolve.launch.configure import configure
from evolve.launch.session import search_and_conclude
from evolve.propose.registry import model_names
from evolve.storage.run import RUNS, Run, RunStatus
from evolve.system.files import AnyPath
from evolve.tasks.jobs import executor_for
from evolve.tasks.judges import describe_judge
from evolve.ui.progress import SILENT, Observer


def run(
    task: AnyPath,
    out: AnyPath | None = None,
    *,
    config: AnyPath | None = None,
    settings: Mapping[str, Any] | None = None,
    ray: str | None = None,
    observer: Observer = SILENT,
) -> RunStatus:
    """Starts a run. `settings` has dotted keys, as in `{"iterations": 50, "task.games": 20}`, and wins over `config`.

    `ray` is the address of a cluster to judge on. It is not a setting, so that no file can name a cluster.
    """
    chosen, loaded = prepare(configure(task, config, settings or {}, observer.note), ray, observer)
    parts = assemble(chosen, loaded)
    if not _has_a_budget(chosen):
        chosen = chosen.model_copy(update={"minutes": loaded.minutes})
    starts = read_starts(chosen, loaded)
    judge = describe_judge(loaded, chosen)
    with (
        executor_for(loaded, chosen.workers, chosen.sandbox, ray) as executor,
        Run.create(Path(out) if out else default_folder(task), chosen) as created,
    ):
        created.store.set_judge(judge.digest, judge)
        store_starts(created, starts)
        return run_to_completion(search_and_conclude(created, loaded, executor, parts, observer))


def default_folder(task: AnyPath) -> Path:
    """Returns an unused path of the form `runs/TASK-DATE-TIME`."""
    stem = f"{Path(task).resolve().name.replace(':', '-')}-{time.strftime('%Y%m%d-%H%M%S')}"
    paths = (RUNS / (stem if number == 1 else f"{stem}-{number}") for number in count(1))
    return next(path for path in paths if not path.exists())


def _has_a_budget(settings: Settings) -> bool:
    limits_spending = settings.model.token_budget or settings.model.cost_budget
    if limits_spending and (model_names(settings.model) or settings.task.get("model")):
        return True
    return settings.iterations is not None or settings.minutes is not None
