import pytest

from engines.builtin import Builtin
from engines.programs import random
from othello.notation import parse_moves
from othello.referee import Answer, Contestant, play_game
from othello.types import Player, Reason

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
    outcome = play_game(Scripted(), Scripted(), WIPEOUT)
    assert (outcome.winner, outcome.reason, outcome.margin) == (Player.BLACK, Reason.TWO_PASSES, 64)


def test_every_result_occurs_and_follows_the_discs():
    seen = set()
    for seed in range(150):
        outcome = play_game(Builtin(random.ai), Builtin(random.ai), size=4, seed=seed)
        black, white = outcome.position.board().sum(axis=(0, 1))
        assert outcome.winner == (None if black == white else Player.BLACK if black > white else Player.WHITE)
        assert outcome.reason == (Reason.NONE_EMPTY if black + white == 16 else Reason.TWO_PASSES)
        assert abs(outcome.margin) == (abs(black - white) + 16 - black - white if outcome.winner else 0)
        seen |= {outcome.winner, outcome.reason}
    assert seen == {None, *Player, Reason.NONE_EMPTY, Reason.TWO_PASSES}


def test_two_illegal_answers_are_asked_again_on_the_same_clock():
    black = Scripted(Answer((0, 0), 7), Answer(None, 5, "boom"))
    outcome = play_game(black, Scripted(), clock_ms=1)
    assert black.clocks[:4] == [(1000, 1000), (993, 1000), (988, 1000), (987, 999)]
    assert outcome.reason in (Reason.NONE_EMPTY, Reason.TWO_PASSES)
    assert outcome.details == ("boom", "")


def test_the_third_illegal_answer_of_a_game_loses():
    white = Scripted(Answer(None, 1), Answer(None, 1), Answer((2, 2), 1), Answer((0, 0), 1))
    outcome = play_game(Scripted(), white)
    assert (outcome.winner, outcome.reason, outcome.margin) == (Player.BLACK, Reason.ILLEGAL_LIMIT, 64)
    assert len(outcome.position.moves) == 3
    assert "a1" in outcome.details[1]


@pytest.mark.parametrize("timed", [True, False])
def test_microseconds_add_up_to_a_loss_but_not_for_a_yardstick(timed):
    black = Scripted(micros=100)
    black.timed = timed
    outcome = play_game(black, Scripted(), clock_ms=1)
    assert (outcome.reason is Reason.TIME_LIMIT) == timed
    if timed:
        assert (outcome.winner, outcome.margin, outcome.micros[0]) == (Player.WHITE, -64, 1000)


def test_seeds_fix_a_game_and_differ_by_side():
    games = [play_game(Builtin(random.ai), Builtin(random.ai), seed=seed).position.moves for seed in (1, 1, 2)]
    assert games[0] == games[1] != games[2]
    black, white = Scripted(), Scripted()
    play_game(black, white)
    assert black.seed != white.seed
