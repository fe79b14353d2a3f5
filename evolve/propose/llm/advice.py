"""The meta-prompt: a short page of advice that the model rewrites, and that is judged by its children."""

import random
from collections import Counter, deque
from collections.abc import Iterable, Iterator

from evolve.propose.llm.edits.replies import split_thoughts
from evolve.propose.llm.prompts import ContextBuilder
from evolve.records import Advice, Program, Prompt
from evolve.search.bandit import Bandit
from evolve.search.history import History

NO_PAGE = "none"

_LONGEST = 1500
_NEWEST = 2
_ATTEMPTS = 20


class Adviser:
    """The newest pages, the most successful one, and no page at all compete for prompts."""

    def __init__(self, every: int, pages: Iterable[Advice], history: History) -> None:
        self._every, self._history = every, history
        self._pages: dict[str, str] = {}
        self._tries, self._wins = Counter[str](), Counter[str]()
        self._recent: deque[Program] = deque(maxlen=_ATTEMPTS)
        self._children = self._written_after = 0
        for page in pages:
            self.add(page)

    def add(self, page: Advice) -> None:
        self._written_after = max(self._written_after, page.after)
        if page.text:
            self._pages[str(page.id)] = page.text

    def observe(self, program: Program) -> None:
        if program.origin == "model":
            self._children += 1
            self._recent.append(program)
            self._tries[page := program.draws.get("advice", NO_PAGE)] += 1
            self._wins[page] += self._history.beats_parent(program)

    def draw(self, bandit: Bandit, rng: random.Random) -> str:
        rivals = [NO_PAGE, *list(self._pages)[-_NEWEST:], self._leader()]
        return bandit.draw("advice", dict.fromkeys(rivals, 1.0), rng)

    def text(self, page: str) -> str:
        return self._pages.get(page, "")

    def claim(self) -> bool:
        """Whether a new page is due. Only one caller is told so."""
        due = bool(self._every and self._history.best) and self._children - self._written_after >= self._every
        if due:
            self._written_after = self._children
        return due

    def prompts(self, context: ContextBuilder) -> Iterator[Prompt]:
        """Ever shorter requests for a new page."""
        leader, attempts = self._leader(), [(child, self._history.parent_of(child)) for child in self._recent]
        record = {"page": self.text(leader), "wins": self._wins[leader], "tries": self._tries[leader]}
        for show_source, count in ((True, _ATTEMPTS), (False, _ATTEMPTS), (False, 5)):
            values = record | {"best": self._history.best, "attempts": attempts[-count:], "show_source": show_source}
            yield Prompt(context.render("system.jinja"), context.render("advice.jinja", **values))

    def page_from(self, reply: str) -> Advice:
        return Advice(split_thoughts(reply)[1].strip()[:_LONGEST], self._written_after)

    def _leader(self) -> str:
        """By its rate of success, as if it had begun with five failures: one lucky child does not make a leader."""
        return max(self._pages, key=lambda page: self._wins[page] / (self._tries[page] + 5), default=NO_PAGE)
