"""Turns programs into jobs for the executor, with what the run knows so far: the score to beat, and the rivals."""

import math
from dataclasses import replace
from typing import Any

from evolve.execution.concurrency import gather
from evolve.execution.executor import Executor
from evolve.records import Job, Program, Result, Rival
from evolve.search.history import History
from evolve.storage.run import Run
from evolve.tasks.base import Task


class Evaluator:
    def __init__(self, run: Run, task: Task[Any], executor: Executor, history: History) -> None:
        self._run, self._task, self._executor, self._history = run, task, executor, history
        judge = run.store.judge()
        self._digest = judge[0] if judge else ""

    async def evaluate(self, program: Program, at: float | None = None) -> Program:
        """Judges a program, stores its result, and returns it with that. `at` replaces the run's clock."""
        result = await self.judge(program.source, to_beat=self._score_to_beat(program))
        self._run.store.add_result(program.id, result, self._run.seconds if at is None else at)
        return replace(program, result=replace(result, attachments={}))

    async def hold_out(self) -> None:
        """Measures the start and the best program on cases that selection never saw, unless that is done."""
        store = self._run.store
        at = store.seconds()

        async def measure(program: Program) -> None:
            store.add_result(program.id, await self.judge(program.source, holdout=True), at, holdout=True)

        await gather(measure(each) for each in store.start_and_best() if not store.result(each.id, holdout=True))

    async def judge(self, source: str, *, to_beat: float | None = None, holdout: bool = False) -> Result:
        """Returns a source's result. It is judged again if it beat a rival that was replaced in the meantime."""
        settings = self._run.settings
        while True:
            rivals = self._rivals()
            job = Job(settings.task_name, source, settings.task_settings, settings.seed, holdout, to_beat, rivals)
            result = await self._executor.evaluate(job)
            beat_them = result.score is not None and (not rivals or result.score > rivals[-1].score)
            if not beat_them or self._rivals() == rivals:
                return replace(result, judge=self._digest)

    def _score_to_beat(self, program: Program) -> float | None:
        best = self._history.best
        if not best or program.origin == "start":
            return None
        if len(program.source) < len(best.source):  # of equal scores, the shorter program ranks first
            return best.score
        return math.nextafter(best.score, math.inf)

    def _rivals(self) -> tuple[Rival, ...]:
        """Returns as many champions as the task asks for: the first and the latest ones, or only the present one."""
        champions, count = self._history.champions, self._task.rivals
        if count == 0:
            return ()
        if count == 1:
            champions = champions[-1:]
        elif len(champions) > count:
            champions = [champions[0], *champions[-(count - 1) :]]
        return tuple(Rival(program.id, program.source, program.score) for program in champions)
