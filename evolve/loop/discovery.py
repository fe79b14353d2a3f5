"""The loop: sample, propose, evaluate, add."""

import asyncio
import json
import random
from collections import Counter, deque
from collections.abc import Iterable, Mapping
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Any

from evolve.errors import BudgetSpent, Fault, UserError
from evolve.execution.concurrency import gather, in_order, run_concurrently
from evolve.execution.executor import Executor
from evolve.loop.evaluation import Evaluator
from evolve.loop.stopping import ResultWatch
from evolve.pareto import Front
from evolve.propose.budget import Budget
from evolve.propose.llm.models import LLMInterface
from evolve.propose.plan import Plan
from evolve.propose.proposers import Proposers
from evolve.records import Note, Program, Prompt
from evolve.sandbox import Sandbox
from evolve.search.history import History
from evolve.search.selection import ProgramDatabase
from evolve.storage.run import Run
from evolve.storage.steering import take_messages
from evolve.tasks.base import Task
from evolve.ui.progress import Observer

_MOST_EMPTY_ATTEMPTS = 20
"""A search with no model ends when each proposer has had so many plans since the last new child."""
_MOST_EMPTY_ATTEMPTS_IN_ALL = 2000
"""It also ends after so many plans in all, because a controller may never draw some of the proposers."""
_RESERVE_BYTES = 1 << 20
_RESERVE_BYTES_PER_TASK = 1 << 17


class DiscoveryController:
    """Runs the loop in several concurrent tasks. A child is stored before it is evaluated, and its result on arrival.

    A subclass overrides `plan`, `accept` and `observe`, and calls `super()` so that it combines with others. On
    resuming, all three are called again in their first order, which rebuilds their state and the selector's.

    Work that cannot be repeated, such as asking a model, belongs in `reflect`. That hands its outcome to `store_note`,
    and changes the controller's state only in `recall`.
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
        self.accepted_ids: set[int] = set()
        """The programs that were given to the selector, and so may become parents."""
        self._run, self._executor, self._observer = run, executor, observer
        self._budget = Budget(run, observer)
        self._evaluator = Evaluator(run, task, executor, self.history, self._budget)
        try_out = self._evaluator.try_out
        self._proposers = Proposers(run, task, models, self.history, self._budget, observer, executor, try_out)
        self._front = Front(self.settings.search.objectives)
        self._watch = ResultWatch(self.settings)
        self._model_names = set(self._proposers.model_names)
        self._request_slots = self.settings.model.concurrency if self._model_names else 0
        self._proposing = asyncio.Semaphore(self._request_slots or executor.workers)
        self._being_evaluated: dict[int, asyncio.Event] = {}
        self._models_share_the_run = bool(set(self.settings.model.names) - self._model_names)
        self._awaited_id = 0
        """The id of the child whose result the next prompt waits for, if there is only one request slot."""
        self._evaluation_ended = asyncio.Event()
        self._attempts = 0
        self._empty_attempts = Counter[str]()
        """The plans since the last new child, by proposer."""
        self._parents_in_use: dict[int, Program] = {}
        """By the number of the plan, the parents of the children that have no result yet. They keep their state."""
        self._spent_budget = ""
        self._fault: Fault | UserError | None = None

    def plan(self, rng: random.Random) -> Plan:
        """Decides the next child: its parent, its inspirations, its proposer, and what that is asked."""
        plan = Plan(None)
        if self.accepted_ids:
            parent, inspirations, island = self.database.sample(rng)
            plan = Plan(parent, inspirations, {} if island is None else {"island": str(island)})
        return self._proposers.add_draws(plan, rng)

    def accept(self, program: Program) -> bool:
        """Decides whether a child with a score may become a parent. It is stored, and can be the best, either way."""
        return True

    def observe(self, program: Program, improved: bool) -> None:
        """Is told of every result, failures too. `improved` says whether it raised the best score."""

    async def reflect(self) -> None:
        """Is called before each new plan, and never on resuming. Other tasks go on while it waits."""

    def recall(self, note: Any) -> None:
        """Is given each note as it is stored, and on resuming again, at the same place among the plans and results."""

    def store_note(self, note: Any) -> None:
        """Stores a JSON value with the run, and passes it to `recall`."""
        note = json.loads(json.dumps(note))  # so that it is the same now as on resuming
        self._run.store.add_note(Note(note, self._attempts, len(self.history.programs)))
        self.recall(note)

    async def ask(self, *prompts: Prompt) -> str:
        """Returns the answer of the run's first model to the first of the prompts that fits, and stores the exchange.

        The answer is empty if the run has no model, or its tokens are spent.
        """
        return await self._proposers.ask(prompts)

    def possible_parents(self) -> Iterable[Program] | None:
        """Returns the programs that `plan` may still choose as parents, or None for all. Others lose their state."""
        return self.database.possible_parents()

    async def search(self) -> None:
        """Runs until a budget is spent. Children whose evaluation the time limit cancels wait for a resumption."""
        waiting = self._replay()
        self._watch.begin_session()
        starts = [program for program in waiting if program.origin == "start"]
        children = [program for program in waiting if program.origin != "start"]
        self._run.store.reserve.fill(_RESERVE_BYTES + _RESERVE_BYTES_PER_TASK * self._task_count())
        cause = "interrupted"
        try:
            async with asyncio.timeout(None) as limit:
                if Sandbox(self.settings.sandbox).name == "docker":  # judging a start builds images, off the clock
                    await gather(map(self._evaluate, starts))
                    starts = []
                seconds_spent = self._run.seconds  # reading this starts the clock
                if self.settings.minutes:
                    limit.reschedule(asyncio.get_running_loop().time() + self.settings.minutes * 60 - seconds_spent)
                await gather(map(self._evaluate, starts))
                await in_order(self._evaluate, children, lambda: self._executor.workers)
                await self._take_messages()
                self._require_a_working_start()
                if starts and not self._stop_cause():
                    await self._warn_of_noise()
                await run_concurrently(self._propose_and_evaluate, self._task_count)
                await self._take_messages()
            cause = self._stop_cause()
        except TimeoutError:
            if not limit.expired():
                raise
            cause = "minutes"
        finally:
            self._proposers.close()
            self._run.store.add_stop(self._run.seconds, cause)
            self._run.store.reserve.release()
        self._explain_stop(cause)

    async def hold_out(self) -> None:
        """Measures the start and the best program on cases that selection never saw."""
        await self._evaluator.hold_out()

    def first_prompts(self) -> dict[str, Prompt]:
        """Returns, for each model and agent, what it would be told if the next plan fell to it."""
        plan, rng = self._next_plan()
        drawn = plan.draws["model"]
        plans = {
            name: self._proposers.add_draws(replace(plan, draws={"model": name}), rng)
            for name in self._proposers.model_names
        }
        prompts = {name: self._proposers.preview(plan if name == drawn else plans[name]) for name in plans}
        return {name: prompt for name, prompt in prompts.items() if prompt}

    def _task_count(self) -> int:
        """Returns the number of concurrent tasks.

        The surplus over the request slots limits how many replies can wait for a worker.
        """
        return self._request_slots + max(self._executor.workers, self._request_slots // 2)

    async def _propose_and_evaluate(self) -> None:
        """One concurrent task. After a fault in any of them, the others still finish the children that they have."""
        try:
            while not self._stop_cause():
                await self._take_messages()
                child = await self._propose()
                if child is None:
                    continue
                await self._evaluate(child)
                if child.result and (original := self._being_evaluated.get(self.history.duplicate_of(child) or 0)):
                    await original.wait()  # with no new result to go on, the next child would be the same again
        except (Fault, UserError) as error:
            self._fault = self._fault or error

    async def _take_messages(self) -> None:
        """Takes in the user's hints, and judges the programs that the user has added."""
        taken = list(take_messages(self._run, self.task.language))
        if not taken:
            return
        self.history.set_hints(self._run.store.hints())
        added = [program for program in taken if program]
        for program in added:
            self.history.note_stored(program)
        self._budget.iterations += len(added)
        await gather(map(self._evaluate, added))

    async def _warn_of_noise(self) -> None:
        start = self.history.best
        if start and self.task.may_be_noisy:
            again = (await self._evaluator.judge(self._run.text_of(start), trial=True)).score
            if again != start.score:
                second = "failed" if again is None else f"{again:.9g}"
                self._observer.note(
                    f"warning: the start scored {start.score:.9g} and then {second},"
                    " so a lucky child can become the best. To measure promising ones again, add --set task.repeats=20"
                )

    async def _propose(self) -> Program | None:
        async with AsyncExitStack() as slot:
            await slot.enter_async_context(self._proposing)  # plan only once a slot is free, from the newest results
            await asyncio.sleep(0)  # a proposer may never wait, and the time limit must get its turn
            while self._prompts_must_wait() and not self._others_can_work():
                self._evaluation_ended.clear()
                await self._evaluation_ended.wait()
            if not self._stop_cause():
                await self.reflect()
            if self._stop_cause():
                return None
            self._budget.iterations += 1
            plan, rng = self._next_plan()
            if plan.parent:
                self._parents_in_use[plan.attempt] = plan.parent
            if plan.draws["model"] not in self._model_names:
                await slot.aclose()  # a proposer that waits for trials must not keep a request from starting
            try:
                child = await self._carry_out(plan, rng)
            except BudgetSpent as spent:
                self._spent_budget, child = spent.budget, None
        if child is None:
            self._budget.iterations -= 1
            self._parents_in_use.pop(plan.attempt, None)
            self._empty_attempts[plan.draws["model"]] += 1
        else:
            self._empty_attempts.clear()
        return child

    async def _carry_out(self, plan: Plan, rng: random.Random) -> Program | None:
        """Returns the plan's child. While prompts must wait, a model's plan is dropped, unless it carries a note."""
        for_a_model = plan.draws["model"] in self._model_names
        if for_a_model and self._prompts_must_wait() and not plan.note:
            return None
        child = await self._proposers.propose(plan, rng)
        if for_a_model and self._request_slots == 1 and child and not child.result:
            self._awaited_id = child.id
        return child

    def _prompts_must_wait(self) -> bool:
        return self._awaited_id in self._being_evaluated

    def _others_can_work(self) -> bool:
        """Returns whether a worker is free, and a proposer that is not a model may have a child for it."""
        worker_is_free = len(self._being_evaluated) < self._executor.workers
        finding_children = self._empty_attempts.total() < _MOST_EMPTY_ATTEMPTS
        return self._models_share_the_run and worker_is_free and finding_children and bool(self.accepted_ids)

    def _next_plan(self) -> tuple[Plan, random.Random]:
        """Makes a plan with random numbers that depend only on the run's seed and the plan's number."""
        self._attempts += 1
        rng = random.Random(f"{self.settings.seed} {self._attempts}")
        plan = self.plan(rng)
        if not isinstance(plan, Plan):
            raise UserError(f"a controller's plan() must return a Plan, not {plan!r:.60}")
        if self._proposers.lacks_draws(plan):  # a controller made this plan itself
            plan = self._proposers.add_draws(plan, rng)
        return replace(plan, attempt=self._attempts, results_seen=len(self.history.programs)), rng

    async def _evaluate(self, program: Program) -> None:
        if not program.result:
            self._being_evaluated[program.id] = finished = asyncio.Event()
            try:
                program = await self._evaluator.evaluate(program)
            finally:
                finished.set()
                self._evaluation_ended.set()
                self._being_evaluated.pop(program.id)
        self._parents_in_use.pop(program.attempt, None)
        improved = self._add(program)
        if self.history.best is program:
            self._run.save_best(program, self.task.language)
        if program.state and (parents := self.possible_parents()) is not None:
            self._evaluator.inheritance.drop_unneeded([*parents, *self._parents_in_use.values()])
        self._observer.finished(program, improved)

    def _add(self, program: Program) -> bool:
        """Tells every part of the run of a result. Returns whether it raised the best score."""
        improved = self.history.add(program)
        self._proposers.observe(program)
        if program.scored and (program.origin == "start" or self.accept(program)):
            self.database.add(program)
            self.accepted_ids.add(program.id)
        joins_the_front = bool(self._front.objectives) and self._front.add(program)
        self._watch.observe(program, improved or joins_the_front)
        self.observe(program, improved)
        return improved

    def _replay(self) -> list[Program]:
        """Rebuilds all that is in memory, by repeating the stored plans, results and notes in their first order.

        Returns the programs that wait for a result.
        """
        stored = self._run.store.programs()
        self.history.set_hints(self._run.store.hints())
        for program in sorted(stored, key=lambda program: program.id):
            self.history.note_stored(program)
        finished = deque(program for program in stored if program.result)
        moments: list[tuple[int, int, Note | None]] = [(each.attempt, each.results_seen, None) for each in stored]
        moments += [(note.attempts, note.results_seen, note) for note in self._run.store.notes()]
        for attempts, results_seen, note in sorted(moments, key=lambda moment: moment[:2]):
            while finished and len(self.history.programs) < results_seen:
                self._add(finished.popleft())
            while self._attempts < attempts:  # some plans gave no child
                self._next_plan()
            if note:
                self.recall(note.content)
        for program in finished:
            self._add(program)
        if self.history.best:
            self._run.save_best(self.history.best, self.task.language)
        waiting = [program for program in stored if not program.result]
        for child in waiting:
            if parent := self.history.parent_of(child):
                self._parents_in_use[child.attempt] = parent
        return waiting

    def _require_a_working_start(self) -> None:
        """A start that fails usually means a broken set-up, on which no token should be spent."""
        first = self.history.programs.get(1)
        if first and first.origin == "start" and first.result and not self.history.best:
            raise UserError(f"no starting program has a score; mend it, or use --start none: {first.result.message}")

    def _stop_cause(self) -> str:
        """Returns why no more children should be started, or an empty string."""
        if self._fault or self._run.trouble:
            return "fault"
        if self._watch.cause:
            return self._watch.cause
        if self._budget.out_of_iterations:
            return "iterations"
        if not self._request_slots and self._finds_nothing_new():
            return "exhausted"
        return self._spent_budget or self._budget.spent_on_models

    def _finds_nothing_new(self) -> bool:
        """Returns whether every proposer has stopped finding children, and not only the one that is drawn most."""
        empty = self._empty_attempts
        fewest = min((empty[name] for name in self.settings.model.names), default=empty.total())
        return fewest >= _MOST_EMPTY_ATTEMPTS or empty.total() >= _MOST_EMPTY_ATTEMPTS_IN_ALL

    def _explain_stop(self, cause: str) -> None:
        if trouble := self._fault or self._run.trouble:
            raise trouble
        if cause == "minutes":
            self._proposers.time_is_up()
        elif cause == "exhausted":
            self._observer.note(f"The search ends here: its last {_MOST_EMPTY_ATTEMPTS} attempts found no new child.")
        elif explanation := self._watch.explain(cause):
            self._observer.note(explanation)
        elif cause.endswith("budget"):
            self._observer.note(f"model.{cause} is spent. To search on, resume with a larger --set model.{cause}=")
