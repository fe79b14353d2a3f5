"""The challenge: a candidate becomes the best only by beating the best on fresh games, and passing the gates.

The gates are the cascade's first stages, and below them the score is the cascade's. Above them it is an Elo rating on
which one later stage, the reference, stands at 1000. The games that give the rating are played after the candidate has
won, so its luck in winning does not enter them.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from statistics import fmean

from pydantic import Field

from arena.judging import cascade
from arena.judging.cascade import WIN_RATE, CascadeSettings, Contender, Stage
from arena.judging.stopping import MODERATE_EVIDENCE, STRONG_EVIDENCE
from arena.play.records import Game
from arena.play.series import Tally
from arena.rating import provisional
from arena.rules.contestants import Contestant
from arena.stats import elo
from arena.stats.belief import Belief
from evolve.api import Confirmation, Fault, Lead, Result, Rival

GATES = 3
REFERENCE_RATING = 1000

_UNKNOWN = Belief(REFERENCE_RATING - 200, 400)
_SURE_ENOUGH = 45
"""A mutant that has won plays the reference until its rating's deviation is this, or `_MOST_RATING_GAMES` are over."""
_MOST_RATING_GAMES = 16
_DRIFT = 12
"""The least deviation that a new best's rating gains over the last one's."""
_DOUBT = 1 / 3
"""The share of the winner's apparent lead that is added to that deviation."""
_FEWEST_PAIRS = 6
_DUEL = Confirmation(narrow_win=0.5, clear_win=2.5, give_up=1.5)


class ChallengeSettings(CascadeSettings):
    challenge: bool = False
    """Whether to judge by the challenge. If not, every stage is a gate, as in release 1."""
    mutant_clock_ms: int = Field(22, ge=1)
    """The clock of a mutant's duel and gates. If either side runs out of it, they are played on `clock_ms`."""
    mutant_games: int = Field(60, ge=2, le=100_000, multiple_of=2)
    """The most games in a mutant's duel. Any other program's has `games`."""
    duel_below_gates: bool = False
    """Whether the duel alone picks the best even before it has passed the gates. Use it if they take long to pass."""

    @property
    def uses_challenge(self) -> bool:
        """Stages that are all gates leave nothing to be rated against. No stages stand for the default ones."""
        return self.challenge and not 0 < len(self.stages) <= GATES

    @property
    def reference(self) -> str:
        """The fourth stage after the gates, or the last. In Othello it is `master:6` or `egaroucid:6`.

        A good program wins nearly every game against a weaker stage, which then says little about its rating.
        """
        return self.stages[: GATES + 4][-1]


class _TooSlow(Exception):
    """A program ran out of time on the mutants' clock."""


class Challenge:
    def __init__(self, contender: Contender, settings: ChallengeSettings) -> None:
        job = contender.job
        self._contender, self._job, self._settings = contender, job, settings
        self._best = job.rivals[-1] if job.rivals and not job.holdout else None
        self._clock_ms = min(settings.mutant_clock_ms, settings.clock_ms) if job.cheap else settings.clock_ms

    def judge(self) -> Result:
        return self._contender.judge(self._play_on_a_clock_that_fits)

    def _play_on_a_clock_that_fits(self) -> Result:
        try:
            return self._play()
        except _TooSlow:
            self._clock_ms = self._settings.clock_ms
            return self._play()

    def _play(self) -> Result:
        """Most candidates lose to a rated best, so against one the duel comes first."""
        best, duel = self._best, None
        if best and (best.score >= GATES or self._settings.duel_below_gates):
            duel = self._duel(best)
            if not _has_won(duel):
                return self._lost(best, duel)
        gates = self._play_gates(MODERATE_EVIDENCE if duel else STRONG_EVIDENCE)
        passed = all(gate.passed for gate in gates)
        below_the_gates = cascade.summarise(gates, self._settings, self._clock_ms)
        assert below_the_gates.score is not None
        if best and not duel and below_the_gates.score >= best.score:
            duel = self._duel(best)
            if not _has_won(duel):
                result = self._contender.result(gates)
                message = f"{result.message}; did not beat #{best.id}, {duel}"
                return replace(result, score=math.nextafter(best.score, -math.inf), message=message)
        if passed:
            return self._rated(gates, duel)
        result = self._contender.result(gates)
        if best and duel and best.score < GATES:
            score = max(below_the_gates.score, math.nextafter(best.score, math.inf))
            return replace(result, score=score, message=f"{result.message}; beat #{best.id}, {duel}")
        return result

    def _duel(self, best: Rival) -> Tally:
        """Plays the best program from openings drawn for this candidate, until the outcome is clear."""
        settings = self._settings
        lenient = settings.model_copy(update={"load_seconds": 3 * settings.load_seconds})  # it has loaded in time once
        opponent = cascade.candidate(self._contender.game, best.source, lenient, self._contender.sandbox)
        most = min(settings.mutant_games, settings.games) if self._job.cheap else settings.games
        games = self._fresh_games(f"#{best.id}", most, self._clock_ms, opponent)
        stage = Stage(f"#{best.id}", self._within_the_clock(games), settings, first=True)

        def is_decided(tally: Tally) -> bool:
            if len(tally.games) < 2 * _FEWEST_PAIRS or not settings.early_stopping:
                return False
            verdict = _DUEL.verdict(_lead(tally), is_last=False)
            return verdict == "not better" or (verdict == "better" and _has_won(tally))

        stage.play(until=is_decided)
        if opponent.load_failure:
            raise Fault(f"the best program #{best.id} no longer loads: {opponent.load_failure.message}")
        return stage.tally

    def _play_gates(self, evidence: float) -> list[Stage]:
        """Returns the gates that were reached. One that is clearly passed ends early, and so does a mutant's loss."""
        gates = self._contender.stages(self._clock_ms, watch=self._within_the_clock)[:GATES]
        for index, gate in enumerate(gates):
            if not self._settings.early_stopping:
                gate.play()
            elif self._job.cheap:
                gate.play_until_decided(evidence)
            else:
                gate.play(until=partial(gate.clearly_passed, evidence=STRONG_EVIDENCE))
            if not gate.passed:
                return gates[: index + 1]
        return gates

    def _rated(self, gates: list[Stage], duel: Tally | None) -> Result:
        """Returns the result of a candidate that has passed the gates, and has beaten any best program."""
        settings, best = self._settings, self._best
        belief, against_reference = self._play_reference(self._expected_rating(duel))
        summary = cascade.summarise(gates, settings, self._clock_ms)
        records = [(gate.opponent, gate.tally) for gate in gates] + [(settings.reference, against_reference)]
        low, high = belief.interval
        metrics = summary.metrics | {
            "rating": belief.mean,
            "rating_deviation": belief.deviation,
            "score_low": low,
            "score_high": high,
            WIN_RATE + settings.reference: against_reference.credit / len(against_reference.games),
            "games": sum(len(tally.games) for _, tally in records) + (len(duel.games) if duel else 0),
            "ms_per_game": fmean(side.micros for side in against_reference.sides) / 1000,
            "clock_ms": settings.clock_ms,
        }
        message = f"rated {belief.mean:.0f} where {settings.reference} is {REFERENCE_RATING}"
        message += f" ({settings.clock_ms} ms clock): {', '.join(f'{name} {tally}' for name, tally in records)}"
        score = max(belief.mean, GATES)
        if best and duel:
            message += f"; beat #{best.id}, {duel} ({self._clock_ms} ms)"
            score = max(score, math.nextafter(best.score, math.inf))
        on_the_full_clock = [tally for _, tally in records if tally.games[0].clock_ms == settings.clock_ms]
        attachments = against_reference.extremes | provisional.attachment(on_the_full_clock)
        feedback = self._contender.feedback(records[-1:], settings.clock_ms)
        return Result("ok", score, metrics, message, feedback, attachments)

    def _expected_rating(self, duel: Tally | None) -> Belief:
        """Returns the best's rating, raised by only that part of the winner's lead that its interval vouches for."""
        known = self._job.best_metrics
        if not duel or "rating" not in known:
            return _UNKNOWN
        gain = elo.estimate(duel.pentanomial)
        deviation = math.hypot(known["rating_deviation"], gain.elo * _DOUBT, _DRIFT)
        return Belief(known["rating"] + max(gain.low, 0), deviation)

    def _play_reference(self, expected: Belief) -> tuple[Belief, Tally]:
        settings = self._settings
        is_brief = self._job.cheap and settings.early_stopping
        most = min(_MOST_RATING_GAMES, settings.games) if is_brief else settings.games
        games, played = self._fresh_games(settings.reference, most, settings.clock_ms), list[Game]()
        while True:
            played += islice(games, 2)
            tally = Tally(played)
            belief = expected.after(REFERENCE_RATING, tally.wins + tally.draws / 2, len(played))
            if len(played) == most or (is_brief and belief.deviation <= _SURE_ENOUGH):
                return belief, tally

    def _lost(self, best: Rival, duel: Tally) -> Result:
        """Returns the result of a candidate that did not beat the best: that score, less what the duel showed."""
        gain = elo.estimate(duel.pentanomial)
        score = min(max(best.score + gain.elo, GATES - 1), math.nextafter(best.score, -math.inf))
        metrics = {
            "score_low": min(best.score + gain.low, score),
            "score_high": max(best.score + gain.high, score),
            "against": best.id,
            "margin": fmean(duel.margins),
            "games": len(duel.games),
            "ms_per_game": fmean(side.micros for side in duel.sides) / 1000,
            "clock_ms": self._clock_ms,
        }
        if best.score < GATES:  # such a score counts stages, and has no interval in Elo
            del metrics["score_low"], metrics["score_high"]
        message = f"did not beat #{best.id}: {duel}, mean margin {metrics['margin']:+.1f} ({self._clock_ms} ms clock)"
        feedback = self._contender.feedback([(f"#{best.id}", duel)], self._clock_ms)
        return Result("ok", score, metrics, message, feedback, duel.extremes)

    def _fresh_games(self, name: str, count: int, clock_ms: int, opponent: Contestant | None = None) -> Iterator[Game]:
        """Each candidate has openings of its own, so that no line of descent is fitted to one set."""
        seed = name if self._job.holdout else f"{name} {self._contender.program.version}"
        return self._contender.games_against(name, count, seed, clock_ms, opponent)

    def _within_the_clock(self, games: Iterator[Game]) -> Iterator[Game]:
        for game in games:
            if game.reason == "time_limit" and game.clock_ms < self._settings.clock_ms:
                raise _TooSlow
            yield game


def _lead(duel: Tally) -> Lead:
    """Returns the lead in margin over a pair of games. Margins show a lead sooner than wins do."""
    pairs = [black + white for black, white in zip(duel.margins[::2], duel.margins[1::2], strict=True)]
    return Lead.paired(pairs, least_deviation=1)


def _has_won(duel: Tally) -> bool:
    return duel.wins > duel.losses and _DUEL.verdict(_lead(duel), is_last=True) == "better"
