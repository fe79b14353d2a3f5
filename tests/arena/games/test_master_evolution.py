"""Tests of how `master` evolves: the mutation of its network, the judge by labels, and `arena train PLAYER`."""

import numpy as np
import pytest

from arena import api as arena
from arena.games.othello import network_mutation
from arena.games.othello.network_mutation import Shape
from arena.games.othello.players import master_source
from engines.network import Network, shipped
from evolve import api as evolve
from evolve import state
from evolve.errors import UserError
from evolve.records import Job, Rival
from evolve.tasks.registry import load_task
from tests.helpers import ROOT, command, command_json, program

GREEDY, SEARCH = ((ROOT / f"engines/programs/{name}.py").read_text() for name in ("greedy", "search"))
START = load_task("othello-master", {}).starts()["network"]
SMALL = Shape(tuple(map(network_mutation.Table.parse, ["a1 b1 c1 d1", "a1 b2 a2", "moves: c1 d1 d2"])), 64, 2).write(
    START
)

GUESSES_NOTHING = "\nimport numpy\ndef estimate(me, opp):\n    return numpy.zeros(len(me))\n"
KNOWS = "\nfrom engines.network import Network, shipped\nestimate = Network.of(shipped()).margins\n"


@pytest.fixture(scope="module")
def small():
    np.random.seed(0)
    network = Shape.read(SMALL).network(b"")
    network.fit(Network.of(shipped()).self_play(500, 1, 4), 0.3)
    return state.attach(SMALL, state.encode(network.state()))


def judge(sandbox, source, champion, job=None, **settings):
    settings = {
        "labels": True,
        "openings": "balanced",
        "sprt": (0, 200),
        "mutant_sprt": (-200, 0),
        "title_games": 60,
    } | settings
    job = Job("othello-master", source, settings, 0, rivals=(Rival(1, champion, 25),), **job or {})
    return load_task(job.task, settings).evaluate(job, sandbox)


@pytest.mark.slow
@pytest.mark.parametrize("operator", network_mutation.operators(SMALL))
def test_each_operator_changes_only_the_shape_and_says_how(small, operator):
    source, change = network_mutation.mutate(None, operator, small, 1)
    before, after = Shape.read(SMALL), Shape.read(source)
    assert after != before and before.write(source) == SMALL
    for table in set(before.tables) - set(after.tables) or set(after.tables) - set(before.tables):
        assert table.name in change
    assert after.network(state.detach(small)[1]).tables


def test_no_operator_passes_the_limit_on_data():
    wide = START.replace("WIDTH = 32", "WIDTH = 64")
    assert [network_mutation.mutate(None, "change the phases", wide, seed) for seed in range(4)] == [None] * 4
    assert network_mutation.operators(master_source()) and not network_mutation.operators(SEARCH)


@pytest.mark.slow
def test_a_mutant_needs_the_labels_and_then_the_games(sandbox):
    mutant = {"cheap": True}
    worse = judge(sandbox, SEARCH + GUESSES_NOTHING, GREEDY + KNOWS, mutant)
    misleading = judge(sandbox, GREEDY + KNOWS, SEARCH + GUESSES_NOTHING, mutant)
    better = judge(sandbox, SEARCH + KNOWS, GREEDY + GUESSES_NOTHING, mutant)
    assert [result.metrics["champion"] for result in (worse, misleading, better)] == [False, False, True]
    assert worse.metrics["games"] == 0 < misleading.metrics["games"]
    assert misleading.metrics["error_ratio"] < 0.5 and better.score > 25 > max(worse.score, misleading.score)


@pytest.mark.parametrize(
    "estimate", ["1 / 0", "[0.0]", "np.full(len(me), np.nan)", "__import__('os')._exit(0)", "np.zeros(len(me))"]
)
def test_without_a_working_estimate_that_differs_the_games_decide(sandbox, estimate):
    source = f"{SEARCH}\ndef estimate(me, opp):\n    return {estimate}\n"
    result = judge(sandbox, source, GREEDY + GUESSES_NOTHING, {"cheap": True})
    assert result.metrics["champion"] and "error" not in result.metrics


def test_no_program_reads_the_labels(sandbox):
    reach = f"open({str(ROOT / 'arena/judging/data/labels.npz')!r}, 'rb')"
    assert judge(sandbox, program(head=reach), GREEDY).status == "error"


@pytest.mark.slow
def test_a_title_must_be_confirmed_on_the_longer_clock(sandbox):
    sprinter = f"{SEARCH}\nfast = ai\ndef ai(board, player, clock):\n"
    sprinter += "    return fast(board, player, clock) if max(clock) <= 200 else (9, 9)\n"
    results = [judge(sandbox, source, GREEDY, confirm_games=6) for source in (SEARCH, sprinter)]
    assert [result.metrics["champion"] for result in results] == [True, False]
    assert "was not confirmed" in results[1].message


def test_a_trial_plays_only_the_screening_games_and_may_score_above_the_champion(sandbox):
    strong, weak = (judge(sandbox, a, b, {"trial": True}, games=20) for a, b in ((SEARCH, GREEDY), (GREEDY, SEARCH)))
    assert strong.score > 25 > weak.score
    assert (strong.metrics["games"], strong.metrics["champion"]) == (20, False)


@pytest.mark.slow
def test_a_run_teaches_a_network_and_shows_its_tables(tmp_path):
    (start := tmp_path / "start.py").write_text(SMALL)
    task = {"mutant_sprt": [-800, 0], "title_games": 60, "holdout_games": 4, "clock_ms": 40}
    settings = {"starts": [str(start)], "iterations": 1, "workers": 1, "learning": {"seconds": 1}, "task": task}
    status = evolve.run("othello-master", tmp_path / "run", settings=settings)
    assert status.best.id == 2 and status.best.metrics["error_ratio"] < 0.9
    assert "Learned tables" in evolve.report(tmp_path / "run").read_text()


@pytest.mark.slow
def test_training_a_player_starts_from_nothing_and_goes_on(tmp_path):
    files = command_json("arena", "train", "master", "--minutes", 0.01, "--out", tmp_path / "a")
    first = float(np.load(files["state"])["practised"])
    assert 0.6 <= first < 0.1 * shipped()["practised"]
    player = arena.train_program("master", tmp_path / "a", minutes=0.02)
    assert state.load(player)["practised"] >= first + 0.6
    assert arena.match(str(player), "random", games=4, clock_ms=50, workers=1).wins == 4
    (other := tmp_path / "other.py").write_text(SMALL)
    with pytest.raises(UserError, match="another program"):
        arena.train_program(str(other), tmp_path / "a", minutes=1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["master"], "needs --minutes"),
        (["--minutes", 1], "needs a player"),
        (["master", "--minutes", 0], "above 0"),
        (["master", "--minutes", 1, "--games", 5], "takes only --seed"),
        (["master:4", "--minutes", 1], "cannot learn"),
    ],
)
def test_wrong_training_is_refused(tmp_path, arguments, cause):
    assert cause in command("arena", "train", *arguments, "--out", tmp_path / "a", status=2).stderr
    assert not (tmp_path / "a").exists()
