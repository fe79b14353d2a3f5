"""The interface of a proposer."""

import random
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from evolve.config.settings import Settings
from evolve.errors import BudgetSpent
from evolve.execution.executor import Executor
from evolve.propose.budget import Budget
from evolve.propose.plan import Plan
from evolve.records import Exchange, Program, Prompt, Result
from evolve.search.bandit import Bandit
from evolve.search.history import History
from evolve.storage.run import Run
from evolve.tasks.base import Task
from evolve.ui.progress import Observer


@dataclass(frozen=True)
class Child:
    """A proposer's answer to a plan. The loop checks it for being a duplicate, stores it and evaluates it."""

    source: str
    reasoning: str = ""
    """What was changed and why. It is shown in the report and in later prompts."""
    inspiration_ids: tuple[int, ...] = ()
    """The programs besides the parent that it drew on."""
    draws: Mapping[str, str] | None = None
    """All the random choices behind it, if they are not just the plan's. The bandit learns from them."""
    refusal: str = ""
    """Why there is no usable source, if there is none. The child then fails without being evaluated."""
    parent: Program | None = field(default=None, kw_only=True)
    """The program of `history` that it was made from, if that is not the plan's parent."""
    exchange: Exchange | None = field(default=None, kw_only=True)
    """The request to a model that gave it, which is stored in the same transaction."""
    earlier_exchange_id: int | None = field(default=None, kw_only=True)
    """An earlier request for the same child, which is already stored."""
    trial_ids: tuple[int, ...] = field(default=(), kw_only=True)
    """The stored trials that the report shows with it."""


@dataclass(frozen=True)
class ProposerContext:
    """The parts of a run that its proposers share."""

    run: Run
    task: Task[Any]
    history: History
    bandit: Bandit
    budget: Budget
    observer: Observer
    executor: Executor
    evaluate: Callable[[str, Program | None], Awaitable[Result]]
    """Judges a source as a trial, on a worker, with the state that it would inherit from a parent."""
    store: Callable[[Plan, Child], Program]
    """Stores a child. The loop does that, unless a proposer must save a paid child while an error passes through."""
    has_models: bool
    """Whether a language model is among the run's proposers."""


class Proposer(ABC):
    """Turns a plan into a child. A run makes one object of each class, and may call `propose` concurrently."""

    origin: ClassVar[str] = "proposer"
    """The `origin` of its children."""
    needs_parent: ClassVar[bool] = True
    """If false, it is also asked while no program has a score, with a plan whose parent is None."""
    calls_models: ClassVar[bool] = False
    """If true, each of its proposals takes one of the run's request slots, and judges write feedback for it."""
    required_draws: ClassVar[tuple[str, ...]] = ()
    """The draws that it cannot do without. If a controller's plan lacks one, `draw` is called again."""

    def __init__(self, context: ProposerContext) -> None:
        self.context = context
        self.settings, self.task, self.history = context.run.settings, context.task, context.history

    @classmethod
    def objection(cls, starts: Sequence[Program], task: Task[Any], settings: Settings) -> str:
        """Says why it cannot work from these starting programs. A run is refused if all its proposers object."""
        if cls.needs_parent and not starts:
            return "there is no starting program to change; give a --start, or name a --model"
        return ""

    @classmethod  # noqa: B027 (optional)
    def check(cls, name: str, settings: Settings) -> None:
        """Raises `UserError` if it cannot work on this machine. That happens before the run's folder is made."""

    @abstractmethod
    async def propose(self, plan: Plan, rng: random.Random) -> Child | None:
        """Returns a child of `plan.parent`, or None if it finds nothing new. All its randomness should be `rng`'s."""

    def draw(self, plan: Plan, rng: random.Random) -> Mapping[str, str]:
        """Returns the random choices that it adds to a plan's `draws`, where controllers can see and change them."""
        return {}

    def preview(self, plan: Plan) -> Prompt | None:
        """Returns what a model would be told for a plan, if this proposer asks one."""
        return None

    def observe(self, program: Program) -> None:  # noqa: B027 (optional)
        """Is told of every result, whoever proposed the program. On resuming, the stored results come again."""

    def time_is_up(self) -> None:  # noqa: B027 (optional)
        """Is called after the run's time limit has cancelled the proposals under way."""

    def close(self) -> None:  # noqa: B027 (optional)
        """Releases its resources, once the search has ended."""

    async def evaluate(self, source: str, parent: Program | None = None) -> Result:
        """Runs a trial evaluation, which is stored and counts as an iteration, but never becomes a parent or the best.

        The source gets the state of `parent`, and has no learning step. Raises `BudgetSpent` if no iteration is left.
        A proposer may catch that, and still return a child.
        """
        return (await self._run_trial(source, parent))[1]

    async def _run_trial(self, source: str, parent: Program | None) -> tuple[int, Result]:
        """Returns the id of the stored trial, and its result."""
        run, budget = self.context.run, self.context.budget
        if budget.out_of_iterations:
            raise BudgetSpent("iterations")
        budget.iterations += 1
        result = await self.context.evaluate(source, parent)
        trial_id = run.store.add_trial(type(self).__name__, source, result, run.seconds)
        self.context.observer.tried(result)
        return trial_id, result
