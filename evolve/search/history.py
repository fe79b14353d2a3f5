"""What a run has found so far, in memory."""

import math
import re
from collections import defaultdict, deque

from evolve.intervals import score_interval
from evolve.records import Hint, Program
from evolve.source.languages import Language

_ANCESTORS = 3
_SETBACKS = 2
_RECENT = 8
_MOST_HINTS = 5
_FAR_BEHIND = 1 / 3
"""A program is far weaker than another if it trails by more than this share of what the run has gained."""
_PARTICULARS = re.compile(r"\B'[^']*'|\"[^\"]*\"|`[^`]*`|\b\d[\d.,]*\b")


def kind_of_failure(program: Program) -> tuple[str, str]:
    """Returns the status of a failed program, and the start of its message without numbers and quotations."""
    assert program.result
    line = program.result.message.strip().partition("\n")[0][:300]
    return program.result.status, _PARTICULARS.sub("…", line)[:100]


class History:
    """The programs of a run. `source in history` tells whether a source is a duplicate of one of them."""

    def __init__(self, language: Language) -> None:
        self.programs: dict[int, Program] = {}
        """The programs that have a result, by id, in the order of their results."""
        self.best: Program | None = None
        self.champions: list[Program] = []
        """Each program that raised the best score."""
        self.ever_best_ids: list[int] = []
        """The champions, and the programs that became the best by being shorter."""
        self.hints: list[Hint] = []
        """The user's latest hints, which every prompt quotes."""
        self._language = language
        self._first_seen: dict[str, int] = {}
        self.latest: deque[Program] = deque(maxlen=_RECENT)
        """The last few children of models."""
        self._no_better: dict[int | None, deque[Program]] = defaultdict(lambda: deque(maxlen=_SETBACKS + 1))

    def __contains__(self, source: object) -> bool:
        return isinstance(source, str) and self._language.fingerprint(source) in self._first_seen

    def duplicate_of(self, program: Program) -> int | None:
        """Returns the id of the first stored program that has the same fingerprint."""
        return self._first_seen.get(program.fingerprint)

    def awaits_result(self, fingerprint: str) -> bool:
        """Returns whether a program with this fingerprint is stored, and has no result yet."""
        return fingerprint in self._first_seen and self._first_seen[fingerprint] not in self.programs

    def note_stored(self, program: Program) -> None:
        if program.fingerprint:
            self._first_seen.setdefault(program.fingerprint, program.id)

    def set_hints(self, stored: list[Hint]) -> None:
        """Keeps the latest of a run's hints. An empty hint ends all those before it."""
        last_ended = max((hint.id for hint in stored if not hint.text), default=0)
        self.hints = [hint for hint in stored if hint.id > last_ended][-_MOST_HINTS:]

    def add(self, program: Program) -> bool:
        """Takes in a program that has its result, and returns whether it raises the best score."""
        self.programs[program.id] = program
        if program.is_by_a_model:
            self.latest.append(program)
            if program.scored and not self.beats_parent(program):
                self._no_better[program.parent_id].append(program)
        if not program.scored:
            return False
        previous = self.best
        if previous is None or program.rank < previous.rank:
            self.best = program
            self.ever_best_ids.append(program.id)
        improved = previous is None or program.score > previous.score
        if improved:
            self.champions.append(program)
        return improved

    def parent_of(self, program: Program) -> Program | None:
        return self.programs.get(program.parent_id or 0)

    def beats_parent(self, program: Program) -> bool:
        """Whether it has a higher score than its parent. In a fork, a parent may have failed under the new judge."""
        parent = self.parent_of(program)
        return program.scored and (parent is None or not parent.scored or program.score > parent.score)

    def far_weaker(self, program: Program, than: Program) -> bool:
        """Returns whether a program is far behind another, even at the top of its score's interval.

        The measure is the run's gain since its first score, so the rule suits any scale of scores.
        """
        if not (self.champions and program.result and program.scored and than.scored):
            return False
        gain = self.champions[-1].score - self.champions[0].score
        _, highest = score_interval(program.result.metrics) or (program.score, program.score)
        return than.score - highest > _FAR_BEHIND * gain

    def ancestry(self, program: Program | None, most: float = math.inf) -> list[Program]:
        """Returns the chain of parents, from the oldest ancestor to the program itself."""
        steps: list[Program] = []
        while program and len(steps) < most:
            steps.append(program)
            program = self.parent_of(program)
        return steps[::-1]

    def lineage(self, program: Program | None) -> list[Program]:
        """Returns the last few children in a program's ancestry that have a score, ending with the program."""
        return [step for step in self.ancestry(program, _ANCESTORS) if step.origin != "start" and step.scored]

    def setbacks(self, parent: Program | None) -> list[Program]:
        """Returns a model's latest children of this parent that did no better, and its latest failures."""
        failures = [program for program in self.latest if not program.scored][-_SETBACKS:]
        return [*self._no_better.get(parent.id if parent else None, ()), *failures]
