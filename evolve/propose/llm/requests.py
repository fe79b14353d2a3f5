"""Asking models: within the budget for a prompt, within the budget for a run, and never giving away the key."""

import asyncio
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from evolve.config.settings import Settings
from evolve.errors import Fault, UserError
from evolve.propose.llm.models import LLMInterface, PromptTooLong, estimate_tokens, redact
from evolve.records import Counts, Exchange, Prompt
from evolve.ui.progress import Observer

T = TypeVar("T")


class NoPromptFits(UserError):
    """Even the shortest form of a prompt is over the budget."""


class Requests:
    def __init__(
        self, models: Mapping[str, LLMInterface], settings: Settings, spent: Counts, observer: Observer
    ) -> None:
        self._models, self._settings, self._observer = models, settings.model, observer
        self._room = dict.fromkeys(models, settings.prompt.max_tokens)
        self._tokens, self._cost = spent.tokens, spent.cost or 0.0
        self._cut: list[tuple[float, str]] = []

    @property
    def spent_budget(self) -> str:
        """The name of the budget that is used up, if one is."""
        limits = (("token_budget", self._tokens), ("cost_budget", self._cost))
        return next((name for name, used in limits if used >= (getattr(self._settings, name) or float("inf"))), "")

    async def ask(self, model: str, purpose: str, options: Iterable[tuple[T, Prompt]]) -> tuple[T, Exchange]:
        """Send the first prompt that fits. A model that finds one too long gets shorter ones from then on."""
        size, refusal = 0, None
        for label, prompt in options:
            if (size := estimate_tokens(prompt.text)) > self._room[model]:
                continue
            try:
                return label, await self._exchange(model, purpose, prompt)
            except PromptTooLong as error:
                self._room[model], refusal = min(self._room[model], size - 1), error
        if refusal:
            raise NoPromptFits(f"{refusal}. Give it a longer context, or lower model.max_tokens")
        raise NoPromptFits(
            f"the shortest prompt takes about {size:,} tokens, and there is room for {self._room[model]:,};"
            " raise prompt.max_tokens, or the model's context"
        )

    def account_for_the_cut(self) -> None:
        """After the time limit. A run that never got a reply has failed, however patient `model.timeout` is."""
        if not self._cut:
            return
        waited, model = max(self._cut)
        if not self._tokens:
            raise Fault(f"the model {model} gave no reply in the {waited:.0f} s before the time limit")
        self._observer.note(
            f"The time limit cut requests in flight: {len(self._cut)}, the oldest after {waited:.0f} s."
            " A limit on iterations, tokens or cost waits for them."
        )

    async def _exchange(self, model: str, purpose: str, prompt: Prompt) -> Exchange:
        began = time.monotonic()
        try:
            reply = await self._models[model].complete(prompt)
        except asyncio.CancelledError:
            self._cut.append((time.monotonic() - began, model))
            raise
        reply = replace(
            reply,
            text=redact(reply.text),
            prompt_tokens=reply.prompt_tokens or estimate_tokens(prompt.text),
            completion_tokens=reply.completion_tokens or estimate_tokens(reply.text),
        )
        price = self._settings.prices.get(model)
        cost = (price[0] * reply.prompt_tokens + price[1] * reply.completion_tokens) / 1e6 if price else None
        self._tokens += reply.prompt_tokens + reply.completion_tokens
        self._cost += cost or 0
        self._observer.spent(reply.prompt_tokens + reply.completion_tokens, cost)
        return Exchange(model, prompt, reply, purpose, cost)
