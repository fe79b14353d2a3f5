"""The loop: sample, prompt, generate, evaluate, add."""

import asyncio
import math
import random
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from evolve.errors import UserError
from evolve.executor import Executor, all_of
from evolve.models import LLMInterface
from evolve.mutation import mutate
from evolve.progress import Observer
from evolve.prompts import ContextBuilder
from evolve.records import Job, Program, Result
from evolve.replies import Unusable, split_reply
from evolve.run import Run
from evolve.selection import Sample, TopK
from evolve.store import Exchange
from evolve.task import Task, do_job


class DiscoveryController:
    """Lanes run the loop side by side. A child is committed before it is evaluated, and its result as it arrives."""

    def __init__(
        self, run: Run, task: Task[Any], executor: Executor, models: Sequence[LLMInterface], observer: Observer
    ) -> None:
        self.run, self.task, self.executor, self.models, self.observer = run, task, executor, models, observer
        self.settings = run.settings
        self.database = TopK(self.settings.search)
        self.context = ContextBuilder(task)
        self.best: Program | None = None
        self._requests = asyncio.Semaphore(self.settings.model.concurrency)
        self._origin = time.monotonic() - run.store.seconds()
        self._iteration = run.store.counts().proposed
        stored = run.store.programs()
        self._seen = {program.source for program in stored}
        self._waiting = [program for program in stored if not program.result]
        for program in stored:
            self._add(program)
        if self.best:
            run.save_best(self.best)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._origin

    async def search(self) -> None:
        """Until the budget is spent. The time limit cuts evaluations too: they stay stored, for a resumption."""
        cause = "interrupted"
        try:
            async with asyncio.timeout(self.settings.minutes and self.settings.minutes * 60 - self.seconds):
                await all_of(map(self._evaluate, self._waiting))
                self._require_a_parent()
                lanes = self.executor.workers + (self.settings.model.concurrency if self.models else 0)
                await all_of(self._lane() for _ in range(lanes))
            cause = "iterations"
        except TimeoutError:
            cause = "minutes"
        finally:
            self.run.store.add_stop(self.seconds, cause)

    async def hold_out(self) -> None:
        """Measure the start and the best on cases that selection never saw."""
        store, at = self.run.store, self.run.store.seconds()

        async def measure(program: Program) -> None:
            store.add_result(program.id, await self._judge(program, holdout=True), at, holdout=True)

        chosen = {program.id: program for only in (True, False) for program in store.top(1, starts_only=only)}
        await all_of(measure(program) for program in chosen.values() if not store.result(program.id, holdout=True))

    async def _lane(self) -> None:
        while self.settings.iterations is None or self._iteration < self.settings.iterations:
            self._iteration += 1
            rng = random.Random(f"{self.settings.seed} {self._iteration}")
            child, sent = await self._ask_model(rng) if self.models else (self._mutate(rng), [])
            if child is None:
                self.observer.note("Mutation finds no new child of the best program, so the search ends here.")
                return
            self._seen.add(child.source)
            [child] = self.run.store.add([child], self.seconds, sent)
            await self._evaluate(child)

    def _mutate(self, rng: random.Random) -> Program | None:
        return mutate(*self.database.sample(rng), self.task.vocabulary, rng, self._seen)

    async def _ask_model(self, rng: random.Random) -> tuple[Program, list[Exchange]]:
        async with self._requests:  # sample only once a slot is free, from the newest results
            sample, model = self.database.sample(rng), rng.choice(self.models)
            prompt = self.context.build(sample)
            exchange = Exchange(model.name, prompt, await model.complete(prompt))
        self.observer.spent(exchange.completion.prompt_tokens + exchange.completion.completion_tokens)
        return self._child_from(exchange, sample), [exchange]

    def _child_from(self, exchange: Exchange, sample: Sample) -> Program:
        inspirations = tuple(program.id for program in sample.inspirations)
        child = Program("", "model", "", sample.parent.id, inspirations, {"model": exchange.model})
        try:
            reasoning, code = split_reply(exchange.completion, self.task.entry)
        except Unusable as error:
            return replace(child, result=Result.failure("invalid", str(error)))
        return replace(child, source=self.task.complete(code), reasoning=reasoning)

    async def _evaluate(self, program: Program) -> None:
        if not program.result:
            result = await self._judge(program)
            self.run.store.add_result(program.id, result, self.seconds)
            program = replace(program, result=replace(result, attachments={}))
        previous = self.best
        self._add(program)
        if self.best is program:
            self.run.save_best(program)
        self.observer.finished(
            program, improved=self.best is program and not (previous and previous.score == program.score)
        )

    async def _judge(self, program: Program, *, holdout: bool = False) -> Result:
        settings = self.settings
        to_beat = None
        if self.best and not holdout and program.origin != "start":  # equalling it is enough for a shorter program
            shorter = len(program.source) < len(self.best.source)
            to_beat = self.best.score if shorter else math.nextafter(self.best.score, math.inf)
        job = Job(settings.task_name, program.source, settings.task_settings, settings.seed, holdout, to_beat)
        return await self.executor.run(do_job, job)

    def _add(self, program: Program) -> None:
        if program.result and program.result.status == "ok":
            self.database.add(program)
            if self.best is None or program.rank < self.best.rank:
                self.best = program

    def _require_a_parent(self) -> None:
        if self.best is None:
            failure = self.run.store.programs()[0].result
            raise UserError(
                f"no starting program has a score, so there is nothing to evolve: {failure and failure.message}"
            )
