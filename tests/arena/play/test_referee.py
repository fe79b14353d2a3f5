import pytest

from arena.play.referee import play_game
from arena.play.yardsticks import Builtin
from arena.rules.contestants import Answer, Contestant
from arena.rules.values import BLACK, WHITE
from engines.programs import random
from othello.notation import parse_moves
from tests.games import OTHELLO

WIPEOUT = parse_moves("e6f4e3f6g5d6e7f5c5")


class Scripted(Contestant):
    """Gives its script's answers, then first legal squares."""

    def __init__(self, *script, micros=1):
        self.script, self.micros, self.clocks = list(script), micros, []

    def start(self, position, seed):
        self.seed = seed

    def choose(self, position, micros_left):
        self.clocks.append(micros_left)
        assert position.legal, "a forced pass is the referee's to make"
        return self.script.pop(0) if self.script else Answer(position.legal_squares()[0], self.micros)


def test_a_wipeout_ends_by_two_passes_and_takes_the_empty_squares():
    outcome = play_game(OTHELLO, Scripted(), Scripted(), WIPEOUT)
    assert (outcome.ending.winner, outcome.ending.reason, outcome.ending.margin) == (BLACK, "two_passes", 64)


def test_every_result_occurs_and_follows_the_discs():
    seen = set()
    for seed in range(150):
        outcome = play_game(OTHELLO, Builtin(OTHELLO, random.ai), Builtin(OTHELLO, random.ai), size=4, seed=seed)
        black, white = outcome.position.board().sum(axis=(0, 1))
        assert outcome.ending.winner == (None if black == white else BLACK if black > white else WHITE)
        assert outcome.ending.reason == ("none_empty" if black + white == 16 else "two_passes")
        assert abs(outcome.ending.margin) == (abs(black - white) + 16 - black - white if black != white else 0)
        seen |= {outcome.ending.winner, outcome.ending.reason}
    assert seen == {None, BLACK, WHITE, "none_empty", "two_passes"}


def test_two_illegal_answers_are_asked_again_on_the_same_clock():
    black = Scripted(Answer((0, 0), 7), Answer(None, 5, "boom"))
    outcome = play_game(OTHELLO, black, Scripted(), clock_ms=1)
    assert black.clocks[:4] == [(1000, 1000), (993, 1000), (988, 1000), (987, 999)]
    assert outcome.ending.reason in ("none_empty", "two_passes")
    assert outcome.details == ("boom", "")


def test_the_third_illegal_answer_of_a_game_loses():
    white = Scripted(Answer(None, 1), Answer(None, 1), Answer((2, 2), 1), Answer((0, 0), 1))
    outcome = play_game(OTHELLO, Scripted(), white)
    assert (outcome.ending.winner, outcome.ending.reason, outcome.ending.margin) == (BLACK, "illegal_limit", 64)
    assert len(outcome.position.moves) == 3
    assert "a1" in outcome.details[1]


@pytest.mark.parametrize("timed", [True, False])
def test_microseconds_add_up_to_a_loss_but_not_for_a_yardstick(timed):
    black = Scripted(micros=100)
    black.timed = timed
    outcome = play_game(OTHELLO, black, Scripted(), clock_ms=1)
    assert (outcome.ending.reason == "time_limit") == timed
    if timed:
        assert (outcome.ending.winner, outcome.ending.margin, outcome.micros[0]) == (WHITE, -64, 1000)


def test_seeds_fix_a_game_and_differ_by_side():
    games = [
        play_game(OTHELLO, Builtin(OTHELLO, random.ai), Builtin(OTHELLO, random.ai), seed=seed).position.moves
        for seed in (1, 1, 2)
    ]
    assert games[0] == games[1] != games[2]
    black, white = Scripted(), Scripted()
    play_game(OTHELLO, black, white)
    assert black.seed != white.seed


@pytest.mark.parametrize(("increment_ms", "survives"), [(0, False), (1, True)])
def test_an_increment_comes_after_each_move(increment_ms, survives):
    black = Scripted(micros=900)
    outcome = play_game(OTHELLO, black, Scripted(), clock_ms=1, increment_ms=increment_ms)
    assert outcome.ending.forfeit != survives
    assert black.clocks[1][0] == 100 + 1000 * increment_ms and outcome.micros[0] == 900 * len(black.clocks)
