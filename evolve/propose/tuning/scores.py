"""The scores that a run has already paid for, so that tuning does not evaluate a setting twice."""

from evolve.propose.base import ProposerContext
from evolve.propose.tuning.optimiser import FAILED
from evolve.records import Program
from evolve.tasks.learning import inherits_state

Conditions = tuple[str, int]
"""What a score depends on besides the source: the digest of the state, and the number of champions if they judge."""


class KnownScores:
    """The scores of a run's programs and trials, by fingerprint and conditions."""

    def __init__(self, context: ProposerContext) -> None:
        self._history, self._task = context.history, context.task
        self._scores: dict[tuple[str, Conditions], float] = {}
        if not self._task.scores_by_comparison:
            for source, score in context.run.store.trial_scores():
                if not inherits_state(source):  # a stored trial does not say which state it had
                    self.add(self._task.language.fingerprint(source), ("", 0), score)

    def conditions(self, program: Program) -> Conditions:
        """Returns the conditions under which a program, or a trial of its constants, is judged now."""
        return program.state, len(self._history.champions) if self._task.scores_by_comparison else 0

    def add(self, fingerprint: str, conditions: Conditions, score: float | None) -> None:
        """Records a score, or None for a failure. The first that is recorded stays."""
        self._scores.setdefault((fingerprint, conditions), FAILED if score is None else score)

    def get(self, fingerprint: str, conditions: Conditions) -> float | None:
        """Returns a score, `FAILED`, or None if there has been no such evaluation."""
        return self._scores.get((fingerprint, conditions))
