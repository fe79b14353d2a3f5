"""Tuning as a proposer: chooses the program to tune, runs its trials, and proposes the outcome."""

import asyncio
import random
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from evolve.config.settings import TUNE, Settings
from evolve.errors import BudgetSpent
from evolve.execution.concurrency import gather
from evolve.intervals import score_interval
from evolve.propose.base import Child, Proposer, ProposerContext
from evolve.propose.plan import Plan
from evolve.propose.tuning.optimiser import Optimiser
from evolve.propose.tuning.scores import Conditions, KnownScores
from evolve.propose.tuning.space import Setting, Space
from evolve.records import Program
from evolve.search.selection import INDEPENDENT
from evolve.tasks.base import Task

_MOST_CHANGES_NAMED = 8


@dataclass(frozen=True)
class _Tuning:
    """The optimiser of one program and of its tuned descendants. One call at a time may use it."""

    optimiser: Optimiser
    conditions: Conditions
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class TuningProposer(Proposer):
    origin = TUNE

    def __init__(self, context: ProposerContext) -> None:
        super().__init__(context)
        self._known = KnownScores(context)
        self._tunings: dict[tuple[int, Conditions], _Tuning] = {}
        self._untuned: dict[int, Program] = {}
        """The scored children of models that have not had their turn, by id."""
        self._is_control = self.settings.search.name.lower() == INDEPENDENT
        self._scores_vary = bool(self.task.rivals)
        self._generation_seconds = 0.0
        self._spent = context.run.store.count_trials()
        """The iterations that trials and tuned children have used."""

    @classmethod
    def objection(cls, starts: Sequence[Program], task: Task[Any], settings: Settings) -> str:
        if not starts:
            return "with no starting program there is nothing to tune; give a --start, or name a --model"
        spaces = [Space(start.source, task.language) for start in starts]
        if problems := [problem for space in spaces for problem in space.problems]:
            return f"in the start, {problems[0]}"
        if not any(space.start for space in spaces):
            return "the start has no constant to tune; mark one with `# tune 1..9`, or name a --model"
        return ""

    def observe(self, program: Program) -> None:
        assert program.result
        conditions = self._known.conditions(program)
        if program.origin == self.origin:
            self._spent += 1
            self._untuned.pop(program.parent_id or 0, None)
            in_trial = self._known.get(program.fingerprint, conditions)
            if program.scored and in_trial not in (None, program.score):
                self._scores_vary = True
        elif program.is_by_a_model and program.scored and not self._is_control:
            self._untuned[program.id] = program
        if program.result.judge:
            self._known.add(program.fingerprint, conditions, program.result.score)

    async def propose(self, plan: Plan, rng: random.Random) -> Child | None:
        assert plan.parent
        if self.context.has_models and any(tuning.lock.locked() for tuning in self._tunings.values()):
            return None  # waiting for a turn would leave the loop no task to ask a model with
        allowed = self._trials_allowed()
        parent = self._choose_parent(plan.parent) if allowed > 0 else None
        if parent is None:
            return None
        tuning = self._tuning_of(parent)
        async with tuning.lock:
            await self._run_trials(tuning, parent, allowed)
            return self._child(tuning, parent)

    def _iterations_shared_with_models(self) -> int | None:
        return self.settings.iterations if self.context.has_models else None

    def _trials_allowed(self) -> int:
        """Returns the number of trials for the next child. Models keep at least half of a budget of iterations."""
        trials, shared = self.settings.search.tune_trials, self._iterations_shared_with_models()
        if shared is None:
            return trials
        return min(trials, shared // 2 - self._spent - 1)  # the child is an iteration too

    def _choose_parent(self, selected: Program) -> Program | None:
        """Returns the best untuned child of a model that has marks, or else the selector's choice if that has."""
        for program in sorted(self._untuned.values(), key=lambda program: program.rank):
            del self._untuned[program.id]
            if self._space(program).start:
                return program
        if self._iterations_shared_with_models() is not None and not self._is_control:
            return None  # tuning's share is kept for the children that are still to come
        return selected if self._space(selected).start else None

    def _space(self, program: Program) -> Space:
        return Space(program.source, self.task.language)

    def _tuning_of(self, parent: Program) -> _Tuning:
        """Returns the tuning that a program came from, or begins one.

        Its seed depends only on the run's and on the first program. So a resumed run samples the same generations
        again, finds their scores among the stored trials, and is back where it was with no evaluation.
        """
        first, conditions = parent, self._known.conditions(parent)
        while first.origin == self.origin and not self.task.scores_by_comparison:
            earlier = self.history.parent_of(first)
            if not (earlier and earlier.scored and earlier.state == first.state):
                break
            first = earlier
        if (first.id, conditions) not in self._tunings:
            seed, workers = f"{self.settings.seed} {first.id}", max(self.context.executor.workers, 1)
            optimiser = Optimiser(self._space(first), first.score, seed, workers)
            self._tunings[first.id, conditions] = _Tuning(optimiser, conditions)
        return self._tunings[first.id, conditions]

    async def _run_trials(self, tuning: _Tuning, parent: Program, allowed: int) -> None:
        """Evaluates one generation after another. A generation that is left unfinished goes on in the next call."""
        run = self.context.run
        while not tuning.optimiser.exhausted:
            untried = self._untried(tuning)
            if not untried:
                tuning.optimiser.advance(noisy=self._is_noisy(parent))
                await asyncio.sleep(0)  # known scores need no waiting, and the time limit must get its turn
                continue
            if allowed <= 0 or self.context.budget.out_of_iterations or self._time_is_short():
                return
            began = run.seconds
            await gather(self._try(tuning, setting, parent) for setting in untried[:allowed])
            self._generation_seconds = run.seconds - began
            allowed -= len(untried)

    def _untried(self, tuning: _Tuning) -> list[Setting]:
        """Gives the optimiser the known scores of its generation, and returns the settings that need a trial."""
        optimiser, untried = tuning.optimiser, []
        for setting in dict.fromkeys(optimiser.generation):
            if setting in optimiser.scores:
                continue
            fingerprint = self.task.language.fingerprint(optimiser.space.source(setting))
            score = self._known.get(fingerprint, tuning.conditions)
            if score is not None:
                optimiser.scores[setting] = score
            elif not self.history.awaits_result(fingerprint):
                untried.append(setting)
        return untried

    async def _try(self, tuning: _Tuning, setting: Setting, parent: Program) -> None:
        source = tuning.optimiser.space.source(setting)
        with suppress(BudgetSpent):  # raising it would cancel the trials that are under way
            result = await self.evaluate(source, parent)
            self._spent += 1
            self._known.add(self.task.language.fingerprint(source), tuning.conditions, result.score)

    def _time_is_short(self) -> bool:
        """Returns whether the time limit might leave no room for a child after one more generation."""
        minutes = self.settings.minutes
        return minutes is not None and self.context.run.seconds + 2 * self._generation_seconds > 60 * minutes

    def _is_noisy(self, parent: Program) -> bool:
        assert parent.result
        return self._scores_vary or score_interval(parent.result.metrics) is not None

    def _child(self, tuning: _Tuning, parent: Program) -> Child | None:
        """Returns the most promising setting that is not yet a program of the run."""
        optimiser, space = tuning.optimiser, tuning.optimiser.space
        best, mean = optimiser.best, optimiser.mean
        tried = f"{len(optimiser.scores) - 1} settings tried"
        has_learned = optimiser.generations_done > 0
        options = []
        if self._is_noisy(parent) and has_learned:
            options.append((mean, f"the optimiser's mean after {tried}"))
        if optimiser.scores[best] > parent.score:
            options.append((best, f"the best of {tried}"))
        if has_learned and mean not in optimiser.scores:
            options.append((mean, f"the optimiser's mean after {tried}"))
        options += [(setting, f"the optimiser's next guess after {tried}") for setting in self._untried(tuning)]
        for setting, why in options:
            source = space.source(setting)
            if source not in self.history:
                changes = space.changes(self._space(parent).start, setting)
                return Child(source, _reasoning(changes, why, space.problems), parent=parent)
        return None


def _reasoning(changes: list[str], why: str, problems: list[str]) -> str:
    named = ", ".join(changes[:_MOST_CHANGES_NAMED])
    if len(changes) > _MOST_CHANGES_NAMED:
        named += f" and {len(changes) - _MOST_CHANGES_NAMED} more"
    return "; ".join([f"tuned {named}: {why}", *problems[:1]])
