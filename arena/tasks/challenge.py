"""The base class of the tasks in which a candidate must beat the best so far, and is then rated."""

from collections.abc import Sequence
from typing import ClassVar, TypeVar

from arena.judging.challenge import GATES, REFERENCE_RATING, Challenge, ChallengeSettings
from arena.tasks.cascade import ArenaSettings, CascadeTask, clock_rules
from evolve.api import Job, Program, Result
from evolve.sandbox import Sandbox


class ChallengeTaskSettings(ArenaSettings, ChallengeSettings):
    pass


C = TypeVar("C", bound=ChallengeTaskSettings)


class ChallengeTask(CascadeTask[C]):
    """With `task.challenge=false`, or with no stages beyond the gates, it judges by the cascade."""

    Settings: ClassVar[type[ChallengeTaskSettings]] = ChallengeTaskSettings

    def __init__(self, settings: C) -> None:
        super().__init__(settings)
        self.rivals = 1 if settings.uses_challenge else 0

    def rules(self) -> str:
        settings = self.settings
        if not settings.uses_challenge:
            return super().rules()
        return (
            f"{clock_rules(settings.clock_ms, settings.increment_ms)}\n\nThe program passes each of"
            f" {', '.join(settings.stages[:GATES])} if it {self._passing}; until it has passed them all, its score is"
            " the number passed, plus a fraction. To become the best it must also beat the best so far, in up to"
            f" {settings.games} games from fresh openings. Its score is then an Elo rating on which"
            f" {settings.reference} is {REFERENCE_RATING}. Results read wins-draws-losses."
        )

    def evaluate(self, job: Job, sandbox: Sandbox) -> Result:
        if self.settings.uses_challenge:
            return Challenge(self.contender(job, sandbox), self.settings).judge()
        return super().evaluate(job, sandbox)

    def final_stages(self, best: Program) -> Sequence[str]:
        stages = super().final_stages(best)
        return stages[: GATES + 3] if self.settings.uses_challenge else stages

    def milestone(self, before: Result, after: Result) -> str:
        if "against" in before.metrics or "against" in after.metrics:  # in a fork, the loser of a duel may be the best
            return ""
        overtook = before.metrics.get("rating", 0) < REFERENCE_RATING <= after.metrics.get("rating", 0)
        return super().milestone(before, after) or (f"above {self.settings.reference}" if overtook else "")
