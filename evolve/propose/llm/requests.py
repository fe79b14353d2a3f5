"""Sends requests to models, within the limit on a prompt's length and within the run's budgets."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import TypeVar

from evolve.config.settings import Settings
from evolve.errors import BudgetSpent, Fault, UserError
from evolve.propose.budget import LOST, Budget
from evolve.propose.llm.edits.replies import split_thoughts
from evolve.propose.llm.models import LLMInterface, PromptTooLong, estimate_tokens, redact
from evolve.providers.client import Listener
from evolve.records import Completion, Exchange, Prompt, Usage
from evolve.ui.progress import Observer

T = TypeVar("T")

_MOST_IN_A_ROW_UNANSWERED = 3
"""So many replies in a row that reach their cap with no answer end the run. Each costs as much as a reply can."""
_MOST_IN_A_ROW_REFUSED = 20


class NoPromptFits(UserError):
    """Even the shortest form of a prompt is over the budget."""


class Requests:
    def __init__(
        self, models: Mapping[str, LLMInterface], settings: Settings, budget: Budget, observer: Observer
    ) -> None:
        self._models, self._budget, self._observer = models, budget, observer
        self._longest_prompt = dict.fromkeys(models, settings.prompt.max_tokens)
        self._too_long: dict[str, PromptTooLong] = {}
        """For each model, its server's latest objection to a prompt's length."""
        self._unanswered, self._refused = Counter[str](), Counter[str]()
        self._cancelled: list[tuple[float, str]] = []
        """The seconds waited and the model, for each request that was cancelled."""
        for name, model in models.items():
            model.listener = Listener(observer.note, partial(self._charge_lost, name))

    async def ask(self, model: str, purpose: str, options: Iterable[tuple[T, Prompt]]) -> tuple[T, Exchange]:
        """Sends the first prompt that fits, and returns its label with the exchange.

        A model that finds a prompt too long gets shorter ones from then on. Raises `BudgetSpent` in place of
        starting a request when the run's tokens or money are used up.
        """
        fitting = self.fitting(model, options)
        while True:
            label, prompt = next(fitting)
            try:
                return label, await self._exchange(model, purpose, prompt)
            except PromptTooLong as error:
                size = estimate_tokens(prompt.text)
                self._longest_prompt[model] = min(self._longest_prompt[model], size - 1, error.room or size)
                self._too_long[model] = error

    def fitting(self, model: str, options: Iterable[tuple[T, Prompt]]) -> Iterator[tuple[T, Prompt]]:
        """Yields the options whose prompts fit a model, and raises `NoPromptFits` when there are no more."""
        size = 0
        for label, prompt in options:
            size = estimate_tokens(prompt.text)
            if size <= self._longest_prompt[model]:
                yield label, prompt
        if model in self._too_long:
            raise NoPromptFits(f"{self._too_long[model]}. Give it a longer context, or lower model.max_tokens")
        raise NoPromptFits(
            f"the shortest prompt takes about {size:,} tokens, and there is room for {self._longest_prompt[model]:,};"
            " raise prompt.max_tokens, or the model's context"
        )

    def report_cancelled(self) -> None:
        """Tells of the requests that the time limit cancelled. If no reply ever came, the run has failed."""
        if not self._cancelled:
            return
        waited, model = max(self._cancelled)
        if not self._budget.has_paid_for_a_reply():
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
        if not reply.refusal:
            reply = replace(
                reply,
                prompt_tokens=reply.prompt_tokens or estimate_tokens(prompt.text),
                completion_tokens=reply.completion_tokens or estimate_tokens(reply.text),
            )
        reply = self._checked(model, replace(reply, text=clean(reply.text)))
        return Exchange(model, prompt, reply, purpose, self._budget.charge(Usage(model, reply)))

    def _checked(self, model: str, reply: Completion) -> Completion:
        """Returns the reply, with the reason if it has no answer. Raises `Fault` if that keeps happening."""
        unanswered = reply.cut_off and not split_thoughts(reply.text)[1].strip()
        self._unanswered[model] = self._unanswered[model] + 1 if unanswered else 0
        self._refused[model] = self._refused[model] + 1 if reply.refusal else 0
        if unanswered:
            reason = (
                f"the model {model} reached its cap after {reply.completion_tokens:,} tokens, with no answer yet."
                " Thinking counts against the cap, so raise model.max_tokens or leave it out"
            )
        elif reply.refusal:
            reason = f"the model {model} refused the prompt: {clean(reply.refusal)[:600]}"
        else:
            return reply
        if self._unanswered[model] >= _MOST_IN_A_ROW_UNANSWERED or self._refused[model] >= _MOST_IN_A_ROW_REFUSED:
            self._charge_lost(model, reply)
            raise Fault(f"{max(self._unanswered[model], self._refused[model])} times in a row, {reason}")
        return replace(reply, refusal=reason)

    def _charge_lost(self, model: str, completion: Completion) -> None:
        self._budget.charge_and_store([Usage(model, completion)], LOST)


def clean(text: str) -> str:
    """Returns a model's text without any key, Windows line ends, or halves of surrogate pairs, which JSON allows."""
    return redact(text).replace("\r\n", "\n").encode(errors="replace").decode()
