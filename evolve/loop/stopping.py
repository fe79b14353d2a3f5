"""The reasons to end a search that come from its results, and not from its budgets."""

from evolve.config.settings import Settings
from evolve.errors import Fault
from evolve.records import Program
from evolve.search.history import kind_of_failure

_FAILURES_ALIKE = 10


class ResultWatch:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._has_reached_the_target = self._a_child_has_scored = False
        self._without_gain = 0
        self._first_failures: list[Program] = []

    def observe(self, program: Program, gained: bool) -> None:
        """`gained` says whether it raised the best score, or joined the Pareto front."""
        target = self._settings.target_score
        self._has_reached_the_target |= program.scored and target is not None and program.score >= target
        if program.origin == "start":
            return
        self._without_gain = 0 if gained else self._without_gain + 1
        self._a_child_has_scored |= program.scored
        if not self._a_child_has_scored and len(self._first_failures) < _FAILURES_ALIKE:
            self._first_failures.append(program)

    def begin_session(self) -> None:
        """A run that is resumed gets a new chance, since the user may have changed something."""
        self._without_gain = 0
        self._first_failures = []

    @property
    def cause(self) -> str:
        """Why the search should end, or an empty string."""
        patience = self._settings.stop_without_gain
        if self._has_reached_the_target:
            return "target_score"
        if patience and self._without_gain >= patience:
            return "stop_without_gain"
        failures = self._first_failures
        is_alike = len(failures) == _FAILURES_ALIKE and len(set(map(kind_of_failure, failures))) == 1
        return "failures" if is_alike and not self._a_child_has_scored else ""

    def explain(self, cause: str) -> str:
        """Returns what to tell the user of one of these causes. Raises `Fault` if the cause is failures."""
        if cause == "failures":
            last = self._first_failures[-1]
            assert last.result
            raise Fault(
                f"the first {_FAILURES_ALIKE} children all failed in the same way, so the run has stopped;"
                f" #{last.id}: {last.result.message[:1000]}"
            )
        return {
            "target_score": f"The search ends here: it has reached the target_score of {self._settings.target_score}.",
            "stop_without_gain": f"The search ends here: its last {self._without_gain} children gained nothing.",
        }.get(cause, "")
