"""The cascade: a candidate plays ever stronger opponents for as long as it keeps winning."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from statistics import fmean
from typing import Literal

from pydantic import Field

from arena.judging import feedback
from arena.judging.stopping import (
    MODERATE_EVIDENCE,
    STRONG_EVIDENCE,
    WEAK_EVIDENCE,
    likely_to_pass,
    unlikely_to_pass,
    unlikely_to_score,
)
from arena.play.openings import PLIES, choose_openings
from arena.play.players import make_contestant, resolve
from arena.play.records import Game
from arena.play.referee import CLOCK_MS, LONGEST_CLOCK_MS
from arena.play.sandboxed import SandboxedProgram
from arena.play.series import Conditions, NamedContestant, Tally, play_pairs
from arena.rating import provisional
from arena.rules.contestants import LOAD_SECONDS, Contestant, Entrant
from arena.rules.game import AnyGame
from evolve.api import Job, Result, Section
from evolve.sandbox import Caps, Sandbox

Explain = Callable[[str, Tally], list[str]]
"""Returns lines that tell a model what went wrong in its games against the named opponent."""

WIN_RATE = "win_rate:"
"""The prefix of the metric that holds the share of games won against an opponent, as in `win_rate:greedy`."""

_LARGEST_MARGIN = 64


class CascadeSettings(Section):
    stages: tuple[str, ...] = ()
    """The opponents, weakest first. If there are none, the task chooses them for this machine."""
    programs: dict[str, Entrant] = Field(default_factory=dict)
    """The stages that name a file or a run, as they were read when the run began."""
    games: int = Field(100, ge=2, le=100_000, multiple_of=2)
    win_rate: float = Field(0.9, ge=0, le=1)
    """The share of a stage's games that a candidate must win to go on. A game may count draws as half."""
    early_stopping: bool = True
    """Whether to stop a candidate's games once it is clear that it will not be the best."""
    clock_ms: int = Field(CLOCK_MS, ge=1, le=LONGEST_CLOCK_MS)
    increment_ms: int = Field(0, ge=0, le=LONGEST_CLOCK_MS)
    openings: Literal["random", "balanced"] = "random"
    opening_plies: int = Field(PLIES, ge=4, le=16)
    forfeits: int = Field(3, ge=1)
    """A candidate fails if it forfeits this many games in a row, starting with its first."""
    load_seconds: float = Field(LOAD_SECONDS, gt=0)
    patient_warm_up: bool = True
    """Whether one warm-up call may think for all of `load_seconds`, as in release 1. New runs turn it off."""
    memory_mb: int = Field(Caps.memory_mb, ge=64)

    def opponent(self, game: AnyGame, stage: str) -> Entrant:
        return self.programs.get(stage) or resolve(game, stage)

    def conditions(self, game: AnyGame, clock_ms: int, seed: int = 0) -> Conditions:
        """On a shorter clock, the increment shrinks with it."""
        increment_ms = self.increment_ms * clock_ms // self.clock_ms
        return Conditions(clock_ms=clock_ms, seed=seed, game=game.name, increment_ms=increment_ms)


class Forfeited(Exception):
    """The candidate forfeited its first games."""

    def __init__(self, tally: Tally) -> None:
        self.tally = tally


class Stage:
    """A candidate's games against one opponent. They are played on demand, so a stage can be paused and continued."""

    def __init__(self, opponent: str, games: Iterator[Game], settings: CascadeSettings, first: bool) -> None:
        self.opponent = opponent
        self.tally = Tally([])
        self._games = games
        self._settings = settings
        self._forfeit_limit = min(settings.forfeits, settings.games) if first else 0

    def play(self, until: Callable[[Tally], bool] = lambda tally: False) -> None:
        """Plays whole pairs of games until the stage ends or `until` returns true."""
        played = list(self.tally.games)
        for game in self._games:
            played.append(game)
            if len(played) == self._forfeit_limit and Tally(played).all_forfeited:
                raise Forfeited(Tally(played))
            if len(played) % 2 == 0 and len(played) > self._forfeit_limit and until(Tally(played)):
                break
        self.tally = Tally(played)

    def play_until_decided(self, evidence: float) -> bool:
        """Plays until it is clear whether the stage is passed, and returns whether it is."""
        self.play(until=lambda tally: self.clearly_passed(tally, evidence) or self.clearly_failed(tally))
        return self.passed

    def clearly_passed(self, tally: Tally, evidence: float) -> bool:
        rate = self._settings.win_rate
        return likely_to_pass(tally, rate, evidence) and tally.credit >= rate * len(tally.games)

    def clearly_failed(self, tally: Tally) -> bool:
        rate = self._settings.win_rate
        return unlikely_to_pass(tally, self._settings.games, rate) and tally.credit < rate * len(tally.games)

    @property
    def win_rate(self) -> float:
        return self.tally.credit / len(self.tally.games)

    @property
    def passed(self) -> bool:
        return self.win_rate >= self._settings.win_rate

    @property
    def points(self) -> int:
        """Returns wins less losses, floored at 0, and scaled up to a full stage if this one was cut short."""
        return round(max(self.tally.wins - self.tally.losses, 0) * self._settings.games / len(self.tally.games))


def candidate(game: AnyGame, source: str, settings: CascadeSettings, sandbox: Sandbox) -> SandboxedProgram:
    """Returns `source` as a contestant under the cascade's limits. It is not loaded yet."""
    caps = Caps(memory_mb=settings.memory_mb)
    return SandboxedProgram(
        game,
        source,
        sandbox,
        settings.clock_ms,
        load_seconds=settings.load_seconds,
        patient_warm_up=settings.patient_warm_up,
        caps=caps,
    )


class Contender:
    """The program of one job, and the opponents that are opened for its games."""

    def __init__(self, game: AnyGame, job: Job, settings: CascadeSettings, sandbox: Sandbox, explain: Explain) -> None:
        self.game, self.job, self.sandbox = game, job, sandbox
        self._settings, self._explain = settings, explain
        self.program = candidate(game, job.source, settings, sandbox)
        self._opponents = ExitStack()

    def judge(self, play: Callable[[], Result]) -> Result:
        """Loads the program and returns the result of `play`, unless the program fails to load or forfeits at once."""
        with closing(self.program), self._opponents:
            self.program.load()
            if self.program.load_failure:
                return self.program.load_failure
            try:
                result = play()
            except Forfeited as forfeited:
                return self.program.forfeit(forfeited.tally.games)
        loading = f"Loading took {self.program.load_seconds:.1f} s, of {self._settings.load_seconds:g}."
        return replace(result, feedback=f"{loading}\n{result.feedback}")

    def stages(self, clock_ms: int, watch: Callable[[Iterator[Game]], Iterator[Game]] = iter) -> list[Stage]:
        """Returns the stages, unplayed, with the same openings for every candidate. Games pass through `watch`."""
        settings = self._settings
        return [
            Stage(
                name, watch(self.games_against(name, settings.games, str(index), clock_ms)), settings, first=index == 0
            )
            for index, name in enumerate(settings.stages)
        ]

    def games_against(
        self, name: str, count: int, seed: str, clock_ms: int, opponent: Contestant | None = None
    ) -> Iterator[Game]:
        """Yields games on demand, against a stage or against `opponent`. `seed` chooses their openings."""
        game, job, settings = self.game, self.job, self._settings
        seed, plies = f"{job.seed} {seed}", settings.opening_plies
        lines = choose_openings(game, settings.openings, count // 2, seed, plies=plies, fresh=job.holdout)
        opponent = opponent or make_contestant(game, settings.opponent(game, name), self.sandbox, clock_ms)
        self._opponents.callback(opponent.close)
        players = NamedContestant("candidate", self.program), NamedContestant(name, opponent)
        yield from play_pairs(*players, lines, settings.conditions(game, clock_ms, job.seed))

    def feedback(self, records: list[tuple[str, Tally]], clock_ms: int) -> str:
        """Returns what a model is told of these games. It ends the program, whose output is known only then."""
        self.program.close()
        mistakes = self._explain(*records[-1]) if self.job.wants_feedback else []
        return "\n".join([feedback.usage(records, clock_ms, program=self.program), *mistakes])

    def result(self, reached: list[Stage]) -> Result:
        """Returns the result of the stages that were played."""
        clock_ms = reached[-1].tally.games[0].clock_ms
        records = [(stage.opponent, stage.tally) for stage in reached]
        return replace(summarise(reached, self._settings, clock_ms), feedback=self.feedback(records, clock_ms))


def evaluate(contender: Contender, settings: CascadeSettings) -> Result:
    """Plays a program through the stages, and returns its result.

    Every candidate of a run gets the same openings, so a difference in score comes from the programs alone. With
    early stopping, a score below `job.to_beat` may be an estimate. Any other score rests on all the games of the
    last stage reached and of the stage before it.
    """
    job = contender.job

    def play_stages() -> Result:
        stages = contender.stages(settings.clock_ms)
        if settings.early_stopping and job.to_beat is not None:
            return contender.result(_play_with_early_stopping(stages, job.to_beat, settings))
        return contender.result(_play_in_full(stages))

    return contender.judge(play_stages)


def rank(passed: int, points: int, margin: float, games: int) -> float:
    """Returns a score that orders by stages passed, then by points at the last stage, then by mean margin there."""
    return passed + (points + (margin + _LARGEST_MARGIN) / (2 * _LARGEST_MARGIN + 1)) / (games + 1)


def _play_in_full(stages: list[Stage], easy: int = 0) -> list[Stage]:
    """Plays the stages until one is failed, and returns those reached.

    The first `easy` stages stop as soon as there is strong evidence of their outcome.
    """
    for index, stage in enumerate(stages):
        if index < easy:
            stage.play_until_decided(STRONG_EVIDENCE)
        else:
            stage.play()
        if not stage.passed:
            return stages[: index + 1]
    return stages


def _play_with_early_stopping(stages: list[Stage], to_beat: float, settings: CascadeSettings) -> list[Stage]:
    """Plays only the games needed to tell whether the candidate can reach `to_beat`, and returns the stages reached.

    The stages that the best program passed get only a few games, and its last stage is played for as long as the
    candidate may still match it. That is safe, because a candidate that does match it goes back and plays on.
    """
    last_index = min(int(to_beat), len(stages) - 1)
    for index, stage in enumerate(stages[:last_index]):
        evidence = MODERATE_EVIDENCE if index == last_index - 1 else WEAK_EVIDENCE
        if not stage.play_until_decided(evidence):
            return stages[: index + 1]

    last = stages[last_index]
    must_pass = to_beat >= len(stages)
    points_to_beat = int(to_beat % 1 * (settings.games + 1))  # the inverse of `rank`

    def cannot_catch_up(tally: Tally) -> bool:
        return (must_pass and last.clearly_failed(tally)) or unlikely_to_score(tally, settings.games, points_to_beat)

    last.play(until=cannot_catch_up)
    reached = stages[: last_index + 1]
    if _score(reached, settings) < to_beat:
        return reached
    return _play_in_full(stages, easy=last_index - 1)


def _score(reached: list[Stage], settings: CascadeSettings) -> float:
    last = reached[-1]
    return rank(sum(stage.passed for stage in reached), last.points, fmean(last.tally.margins), settings.games)


def summarise(reached: list[Stage], settings: CascadeSettings, clock_ms: int) -> Result:
    """Returns the score, metrics and message of the stages that were played."""
    last = reached[-1].tally
    passed = sum(stage.passed for stage in reached)
    sides = [side for stage in reached for side in stage.tally.sides]
    metrics = {
        "stages_passed": passed,
        "stage_score": reached[-1].points,
        "margin": fmean(last.margins),
        **{WIN_RATE + stage.opponent: stage.win_rate for stage in reached},
        "games": len(sides),
        "stopped_early": len(sides) < settings.games * len(reached),
        "ms_per_game": fmean(side.micros for side in sides) / 1000,
        "clock_ms": clock_ms,
    }
    notes = f"{clock_ms} ms clock"
    if clock_ms < CLOCK_MS:
        notes += f", capped from {CLOCK_MS}"
    notes += f"; mean margin {metrics['margin']:+.1f} at the last"
    if metrics["stopped_early"]:
        notes += "; stages stopped early once settled"
    records = ", ".join(f"{stage.opponent} {stage.tally}" for stage in reached)
    return Result(
        "ok",
        _score(reached, settings),
        metrics,
        message=f"passed {passed} of {len(settings.stages)} stages: {records} ({notes})",
        attachments=last.extremes | provisional.attachment(stage.tally for stage in reached),
    )
