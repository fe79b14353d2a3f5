"""Turns programs into jobs for the executor, with what the run knows so far: the score to beat, and the rivals."""

import math
from dataclasses import replace
from typing import Any

from evolve import state
from evolve.execution.concurrency import gather
from evolve.execution.executor import Executor
from evolve.loop.inheritance import Inheritance
from evolve.propose.budget import Budget
from evolve.propose.registry import model_names
from evolve.records import Job, Learning, Program, Result, Rival
from evolve.search.history import History
from evolve.storage.run import Run
from evolve.tasks.base import Task


class Evaluator:
    def __init__(self, run: Run, task: Task[Any], executor: Executor, history: History, budget: Budget) -> None:
        self._budget = budget
        self._run, self._task, self._executor, self._history = run, task, executor, history
        self.inheritance = Inheritance(run, history)
        self._wants_feedback = bool(model_names(run.settings.model))
        judge = run.store.judge()
        self._digest = judge[0] if judge else ""

    async def evaluate(self, program: Program, at: float | None = None) -> Program:
        """Judges a program, stores its result, and returns it with that. `at` replaces the run's clock.

        A child first takes its parent's state and learns on from it, unless it has a state of its own, as in a fork.
        """
        store, to_beat = self._run.store, self._score_to_beat(program)
        learning, learned_from = None, program.learned_from
        if program.state or program.origin == "start":
            packed = store.state(program.state)
        else:
            packed = self.inheritance.starting_state(program.source, program.parent_id)
            learning, learned_from = self.inheritance.learning_step(program) or (None, ())
        if packed is None:
            result = Result.failure("invalid", "it cannot be judged again, because its state was dropped")
        else:
            text = state.attach(program.source, packed)
            result = await self.judge(text, to_beat=to_beat, learning=learning, cheap=program.origin == "mutation")
        packed = packed if result.state is None else result.state
        at = self._run.seconds if at is None else at
        if packed and result.status == "ok":
            digest = store.add_result_and_state(program.id, result, at, packed, learned_from)
            program = replace(program, state=digest, learned_from=learned_from)
        else:
            store.add_result(program.id, result, at)
        return replace(program, result=replace(result, attachments={}, state=None))

    async def try_out(self, source: str, parent: Program | None) -> Result:
        """Judges a source as a trial, with the state that it would inherit and no learning step."""
        packed = self.inheritance.starting_state(source, parent.id if parent else None)
        return await self.judge(state.attach(source, packed), trial=True)

    async def hold_out(self) -> None:
        """Measures the start and the best program on cases that selection never saw, unless that is done."""
        store = self._run.store
        at = store.seconds()

        async def measure(program: Program) -> None:
            store.add_result(program.id, await self.judge(self._run.text_of(program), holdout=True), at, holdout=True)

        await gather(measure(each) for each in store.start_and_best() if not store.result(each.id, holdout=True))

    async def judge(
        self,
        text: str,
        *,
        to_beat: float | None = None,
        holdout: bool = False,
        learning: Learning | None = None,
        cheap: bool = False,
        trial: bool = False,
    ) -> Result:
        """Returns a program's result. It is judged again if it beat a rival that was replaced in the meantime."""
        settings = self._run.settings
        job = Job(settings.task_name, text, settings.task_settings, settings.seed, holdout, to_beat)
        job = replace(job, learning=learning, wants_feedback=self._wants_feedback, cheap=cheap, trial=trial)
        learned = None
        while True:
            rivals = self._rivals()
            with_states = tuple(Rival(rival.id, self._run.text_of(rival), rival.score) for rival in rivals)
            best_metrics = rivals[-1].result.metrics if rivals and rivals[-1].result else {}
            result = await self._executor.evaluate(replace(job, rivals=with_states, best_metrics=best_metrics))
            if result.usage:
                self._budget.charge_and_store(result.usage, "evaluation")
            if result.state is not None:  # the program does not learn a second time
                learned = result.state
                job = replace(job, source=state.attach(state.detach(text)[0], learned), learning=None)
            beat_them = result.score is not None and (not rivals or result.score > rivals[-1].score)
            if not beat_them or self._rivals() == rivals:
                return replace(result, judge=self._digest, state=learned, usage=())

    def _score_to_beat(self, program: Program) -> float | None:
        best = self._history.best
        if not best or program.origin == "start":
            return None
        if len(program.source) < len(best.source):  # of equal scores, the shorter program ranks first
            return best.score
        return math.nextafter(best.score, math.inf)

    def _rivals(self) -> list[Program]:
        """Returns as many champions as the task asks for: the first and the latest ones, or only the present one."""
        champions, count = self._history.champions, self._task.rivals
        if count == 0:
            return []
        if count == 1:
            champions = champions[-1:]
        elif len(champions) > count:
            champions = [champions[0], *champions[-(count - 1) :]]
        return list(champions)
