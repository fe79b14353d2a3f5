"""Whole runs of the Othello tasks, through the real commands."""

import json
import random
import shlex
import signal
import subprocess
import time

import pytest

from arena.play.records import read_games
from evolve import api
from evolve.storage.run import Run
from tests.helpers import CASCADE_FLAGS, FIRST, ROOT, argv, command, command_json, eventually, leftovers, program

SMALL = ["--set", "task.games=10", "--set", "task.final_games=2"]


def stored(path):
    if not (path / "settings.yaml").exists():
        return {}
    with Run(path) as run:
        return {program.id: program for program in run.store.programs() if program.result}


@pytest.mark.slow
def test_a_run_improves_and_ends_with_a_leaderboard_and_the_best_program(tmp_path):
    path = tmp_path / "my run"
    done = command(
        "evolve", "run", "othello", "--iterations", 12, "--workers", 1, "--out", path, *SMALL, *CASCADE_FLAGS
    )
    assert done.stderr.count("Egaroucid not found") == 1
    assert "TrueSkill" in done.stdout
    status = command_json("evolve", "status", path)
    best = status["best"]
    assert (status["proposed"], status["evaluated"], status["failed"], status["tokens"]) == (12, 12, 0, 0)
    assert best["score"] > status["start"]["score"]
    assert (
        command("evolve", "export", path).stdout == (path / "best.py").read_text() == api.export(f"{path}@{best['id']}")
    )
    assert command_json("evolve", "eval", "othello", path, *SMALL, *CASCADE_FLAGS)["score"] == best["score"]
    held = api.evaluate("othello", path / "best.py", config=path / "settings.yaml", holdout=True)
    assert held.score == best["holdout"]["score"] != best["score"]
    names = {row["name"] for row in command_json("arena", "leaderboard", path)}
    assert names >= {f"my run@{best['id']}", "my run@1", "random", "greedy", "heuristic"}

    games = read_games(path / "games.jsonl")
    path = path.rename(tmp_path / "renamed")
    assert api.resume(path).proposed == 12
    assert read_games(path / "games.jsonl") == games
    assert api.resume(path, iterations=2).proposed == 14


def test_make_evolves_through_the_real_client_past_bad_replies(model, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key-123")
    good = (ROOT / "engines/programs/search.py").read_text()
    hostile = program("import os; os._exit(0)")
    model.reply_with(
        "No code.",
        "Still none.",
        f"```python\n{hostile}```",
        f"Search deeper.\n```python\n{good}```",
        f"```\n{FIRST}\n```",
    )
    arguments = shlex.join(
        ["--iterations", "4", "--concurrency", "1", "--out", str(tmp_path / "run"), "--json", *SMALL, *CASCADE_FLAGS]
    )
    make = [
        "make",
        "-s",
        "-o",
        ".venv/.compiled",
        "evolve-othello",
        f"BIN={argv('x')[0][:-2]}",
        f"ARGS={arguments}",
    ]
    done = subprocess.run([*make, "MODEL=my model", f"BASE_URL={model.url}"], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    status = json.loads(done.stdout)
    assert (status["proposed"], status["evaluated"], status["failed"], status["tokens"]) == (4, 1, 3, 720)
    assert {(request["model"], request["authorization"]) for request in model.requests} == {
        ("my model", "Bearer dummy-key-123")
    }
    with Run(tmp_path / "run") as run:
        [best] = run.store.top(1)
        [exchange] = run.store.exchanges(best.id)
    assert (best.source, best.reasoning, best.parent_id) == (good, "Search deeper.", 1)
    assert exchange.prompt.user == model.prompts[3]
    assert not any(b"dummy-key-123" in file.read_bytes() for file in (tmp_path / "run").iterdir())


@pytest.mark.slow
def test_the_skeleton_prompt_holds_the_task_and_the_top_completions(model, tmp_path):
    body = "return get_legal_squares(board, player)[-1]"
    model.reply_with(f"Last square.\n```python\n{body}\n```")
    settings = {
        "model.names": "m",
        "model.base_url": model.url,
        "iterations": 1,
        "task.games": 4,
        "task.final_games": 0,
        "workers": 1,
    }
    api.run("othello-skeleton", tmp_path / "run", settings=settings)
    api.resume(tmp_path / "run", iterations=1)
    scores = [f"Score {program.score:.4f}" for program in list(stored(tmp_path / "run").values())[:2]]
    helpers = ["get_legal_squares", "is_legal_square", "get_flips", "is_empty", "get_size"]
    for expected in (
        *scores,
        *(f"def {name}(" for name in helpers),
        body,
        "8x8",
        "9999 ms",
        "running out loses",
        "reasoning",
    ):
        assert expected in model.prompts[1]


@pytest.mark.slow
def test_minutes_cut_a_running_evaluation_and_keep_its_reply(model, tmp_path, own_tmp):
    model.reply_with(f"```python\n{program('while True: pass')}```")
    settings = {"model.names": "m", "model.base_url": model.url, "task.games": 2, "task.final_games": 0}
    api.run("othello-skeleton", tmp_path / "run", settings=settings | {"iterations": 0, "task.load_seconds": 3600})
    status = api.resume(tmp_path / "run", iterations=1, minutes=0.05)
    assert (status.proposed, status.evaluated, status.failed, status.tokens) == (1, 0, 0, 120)
    assert not leftovers(own_tmp)


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_stops_cleanly_and_says_how_to_resume(tmp_path, own_tmp, number):
    path = tmp_path / "my run"
    with subprocess.Popen(
        argv("evolve", "run", "othello-skeleton", "--out", path, *SMALL), stderr=subprocess.PIPE, text=True
    ) as run:
        eventually(lambda: len(stored(path)) > 2)
        assert "another process" in command("evolve", "resume", path, status=2).stderr
        run.send_signal(number)
        said = run.communicate(timeout=60)[1]
    assert run.returncode == 1
    assert "Traceback" not in said
    assert shlex.split(said.partition("To go on: ")[2])[1:] == ["resume", str(path)]
    assert not leftovers(own_tmp)
    assert not list(own_tmp.iterdir())


@pytest.mark.slow
def test_kill_9_at_any_moment_loses_no_result_and_leaves_no_process(tmp_path, own_tmp):
    path, rng, finished = tmp_path / "run", random.Random(0), {}
    arguments = ["run", "othello-skeleton", "--out", path, *SMALL]
    moments = [lambda: (path / "settings.yaml").exists(), lambda: len(leftovers(own_tmp)) > 2]

    def has_new_results():
        return len(stored(path)) > len(finished) + 2

    for moment in [*moments, has_new_results, has_new_results]:
        with subprocess.Popen(argv("evolve", *arguments), stderr=subprocess.DEVNULL) as run:
            eventually(moment)
            time.sleep(rng.random() * 0.1)
            if moment is has_new_results:
                finished.update(stored(path))
            run.kill()
        eventually(lambda: not leftovers(own_tmp) and not list(own_tmp.iterdir()), seconds=20)
        arguments = ["resume", path]
    status = command_json("evolve", "resume", path, "--iterations", 2)
    assert len(finished) >= 6
    assert stored(path) | finished == stored(path)
    assert status["proposed"] == status["evaluated"] == len(stored(path)) - 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "draughts"], "no task 'draughts'"),
        (["run", "othello", "--model", "gpt"], "OPENAI_API_KEY"),
        (["run", "othello", "--start", "greedy"], "nothing for mutation"),
        (["run", "othello", "--out", ROOT / "tests"], "not empty"),
        (["run", "othello", "--set", "task.stages=nobody"], "no player"),
        (["resume", "nowhere"], "not a run"),
        (["eval", "othello", "missing.py"], "cannot read missing.py"),
    ],
)
def test_a_mistake_is_named_and_creates_nothing(tmp_path, arguments, cause):
    done = command("evolve", *arguments, status=2, cwd=tmp_path)
    assert cause in done.stderr.splitlines()[-1]
    assert (done.stdout, list(tmp_path.iterdir())) == ("", [])


@pytest.mark.slow
def test_only_the_user_turns_the_sandbox_off(tmp_path):
    (config := tmp_path / "config.yaml").write_text(
        "sandbox: none\niterations: 0\nworkers: 1\ntask: {games: 2, final_games: 0}"
    )
    with pytest.raises(api.UserError, match="--sandbox none"):
        api.run("othello-skeleton", tmp_path / "run", config=config)
    assert api.run("othello-skeleton", tmp_path / "run", config=config, settings={"sandbox": "none"}).best.id == 1
    with pytest.raises(api.UserError, match="--sandbox none"):
        api.resume(tmp_path / "run")
