"""The rules of ahc008, ahc011, ahc016 and ahc025, on cases whose scores are known."""

from random import Random

import pytest

from benchmarks.ale import problem
from benchmarks.ale.answers import WrongAnswer


def play(name, case, *answers, then="", heard=None):
    """The solver gives `answers`, and after them always `then`."""
    given = iter(answers)

    def solver(text, last=True):
        if heard is not None:
            heard.append(text)
        return next(given, then).split()

    return problem.load(name).rules.play(case, solver)


@pytest.mark.parametrize("name", ["ahc008", "ahc016", "ahc025"])
def test_the_solver_is_not_shown_a_cases_last_line(name):
    case, heard = problem.load(name).rules.generate(Random(0)), []
    with pytest.raises(WrongAnswer):
        play(name, case, heard=heard)
    assert heard == ["".join(case.splitlines(keepends=True)[:-1])]


def test_a_room_is_halved_for_each_pet_in_it():
    case = "2\n20 20 1\n30 30 5\n2\n1 1\n9 9\n0\n"
    assert play("ahc008", case, then="..") == 25_000_000
    assert play("ahc008", case, "d.", "r.", then="..") == round(1e8 * (1 + 897 / 4) / 900 / 2)


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        ("r..", "next to a pet"),
        ("d..", "holds somebody"),
        ("u..", "outside"),
        ("L..", "blocked"),
        (".rU", "blocked"),
        (".", "3 actions"),
    ],
)
def test_a_forbidden_action_is_refused(actions, cause):
    with pytest.raises(WrongAnswer, match=cause):
        play("ahc008", "1\n1 3 1\n3\n1 1\n2 1\n3 2\n0\n", actions, then="...")


def test_each_kind_of_pet_takes_its_steps_and_a_dog_comes_to_the_person():
    heard = []
    play(
        "ahc008",
        "5\n" + "".join(f"30 {20 + kind} {kind}\n" for kind in range(1, 6)) + "1\n1 1\n0\n",
        then=".",
        heard=heard,
    )
    turns = [line.split() for line in heard[1:]]
    assert (
        len(turns) == 300 and {len(moves) for moves, *_ in turns} == {1} and list(map(len, turns[0])) == [1, 2, 3, 2, 2]
    )
    dog = "".join(turn[3] for turn in turns)
    assert dog.count("U") - dog.count("D") >= 25 and dog.count("L") - dog.count("R") >= 19


@pytest.mark.parametrize(
    ("case", "moves", "score"),
    [
        ("2 16 c1 20", "", 1_000_000),
        ("2 16 c1 02", "R", 968_750),
        ("2 16 c1 02", "", 333_333),
        ("3 54 c98 632 440", "", 125_000),  # the four tiles of a cycle count for nothing
    ],
)
def test_the_largest_tree_counts(case, moves, score):
    assert play("ahc011", case, moves) == score


@pytest.mark.parametrize(("moves", "cause"), [("D", "off the board"), ("UD" * 9, "limit is 16"), ("x", "one of")])
def test_a_forbidden_slide_is_refused(moves, cause):
    with pytest.raises(WrongAnswer, match=cause):
        play("ahc011", "2 16\nc1\n20\n", moves)


@pytest.mark.parametrize(("noise", "low", "high"), [("0.00", 0, 0), ("0.25", 0.23, 0.27)])
def test_graphs_come_back_shuffled_and_with_their_noise(noise, low, high):
    heard, star = [], "1" * 19 + "0" * 171
    score = play("ahc016", f"1 {noise}\n7\n", "20", star, then="0", heard=heard)
    share = sum(line.count("1") - 19 for line in heard[2:]) / 100 / (171 - 19)
    assert score == 50_000_000 and len(set(heard[2:])) > 10 and low <= share <= high


def test_each_wrong_guess_costs_a_tenth():
    scores = [play("ahc016", "2 0.00\n7\n", "4", "000000", "111111", then=guess) for guess in "01"]
    assert scores[0] * scores[1] == pytest.approx(2.5e8**2 * 0.9**100, rel=1e-5)
    with pytest.raises(WrongAnswer, match="6 zeros and ones"):
        play("ahc016", "2 0.00\n7\n", "4", "00x000", "111111")


def test_weighings_are_answered_and_the_deviation_is_the_score():
    heard, case = [], "4 2 3\n1 2 3 10\n"
    assert play("ahc025", case, "1 1 0 1", "2 1 0 1 2", "1 2 3 0 1", "0 0 0 1", heard=heard) == 201
    assert heard[1:] == ["<\n", "=\n", ">\n"]
    for weighing in ("1 1 0 0", "0 1 2", "1 1 0", "1 1 0 4", ""):
        with pytest.raises(WrongAnswer):
            play("ahc025", case, weighing)
