"""The meta-prompt: a short text of advice that the model rewrites, and that is judged by the children it leads to."""

import random
from collections import Counter, deque
from collections.abc import Iterable, Iterator

from evolve.propose.llm.edits.replies import split_thoughts
from evolve.propose.llm.prompts import ContextBuilder
from evolve.records import Advice, Program, Prompt
from evolve.search.bandit import Bandit
from evolve.search.history import History

NO_ADVICE = "none"

_LONGEST = 1500
_NEWEST = 2
_ATTEMPTS = 20
_ASSUMED_FAILURES = 5
"""Each text starts with this many failures, so that one lucky child does not make it the most successful."""


class Adviser:
    """Draws the advice for each prompt: one of the newest texts, the most successful one, or none."""

    def __init__(self, every: int, stored: Iterable[Advice], history: History) -> None:
        self._every, self._history = every, history
        self._texts: dict[str, str] = {}
        self._tries, self._wins = Counter[str](), Counter[str]()
        self._recent: deque[Program] = deque(maxlen=_ATTEMPTS)
        self._children = self._written_after = 0
        for advice in stored:
            self.add(advice)

    def add(self, advice: Advice) -> None:
        self._written_after = max(self._written_after, advice.after)
        if advice.text:
            self._texts[str(advice.id)] = advice.text

    def observe(self, program: Program) -> None:
        if program.origin == "model":
            self._children += 1
            self._recent.append(program)
            shown = program.draws.get("advice", NO_ADVICE)
            self._tries[shown] += 1
            self._wins[shown] += self._history.beats_parent(program)

    def draw(self, bandit: Bandit, rng: random.Random) -> str:
        """Returns the id of the advice to show."""
        choices = [NO_ADVICE, *list(self._texts)[-_NEWEST:], self._most_successful()]
        return bandit.draw("advice", dict.fromkeys(choices, 1.0), rng)

    def text(self, advice_id: str) -> str:
        return self._texts.get(advice_id, "")

    def claim(self) -> bool:
        """Returns whether new advice is due. Only one caller is told so, and it must ask for that advice."""
        due = bool(self._every and self._history.best) and self._children - self._written_after >= self._every
        if due:
            self._written_after = self._children
        return due

    def prompts(self, builder: ContextBuilder) -> Iterator[Prompt]:
        """Yields ever shorter requests for new advice."""
        leader = self._most_successful()
        parents = [self._history.parent_of(child) for child in self._recent]
        attempts = [
            (child, parent if parent and parent.scored else None)
            for child, parent in zip(self._recent, parents, strict=True)
        ]
        record = {"page": self.text(leader), "wins": self._wins[leader], "tries": self._tries[leader]}
        for show_source, count in ((True, _ATTEMPTS), (False, _ATTEMPTS), (False, 5)):
            values = record | {"best": self._history.best, "attempts": attempts[-count:], "show_source": show_source}
            yield Prompt(builder.render("system.jinja"), builder.render("advice.jinja", **values))

    def read(self, reply: str) -> Advice:
        _, answer = split_thoughts(reply)
        return Advice(answer.strip()[:_LONGEST], self._written_after)

    def _most_successful(self) -> str:
        def success_rate(advice_id: str) -> float:
            return self._wins[advice_id] / (self._tries[advice_id] + _ASSUMED_FAILURES)

        return max(self._texts, key=success_rate, default=NO_ADVICE)
