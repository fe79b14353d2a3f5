"""What a run has spent, against its budgets of iterations, tokens and cost. The loop keeps the time limit itself."""

from evolve.storage.run import Run
from evolve.ui.progress import Observer


class Budget:
    def __init__(self, run: Run, observer: Observer) -> None:
        self._observer = observer
        self._settings = run.settings
        counts = run.store.counts()
        self.iterations = counts.proposed + run.store.count_trials()
        """Children and trial evaluations, those under way included."""
        self.tokens = counts.tokens
        self.cost = counts.cost or 0.0

    def charge(self, model: str, prompt_tokens: int, completion_tokens: int) -> float | None:
        """Counts a model's tokens, and returns their cost if it has a price."""
        price = self._settings.model.prices.get(model)
        cost = (price[0] * prompt_tokens + price[1] * completion_tokens) / 1e6 if price else None
        self.tokens += prompt_tokens + completion_tokens
        self.cost += cost or 0
        self._observer.spent(prompt_tokens + completion_tokens, cost)
        return cost

    @property
    def out_of_iterations(self) -> bool:
        return self._settings.iterations is not None and self.iterations >= self._settings.iterations

    @property
    def spent_on_models(self) -> str:
        """The name of the setting whose limit on requests is reached, or an empty string."""
        model = self._settings.model
        if model.token_budget and self.tokens >= model.token_budget:
            return "token_budget"
        if model.cost_budget and self.cost >= model.cost_budget:
            return "cost_budget"
        return ""
