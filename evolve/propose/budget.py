"""What a run has spent, against its budgets of iterations, tokens and cost. The loop keeps the time limit itself."""

import math
from collections.abc import Sequence
from typing import Any

from evolve.config.settings import ModelSettings
from evolve.propose.llm.models import is_served
from evolve.providers.endpoints import endpoint_of
from evolve.providers.prices import listed_cost, users_cost
from evolve.records import Completion, Exchange, Prompt, Usage
from evolve.storage.run import Run
from evolve.ui.progress import Observer

LOST = "lost"
"""The purpose that is stored for a request that was billed, but timed out, broke off or was cancelled."""


class Budget:
    def __init__(self, run: Run, observer: Observer) -> None:
        self._observer = observer
        self._settings, self._store = run.settings, run.store
        counts = run.store.counts()
        self.iterations = counts.proposed + run.store.count_trials()
        """Children and trial evaluations, those under way included."""
        self.tokens = counts.tokens
        self.cost = counts.cost or 0.0
        """The cost of the tokens that have a price."""

    def charge(self, usage: Usage) -> float | None:
        """Counts the tokens of one request, and returns their cost if it is known."""
        cost = cost_of(usage, self._settings.model)
        self.tokens += usage.completion.tokens
        self.cost += cost or 0
        self._observer.spent(usage.completion.tokens, cost)
        return cost

    def charge_and_store(self, requests: Sequence[Usage], purpose: str) -> None:
        """Counts requests to one model whose texts are not kept, and stores them as one exchange."""
        costs = [self.charge(usage) for usage in requests]
        counts = ("prompt_tokens", "completion_tokens", "cached_tokens", "thinking_tokens")
        totals: dict[str, Any] = {name: sum(getattr(usage.completion, name) for usage in requests) for name in counts}
        cost = None if None in costs else sum(filter(None, costs))
        self._store.add_exchange(Exchange(requests[0].model, Prompt("", ""), Completion("", **totals), purpose, cost))

    def has_paid_for_a_reply(self) -> bool:
        return any(expense.purpose != LOST for expense in self._store.expenses())

    @property
    def tokens_left(self) -> float:
        return (self._settings.model.token_budget or math.inf) - self.tokens

    @property
    def out_of_iterations(self) -> bool:
        return self._settings.iterations is not None and self.iterations >= self._settings.iterations

    @property
    def spent_on_models(self) -> str:
        """The name of the setting whose limit on requests is reached, or an empty string."""
        model = self._settings.model
        if self.tokens_left <= 0:
            return "token_budget"
        if model.cost_budget and self.cost >= model.cost_budget:
            return "cost_budget"
        return ""


def cost_of(usage: Usage, settings: ModelSettings) -> float | None:
    """Returns the first cost that is known: by the user's price, as the server reported it, or by the listed price."""
    name, completion = usage
    for cost in (users_cost(name, completion, settings), completion.cost):
        if cost is not None:
            return cost
    return listed_cost(endpoint_of(name, settings), completion) if is_served(name) else None
