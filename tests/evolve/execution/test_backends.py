"""The same work gives the same results in Docker and on Ray as on this machine."""

import pytest

from arena import api as arena
from arena.play.records import read_games
from evolve import api
from evolve.storage.run import Run
from tests.helpers import CASCADE, command_json, program
from tests.services import RAY

BACKENDS = {"docker": {"sandbox": "docker"}, "ray": {"ray": RAY}, "both": {"sandbox": "docker", "ray": RAY}}
CORNERS = "return max(get_legal_squares(board, player), key=lambda s: (s[0] % 7 == s[1] % 7 == 0, s))"
OTHELLO = CASCADE | {"task.stages": "random,greedy", "task.games": 10, "task.final_games": 2, "task.clock_ms": 9999}

pytestmark = pytest.mark.services
everywhere = pytest.mark.parametrize("backend", BACKENDS.values(), ids=BACKENDS)


def without_times(path):
    return sorted((g.black.name, g.white.name, g.opening, g.moves, g.winner, g.reason) for g in read_games(path))


def results(path):
    with Run(path) as run:
        return [(each.source, each.result.status, each.result.score) for each in run.store.programs()]


@everywhere
def test_a_tournament_has_the_same_games(services, tmp_path, backend):
    (player := services.unshared / "corners.py").write_text(program(CORNERS))
    players, flags = [player, "random", "master:1"], [f"--{key}={value}" for key, value in backend.items()]
    arena.tournament(players, games=10, out=tmp_path / "here")
    command_json("arena", "tournament", *players, "--games", 10, "--out", tmp_path / "there", *flags)
    assert without_times(tmp_path / "there") == without_times(tmp_path / "here")
    assert len({game[3] for game in without_times(tmp_path / "there")}) == 30


@everywhere
@pytest.mark.parametrize(
    ("task", "settings"), [("othello", OTHELLO), ("packing", {"task.n": 5, "starts": "optimiser"})]
)
def test_a_run_finds_the_same_programs(tmp_path, backend, task, settings):
    settings = settings | {"iterations": 4, "workers": 1}
    api.run(task, tmp_path / "here", settings=settings)
    sandbox = {"sandbox": backend.get("sandbox", "auto")}
    status = api.run(task, tmp_path / "there", settings=settings | sandbox, ray=backend.get("ray"))
    assert status.evaluated == 4
    assert results(tmp_path / "there") == results(tmp_path / "here")


@pytest.mark.parametrize(
    ("task", "start", "settings"),
    [
        ("othello-skeleton", "default", {"task.games": 2, "task.stages": "random"}),
        ("othello-master", "default", {"task.games": 2, "task.challenge_score": 1}),
        ("ale:ahc015", "default", {"task.cases": 2, "task.time_limit": 0.5}),  # it is interactive
    ],
)
def test_the_other_tasks_run_in_docker(task, start, settings):
    result = api.evaluate(task, start, settings=settings | {"sandbox": "docker"})
    assert result.status == "ok", result.message
    assert result.score > 0


@everywhere
@pytest.mark.parametrize(
    ("task", "settings"), [("othello", {"task.games": 4, "task.final_games": 0}), ("packing", {"task.n": 5})]
)
def test_children_learn_and_their_state_comes_back(tmp_path, backend, task, settings):
    settings = settings | {"iterations": 2, "workers": 1, "learning.seconds": 0.2}
    api.run(
        task, tmp_path / "run", settings=settings | {"sandbox": backend.get("sandbox", "auto")}, ray=backend.get("ray")
    )
    with Run(tmp_path / "run") as run:
        assert [bool(program.scored and program.state) for program in run.store.programs()] == [False, True, True]
