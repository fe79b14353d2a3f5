"""The network, against a plain reference: its evaluation, its gradients, and what it inherits."""

import gc

import numpy as np
import pytest

from engines.memory import DISC
from engines.network import Network, score, shipped, shipped_search
from engines.network.inference import DIRECT, HIDDEN_BIAS, OUTPUT, OUTPUT_BIAS, OUTPUT_DISCS, STEPS
from engines.network.prospects import Prospects
from engines.network.views import Table
from engines.search import Searcher
from engines.searcher import TreeSearch
from engines.tables.groups import images
from evolve import state
from othello.bitboard import count, legal_moves, play
from othello.features import around, stable
from tests.engines.test_search import positions

EDGE, CORNER = "a1 b1 c1 d1 e1 f1", "a1 b1 a2 b2 c3"
EVERY_VIEW = [
    EDGE, CORNER, "d4 e4", "c3", "b2 c2 d2", "moves: a1 b1 c1 b2", "empty: a1 b1 c1 a2 b2 c2 a3 b3 c3 d4",
    "frontier: c2 d2 c3", "stable: a1 b1 a2",
]  # fmt: skip


@pytest.fixture(scope="module")
def labelled():
    np.random.seed(0)
    return np.random.permutation(Network.of(shipped()).self_play(3000, 1, 4))


def trained(labelled, names=EVERY_VIEW, width=32, phases=1):
    network = Network(names, width, phases, {})
    network.fit(labelled[2000:], 0.3)
    return network


def error(network, labelled):
    return np.sqrt(np.mean(network.errors(labelled[:2000]) ** 2))


def plain_margin(network, me, opp):
    arrays, empty = network.state(), ~(me | opp) & (1 << 64) - 1
    mine, theirs = legal_moves(me, opp), legal_moves(opp, me)
    sets = {
        "discs": (me, opp),
        "moves": (mine, theirs),
        "empty": (empty, 0),
        "frontier": (me & around(empty), opp & around(empty)),
        "stable": (stable(me), stable(opp)),
    }
    phase = min(count(empty) * network.phases // 54, network.phases - 1)
    counted = arrays["counts"][phase][:, [count(empty), 64 + count(mine), 128 + count(theirs)]].sum(axis=1)
    sums = np.array([counted] * 8, float)
    for table in network.tables:
        first, second = sets[table.view]
        for number, image in enumerate(images(table.squares)):
            digits = "".join(str((first >> square & 1) + 2 * (second >> square & 1)) for square in image)
            sums[number] += arrays[f"rows/{table.name}"][phase][:, int(digits, table.base)]
    pooled, heads = sums.clip(0).sum(axis=0) / STEPS, arrays["heads"][phase]
    hidden = heads[0, HIDDEN_BIAS] + np.einsum("bi,bih->h", pooled, heads[:, :32])
    direct = (pooled * heads[:, DIRECT]).sum() + heads[0, OUTPUT_BIAS].sum()
    return OUTPUT_DISCS * (direct + hidden.clip(0) @ heads[0, OUTPUT])


@pytest.mark.parametrize(("width", "phases"), [(32, 1), (64, 3)])
def test_it_learns_and_evaluates_as_the_plain_reference_does(labelled, width, phases):
    network = trained(labelled, width=width, phases=phases)
    assert error(network, labelled) < 0.6 * labelled["margin"].std()
    some = labelled[:60]
    expected = [plain_margin(network, int(me), int(opp)) for me, opp, _ in some]
    assert network.margins(some["me"], some["opp"]) == pytest.approx(expected, abs=1e-3)


def test_the_stored_bytes_evaluate_as_the_floats_that_were_trained(labelled):
    network = trained(labelled, width=64, phases=2)
    assert network.fit(labelled[:2000], 0) == pytest.approx(error(network, labelled), rel=0.02)


def test_the_search_sees_new_weights_at_once_and_keeps_them_alive(labelled):
    [position] = positions(1, 20)
    me, opp = position.me, position.opp
    children = np.array([play(me, opp, 1 << at) for at in range(64) if legal_moves(me, opp) >> at & 1], np.uint64).T
    network = Network(EVERY_VIEW, 32, 1, {})
    search = TreeSearch(score, network.weights, megabytes=0.1)
    search.fixed(me, opp, 1)
    network.fit(labelled, 0.3)
    expected = -network.margins(*children).min()
    del network
    gc.collect()
    _ = [np.ones(1 << 16) for _ in range(50)]
    assert search.fixed(me, opp, 1).value / DISC == pytest.approx(expected, abs=1 / DISC)


def test_a_state_gives_back_the_same_network(labelled):
    network = trained(labelled, width=64, phases=2)
    again = Network.of(state.decode(state.encode(network.state())))
    assert np.array_equal(again.errors(labelled[:500]), network.errors(labelled[:500]))


@pytest.mark.parametrize(
    ("names", "width", "phases", "loss"),
    [
        ([*EVERY_VIEW, "moves: d3 e3"], 32, 1, 0),
        ([f"{EDGE} g1", "moves: a1 b1 c1 a2 b2", *EVERY_VIEW[1:5], *EVERY_VIEW[6:]], 32, 1, 0),
        (["f1 e1 d1 c1 b1 a1", *EVERY_VIEW[1:]], 32, 1, 0),
        (EVERY_VIEW, 32, 4, 0),
        (EVERY_VIEW, 96, 1, 0.02),
        ([name for name in EVERY_VIEW if name != "c3"], 32, 1, 0.02),
    ],
    ids=["added", "grown", "reordered", "phases", "wider", "dropped"],
)
def test_a_changed_shape_starts_from_what_its_parent_knew(labelled, names, width, phases, loss):
    parent = trained(labelled)
    child = Network(names, width, phases, parent.state())
    assert error(child, labelled) <= (1 + loss) * error(parent, labelled)
    child.fit(labelled[2000:], 0.1)
    assert error(child, labelled) < 1.02 * error(parent, labelled)


def test_practice_teaches_a_network_that_knows_nothing(labelled):
    network = Network([EDGE, CORNER], 32, 1, {})
    np.random.seed(0)
    while network.practised < 1:
        network.practise(0.5)
    late = labelled[np.bitwise_count(labelled["me"] | labelled["opp"]) > 52]
    assert error(network, late) < 0.8 * late["margin"].std()


@pytest.mark.slow
def test_a_missing_corner_is_a_better_prospect_than_the_centre(labelled):
    prospects = Prospects(trained(labelled, ["c3 d3 d4"]))
    assert prospects.gain(Table.parse("a1 b1 b2")) > 3 * prospects.gain(Table.parse("d4 e4 e5"))


@pytest.mark.parametrize(
    ("names", "width", "cause"),
    [
        (["legal: a1"], 32, "names no view"),
        (["a1 a1"], 32, "different squares"),
        (["moves:"], 32, "different squares"),
        (["moves: a1 b1 c1 d1 e1 f1 g1 h1 a2"], 32, "262,144 entries"),
        ([f"{column}{row}" for column in "abc" for row in range(1, 7)], 32, "the limit is 16"),
        (["a1"], 48, "multiple of 32"),
    ],
)
def test_a_shape_past_a_limit_is_refused(names, width, cause):
    with pytest.raises(ValueError, match=cause):
        Network(names, width, 1, {})


def test_the_shipped_network_solves_exactly_and_foresees_more_than_the_patterns():
    searches = shipped_search(), Searcher(megabytes=1)
    errors = []
    for position in positions(150, 46):
        exact, also_exact = (search.solve(position.me, position.opp).value for search in searches)
        assert exact == also_exact
        errors.append([search.fixed(position.me, position.opp, 1).value - exact for search in searches])
    network, patterns = np.std(errors, axis=0)
    assert network < 0.95 * patterns
