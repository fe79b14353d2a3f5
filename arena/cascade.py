"""The cascade: a candidate meets rising opponents for as long as it keeps winning."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from statistics import fmean

from pydantic import Field

from arena.games import Game
from arena.players import resolve, seat
from arena.sandboxed import LOAD_SECONDS, SandboxedProgram
from arena.series import Conditions, Seat, Tally, play_pairs
from evolve.records import Job, Result
from evolve.sandbox import Caps, Sandbox
from evolve.settings import Section
from othello.openings import PLIES, openings
from othello.referee import CLOCK_MS

_WHOLE_BOARD = 64


class CascadeSettings(Section):
    stages: tuple[str, ...] = ()
    """The opponents, weakest first. None given: the baselines, then Egaroucid if it is there, or else `search`."""
    games: int = Field(100, ge=2, le=100_000, multiple_of=2)
    win_rate: float = Field(0.9, ge=0, le=1)
    """The share of a stage's games that must be won to open the next."""
    clock_ms: int = Field(CLOCK_MS, ge=1, le=86_400_000)
    opening_plies: int = Field(PLIES, ge=4, le=16)
    forfeits: int = Field(3, ge=1)
    """A candidate that forfeits this many games from the start has failed."""
    load_seconds: float = Field(LOAD_SECONDS, gt=0)
    memory_mb: int = Field(Caps.memory_mb, ge=64)


@dataclass(frozen=True)
class Stage:
    opponent: str
    tally: Tally
    passed: bool

    @property
    def win_rate(self) -> float:
        return self.tally.wins / len(self.tally.games)


def climb(job: Job, settings: CascadeSettings, sandbox: Sandbox) -> Result:
    """Every candidate of a run meets the same openings, so a difference in score is the program's."""
    caps = Caps(memory_mb=settings.memory_mb)
    program = SandboxedProgram(job.source, sandbox, settings.clock_ms, load_seconds=settings.load_seconds, caps=caps)
    conditions, stages = Conditions(clock_ms=settings.clock_ms, seed=job.seed), list[Stage]()
    with closing(program):
        program.load()
        if program.load_failure:
            return program.load_failure
        for index, name in enumerate(settings.stages):
            lines = openings(
                settings.games // 2, f"{job.seed} {index}", plies=settings.opening_plies, fresh=job.holdout
            )
            games: list[Game] = []
            with closing(seat(resolve(name), sandbox, settings.clock_ms)) as opponent:
                for game in play_pairs(Seat("candidate", program), Seat(name, opponent), lines, conditions):
                    games.append(game)
                    if not index and len(games) == min(settings.forfeits, settings.games) and _all_forfeited(games):
                        status = "timeout" if game.reason == "time_limit" else program.last_failure
                        detail = Tally(games).sides[-1].detail
                        return Result.failure(
                            status, f"forfeited its first {len(games)} games ({game.reason}): {detail}"
                        )
            tally = Tally(games)
            stages.append(Stage(name, tally, passed=tally.wins / len(games) >= settings.win_rate))
            if not stages[-1].passed:
                break
    return _result(stages, settings)


def rank(passed: int, points: int, margin: float, games: int) -> float:
    """One number that orders by stages passed, then points at the stage reached, then mean disc margin there."""
    return passed + (points + (margin + _WHOLE_BOARD) / (2 * _WHOLE_BOARD + 1)) / (games + 1)


def _all_forfeited(games: Sequence[Game]) -> bool:
    return all(game.forfeited_by(index % 2) for index, game in enumerate(games))


def _result(stages: list[Stage], settings: CascadeSettings) -> Result:
    last, passed = stages[-1].tally, sum(stage.passed for stage in stages)
    points, margin = max(last.wins - last.losses, 0), fmean(last.margins)
    sides = [side for stage in stages for side in stage.tally.sides]
    metrics = {
        "stages_passed": passed,
        "stage_score": points,
        "margin": margin,
        **{f"win_rate:{stage.opponent}": stage.win_rate for stage in stages},
        "games": len(sides),
        "ms_per_game": fmean(side.micros for side in sides) / 1000,
        "clock_ms": settings.clock_ms,
    }
    clock = f"{settings.clock_ms} ms clock" + (f", capped from {CLOCK_MS}" if settings.clock_ms < CLOCK_MS else "")
    records = ", ".join(f"{stage.opponent} {stage.tally}" for stage in stages)
    telling = (last.games[last.margins.index(extreme(last.margins))] for extreme in (min, max))
    return Result(
        "ok",
        rank(passed, points, margin, settings.games),
        metrics,
        message=f"passed {passed} of {len(settings.stages)} stages: {records} ({clock})",
        feedback=next((f"A mistake it made: {side.detail}" for side in sides if side.detail), ""),
        attachments={"games": [game.to_json() for game in telling]},
    )
