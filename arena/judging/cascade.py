"""The cascade: a candidate meets rising opponents for as long as it keeps winning."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from statistics import fmean

from pydantic import Field

from arena.judging import feedback
from arena.judging.stopping import GLANCE, LOOK, PROOF, likely_to_pass, unlikely_to_pass, unlikely_to_score
from arena.play.players import Entrant, resolve, seat
from arena.play.records import Game
from arena.play.sandboxed import LOAD_SECONDS, SandboxedProgram
from arena.play.series import Conditions, Seat, Tally, play_pairs
from arena.rating import provisional
from evolve.api import Job, Result, Section
from evolve.sandbox import Caps, Sandbox
from othello.openings import PLIES, openings
from othello.referee import CLOCK_MS, LONGEST_CLOCK_MS

WIN_RATE = "win_rate:"
"""With an opponent's name, a metric."""

_WHOLE_BOARD = 64


class CascadeSettings(Section):
    stages: tuple[str, ...] = ()
    """The opponents, weakest first. None given: the baselines, then Egaroucid if it is there, or else `master`."""
    programs: dict[str, Entrant] = Field(default_factory=dict)
    """The stages that name a file or a run, as they were read when the run began."""
    games: int = Field(100, ge=2, le=100_000, multiple_of=2)
    win_rate: float = Field(0.9, ge=0, le=1)
    """The share of a stage's games that must be won to open the next."""
    early_stopping: bool = True
    """Stop playing a candidate once it is clear that it will not be the best. Off: the full protocol for all."""
    clock_ms: int = Field(CLOCK_MS, ge=1, le=LONGEST_CLOCK_MS)
    opening_plies: int = Field(PLIES, ge=4, le=16)
    forfeits: int = Field(3, ge=1)
    """A candidate that forfeits this many games from the start has failed."""
    load_seconds: float = Field(LOAD_SECONDS, gt=0)
    memory_mb: int = Field(Caps.memory_mb, ge=64)

    def opponent(self, stage: str) -> Entrant:
        return self.programs.get(stage) or resolve(stage)


class _Forfeited(Exception):
    """The candidate forfeited its first games."""

    def __init__(self, tally: Tally) -> None:
        self.tally = tally


class Stage:
    """The games against one opponent, played only as far as they are asked for."""

    def __init__(self, opponent: str, games: Iterator[Game], settings: CascadeSettings, first: bool) -> None:
        self.opponent, self.tally = opponent, Tally([])
        self._games, self._settings = games, settings
        self._forfeits = min(settings.forfeits, settings.games) if first else 0

    def play(self, until: Callable[[Tally], bool] = lambda tally: False) -> None:
        """Whole pairs, to the stage's end or until the rule holds."""
        played = list(self.tally.games)
        for game in self._games:
            played.append(game)
            if len(played) == self._forfeits and all(each.forfeited_by(n % 2) for n, each in enumerate(played)):
                raise _Forfeited(Tally(played))
            if len(played) % 2 == 0 and len(played) > self._forfeits and until(Tally(played)):
                break
        self.tally = Tally(played)

    def settle(self, evidence: float) -> bool:
        """Play until it is clear whether the stage is passed, and say whether it is."""
        rate = self._settings.win_rate
        self.play(
            lambda tally: (
                (likely_to_pass(tally, rate, evidence) and tally.wins >= rate * len(tally.games)) or self.lost(tally)
            )
        )
        return self.passed

    def lost(self, tally: Tally) -> bool:
        games, rate = self._settings.games, self._settings.win_rate
        return unlikely_to_pass(tally, games, rate) and tally.wins < rate * len(tally.games)

    @property
    def win_rate(self) -> float:
        return self.tally.wins / len(self.tally.games)

    @property
    def passed(self) -> bool:
        return self.win_rate >= self._settings.win_rate

    @property
    def points(self) -> int:
        """Wins less losses, floored at 0, and scaled up if the stage was cut short."""
        return round(max(self.tally.wins - self.tally.losses, 0) * self._settings.games / len(self.tally.games))


def candidate(source: str, settings: CascadeSettings, sandbox: Sandbox) -> SandboxedProgram:
    caps = Caps(memory_mb=settings.memory_mb)
    return SandboxedProgram(source, sandbox, settings.clock_ms, load_seconds=settings.load_seconds, caps=caps)


def climb(job: Job, settings: CascadeSettings, sandbox: Sandbox) -> Result:
    """Every candidate of a run meets the same openings, so a difference in score is the program's.

    With early stopping, a score below `job.to_beat` may be an estimate. Any other has played in full the stage that
    it reached and the one before.
    """
    program = candidate(job.source, settings, sandbox)

    def games_against(index: int, name: str) -> Iterator[Game]:
        lines = openings(settings.games // 2, f"{job.seed} {index}", plies=settings.opening_plies, fresh=job.holdout)
        opponent = Seat(name, stack.enter_context(closing(seat(settings.opponent(name), sandbox, settings.clock_ms))))
        conditions = Conditions(clock_ms=settings.clock_ms, seed=job.seed)
        yield from play_pairs(Seat("candidate", program), opponent, lines, conditions)

    stages = [
        Stage(name, games_against(index, name), settings, not index) for index, name in enumerate(settings.stages)
    ]
    with closing(program), ExitStack() as stack:
        program.load()
        if program.load_failure:
            return program.load_failure
        try:
            to_beat = job.to_beat if settings.early_stopping else None
            result = _result(_play_out(stages) if to_beat is None else _race(stages, to_beat, settings), settings)
            loading = f"Loading took {program.load_seconds:.1f} s, of {settings.load_seconds:g}."
            return replace(result, feedback=f"{loading}\n{result.feedback}")
        except _Forfeited as forfeited:
            return program.forfeit(forfeited.tally.games)


def rank(passed: int, points: int, margin: float, games: int) -> float:
    """One number that orders by stages passed, then points at the stage reached, then mean disc margin there."""
    return passed + (points + (margin + _WHOLE_BOARD) / (2 * _WHOLE_BOARD + 1)) / (games + 1)


def _play_out(stages: list[Stage], easy: int = 0) -> list[Stage]:
    """The first `easy` stages are played only until they are settled beyond much doubt."""
    for index, stage in enumerate(stages):
        if index < easy:
            stage.settle(PROOF)
        else:
            stage.play()
        if not stage.passed:
            return stages[: index + 1]
    return stages


def _race(stages: list[Stage], to_beat: float, settings: CascadeSettings) -> list[Stage]:
    """Hurry through the stages that the best program passed, and play its last one for as long as there is hope.

    The haste is safe, because a candidate that then rivals the best goes back and plays on.
    """
    rivalled, points = min(int(to_beat), len(stages) - 1), int(to_beat % 1 * (settings.games + 1))
    for index, stage in enumerate(stages[:rivalled]):
        if not stage.settle(LOOK if index == rivalled - 1 else GLANCE):
            return stages[: index + 1]
    last, must_pass = stages[rivalled], to_beat >= len(stages)
    last.play(lambda tally: (must_pass and last.lost(tally)) or unlikely_to_score(tally, settings.games, points))
    if _score(stages[: rivalled + 1], settings) < to_beat:
        return stages[: rivalled + 1]
    return _play_out(stages, easy=rivalled - 1)


def _score(reached: list[Stage], settings: CascadeSettings) -> float:
    last = reached[-1]
    return rank(sum(stage.passed for stage in reached), last.points, fmean(last.tally.margins), settings.games)


def _result(reached: list[Stage], settings: CascadeSettings) -> Result:
    last, passed = reached[-1].tally, sum(stage.passed for stage in reached)
    sides = [side for stage in reached for side in stage.tally.sides]
    metrics = {
        "stages_passed": passed,
        "stage_score": reached[-1].points,
        "margin": fmean(last.margins),
        **{WIN_RATE + stage.opponent: stage.win_rate for stage in reached},
        "games": len(sides),
        "stopped_early": len(sides) < settings.games * len(reached),
        "ms_per_game": fmean(side.micros for side in sides) / 1000,
        "clock_ms": settings.clock_ms,
    }
    notes = f"{settings.clock_ms} ms clock" + (f", capped from {CLOCK_MS}" if settings.clock_ms < CLOCK_MS else "")
    notes += f"; mean margin {metrics['margin']:+.1f} at the last"
    notes += "; stages stopped early once settled" if metrics["stopped_early"] else ""
    records = ", ".join(f"{stage.opponent} {stage.tally}" for stage in reached)
    return Result(
        "ok",
        _score(reached, settings),
        metrics,
        message=f"passed {passed} of {len(settings.stages)} stages: {records} ({notes})",
        feedback=feedback.describe([(stage.opponent, stage.tally) for stage in reached], settings.clock_ms),
        attachments=last.extremes | provisional.attachment(stage.tally for stage in reached),
    )
