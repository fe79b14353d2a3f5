"""Sends requests to models, within the limit on a prompt's length and within the run's budgets."""

import asyncio
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from evolve.config.settings import Settings
from evolve.errors import BudgetSpent, Fault, UserError
from evolve.propose.budget import Budget
from evolve.propose.llm.models import LLMInterface, PromptTooLong, estimate_tokens, redact
from evolve.records import Exchange, Prompt
from evolve.ui.progress import Observer

T = TypeVar("T")


class NoPromptFits(UserError):
    """Even the shortest form of a prompt is over the budget."""


class Requests:
    def __init__(
        self, models: Mapping[str, LLMInterface], settings: Settings, budget: Budget, observer: Observer
    ) -> None:
        self._models, self._budget, self._observer = models, budget, observer
        self._longest_prompt = dict.fromkeys(models, settings.prompt.max_tokens)
        self._cancelled: list[tuple[float, str]] = []
        """The seconds waited and the model, for each request that was cancelled."""

    async def ask(self, model: str, purpose: str, options: Iterable[tuple[T, Prompt]]) -> tuple[T, Exchange]:
        """Sends the first prompt that fits, and returns its label with the exchange.

        A model that finds a prompt too long gets shorter ones from then on. Raises `BudgetSpent` in place of
        starting a request when the run's tokens or money are used up.
        """
        size, refusal = 0, None
        for label, prompt in options:
            size = estimate_tokens(prompt.text)
            if size > self._longest_prompt[model]:
                continue
            try:
                return label, await self._exchange(model, purpose, prompt)
            except PromptTooLong as error:
                self._longest_prompt[model] = min(self._longest_prompt[model], size - 1)
                refusal = error
        if refusal:
            raise NoPromptFits(f"{refusal}. Give it a longer context, or lower model.max_tokens")
        raise NoPromptFits(
            f"the shortest prompt takes about {size:,} tokens, and there is room for {self._longest_prompt[model]:,};"
            " raise prompt.max_tokens, or the model's context"
        )

    def report_cancelled(self) -> None:
        """Tells of the requests that the time limit cancelled. If no reply ever came, the run has failed."""
        if not self._cancelled:
            return
        waited, model = max(self._cancelled)
        if not self._budget.tokens:
            raise Fault(f"the model {model} gave no reply in the {waited:.0f} s before the time limit")
        self._observer.note(
            f"The time limit cut requests in flight: {len(self._cancelled)}, the oldest after {waited:.0f} s."
            " A limit on iterations, tokens or cost waits for them."
        )

    async def _exchange(self, model: str, purpose: str, prompt: Prompt) -> Exchange:
        if budget := self._budget.spent_on_models:
            raise BudgetSpent(budget)
        began = time.monotonic()
        try:
            reply = await self._models[model].complete(prompt)
        except asyncio.CancelledError:
            self._cancelled.append((time.monotonic() - began, model))
            raise
        reply = replace(
            reply,
            text=_clean(reply.text),
            prompt_tokens=reply.prompt_tokens or estimate_tokens(prompt.text),
            completion_tokens=reply.completion_tokens or estimate_tokens(reply.text),
        )
        cost = self._budget.charge(model, reply.prompt_tokens, reply.completion_tokens)
        return Exchange(model, prompt, reply, purpose, cost)


def _clean(text: str) -> str:
    """Returns a model's text without the key, Windows line ends, or halves of surrogate pairs, which JSON allows."""
    return redact(text).replace("\r\n", "\n").encode(errors="replace").decode()
