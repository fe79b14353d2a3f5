"""Measures a finished run's curve: its best program at a few checkpoints, rated by the task."""

import math
from itertools import accumulate
from typing import Any

from evolve.execution.executor import Executor
from evolve.storage.run import Run
from evolve.study.results import Point
from evolve.tasks.base import Task

_CHECKPOINTS = (0, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1)
"""The checkpoints, as shares of the run's candidates. They are denser early on, where most of the gain comes."""


async def measure_curve(run: Run, task: Task[Any], executor: Executor) -> list[Point]:
    store = run.store
    times = store.times()
    judged = [program for program in store.programs() if program.result]
    starts = sum(program.origin == "start" for program in judged)
    stages = [judged[: starts + math.ceil(share * (len(judged) - starts))] for share in _CHECKPOINTS]
    bests = [min((p for p in stage if p.scored), key=lambda p: p.rank, default=None) for stage in stages]

    distinct = {best.id: best for best in bests if best}
    ratings = dict(zip(distinct, await task.ratings(list(distinct.values()), run, executor), strict=True))

    expenses = store.expenses()
    totals = accumulate(expense.prompt_tokens + expense.completion_tokens for expense in expenses)
    spent = {expense.program_id: total for expense, total in zip(expenses, totals, strict=True)}
    curve = [
        Point(
            seconds=max((times[program.id] for program in stage), default=0),
            candidates=len(stage) - starts,
            tokens=max((spent.get(program.id, 0) for program in stage), default=0),
            program=best.id if best else None,
            rating=ratings[best.id] if best else None,
        )
        for stage, best in zip(stages, bests, strict=True)
    ]
    # The last point also counts what was spent on children that were never judged.
    curve[-1].seconds = store.seconds()
    curve[-1].tokens = store.counts().tokens
    return curve
