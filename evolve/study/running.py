"""Does the runs that a study's folder lacks."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from evolve.errors import UserError
from evolve.execution.concurrency import run_to_completion
from evolve.launch import resuming, start
from evolve.storage.run import SETTINGS, Run, lock
from evolve.study import plots, results, tables
from evolve.study.curves import measure_curve
from evolve.study.plan import Arm, Study, identity, read_study
from evolve.study.results import RESULTS, Outcome
from evolve.study.summary import Summary, summarise
from evolve.tasks.jobs import executor_for
from evolve.tasks.registry import load_task
from evolve.ui.progress import Observer, format_score

_Done = dict[tuple[str, int], Outcome]
"""The outcomes of the rated runs, by arm and seed."""


def conduct(file: Path, folder: Path, changes: Mapping[str, Any], ray: str | None, observer: Observer) -> Summary:
    """Does a study's missing runs seed by seed, so that a study that is stopped early is balanced."""
    study = read_study(file, changes, ray)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"cannot make a study in {folder}: {error.strerror}") from None
    with ExitStack() as stack:
        stack.callback(os.close, lock(folder))
        done = {(outcome.arm, outcome.seed): outcome for outcome in results.recover(folder / RESULTS)}
        study = _as_begun(study, done, folder, ray)
        missing = _missing(study, done, folder)
        summary = _publish(study, done, folder)
        for number, (arm, seed) in enumerate(missing, 1):
            observer.note(f"Run {number} of {len(missing)}: {arm.name}, seed {seed}")
            outcome = _run(study.task, arm, seed, folder / arm.folder(seed), ray, observer)
            done[arm.name, seed] = outcome
            results.append(folder / RESULTS, outcome)
            rating = outcome.curve[-1].rating
            observer.note(f"{arm.label}: {'none, as it failed' if rating is None else format_score(rating)}\n")
            summary = _publish(study, done, folder)
    return summary


def _as_begun(study: Study, done: _Done, folder: Path, ray: str | None) -> Study:
    """Returns the study under the task's defaults of the release that began it, so that all its runs compare."""
    earlier = {outcome.arm: outcome.settings for outcome in done.values()}
    for arm in study.arms:
        path = folder / arm.folder(0)
        if arm.name not in earlier and (path / SETTINGS).exists():
            with Run(path) as begun:
                earlier[arm.name] = identity(begun.settings)
    if not earlier:
        return study
    first = next(iter(earlier.values()))
    return replace(study, arms=[arm.continuing(earlier.get(arm.name, first), ray) for arm in study.arms])


def _missing(study: Study, done: _Done, folder: Path) -> list[tuple[Arm, int]]:
    """Returns the runs that have no outcome yet. Raises `UserError` if any run was begun with other settings."""
    missing = []
    for seed, arm in product(study.seeds, study.arms):
        if outcome := done.get((arm.name, seed)):
            arm.require_same(outcome.settings, folder / RESULTS)
            if outcome.label != arm.label:
                raise UserError(f"{folder / RESULTS} rates by {outcome.label}, not {arm.label}; give another --out")
            continue
        missing.append((arm, seed))
        path = folder / arm.folder(seed)
        if (path / SETTINGS).exists():
            with Run(path) as begun:
                arm.require_same(identity(begun.settings), path)
    return missing


def _run(task: str, arm: Arm, seed: int, path: Path, ray: str | None, observer: Observer) -> Outcome:
    if (path / SETTINGS).exists():
        resuming.resume(path, sandbox=arm.settings.sandbox, ray=ray, observer=observer)
    else:
        start.run(task, path, settings=arm.given | {"seed": seed}, ray=ray, observer=observer)
    with observer.working_on("Rating its best programs"), Run(path) as run:
        loaded = load_task(run.settings.task_name, run.settings.task_settings)
        with executor_for(loaded, None, arm.settings.sandbox, ray) as executor:
            curve = run_to_completion(measure_curve(run, loaded, executor))
        return Outcome(arm=arm.name, seed=seed, label=arm.label, curve=curve, settings=identity(run.settings))


def _publish(study: Study, done: _Done, folder: Path) -> Summary:
    curves = {
        arm.name: {seed: done[arm.name, seed].curve for seed in study.seeds if (arm.name, seed) in done}
        for arm in study.arms
    }
    stand_ins = {arm.name for arm in study.arms if arm.stand_in}
    summary = Summary(study.name, str(folder), study.arms[0].label, summarise(curves, stand_ins))
    tables.write(summary, folder)
    plots.write(summary, folder)
    return summary
