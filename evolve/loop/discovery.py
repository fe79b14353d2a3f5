"""The loop: sample, prompt, generate, evaluate, add."""

import asyncio
import math
import random
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from evolve.errors import Fault, UserError
from evolve.execution.concurrency import gather, run_concurrently
from evolve.execution.executor import Executor
from evolve.propose.llm.models import LLMInterface
from evolve.propose.plan import Plan
from evolve.propose.proposers import Proposer
from evolve.records import Job, Program, Result, Rival
from evolve.sandbox import Sandbox
from evolve.search.history import History
from evolve.search.selection import ProgramDatabase
from evolve.storage.run import Run
from evolve.tasks.base import Task
from evolve.ui.progress import Observer

_BARREN = 20
"""After so many parents in a row with no new mutant, there is none to be found."""
_RESERVE, _RESERVE_FOR_A_LANE = 1 << 20, 1 << 17


class DiscoveryController:
    """Lanes run the loop side by side. A child is committed before it is evaluated, and its result as it arrives.

    A subclass overrides `plan`, `accept` and `observe`, and calls `super()` so that it combines with others. On
    resuming, every stored result passes through `accept` and `observe` again, which rebuilds their state.
    """

    def __init__(
        self,
        run: Run,
        task: Task[Any],
        database: ProgramDatabase,
        executor: Executor,
        models: Mapping[str, LLMInterface],
        observer: Observer,
    ) -> None:
        self.settings, self.task, self.database = run.settings, task, database
        self.history = History(task.language)
        self._run, self._executor, self._observer = run, executor, observer
        self._proposer = Proposer(run, task, models, self.history, observer)
        self._in_flight = self.settings.model.concurrency if models else 0
        self._slots = asyncio.Semaphore(self._in_flight or executor.workers)
        self._proposed = self._attempts = run.store.counts().proposed
        self._judging: dict[str, asyncio.Event] = {}
        self._accepted = self._barren = 0
        self._fault: Fault | UserError | None = None

    def plan(self, rng: random.Random) -> Plan:
        """Decide the next child: its parent, its inspirations, and what is asked of whom."""
        return self._proposer.plan(self.database.sample(rng) if self._accepted else None, rng)

    def accept(self, program: Program) -> bool:
        """Whether a child with a score may become a parent. It is stored, and can be the best, either way."""
        return True

    def observe(self, program: Program, improved: bool) -> None:
        """Called for every result, failures too. `improved`: it raised the best score."""

    async def search(self) -> None:
        """Until a budget is spent. The time limit cuts evaluations too: they stay stored, for a resumption."""
        waiting, minutes, cause = self._replay(), self.settings.minutes, "interrupted"
        self._run.store.reserve.fill(_RESERVE + _RESERVE_FOR_A_LANE * self._lanes())
        try:
            async with asyncio.timeout(None) as limit:
                if Sandbox(self.settings.sandbox).name == "docker":  # judging a start builds images, off the clock
                    await gather(self._evaluate(each) for each in waiting if each.origin == "start")
                    waiting = [each for each in waiting if each.origin != "start"]
                spent = self._run.seconds
                limit.reschedule(minutes and asyncio.get_running_loop().time() + minutes * 60 - spent)
                await gather(map(self._evaluate, waiting))
                self._require_a_working_start()
                await run_concurrently(self._lane, self._lanes)
            cause = self._stop_cause()
        except TimeoutError:
            if not limit.expired():
                raise
            cause = "minutes"
        finally:
            self._run.store.add_stop(self._run.seconds, cause)
            self._run.store.reserve.release()
        if trouble := self._trouble:
            raise trouble
        if cause == "minutes":
            self._proposer.requests.account_for_the_cut()
        elif cause == "barren":
            self._observer.note("Mutation finds no new child, so the search ends here.")
        elif cause.endswith("budget"):
            self._observer.note(f"model.{cause} is spent. To search on, resume with a larger --set model.{cause}=")

    async def hold_out(self) -> None:
        """Measure the start and the best on cases that selection never saw."""
        store, at = self._run.store, self._run.store.seconds()

        async def measure(program: Program) -> None:
            store.add_result(program.id, await self._judge(program, holdout=True), at, holdout=True)

        await gather(measure(each) for each in store.start_and_best() if not store.result(each.id, holdout=True))

    @property
    def _trouble(self) -> Fault | UserError | None:
        return self._fault or self._run.store.reserve.trouble

    def _lanes(self) -> int:
        """A lane holds its child until it is judged, so the spare lanes bound the replies that can pile up."""
        return self._in_flight + max(self._executor.workers, self._in_flight // 2)

    async def _lane(self) -> None:
        """After a fault no lane starts anything, and each finishes what it has: those replies are paid for."""
        try:
            while not self._stop_cause():
                if child := await self._propose():
                    await self._evaluate(child)
                    if twin := self._judging.get(child.fingerprint):  # asking again now would get the same once more
                        await twin.wait()
        except (Fault, UserError) as error:
            self._fault = self._fault or error

    async def _propose(self) -> Program | None:
        async with self._slots:  # plan only once a slot is free, from the newest results
            await asyncio.sleep(0)  # a child may need no waiting at all, and the time limit must get its turn
            if self._stop_cause():
                return None
            self._proposed += 1
            self._attempts += 1
            rng = random.Random(f"{self.settings.seed} {self._attempts}")
            child = await self._proposer.propose(self.plan(rng), rng)
        self._proposed -= child is None
        self._barren = 0 if child else self._barren + 1
        return child

    def _stop_cause(self) -> str:
        if self._trouble:
            return "fault"
        if self.settings.iterations is not None and self._proposed >= self.settings.iterations:
            return "iterations"
        return "barren" if self._barren >= _BARREN and not self._in_flight else self._proposer.requests.spent_budget

    async def _evaluate(self, program: Program) -> None:
        if not program.result:
            self._judging[program.fingerprint] = judged = asyncio.Event()
            try:
                result = await self._judge(program)
            finally:
                judged.set()
                self._judging.pop(program.fingerprint, None)
            self._run.store.add_result(program.id, result, self._run.seconds)
            program = replace(program, result=replace(result, attachments={}))
        improved = self._add(program)
        if self.history.best is program:
            self._run.save_best(program, self.task.language)
        self._observer.finished(program, improved)

    async def _judge(self, program: Program, *, holdout: bool = False) -> Result:
        settings, best, to_beat = self.settings, self.history.best, None
        if best and not holdout and program.origin != "start":  # equalling it is enough for a shorter program
            to_beat = best.score if len(program.source) < len(best.source) else math.nextafter(best.score, math.inf)
        rivals = self._rivals()
        job = Job(settings.task_name, program.source, settings.task_settings, settings.seed, holdout, to_beat, rivals)
        result = await self._executor.evaluate(job)
        if self._rivals() != rivals and result.score is not None and (not rivals or result.score > rivals[-1].score):
            return await self._judge(program, holdout=holdout)  # it beat a best that has since been replaced
        return result

    def _rivals(self) -> tuple[Rival, ...]:
        champions, count = self.history.champions, self.task.rivals
        chosen = champions if len(champions) <= count else [*champions[: count > 1], *champions[-max(count - 1, 1) :]]
        return tuple(Rival(program.id, program.source, program.score) for program in chosen[:count])

    def _add(self, program: Program) -> bool:
        improved = self.history.add(program)
        self._proposer.observe(program)
        if program.scored and (program.origin == "start" or self.accept(program)):
            self.database.add(program)
            self._accepted += 1
        self.observe(program, improved)
        return improved

    def _replay(self) -> list[Program]:
        """Rebuild everything in memory from the stored rows. Returns the programs that wait for a result."""
        stored = self._run.store.programs()
        for program in sorted(stored, key=lambda program: program.id):
            self.history.note_stored(program)
        for program in stored:
            if program.result:
                self._add(program)
        if self.history.best:
            self._run.save_best(self.history.best, self.task.language)
        return [program for program in stored if not program.result]

    def _require_a_working_start(self) -> None:
        """A start that fails usually means a broken set-up, on which no token should be spent."""
        first = self.history.programs.get(1)
        if first and first.origin == "start" and first.result and not self.history.best:
            raise UserError(f"no starting program has a score; mend it, or use --start none: {first.result.message}")
