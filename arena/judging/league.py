"""The league: a candidate is rated against the hall of fame, and takes the title only by a sequential test."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import islice

import trueskill
from pydantic import Field, field_validator

from arena.judging import feedback
from arena.play.records import Game
from arena.play.sandboxed import LOAD_SECONDS, SandboxedProgram
from arena.play.series import Conditions, Seat, Tally, play_pairs
from arena.rating import provisional
from arena.rating.leaderboard import TRUESKILL
from arena.stats import elo
from arena.stats.sprt import Sprt
from evolve.api import Fault, Job, Result, Rival, Section
from evolve.sandbox import Sandbox
from othello.openings import PLIES, openings
from othello.referee import LONGEST_CLOCK_MS

_ANCHORED = 0.1
"""A past champion's sigma: its rating is the fixed ladder on which candidates are placed."""
_FORFEITS = 3


class LeagueSettings(Section):
    clock_ms: int = Field(200, ge=1, le=LONGEST_CLOCK_MS)
    games: int = Field(40, ge=2, le=100_000, multiple_of=2)
    """Half against the champion, and half shared among the others in the hall of fame."""
    challenge_score: float = Field(0.55, ge=0, le=1)
    """The score against the champion, as its rating predicts it, that earns a match for the title."""
    sprt: tuple[float, ...] = Field((0, 20), min_length=2, max_length=2)
    title_games: int = Field(1200, ge=2, le=1_000_000, multiple_of=2)
    """A test that is still open after so many leaves the title where it is."""
    holdout_games: int = Field(400, ge=2, le=100_000, multiple_of=2)
    opening_plies: int = Field(PLIES, ge=4, le=16)
    load_seconds: float = Field(LOAD_SECONDS, gt=0)

    @field_validator("sprt")
    @classmethod
    def _rising(cls, bounds: tuple[float, ...]) -> tuple[float, ...]:
        if bounds[0] >= bounds[1]:
            raise ValueError("it takes a lower Elo and then a higher")
        return bounds


class League:
    """One candidate's games. The score is a TrueSkill rating, and only a new champion's is above the champion's."""

    def __init__(self, job: Job, settings: LeagueSettings, sandbox: Sandbox) -> None:
        self._job, self._settings, self._sandbox = job, settings, sandbox
        self._stack = ExitStack()
        self._candidate = self._seat(job.source)
        self._records: list[tuple[Rival, Tally]] = []

    def judge(self) -> Result:
        with self._stack:
            self._candidate.load()
            if self._candidate.load_failure:
                return self._candidate.load_failure
            if not self._job.rivals:
                return Result("ok", TRUESKILL.mu, {"champion": True}, "the first champion, whose rating sets the scale")
            return self._hold_out() if self._job.holdout else self._compete()

    def _hold_out(self) -> Result:
        """Against the first champion, so that the figure is what evolution gained."""
        first = self._job.rivals[0]
        if first.source == self._job.source:
            return Result("ok", first.score, {"elo": 0.0}, "the first champion, whose rating sets the scale")
        self._play(first, self._settings.holdout_games)
        return self._result(self._rating().mu, "")

    def _compete(self) -> Result:
        settings, (*elders, champion) = self._settings, self._job.rivals
        reigning = self._games(champion, settings.games + settings.title_games)
        share = 2 * math.ceil(settings.games / (4 if elders else 2))
        opening = list(islice(reigning, min(share, _FORFEITS)))
        if all(game.forfeited_by(index % 2) for index, game in enumerate(opening)):
            return self._candidate.forfeit(opening)
        opening += islice(reigning, share - len(opening))
        self._records.append((champion, Tally(opening)))
        for elder in elders:
            self._play(elder, 2 * math.ceil(settings.games / 4 / len(elders)))
        rating, below = self._rating(), math.nextafter(champion.score, -math.inf)
        lead = (rating.mu - champion.score) / (math.sqrt(2) * TRUESKILL.beta)
        if TRUESKILL.cdf(lead) < settings.challenge_score:
            return self._result(min(_cautious(rating), below), "no challenge")
        test, title = Sprt(*settings.sprt), list[Game]()  # new games: those that earned the challenge were lucky
        while len(title) < settings.title_games and not test.verdict(Tally(title).pentanomial):
            title += islice(reigning, 2)
        self._records[0] = champion, Tally(opening + title)
        won, rating = test.verdict(Tally(title).pentanomial) == "H1", self._rating()
        verdict = f"{'won' if won else 'did not win'} the title, {Tally(title)}"
        score = max(rating.mu, math.nextafter(champion.score, math.inf)) if won else min(_cautious(rating), below)
        return self._result(score, verdict, champion=won)

    def _seat(self, source: str) -> SandboxedProgram:
        settings = self._settings
        program = SandboxedProgram(
            source, self._sandbox, settings.clock_ms, load_seconds=settings.load_seconds, scaffolding=True
        )
        return self._stack.enter_context(closing(program))

    def _games(self, rival: Rival, count: int) -> Iterator[Game]:
        """Each candidate has its own openings, so that no champion is fitted to one set of them."""
        job, settings, opponent = self._job, self._settings, self._seat(rival.source)
        opponent.load()
        if opponent.load_failure:
            raise Fault(f"the former champion #{rival.id} no longer loads: {opponent.load_failure.message}")
        seed = f"{job.seed} {self._candidate.version} {rival.id}"
        lines = openings(count // 2, seed, plies=settings.opening_plies, fresh=job.holdout)
        conditions = Conditions(clock_ms=settings.clock_ms, seed=job.seed)
        return play_pairs(Seat("candidate", self._candidate), Seat(f"#{rival.id}", opponent), lines, conditions)

    def _play(self, rival: Rival, count: int) -> None:
        self._records.append((rival, Tally(list(self._games(rival, count)))))

    def _rating(self) -> trueskill.Rating:
        rating = TRUESKILL.create_rating(self._records[0][0].score, TRUESKILL.beta)
        for rival, tally in self._records:
            anchor = TRUESKILL.create_rating(rival.score, _ANCHORED)
            for margin in tally.margins:
                pair = (anchor, rating) if margin < 0 else (rating, anchor)
                rating = trueskill.rate_1vs1(*pair, drawn=not margin, env=TRUESKILL)[margin < 0]
        return rating

    def _result(self, score: float, verdict: str, champion: bool = False) -> Result:
        (rival, tally), rating, clock_ms = self._records[0], self._rating(), self._settings.clock_ms
        gain = elo.estimate(tally.pentanomial)
        games = sum(len(record.games) for _, record in self._records)
        metrics = {"mu": rating.mu, "sigma": rating.sigma, "games": games, "champion": champion, "clock_ms": clock_ms}
        metrics |= {"against": rival.id, "elo": gain.elo, "elo_low": gain.low, "elo_high": gain.high}
        records = [(f"#{other.id}", record) for other, record in self._records]
        message = f"Elo {gain.elo:+.0f} ({gain.low:+.0f} to {gain.high:+.0f}) against #{rival.id}"
        message += f"; {', '.join(f'{name} {record}' for name, record in records)} ({clock_ms} ms clock)"
        message = f"{verdict}: {message}" if verdict else message
        attachments = tally.extremes | provisional.attachment(record for _, record in records)
        return Result("ok", score, metrics, message, feedback.usage(records, clock_ms), attachments)


def _cautious(rating: trueskill.Rating) -> float:
    return float(rating.mu - rating.sigma)
