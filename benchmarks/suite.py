"""Short runs of several benchmarks, one after another."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.ale import problem
from benchmarks.ale.verdicts import gain
from benchmarks.gain import Gain
from benchmarks.packing.task import RECORDS
from evolve import api
from evolve.api import Fault, Lead, Measure, Observer, UserError, measurements_in

TASKS = ("packing", "ale:ahc039", "trimul")
MINUTES = 7.5
"""The default time for searching. Starting up, compiling and the held-out cases bring it to about ten minutes."""

_SILENT = Observer()
_TUNED = {"model.names": ["tune"], "search.tune_trials": 18}
"""Settings under which the tuner proposes several children within a few minutes."""


@dataclass(frozen=True)
class Row:
    """A line of the closing table. Its figures are in `unit`, and from held-out cases where the task has them."""

    task: str
    unit: str
    best_known: str
    judged: str
    """How the task was judged or, if it could not run, the cause and the remedy."""
    start: float | None = None
    evolved: float | None = None
    run: str | None = None
    gain: Gain | None = None
    """The best program's lead over the start, in percent of the start's score. None if the start is still the best."""


@dataclass(frozen=True)
class _Plan:
    """How the suite runs and reports one benchmark. `share` is its weight when the minutes are divided."""

    share: float
    metric: str
    unit: str
    best_known: str
    settings: dict[str, Any] = field(default_factory=dict)
    for_models: dict[str, Any] = field(default_factory=dict)


def run(
    tasks: Sequence[str] = TASKS,
    out: str | Path | None = None,
    *,
    minutes: float = MINUTES,
    settings: Mapping[str, Any] | None = None,
    observer: Observer = _SILENT,
) -> list[Row]:
    """Runs the tasks in turn, dividing `minutes` among them. `settings` override the suite's own for every task."""
    plans = {name: _plan(name) for name in tasks}
    if not plans:
        raise UserError(f"name at least one benchmark, such as {TASKS[0]}")
    out = Path(out or time.strftime("runs/bench-%Y%m%d-%H%M%S"))
    settings = dict(settings or {})
    rows: list[Row] = []
    user_errors: list[UserError] = []
    total_share = sum(plan.share for plan in plans.values())
    for name, plan in plans.items():
        chosen = plan.settings | {"minutes": minutes * plan.share / total_share}
        if settings.get("model.names"):
            chosen |= plan.for_models
        try:
            rows += _rows(name, plan, out / name.replace(":", "-"), chosen | settings, observer)
        except (Fault, UserError) as error:
            observer.note(f"{name} cannot run: {error}")
            rows.append(Row(name, plan.unit, plan.best_known, f"not run: {error}"))
            if isinstance(error, UserError):
                user_errors.append(error)
    if len(user_errors) == len(plans):
        raise user_errors[0]
    return rows


def _plan(name: str) -> _Plan:
    if name == "packing":
        return _Plan(3.5, "sum_radii", "sum of radii", f"{RECORDS[26]:.6f}", for_models={"starts": "naive"})
    if name == "trimul":
        small = {} if Path("/dev/nvidiactl").exists() else {"task.largest": 64}
        return _Plan(1, "geom_mean_us", "µs", "1028 on an H100", small | _TUNED)
    if name == "vecadd":
        return _Plan(1, "speedup", "times PyTorch's speed", "")
    if name.startswith("ale:") and name[4:] in problem.NAMES:
        found = problem.load(name[4:])  # the official judge's private evaluation cannot be shortened
        short = {
            "judge": "builtin",
            "cases": 12,
            "confirm_cases": 30,
            "private_cases": 50,
            "time_limit": found.time_limit / 10,
        }
        return _Plan(3, "mean_score", "a case", found.best_known, {"task": short} | _TUNED)
    known = ", ".join(["packing", "trimul", "vecadd", *(f"ale:{name}" for name in problem.NAMES)])
    raise UserError(f"there is no benchmark {name!r}; choose from {known}")


def _rows(name: str, plan: _Plan, folder: Path, settings: dict[str, Any], observer: Observer) -> list[Row]:
    status = api.run(name, folder, settings=settings, observer=observer)
    start, best = (each and (each.holdout or each) for each in (status.start, status.best))
    if not best:
        raise Fault(f"no program had a score in time; give more minutes, or resume {folder}")
    before = start.metrics.get(plan.metric) if start else None
    after = best.metrics.get(plan.metric)
    has_evolved = status.start and status.best and status.start.id != status.best.id
    gained = _gain(name, start, best) if start and has_evolved else None
    judged = best.metrics.get("judge", best.message)
    rows = [Row(name, plan.unit, plan.best_known, judged, before, after, str(folder), gained)]
    if best.metrics.get("device") == "cpu":
        observer.note(f"Checking the Triton start of {name} as far as is possible with no GPU.")
        checked = api.evaluate(name, "triton", settings=settings)
        rows.append(Row(f"{name}, Triton start", plan.unit, plan.best_known, checked.message))
    return rows


def _gain(name: str, start: Measure, best: Measure) -> Gain | None:
    """Returns the gain in percent: paired over cases, between repeated timings, or exact where there is no noise."""
    if not start.score or best.score is None:
        return None
    found: Gain | None
    if name.startswith("ale:"):
        found = gain(problem.load(name[4:]), best.metrics["case_scores"], start.metrics["case_scores"])
    elif (before := measurements_in(start.metrics)) and (after := measurements_in(best.metrics)):
        found = Gain.of(Lead.between(after, before), after.size + before.size - 2)
    else:
        difference = best.score - start.score
        found = Gain(difference, difference, difference)
    return found.as_percent_of(start.score) if found else None
