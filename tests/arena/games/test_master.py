"""Tests of `master` as a player, of which programs may use its scaffolding, and of its league."""

import pytest

from arena import api as arena
from arena.games.othello.players import master_source
from arena.play.players import resolve
from arena.stats.sprt import Sprt
from evolve import api as evolve
from evolve.errors import UserError
from evolve.records import Job, Rival
from evolve.source import blocks
from evolve.storage.run import Run
from evolve.tasks.registry import load_task
from tests.games import OTHELLO
from tests.helpers import FIRST, ROOT, command_json, program, rewrite

GREEDY, SEARCH = ((ROOT / f"engines/programs/{name}.py").read_text() for name in ("greedy", "search"))


@pytest.mark.slow
def test_master_has_three_blocks_and_wins_on_the_shortest_clock():
    assert len(blocks.split(master_source())) == 7
    result = arena.match("master", "search:4", games=10, clock_ms=100, workers=1)
    assert result.wins >= 9 and set(result.reasons) <= {"none_empty", "two_passes"}


@pytest.mark.slow
def test_a_fixed_depth_is_a_yardstick_that_plays_alike_every_time():
    games = []
    for workers in (1, 2):
        games.append([])
        result = arena.match("master:3", "search:3", games=20, clock_ms=1, workers=workers, on_games=games[-1].extend)
        assert result.wins >= 17
    assert {game.moves for game in games[0]} == {game.moves for game in games[1]}
    with pytest.raises(UserError, match="8x8 only"):
        resolve(OTHELLO, "master", 6)


@pytest.mark.parametrize("task", ["othello", "othello-skeleton"])
@pytest.mark.parametrize(
    "reach",
    [
        "from engines.search import Searcher",
        "import engines.tables, engines.patterns",
        "import sys; sys.modules['engines.patterns']",
        f"open({str(ROOT / 'engines/data/weights.npz')!r}, 'rb')",
        f"open({str(ROOT / 'engines/endgame.py')!r})",
    ],
)
def test_only_masters_own_task_reaches_its_weights_and_solver(sandbox, task, reach):
    def status(name, settings):
        return load_task(name, settings).evaluate(Job(name, program(head=reach), settings, 0), sandbox).status

    assert status("othello-master", {}) == "ok"
    assert status(task, {"stages": "random", "games": 2}) == "error"


@pytest.mark.slow
def test_an_evolved_program_gains_no_scaffolding_in_a_match(tmp_path):
    path = tmp_path / "sly.py"
    path.write_text(program(head="try:\n    import engines.search\nexcept Exception:\n    pass"))
    settings = {"starts": [str(path)], "iterations": 0, "task": {"stages": "random", "games": 2, "final_games": 0}}
    evolve.run("othello-skeleton", tmp_path / "run", settings=settings)
    assert (resolve(OTHELLO, str(path)).scaffolding, resolve(OTHELLO, str(tmp_path / "run")).scaffolding) == (
        True,
        False,
    )


def test_the_sequential_test_matches_fastchess():
    assert Sprt(0.5, 2.5).llr([223, 9863, 21279, 10037, 246]) == pytest.approx(-3.07, abs=0.01)
    verdicts = [
        Sprt(0, 20).verdict(counts) for counts in ([0, 0, 0, 0, 3], [5, 0, 30, 0, 60], [60, 0, 30, 0, 5], [5] * 5)
    ]
    assert verdicts == [None, "H1", "H0", None]


@pytest.mark.slow
def test_a_match_stops_when_its_test_decides():
    result = command_json("arena", "match", "heuristic", "random", "--sprt", 0, 50, "--workers", 1)
    assert result["sprt"] == "H1" and result["llr"] > 2.94 and result["wins"] < 1000
    assert arena.match("random", "heuristic", sprt=(0, 50), workers=1).sprt == "H0"
    assert arena.match("greedy", "greedy", sprt=(0, 20), games=4, workers=1).sprt == "open"
    with pytest.raises(UserError, match="lower Elo"):
        arena.match("random", "greedy", sprt=(20, 0))


@pytest.mark.slow
def test_only_a_passed_test_takes_the_title(sandbox):
    def judge(source, **settings):
        settings["sprt"] = 0, 200
        job = Job("othello-master", source, settings, 0, rivals=(Rival(1, program(), 24), Rival(2, GREEDY, 25)))
        return load_task(job.task, settings).evaluate(job, sandbox)

    won, cut_short, weak = judge(SEARCH), judge(SEARCH, title_games=6), judge(program(), challenge_score=0.9)
    assert [result.metrics["champion"] for result in (won, cut_short, weak)] == [True, False, False]
    assert won.score > 25 > cut_short.score > weak.score
    assert (cut_short.metrics["games"], weak.metrics["games"]) == (46, 40)
    assert judge(program(f"while clock[0] + clock[1] < 400: pass\n{FIRST}")).status == "timeout"


@pytest.mark.slow
def test_a_challenger_must_beat_the_champion_who_reigns_when_it_finishes(model, tmp_path):
    (start := tmp_path / "start.py").write_text(program(FIRST))
    model.reply_with(rewrite(SEARCH), rewrite(SEARCH.replace("best = 0", "best = +0")))
    settings = {
        "model": {"names": "m", "base_url": model.url},
        "task": {"sprt": [0, 200], "games": 40, "confirm_games": 0, "title_games": 40, "holdout_games": 20},
    }
    status = evolve.run(
        "othello-master", tmp_path / "run", settings=settings | {"iterations": 2, "workers": 2, "starts": [str(start)]}
    )
    with Run(tmp_path / "run") as run:
        assert sorted(child.result.metrics["champion"] for child in run.store.programs()[1:]) == [False, True]
    assert status.best.holdout.metrics["against"] == 1 and status.best.holdout.metrics["elo_low"] > 0
