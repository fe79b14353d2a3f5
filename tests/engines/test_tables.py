"""Learned tables: the compiled lookup against a plain one, what a child keeps, and that self-play teaches them."""

import numpy as np
import pytest
from numba import njit

from engines.memory import DISC, GRAIN
from engines.native import shorts_at
from engines.tables import Tables, evaluate
from engines.tables.groups import canonical, images, parse_group
from engines.tables.kernels import COUNTS, KNOTS

GROUPS = ["a1 b1 c1 b2", "d3 d4 e4", "b3 c3", "h8", "a4 b4 c4 d4 e4 f4 g4 h4 a5 b5"]


@pytest.fixture(scope="module")
def positions():
    np.random.seed(0)
    return Tables([], {}).self_play(20, 1, 4)


def random_state(names, seed=0):
    """Each weight is the same at all knots, so that the phase does not matter."""
    rng, state = np.random.default_rng(seed), {}
    for name in names:
        shape = (1024 if name in COUNTS else 3 ** len(parse_group(name)), KNOTS)
        state[f"weights/{name}"] = np.broadcast_to(rng.integers(-99, 99, (shape[0], 1)), shape).astype(np.int16)
        state[f"change/{name}"] = state[f"weights/{name}"]
        state[f"usage/{name}"] = np.full(shape, 9, np.uint8)
    return state


def values(tables, positions):
    return positions["margin"] - tables.errors(positions)


def test_the_lookup_adds_up_each_group_in_each_symmetry(positions):
    state = random_state(GROUPS)

    def plain(me, opp):
        total = 0
        for name in GROUPS:
            for image in images(parse_group(name)):
                digits = "".join(str((me >> square & 1) + 2 * (opp >> square & 1)) for square in image)
                total += int(state[f"weights/{name}"][int(digits, 3), 0])
        return total / GRAIN

    expected = [plain(int(position["me"]), int(position["opp"])) for position in positions[::9]]
    assert values(Tables(GROUPS, state), positions)[::9] == pytest.approx(expected, abs=1e-3)


def test_play_and_learning_evaluate_alike(positions):
    tables = Tables([*GROUPS, *COUNTS], random_state([*GROUPS, *COUNTS]))
    in_play = njit(lambda address, me, opp: evaluate(shorts_at(address), me, opp))
    played = [in_play(tables.weights.ctypes.data, me, opp) / DISC for me, opp, _ in positions]
    assert played == pytest.approx(values(tables, positions), abs=1 / DISC)


@pytest.mark.parametrize(
    "child",
    [["a1 b1 c1 b2 d1", "d3 d4 e4"], ["h1 g2 h2 h3", "e6 e5 d5 a8"], ["a1 b1 c1 b2 d3 d4 e4"]],
    ids=["grown", "mirrored and reordered", "merged"],
)
def test_a_child_with_larger_groups_starts_with_its_parents_evaluation(positions, child):
    state = random_state(GROUPS[:2])
    assert values(Tables(child, state), positions) == pytest.approx(
        values(Tables(GROUPS[:2], state), positions), abs=1e-3
    )


def test_a_lost_square_is_averaged_out_and_an_unrelated_group_starts_blank():
    state = random_state(["a1 b1 c1"])
    expected = state["weights/a1 b1 c1"].reshape(9, 3, KNOTS).mean(axis=1)
    assert Tables(["a1 b1"], state).state()["weights/a1 b1"] == pytest.approx(expected, abs=0.51)
    assert not Tables(["d4 e4 e5"], state).has_learned


def test_changes_add_up_unless_they_correct_the_same_error(positions):
    names = GROUPS[:2]
    first, second = (random_state([name], seed) for seed, name in enumerate(names))
    wanted = values(Tables(names, first | second), positions)
    labelled = positions.copy()
    labelled["margin"] = wanted
    for others in ([first, second], [first, first, first, second]):
        child = Tables(names, {})
        child.add_changes(others, np.tile(labelled, 50))
        assert values(child, positions) == pytest.approx(wanted, abs=0.05)
        assert not any(array.any() for key, array in child.state().items() if key.startswith("change/"))


def test_a_state_holds_what_fitting_changed(positions):
    parent = random_state(GROUPS[:1])
    child = Tables(GROUPS[:1], parent)
    child.fit(positions, 0.5, 0.1)
    weights, change = (child.state()[f"{kind}/{GROUPS[0]}"] for kind in ("weights", "change"))
    assert change.any() and weights - change == pytest.approx(parent[f"weights/{GROUPS[0]}"], abs=1)


def test_self_play_teaches_that_a_corner_is_worth_more_than_the_square_beside_it():
    np.random.seed(0)
    tables = Tables(["a1", "b2"], {})
    for _ in range(3):
        tables.fit(tables.self_play(200, 1, 6), 0.5, 0.05)
    state = tables.state()
    corner, beside = (np.mean(state[f"weights/{name}"][1] - state[f"weights/{name}"][2]) for name in ("a1", "b2"))
    assert corner > 2 * max(beside, 0)


def test_a_foreign_state_is_ignored_and_a_wrong_group_is_named():
    assert not Tables(["a1"], {"weights/a1": np.ones(7), "weights/mine": np.ones(3), "n": np.ones(1)}).has_learned
    for name in ("a1 a1", "j9", "", "a1 b1 c1 d1 e1 f1 g1 h1 a2 b2 c2"):
        with pytest.raises(ValueError, match="a group must be"):
            Tables([name], {})
    assert {canonical(image) for image in images(parse_group("g8 h7 f8"))} == {parse_group("b1 c1 a2")}
