"""What an evaluator of one's own may have: held-out data, its own Python, variables, a model, or no folder at all."""

import json
import math
import os
import socket
import venv
from pathlib import Path

import pytest

from evolve import api
from evolve.errors import Fault, UserError
from tests.helpers import command, command_json, diff, task_folder
from tests.mock_model import Raw

OFFSET = 3


def shifted(x):
    return x + OFFSET


@pytest.mark.slow
def test_only_the_closing_measurement_reads_held_out_data_and_no_prompt_has_private_metrics(lab):
    evaluator = """
    import os, runpy

    def evaluate(path):
        runpy.run_path(path)
        return {"seen": 1, "private": {"bonus": 424242, "note": "private words"}}

    def evaluate_holdout(path):
        return {"combined_score": float(open("holdout/answer.txt").read()), "remark": "held-out words"}
    """
    task_folder(lab.task, evaluator, **{"holdout/answer_txt": "515151"})
    (lab.task / "shortcut").symlink_to("holdout/answer.txt")
    for path in (lab.task / "holdout/answer.txt", "holdout/answer.txt", "shortcut"):
        (thief := lab.path.with_name("thief.py")).write_text(f"x = open({str(path)!r}).read()")
        assert api.evaluate(lab.task, thief).status == "error"
    lab.run(diff("x = 1", "x = 2"))
    status = lab.step(diff("x = 1", "x = 3"))
    assert (status.best.score, status.best.holdout.score, status.best.metrics["private.bonus"]) == (1, 515151, 424242)
    assert not any(word in prompt for prompt in lab.model.prompts for word in ("424242", "515151", " words"))
    with pytest.raises(UserError, match="no such file that is public"):
        api.run(lab.task, lab.path.with_name("other"), settings=lab.settings | {"prompt.context": "holdout/*"})


def test_an_evaluator_runs_in_a_venv_that_has_neither_this_package_nor_its_libraries(tmp_path):
    venv.create(environment := tmp_path / "my env", symlinks=True)
    [packages] = environment.glob("lib/*/site-packages")
    (packages / "only_here.py").write_text("value = 7")
    evaluator = """
    import importlib.util, subprocess, only_here
    from openevolve.evaluation_result import EvaluationResult

    async def evaluate(path):
        again = subprocess.check_output(["python", "-c", "import only_here; print(only_here.value)"])
        has_numpy = bool(importlib.util.find_spec("numpy"))
        return EvaluationResult({"combined_score": only_here.value * int(again) + has_numpy})
    """
    task = task_folder(tmp_path / "task", evaluator)
    assert api.evaluate(task, "initial_program.py", settings={"task.python": str(environment)}).score == 49
    with pytest.raises(UserError, match=r"task\.python=FOLDER"):
        api.evaluate(task, "initial_program.py")
    with pytest.raises(UserError, match="folder of a venv"):
        api.evaluate(task, "initial_program.py", settings={"task.python": str(tmp_path)})


@pytest.mark.parametrize("setting", ["install: true", "python: /usr", "model: m", "env: [DUMMY_SECRET]"])
def test_a_folder_cannot_grant_itself_what_reaches_outside(tmp_path, setting):
    with pytest.raises(UserError, match="reaches outside the sandbox"):
        api.evaluate(task_folder(tmp_path, config_yaml=f"task:\n  {setting}"), "initial_program.py")


def test_requirements_are_never_installed_unasked(tmp_path):
    task = task_folder(tmp_path / "task", "import absent_package", requirements_txt="absent-package")
    done = command(
        "evolve", "eval", task, "initial_program.py", status=2, env=os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    )
    assert "add --install" in done.stderr and not list(tmp_path.glob("othello-arena/environment-*"))


@pytest.mark.slow
def test_a_variable_is_passed_by_name_and_never_stored(tmp_path):
    evaluator = """
    import os

    def evaluate(path):
        token = os.environ.get("DUMMY_SECRET", "")
        return {"combined_score": len(token), "said": f"my token is {token}"}
    """
    task, secret = task_folder(tmp_path / "task", evaluator), os.environ["DUMMY_SECRET"]
    assert "add --set task.env=DUMMY_SECRET" in command("evolve", "eval", task, "initial_program.py").stderr
    status = api.run(task, tmp_path / "run", settings={"iterations": 0, "task.env": "DUMMY_SECRET"})
    assert (status.best.score, status.best.metrics["said"]) == (len(secret), "my token is [DUMMY_SECRET]")
    assert api.resume(tmp_path / "run").best.score == len(secret)
    assert not any(secret.encode() in path.read_bytes() for path in (tmp_path / "run").iterdir())
    with pytest.raises(UserError, match="UNSET_NAME, which is not set"):
        api.evaluate(task, "initial_program.py", settings={"task.env": ["UNSET_NAME"]})


ASKING = """
import json, os, urllib.request

def ask(text):
    body = json.dumps({"model": "dearer", "messages": [{"role": "user", "content": text}]}).encode()
    headers = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
    request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, headers)
    return json.load(urllib.request.urlopen(request))["choices"][0]["message"]["content"]
"""


@pytest.mark.slow
def test_a_prompt_evolves_against_a_model_whose_tokens_count(lab):
    evaluator = """
    import openai

    def evaluate(path):
        messages = [{"role": "user", "content": open(path).read()}]
        reply = openai.OpenAI().chat.completions.create(model="any", messages=messages)
        return len(reply.choices[0].message.content)
    """
    (lab.task / "initial_program.py").unlink()
    task_folder(lab.task, evaluator, None, initial_program_txt="Answer.\n")

    def answer(request, number):
        if request["model"] == "pupil":
            return "yes" * request["messages"][0]["content"].count("Please")
        return diff("", "Please.")

    lab.model.answer = answer
    status = lab.run(iterations=20, task__model="pupil", model__token_budget=550, prompt__advice_every=0)
    assert [request["model"] for request in lab.model.requests] == ["pupil", "m", "pupil", "m", "pupil"]
    assert (status.start.score, status.best.score, status.tokens, status.stopped) == (0, 6, 600, "token_budget")


def test_the_broker_is_all_that_the_sandbox_reaches_and_it_keeps_the_key(tmp_path, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key := "dummy-key-of-the-user")
    model.reply_with(f"the server echoes {key}")
    with socket.create_server(("127.0.0.1", 0)) as other:
        evaluator = f"""{ASKING}
def evaluate(path):
    import socket
    reached = 0
    for port in ({model.server_port}, {other.getsockname()[1]}):
        try:
            socket.create_connection(("127.0.0.1", port))
            reached += 1
        except PermissionError:
            pass
    return {{"combined_score": reached, "artifacts": {{"reply": ask("hello"), "env": json.dumps(dict(os.environ))}}}}
"""
        settings = {"task.model": "pupil", "task.model_url": model.url}
        result = api.evaluate(task_folder(tmp_path, evaluator), "initial_program.py", settings=settings)
    assert result.score == 0 and "the server echoes [key]" in result.feedback and key not in result.feedback
    assert [request["model"] for request in model.requests] == ["pupil"]


@pytest.mark.slow
def test_a_spendthrift_fails_but_a_broken_server_is_not_the_candidates_fault(tmp_path, model):
    task = task_folder(tmp_path, f"{ASKING}\ndef evaluate(path):\n    while True: ask('again')\n")
    settings = {"task.model": "pupil", "task.model_url": model.url, "task.model_tokens": 300}
    result = api.evaluate(task, "initial_program.py", settings=settings)
    assert "task.model_tokens" in result.message and len(model.requests) == 3
    model.reply_with(Raw(401, json.dumps({"error": {"message": "wrong key"}})))
    with pytest.raises(Fault, match="wrong key"):
        api.evaluate(task, "initial_program.py", settings=settings)
    assert (
        "task.model"
        in api.evaluate(
            task_folder(tmp_path, "import socket\ndef evaluate(path): socket.socket()"), "initial_program.py"
        ).message
    )


def test_a_function_evolves_against_a_closure_in_the_sandbox_and_resumes(tmp_path):
    def guess(x):
        weight = 1.0  # tune 0.0..5.0
        return math.floor(weight * shifted(x))

    targets = [3 * shifted(x) for x in range(9)]
    (outside := tmp_path / "outside.txt").write_text("x")

    def score(candidate):
        with pytest.raises(PermissionError):
            outside.read_text()
        return -sum(abs(candidate(x) - target) for x, target in enumerate(targets)) + shifted(-OFFSET)

    status = api.optimise(guess, score, tmp_path / "run", settings={"iterations": 20, "workers": 1})
    assert status.best.score > status.start.score == -126
    best = {}
    exec(status.best_source, best)
    assert -sum(abs(best["guess"](x) - target) for x, target in enumerate(targets)) == status.best.score
    assert api.resume(tmp_path / "run", iterations=2).evaluated == 22


@pytest.mark.slow
def test_a_string_is_a_start_too_and_what_cannot_be_sent_is_named(tmp_path):
    status = api.optimise(
        "x = 12", lambda path: {"n": Path(path).stat().st_size}, tmp_path / "a", settings={"iterations": 0}
    )
    assert (status.best.score, status.best_source) == (6, "x = 12")
    with socket.socket() as unsendable, pytest.raises(UserError, match="cannot be sent to the sandbox"):
        api.optimise("x = 12", lambda path: unsendable.fileno(), tmp_path / "b")
    with pytest.raises(UserError, match="made with def"):
        api.optimise(lambda x: x, len, tmp_path / "c")


def test_a_new_task_runs_as_it_stands(tmp_path):
    command("evolve", "new", tmp_path / "my task")
    status = command_json("evolve", "run", tmp_path / "my task", "--out", tmp_path / "run", "--iterations", 12)
    assert status["best"]["holdout"]["score"] > status["start"]["holdout"]["score"]
    assert "is not empty" in command("evolve", "new", tmp_path / "my task", status=2).stderr
