"""What a run has found so far, in memory."""

import math
from collections import defaultdict, deque

from evolve.records import Program
from evolve.source.languages import Language

_ANCESTORS = 3
_SETBACKS = 2
_RECENT = 8


class History:
    """`source in history` tells whether a program has been seen, comments and layout aside."""

    def __init__(self, language: Language) -> None:
        self.programs: dict[int, Program] = {}
        """Those with a result, by id, in the order of their results."""
        self.best: Program | None = None
        self.champions: list[Program] = []
        """Each program that raised the best score."""
        self._language = language
        self._first_seen: dict[str, int] = {}
        self._latest: deque[Program] = deque(maxlen=_RECENT)
        self._disappointments: dict[int | None, deque[Program]] = defaultdict(lambda: deque(maxlen=_SETBACKS + 1))

    def __contains__(self, source: object) -> bool:
        return isinstance(source, str) and self._language.fingerprint(source) in self._first_seen

    def twin_of(self, program: Program) -> int | None:
        return self._first_seen.get(program.fingerprint)

    def note_stored(self, program: Program) -> None:
        if program.fingerprint:
            self._first_seen.setdefault(program.fingerprint, program.id)

    def add(self, program: Program) -> bool:
        """Returns whether it raises the best score."""
        self.programs[program.id], previous = program, self.best
        if program.origin == "model":
            self._latest.append(program)
            if program.scored and not self.beats_parent(program):
                self._disappointments[program.parent_id].append(program)
        if program.scored and (previous is None or program.rank < previous.rank):
            self.best = program
        improved = program.scored and (previous is None or program.score > previous.score)
        self.champions += [program] * improved
        return improved

    def parent_of(self, program: Program) -> Program | None:
        return self.programs.get(program.parent_id or 0)

    def beats_parent(self, program: Program) -> bool:
        parent = self.parent_of(program)
        return program.scored and (parent is None or program.score > parent.score)

    def ancestry(self, program: Program | None, most: float = math.inf) -> list[Program]:
        """From the oldest ancestor to the program itself."""
        steps: list[Program] = []
        while program and len(steps) < most:
            steps.append(program)
            program = self.parent_of(program)
        return steps[::-1]

    def lineage(self, program: Program | None) -> list[Program]:
        """The last few steps that led to a program, ending with its own."""
        return [step for step in self.ancestry(program, _ANCESTORS) if step.origin != "start"]

    def setbacks(self, parent: Program | None) -> list[Program]:
        """A model's latest children of this parent that did no better, and its latest failures."""
        failures = [program for program in self._latest if not program.scored][-_SETBACKS:]
        return [*self._disappointments.get(parent.id if parent else None, ()), *failures]
