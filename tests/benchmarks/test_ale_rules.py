"""The six problems' generators and scorers, against worked cases and slow simulations."""

import random
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.ale.answers import STEPS, WrongAnswer, lines
from benchmarks.ale.builtin import instance
from benchmarks.ale.problem import NAMES, load

BUILT_IN = [name for name in NAMES if load(name).rules]


def score(name, case, output):
    return load(name).rules.play(case, lambda text, last=True: output.split())


def refusal(name, case, output):
    with pytest.raises(WrongAnswer) as caught:
        score(name, case, output)
    return str(caught.value)


@pytest.mark.parametrize("name", BUILT_IN)
def test_held_out_cases_are_other_cases(name):
    cases = [instance(name, seed, private) for seed in (0, 1) for private in (False, True)]
    assert len(set(cases)) == 4
    assert instance.__wrapped__(name, 0, False) == cases[0]


@pytest.mark.parametrize("name", [name for name in BUILT_IN if name not in ("ahc011", "ahc015")])
@given(st.lists(st.sampled_from([*"MSAUDLRFB0145", "-1", "200", "1e3", "9" * 30, "\ufffd", "UD"]), max_size=12))
def test_nonsense_is_a_wrong_answer_or_the_least_score(name, words):
    try:
        assert score(name, instance(name, 0), " ".join(words)) <= 2
    except WrongAnswer as error:
        assert str(error)


def test_skating():
    stops = [(0, 0), (0, 19), *((row, 19) for row in range(1, 20)), *((19, column) for column in range(18, -1, -1))]
    case, route = lines((20, 40), *stops), "S R " + "M D " * 19 + "M L " * 19
    assert score("ahc046", case, route) == 1640 - 39
    assert score("ahc046", case, route + "S L") == 1640 - 40
    assert score("ahc046", case, "") == 1
    assert score("ahc046", case, "S R S D") == 2  # sliding across a target does not reach it
    assert score("ahc046", case, "S R M D M D M D A U S R A U A U S L S U S R S D") == 5
    assert "into a block" in refusal("ahc046", case, "A R M R")
    assert "off the board" in refusal("ahc046", case, "A U")
    assert "limit is 1600" in refusal("ahc046", case, "S R " * 1601)


def test_boxes():
    case = lines((200, 10), *(range(top + 19, top - 1, -1) for top in range(1, 200, 20)))
    out = " ".join(f"{box} 0" for box in range(1, 201))
    assert score("ahc026", case, out) == 10_000
    assert score("ahc026", case, f"3 2 5 1 {out}") == 10_000 - 4 - 3
    assert "covered" in refusal("ahc026", case, f"21 1 {out}")
    assert "not the smallest" in refusal("ahc026", case, "21 0")
    assert "gone" in refusal("ahc026", case, "1 0 1 2")
    assert "box 2 is never" in refusal("ahc026", case, "1 0")


@pytest.mark.parametrize("seed", range(3))
def test_candies_against_a_plain_simulation(seed):
    case, rng, heard = instance("ahc015", seed), random.Random(seed), []
    flavours, *places = case.splitlines()
    tilts, box = rng.choices("FBLR", k=99), {}

    def solver(text, last):
        heard.append(text)
        return tilts[len(heard) - 1 : len(heard)]

    cells = [(row, column) for row in range(10) for column in range(10)]
    for flavour, place, tilt in zip(flavours.split(), places, [*tilts, "F"], strict=True):
        box[[cell for cell in cells if cell not in box][int(place) - 1]] = flavour
        down, right = STEPS[{"F": "U", "B": "D"}.get(tilt, tilt)]
        while loose := [(r, c) for r, c in box if (r + down, c + right) in cells and (r + down, c + right) not in box]:
            box[loose[0][0] + down, loose[0][1] + right] = box.pop(loose[0])
    squares = 0
    while box:
        cell, flavour = box.popitem()
        group = [cell]
        for r, c in group:
            for near in [(r + down, c + right) for down, right in STEPS.values()]:
                if box.get(near) == flavour:
                    del box[near]
                    group.append(near)
        squares += len(group) ** 2
    ideal = sum(len(list(same)) ** 2 for _, same in groupby(sorted(flavours.split())))
    assert load("ahc015").rules.play(case, solver) == round(1e6 * squares / ideal)
    assert heard == [f"{flavours}\n{places[0]}\n", *(f"{place}\n" for place in places[1:])]


def test_cleaning_against_a_plain_simulation():
    words = instance("ahc027", 1).split()
    side = int(words[0])
    below, beside, dirtiness = words[1:side], words[side : 2 * side], np.array(words[2 * side :], int).reshape(side, -1)
    assert dirtiness.min() >= 1 and 10 < dirtiness.max() <= 1000 and "1" in "".join(below + beside)
    route, seen, path = "", {(0, 0)}, [(0, 0, "")]
    while path:
        r, c, back = path[-1]
        for move, undo in zip("UDLR", "DURL", strict=True):
            s, d = r + STEPS[move][0], c + STEPS[move][1]
            if not (0 <= s < side and 0 <= d < side) or (s, d) in seen:
                continue
            if (below if s != r else beside)[min(r, s)][min(c, d)] == "0":
                route += move
                seen.add((s, d))
                path.append((s, d, undo))
                break
        else:
            route += back
            path.pop()
    dirt, here, totals = np.zeros_like(dirtiness), np.zeros(2, int), []
    for move in route * 2:
        here += STEPS[move]
        dirt += dirtiness
        dirt[tuple(here)] = 0
        totals.append(dirt.sum())
    assert score("ahc027", instance("ahc027", 1), route) == int(np.mean(totals[len(route) :]) + 0.5)


@pytest.mark.parametrize(
    ("route", "words"),
    [("RDLU", "move 2 crosses a wall"), ("U", "move 1 crosses"), ("RL", "never visits (1, 0)"), ("D", "does not end")],
)
def test_cleaning_refusals(route, words):
    assert words in refusal("ahc027", "2\n01\n0\n0\n1 1\n1 1\n", route)


def test_fishing_against_a_count_by_rectangles():
    """The net is an L, with fish on its edges, level with its corners and in its notch."""
    rng = random.Random(0)
    fish = [(rng.randint(0, 12), rng.randint(0, 12)) for _ in range(60)] + [(20, 20)] * 40
    fish[-5:] = [(2, 2), (10, 5), (7, 6), (0, 5), (5, 10)]
    caught = [x >= 2 and y >= 2 and ((x <= 10 and y <= 5) or (x <= 5 and y <= 10)) for x, y in fish]
    net = [(2, 2), (6, 2), (10, 2), (10, 5), (5, 5), (5, 10), (2, 10)]
    for vertices in (net, net[::-1]):
        output = "4 0 0 1 0 1 1 0 1 " + lines([7], *vertices)
        assert score("ahc039", lines([50], *fish), output) == sum(caught[:50]) - sum(caught[50:]) + 1 > 1


@pytest.mark.parametrize(
    ("vertices", "words"),
    [
        ("4 0 0 5 0 5 5 1 4", "slanted"),
        ("5 0 0 5 0 5 0 5 5 0 5", "no length"),
        ("5 0 0 9 0 5 0 5 5 0 5", "doubles back"),
        ("6 0 2 4 2 4 4 2 4 2 0 0 0", "touch"),
        ("8 0 0 2 0 2 2 4 2 4 4 2 4 2 2 0 2", "touch"),
        ("8 0 0 100000 0 100000 100000 60 100000 60 9 50 9 50 100000 0 100000", "perimeter"),
        ("4 0 0 100001 0 100001 5 0 5", "from 0 to 100000"),
        ("4 0 0 5 0 5 5", "all printed"),
    ],
)
def test_fishing_refusals(vertices, words):
    assert words in refusal("ahc039", instance("ahc039", 0), vertices)


def test_maps():
    case = instance("ahc024", 0)
    assert score("ahc024", case, case.partition("\n")[2]) == 1
    case = "4 3\n1 1 2 2\n1 1 2 2\n1 3 2 2\n1 1 2 2\n"
    assert score("ahc024", case, "0 0 0 0  1 1 2 0  1 3 2 0  1 1 2 0") == 8
    assert "0 and 3 must not share" in refusal("ahc024", case, "0 0 0 0  1 1 2 0  1 3 2 0  0 0 0 0")
    assert "2 and 3 must share" in refusal("ahc024", case, "0 0 0 0  1 1 1 2  1 3 1 2  1 1 1 2")
    assert "colour 0 is not one" in refusal("ahc024", case, "1 1 2 2  1 0 2 2  1 3 2 2  1 1 2 2")
    assert "colour 3 is not one" in refusal("ahc024", case, "1 1 2 2 " * 4)
