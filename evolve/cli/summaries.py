"""Prints how a run stands, and what a dry run found."""

from pathlib import Path

from evolve.launch.dry_run import DryRun
from evolve.storage.run import BEST, REPORT, RunStatus, Standing
from evolve.ui.progress import format_score_with_interval, format_spending
from evolve.ui.terminal import show, show_json

_FRONT_SHOWN = 10


def show_status(ended: RunStatus, as_json: bool) -> None:
    if as_json:
        show_json(ended)
        return
    trials = f", {ended.trials} trial evaluations" if ended.trials else ""
    tokens = format_spending(ended.tokens, ended.known_cost, bool(ended.unpriced))
    counts = f"{ended.proposed} proposed, {ended.evaluated} evaluated, {ended.failed} failed{trials}{tokens}"
    duration = f"{(ended.seconds + ended.closing_seconds) / 60:.1f} minutes"
    if round(ended.closing_seconds / 60, 1):
        duration += f", {ended.closing_seconds / 60:.1f} of them after the search"
    show(f"{ended.task}: {counts}, in {duration}")
    if ended.unpriced and ended.known_cost:
        show(f"The cost leaves out {', '.join(ended.unpriced)}, for which model.prices has no price.")
    _show_standing("start", ended.start)
    _show_standing("best", ended.best)
    if ended.front:
        show(
            f"The Pareto front has {len(ended.front)} programs:"
            if ended.front[1:]
            else "The Pareto front is one program:"
        )
    for member in ended.front[:_FRONT_SHOWN]:
        show(f"      #{member.id:<4} {member.message}")
    if len(ended.front) > _FRONT_SHOWN:
        show(f"      and {len(ended.front) - _FRONT_SHOWN} more, which `evolve list` marks")
    for path in (*Path(ended.run).glob(f"{BEST}.*"), *Path(ended.run).glob(BEST)):
        show(f"The best program is in {path}")
    for path in Path(ended.run).glob(REPORT):
        show(f"The report is at {path.resolve().as_uri()}")


def show_dry_run(found: DryRun, as_json: bool) -> None:
    if as_json:
        show_json(found)
        return
    for estimate in found.models[:1]:
        show(f"The first prompt for {estimate.model}:", "bold")
        show(estimate.prompt)
    _show_standing("start", found.start)
    for estimate in found.models:
        cost = "USD {:,.2f} to {:,.2f}".format(*estimate.cost) if estimate.cost else "with no price in model.prices"
        tokens = "{:,} to {:,} tokens".format(*estimate.tokens)
        show(f"{estimate.model}: for {estimate.children:,} children, about {tokens}, {cost}", "bold")
    if not found.models:
        show("No model is named, so the run would cost nothing.")
    else:
        show("The range is mostly a matter of how long a model thinks. To cap it, add --set model.cost_budget=USD.")


def _show_standing(label: str, standing: Standing | None) -> None:
    if standing:
        measure, where = (standing.holdout, "held out") if standing.holdout else (standing, "in selection")
        score = "no score" if measure.score is None else format_score_with_interval(measure.score, measure.metrics)
        show(f"{label:5} #{standing.id:<4} {score} {where}: {measure.message}", "bold" if label == "best" else "")
