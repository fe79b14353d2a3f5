"""The league: a candidate is rated against the hall of fame, and takes the title only by a sequential test."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import islice
from typing import Any, Literal, Protocol

import trueskill
from pydantic import Field, field_validator

from arena.judging import feedback
from arena.play.openings import PLIES, choose_openings
from arena.play.records import Game
from arena.play.referee import LONGEST_CLOCK_MS
from arena.play.sandboxed import SandboxedProgram
from arena.play.series import Conditions, NamedContestant, Tally, play_pairs
from arena.rating import provisional
from arena.rules.contestants import LOAD_SECONDS
from arena.rules.game import AnyGame
from arena.stats import elo
from arena.stats.sprt import Sprt
from evolve.api import Fault, Job, Result, Rival, Section
from evolve.sandbox import Sandbox

TRUESKILL = trueskill.TrueSkill(tau=0, draw_probability=0.03)
"""Programs do not change between games, so their skill does not drift: tau is 0."""
_CHAMPION_SIGMA = 0.1
"""The uncertainty given to a past champion's rating. It is tiny, because candidates are rated relative to them."""
_FORFEITS = 3
"""A candidate fails if it forfeits this many games in a row, starting with its first."""


class LeagueSettings(Section):
    clock_ms: int = Field(200, ge=1, le=LONGEST_CLOCK_MS)
    games: int = Field(40, ge=2, le=100_000, multiple_of=2)
    """A candidate's rating games: half against the champion, and half shared among the rest of the hall of fame."""
    challenge_score: float = Field(0.55, ge=0, le=1)
    """A candidate gets a match for the title if its rating predicts at least this score against the champion."""
    sprt: tuple[float, ...] = Field((0, 20), min_length=2, max_length=2)
    title_games: int = Field(1200, ge=2, le=1_000_000, multiple_of=2)
    """The most games in a match for the title. If the test is still undecided after them, the champion stays."""
    holdout_games: int = Field(400, ge=2, le=100_000, multiple_of=2)
    opening_plies: int = Field(PLIES, ge=4, le=16)
    load_seconds: float = Field(LOAD_SECONDS, gt=0)
    patient_warm_up: bool = True
    """Whether one warm-up call may think for all of `load_seconds`, as in release 1. New runs turn it off."""

    openings: Literal["random", "balanced"] = "random"
    labels: bool = False
    """Whether evaluations are first compared on labelled positions. A mutant with no gain there plays no games."""
    mutant_clock_ms: int = Field(30, ge=1, le=LONGEST_CLOCK_MS)
    mutant_sprt: tuple[float, ...] = Field((-40, 0), min_length=2, max_length=2)
    """The clock and the test for a mutant that is better on the labels. Its games need only show no loss."""
    confirm_clock_ms: int = Field(400, ge=1, le=LONGEST_CLOCK_MS)
    confirm_games: int = Field(0, ge=0, le=100_000, multiple_of=2)
    """After passing `sprt`, a candidate must not clearly trail the champion in so many games on `confirm_clock_ms`."""

    @field_validator("sprt", "mutant_sprt")
    @classmethod
    def _rising(cls, bounds: tuple[float, ...]) -> tuple[float, ...]:
        if bounds[0] >= bounds[1]:
            raise ValueError("it takes a lower Elo and then a higher")
        return bounds


class Comparison(Protocol):
    """What labelled positions show of a candidate against the champion. As a string, it says so in words."""

    @property
    def elo(self) -> float: ...

    def _asdict(self) -> dict[str, Any]: ...


Compare = Callable[[SandboxedProgram, SandboxedProgram], Comparison | None]


class League:
    """Judges one candidate. Its score is a TrueSkill rating, kept below the champion's unless it takes the title."""

    def __init__(
        self, game: AnyGame, job: Job, settings: LeagueSettings, sandbox: Sandbox, compare: Compare | None = None
    ) -> None:
        self._game, self._job = game, job
        self._compare = compare if settings.labels else None
        self._settings = settings
        self._sandbox = sandbox
        self._stack = ExitStack()
        self._candidate = self._program(job.source)
        self._opponents: dict[int, SandboxedProgram] = {}
        self._records: list[tuple[Rival, Tally]] = []

    def judge(self) -> Result:
        with self._stack:
            self._candidate.load()
            if self._candidate.load_failure:
                return self._candidate.load_failure
            if not self._job.rivals:
                return Result("ok", TRUESKILL.mu, {"champion": True}, "the first champion, whose rating sets the scale")
            if self._job.holdout:
                return self._hold_out()
            return self._trial() if self._job.trial else self._judge_by_labels_and_games()

    def _hold_out(self) -> Result:
        """Rates the candidate against the first champion, so that the result shows what evolution has gained."""
        first = self._job.rivals[0]
        if first.source == self._job.source:
            return Result("ok", first.score, {"elo": 0.0}, "the first champion, whose rating sets the scale")
        self._play(first, self._settings.holdout_games)
        return self._result(self._rating().mu, "")

    def _trial(self) -> Result:
        """Returns a rating from games against the champion alone. It may be above the champion's."""
        champion = self._job.rivals[-1]
        self._play(champion, self._settings.games)
        gain = elo.estimate(self._records[0][1].pentanomial)
        return self._result(champion.score + _rating_lead(gain.elo), "a trial")

    def _judge_by_labels_and_games(self) -> Result:
        champion = self._job.rivals[-1]
        compared = self._compare(self._candidate, self._opponent(champion)) if self._compare else None
        if not compared:
            return self._compete()
        result = self._test_mutant(champion, compared.elo) if self._job.cheap else self._compete()
        if result.status != "ok":
            return result
        metrics = result.metrics | compared._asdict()
        return replace(result, metrics=metrics, message=f"{compared}; {result.message}")

    def _test_mutant(self, champion: Rival, expected_elo: float) -> Result:
        """A mutant's score is the champion's plus what the labels suggest, since they are far surer than its games."""
        score = champion.score + _rating_lead(expected_elo)
        below = math.nextafter(champion.score, -math.inf)
        if score <= champion.score:
            return Result("ok", min(score, below), {"champion": False, "games": 0}, f"no better than #{champion.id}")
        settings = self._settings
        games = self._games(champion, settings.title_games, settings.mutant_clock_ms)
        won, played = self._play_for_title(games, Sprt(*settings.mutant_sprt))
        self._records.append((champion, Tally(played)))
        if not won:
            return self._result(below, "its games did not bear that out")
        return self._result(score, "won the title", champion=True)

    def _compete(self) -> Result:
        """Rates the candidate against the hall of fame, and plays a match for the title if the rating earns one."""
        settings = self._settings
        *former_champions, champion = self._job.rivals
        against_champion = self._games(champion, settings.games + settings.title_games)
        share = 2 * math.ceil(settings.games / (4 if former_champions else 2))
        rating_games = list(islice(against_champion, min(share, _FORFEITS)))
        if Tally(rating_games).all_forfeited:
            return self._candidate.forfeit(rating_games)
        rating_games += islice(against_champion, share - len(rating_games))
        self._records.append((champion, Tally(rating_games)))
        for former in former_champions:
            self._play(former, 2 * math.ceil(settings.games / 4 / len(former_champions)))

        rating = self._rating()
        lead = (rating.mu - champion.score) / (math.sqrt(2) * TRUESKILL.beta)
        if TRUESKILL.cdf(lead) < settings.challenge_score:
            return self._result(_score_below(champion, rating), "no challenge")

        won, title_games = self._play_for_title(against_champion, Sprt(*settings.sprt))
        self._records[0] = (champion, Tally(rating_games + title_games))
        rating = self._rating()
        if not won:
            return self._result(_score_below(champion, rating), f"did not win the title, {Tally(title_games)}")
        verdict = str(Tally(title_games))
        if settings.confirm_games:
            longer = Tally(list(self._games(champion, settings.confirm_games, settings.confirm_clock_ms)))
            verdict += f", and {longer} at {settings.confirm_clock_ms} ms"
            if _clearly_trails(longer):
                return self._result(_score_below(champion, rating), f"was not confirmed, {verdict}")
        score = max(rating.mu, math.nextafter(champion.score, math.inf))
        return self._result(score, f"won the title, {verdict}", champion=True)

    def _play_for_title(self, against_champion: Iterator[Game], test: Sprt) -> tuple[bool, list[Game]]:
        """Plays until the sequential test decides, and returns whether the candidate won, and the games.

        Only new games count, since those that earned the challenge are biased in the candidate's favour.
        """
        games: list[Game] = []
        while len(games) < self._settings.title_games and not test.verdict(Tally(games).pentanomial):
            games += islice(against_champion, 2)
        return test.verdict(Tally(games).pentanomial) == "H1", games

    def _program(self, source: str) -> SandboxedProgram:
        """Returns `source` as a contestant, which is closed when the judging ends."""
        settings = self._settings
        program = SandboxedProgram(
            self._game,
            source,
            self._sandbox,
            settings.clock_ms,
            load_seconds=settings.load_seconds,
            patient_warm_up=settings.patient_warm_up,
            scaffolding=True,
        )
        return self._stack.enter_context(closing(program))

    def _opponent(self, rival: Rival) -> SandboxedProgram:
        if rival.id not in self._opponents:
            self._opponents[rival.id] = self._program(rival.source)
        opponent = self._opponents[rival.id]
        opponent.load()
        if opponent.load_failure:
            raise Fault(f"the former champion #{rival.id} no longer loads: {opponent.load_failure.message}")
        return opponent

    def _games(self, rival: Rival, count: int, clock_ms: int | None = None) -> Iterator[Game]:
        """Returns up to `count` games against a rival, played on demand.

        Each candidate has its own openings, so that no champion is fitted to one set of them.
        """
        job, settings, opponent = self._job, self._settings, self._opponent(rival)
        seed = f"{job.seed} {self._candidate.version} {rival.id}" + (f" {clock_ms}" if clock_ms else "")
        lines = choose_openings(
            self._game, settings.openings, count // 2, seed, plies=settings.opening_plies, fresh=job.holdout
        )
        conditions = Conditions(clock_ms=clock_ms or settings.clock_ms, seed=job.seed, game=self._game.name)
        return play_pairs(
            NamedContestant("candidate", self._candidate), NamedContestant(f"#{rival.id}", opponent), lines, conditions
        )

    def _play(self, rival: Rival, count: int) -> None:
        self._records.append((rival, Tally(list(self._games(rival, count)))))

    def _rating(self) -> trueskill.Rating:
        """Returns the candidate's rating after its games so far, starting from that of its first opponent."""
        rating = TRUESKILL.create_rating(self._records[0][0].score, TRUESKILL.beta)
        for rival, tally in self._records:
            anchor = TRUESKILL.create_rating(rival.score, _CHAMPION_SIGMA)
            for margin in tally.margins:
                if margin < 0:
                    _, rating = trueskill.rate_1vs1(anchor, rating, env=TRUESKILL)
                else:
                    rating, _ = trueskill.rate_1vs1(rating, anchor, drawn=margin == 0, env=TRUESKILL)
        return rating

    def _result(self, score: float, verdict: str, champion: bool = False) -> Result:
        rival, tally = self._records[0]
        rating = self._rating()
        clock_ms = tally.games[0].clock_ms
        gain = elo.estimate(tally.pentanomial)
        games = sum(len(record.games) for _, record in self._records)
        metrics = {"mu": rating.mu, "sigma": rating.sigma, "games": games, "champion": champion, "clock_ms": clock_ms}
        metrics |= {"against": rival.id, "elo": gain.elo, "elo_low": gain.low, "elo_high": gain.high}
        records = [(f"#{other.id}", record) for other, record in self._records]
        message = f"Elo {gain.elo:+.0f} ({gain.low:+.0f} to {gain.high:+.0f}) against #{rival.id}"
        message += f"; {', '.join(f'{name} {record}' for name, record in records)} ({clock_ms} ms clock)"
        if verdict:
            message = f"{verdict}: {message}"
        attachments = tally.extremes | provisional.attachment(record for _, record in records)
        self._candidate.close()  # what it printed is known only now
        usage = feedback.usage(records, clock_ms, program=self._candidate)
        return Result("ok", score, metrics, message, usage, attachments)


def _clearly_trails(tally: Tally) -> bool:
    """Whether the first player is behind by more than a standard error."""
    gain = elo.estimate(tally.pentanomial)
    return gain.elo + (gain.high - gain.elo) / elo.Z < 0


def _rating_lead(elo_lead: float) -> float:
    """Returns the lead in TrueSkill rating that predicts the same score as a lead in Elo."""
    return float(math.sqrt(2) * TRUESKILL.beta * TRUESKILL.ppf(min(max(elo.expected_score(elo_lead), 0.001), 0.999)))


def _score_below(champion: Rival, rating: trueskill.Rating) -> float:
    """Returns the score of a candidate without the title: its rating less one sigma, kept below the champion's."""
    return min(float(rating.mu - rating.sigma), math.nextafter(champion.score, -math.inf))
