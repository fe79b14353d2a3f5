"""Counts how often each random choice improved on its parent, why children failed, and where tokens went."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import NamedTuple

from evolve.records import Expense, Program
from evolve.search.history import History, kind_of_failure

_Z = 1.96
_ROWS = 12


class Rate(NamedTuple):
    choice: str
    wins: int
    tries: int
    low: float
    high: float


class Cause(NamedTuple):
    status: str
    message: str
    ids: list[int]


class Bill(NamedTuple):
    model: str
    purpose: str
    requests: int
    prompt_tokens: int
    cached_tokens: int
    completion_tokens: int
    thinking_tokens: int
    cost: float
    is_partial: bool
    """Whether some of its tokens have no price."""


def rates(history: History) -> dict[str, list[Rate]]:
    """Returns the win rates of each kind of draw's most used choices, best first. A failure counts as a loss."""
    outcomes: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for program in history.programs.values():
        if program.parent_id:
            for kind, choice in program.draws.items():
                outcomes[kind][choice].append(history.beats_parent(program))
    found = {}
    for kind, choices in sorted(outcomes.items()):
        common = sorted(choices.items(), key=lambda item: -len(item[1]))[:_ROWS]
        rows = [Rate(choice, sum(won), len(won), *wilson(sum(won), len(won))) for choice, won in common]
        if len(rows) > 1 or kind == "model":
            found[kind] = sorted(rows, key=lambda rate: -rate.wins / rate.tries)
    return found


def wilson(wins: int, tries: int) -> tuple[float, float]:
    """Returns the 95% interval of a rate, which stays sound when wins are few (Wilson, 1927)."""
    centre = wins + _Z**2 / 2
    reach = _Z * math.sqrt(wins * (tries - wins) / tries + _Z**2 / 4)
    return max(centre - reach, 0) / (tries + _Z**2), (centre + reach) / (tries + _Z**2)


def causes(history: History) -> list[Cause]:
    """Returns the causes of failure, commonest first, ignoring the numbers and quotations in their messages."""
    found: dict[tuple[str, str], list[int]] = defaultdict(list)
    for program in history.programs.values():
        if program.result and not program.scored:
            found[kind_of_failure(program)].append(program.id)
    common = sorted((Cause(*cause, ids) for cause, ids in found.items()), key=lambda cause: -len(cause.ids))
    rest = [program_id for cause in common[_ROWS:] for program_id in cause.ids]
    if rest:
        return [*common[:_ROWS], Cause("", "other causes", rest)]
    return common


def bills(expenses: Iterable[Expense]) -> list[Bill]:
    """Returns the total requests, tokens and cost for each model and purpose."""
    groups: dict[tuple[str, str], list[Expense]] = defaultdict(list)
    for expense in expenses:
        if expense.purpose != "session":  # an agent's transcript, whose requests are counted apart
            groups[expense.model, expense.purpose].append(expense)
    return [
        Bill(
            *key,
            len(group),
            sum(expense.prompt_tokens for expense in group),
            sum(expense.cached_tokens for expense in group),
            sum(expense.completion_tokens for expense in group),
            sum(expense.thinking_tokens for expense in group),
            sum(expense.cost or 0 for expense in group),
            any(expense.cost is None and expense.prompt_tokens for expense in group),
        )
        for key, group in sorted(groups.items())
    ]


def tokens_of(expense: Expense) -> float:
    return expense.prompt_tokens + expense.completion_tokens


def spent_by_then(programs: list[Program], expenses: list[Expense], amount: Callable[[Expense], float]) -> list[float]:
    """Returns, for each program in turn, how much the run had spent when that program was made."""
    totals = accumulate(map(amount, expenses))
    total_after = {expense.program_id: total for expense, total in zip(expenses, totals, strict=True)}
    return list(accumulate((total_after.get(program.id, 0) for program in programs), max))
