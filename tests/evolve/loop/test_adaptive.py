import random
from collections import Counter

import pytest

from evolve import api
from evolve.storage.run import Run
from tests.evolve.search.test_selection import filled, made
from tests.helpers import rewrite

APPROACHES = "Here are three.\n\n1. Try annealing.\n2. **Try** a table,\n   built once.\n3) Try a beam."


def share_exploring(database):
    rng = random.Random(0)
    return sum(bool(database.sample(rng)) and database.explores for _ in range(2000)) / 2000


def test_an_island_explores_less_while_it_gains():
    stalled = filled("adaptive", [made(1, 0), made(2, -1, island=0)])
    gaining = filled("adaptive", [made(1, 0), made(2, 1, island=0)])
    assert 0.46 < share_exploring(stalled) < 0.54 and 0.12 < share_exploring(gaining) < 0.19


def test_a_stall_opens_an_island_with_the_most_different_child_which_works_while_it_gains():
    children = [made(2, 10, island=0), made(3, 9, island=0), made(4, 2, "wholly different", island=0)]
    database, rng = filled("adaptive", [made(1, 0), *children, made(5, 8, island=0)], stall=2), random.Random(0)
    assert [island.programs[0].id for island in database.islands] == [2, 4]
    turns = Counter()
    for number in range(6, 36):
        island = database.sample(rng).island
        turns[island] += 1
        database.add(made(number, 2 + turns[1] if island else 0, island=island))
    assert turns[1] > 2 * turns[0] > 0


def test_an_island_whose_children_all_fail_loses_its_turn():
    database = filled("adaptive", [made(1, 0), *(made(n, -n, island=0) for n in range(2, 17))])
    assert database.sample(random.Random(0)).island == 1
    for number in range(17, 29):
        database.add_failure(made(number, 0, island=1))
    assert database.sample(random.Random(0)).island == 0


def answer(request, number):
    asks_for_approaches = "Suggest 3 approaches" in request["messages"][-1]["content"]
    return APPROACHES if asks_for_approaches else rewrite(f"x = {-number * 7 % 23 - 30}  * 1 + {number} / 99")


SETTINGS = {"search__name": "adaptive", "search__stall": 6, "prompt__advice_every": 0}


def test_a_stall_asks_for_approaches_once_and_prompts_carry_them_in_turn(lab):
    lab.model.answer = answer
    assert lab.run(iterations=10, **SETTINGS).tokens == 11 * 120
    carried = [prompt.partition("approach instead: ")[2].partition("\n")[0] for prompt in lab.model.prompts]
    assert carried[:7] == [""] * 7 and carried[10] == ""
    assert sorted(carried[7:10]) == ["**Try** a table, built once.", "Try a beam.", "Try annealing."]
    assert lab.programs[-1].draws["island"] == "1"
    with Run(lab.path) as run:
        assert [expense.purpose for expense in run.store.expenses()].count("controller") == 1


@pytest.mark.slow
def test_a_run_that_is_resumed_after_every_few_children_sends_the_same_prompts(lab, tmp_path):
    lab.model.answer = answer
    lab.run(iterations=28, **SETTINGS)
    unbroken = lab.model.prompts
    assert sum("already suggested" in prompt for prompt in unbroken) >= 1
    lab.model.requests.clear()
    lab.path = tmp_path / "in steps"
    lab.run(iterations=7, **SETTINGS)
    for step in (1, 7, 1, 3, 9):
        api.resume(lab.path, iterations=step)
    assert lab.model.prompts == unbroken


def test_with_no_model_it_still_opens_islands(lab):
    (lab.task / "initial_program.py").write_text("w = 50  # tune 1..99\nx = -abs(w - 50)\n")
    assert lab.run(iterations=14, model__names="mutation", **SETTINGS).tokens == 0
    assert {child.draws["island"] for child in lab.programs[1:]} == {"0", "1"}
