"""Short runs of several benchmarks, one after another."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.ale import problem
from benchmarks.packing.task import RECORDS
from evolve import api
from evolve.api import Fault, Observer, UserError

TASKS = ("packing", "ale:ahc039", "trimul")
MINUTES = 7.5
"""Of searching. Starting up, compiling and the held-back cases bring it to about ten."""

_SILENT = Observer()


@dataclass(frozen=True)
class Row:
    """The figures are in `unit`, and from held-back cases where the task has them."""

    task: str
    unit: str
    best_known: str
    judged: str
    """How; or for a task that could not run, why not and the remedy."""
    start: float | None = None
    evolved: float | None = None
    run: str | None = None


@dataclass(frozen=True)
class _Plan:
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
    """`minutes` are shared among the tasks. `settings` go to each, over the shortened ones."""
    plans = {name: _plan(name) for name in tasks}
    if not plans:
        raise UserError(f"name at least one benchmark, such as {TASKS[0]}")
    out, settings = Path(out or time.strftime("runs/bench-%Y%m%d-%H%M%S")), dict(settings or {})
    rows, mistakes = list[Row](), list[UserError]()
    for name, plan in plans.items():
        share = minutes * plan.share / sum(other.share for other in plans.values())
        chosen = plan.settings | (plan.for_models if settings.get("model.names") else {}) | {"minutes": share}
        try:
            rows += _rows(name, plan, out / name.replace(":", "-"), chosen | settings, observer)
        except (Fault, UserError) as error:
            observer.note(f"{name} cannot run: {error}")
            rows.append(Row(name, plan.unit, plan.best_known, f"not run: {error}"))
            mistakes += [error] if isinstance(error, UserError) else []
    if len(mistakes) == len(plans):
        raise mistakes[0]
    return rows


def _plan(name: str) -> _Plan:
    if name == "packing":
        return _Plan(3.5, "sum_radii", "sum of radii", f"{RECORDS[26]:.6f}", for_models={"starts": "naive"})
    if name == "trimul":
        small = {} if Path("/dev/nvidiactl").exists() else {"task.largest": 64}
        return _Plan(1, "geom_mean_us", "µs", "1028 on an H100", small)
    if name == "vecadd":
        return _Plan(1, "speedup", "times PyTorch's speed", "")
    if name.startswith("ale:") and name[4:] in problem.NAMES:
        found = problem.load(name[4:])  # the official judge's private evaluation cannot be shortened
        short = {"judge": "builtin", "cases": 12, "private_cases": 50, "time_limit": 0.2} if found.rules else {}
        return _Plan(3, "mean_score", "a case", found.best_known, {"task": short})
    known = ", ".join(["packing", "trimul", "vecadd", *(f"ale:{name}" for name in problem.NAMES)])
    raise UserError(f"there is no benchmark {name!r}; choose from {known}")


def _rows(name: str, plan: _Plan, folder: Path, settings: dict[str, Any], observer: Observer) -> list[Row]:
    status = api.run(name, folder, settings=settings, observer=observer)
    start, best = (each and (each.holdout or each) for each in (status.start, status.best))
    if not best:
        raise Fault(f"no program had a score in time; give more minutes, or resume {folder}")
    before, after = start.metrics.get(plan.metric) if start else None, best.metrics.get(plan.metric)
    rows = [Row(name, plan.unit, plan.best_known, best.metrics.get("judge", best.message), before, after, str(folder))]
    if best.metrics.get("device") == "cpu":
        observer.note(f"Checking the Triton start of {name} as far as that goes with no GPU.")
        checked = api.evaluate(name, "triton", settings=settings)
        rows.append(Row(f"{name}, Triton start", plan.unit, plan.best_known, checked.message))
    return rows
