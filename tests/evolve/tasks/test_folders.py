"""Task folders in the layouts of OpenEvolve, SkyDiscover and ShinkaEvolve."""

import shutil

import pytest

from evolve import api
from evolve.launch.configure import configure
from tests.helpers import EVALUATOR, command, command_json, diff, rewrite, task_folder


def judge(folder, **settings):
    return api.evaluate(folder, "initial_program.py", settings={"task": settings})


@pytest.mark.parametrize("module", ["openevolve.evaluation_result", "skydiscover.evaluation.evaluation_result"])
def test_evaluation_results_with_numpy_metrics_and_artifacts(tmp_path, module):
    evaluator = f"""
        import numpy as np
        from {module} import EvaluationResult
        def evaluate(path):
            metrics = {{"a": np.float32(1), "b": np.int64(4), "valid": np.True_, "label": "fast"}}
            return EvaluationResult(metrics, artifacts={{"log": b"caf\\xc3\\xa9", "long": "x" * 99_999}})
    """
    result = judge(task_folder(tmp_path, evaluator))
    assert (result.score, result.metrics) == (2.5, {"a": 1, "b": 4, "valid": True, "label": "fast"})
    assert "log: café" in result.feedback and len(result.feedback) < 6000


STAGED = """
    import runpy
    def evaluate(path): return {"combined_score": -1}
    def evaluate_stage1(path): return {"combined_score": runpy.run_path(path)["x"], "reached": 1, "first": 1}
    def evaluate_stage2(path): return {"combined_score": runpy.run_path(path)["x"], "reached": 2}
    def evaluate_stage3(path): return {"reached": 3}
"""


@pytest.mark.parametrize(
    ("score", "config", "reached"),
    [
        (0.29, None, 1),
        (0.3, None, 2),
        (0.6, None, 3),
        (0.6, "database: {num_islands: 2}", 2),
        (9, "evaluator: {cascade_thresholds: [1]}", 2),
        (9, "evaluator: {cascade_evaluation: false}", None),
    ],
)
def test_stages_open_at_their_thresholds(tmp_path, score, config, reached):
    metrics = judge(task_folder(tmp_path, STAGED, f"x = {score}", config_yaml=config)).metrics
    assert metrics == ({"combined_score": score, "reached": reached, "first": 1} if reached else {"combined_score": -1})


@pytest.mark.parametrize("metric", ['"reached": 0.0', '"combined_score": -1e9'])
def test_an_error_reported_as_a_low_score_is_a_failure_at_any_stage(tmp_path, metric):
    result = judge(task_folder(tmp_path, STAGED.replace('"reached": 3', f'{metric}, "error": "it crashed"')))
    assert (result.status, result.message) == ("error", "it crashed")


@pytest.mark.parametrize("name", ["evaluator_py", "evaluate_py", "evaluator/evaluator_py"])
def test_what_evaluators_expect_of_their_surroundings(tmp_path, name):
    evaluator = """
        import multiprocessing, os, shutil, subprocess, sys, tempfile
        from concurrent.futures import ProcessPoolExecutor
        from pathlib import Path
        import neighbour
        def evaluate(path):
            for name in ("log.txt", "data/new.txt", "neighbour.py"):
                (Path(__file__).resolve().parent / name).write_text(os.environ["NOTE"])
            sys.path.insert(0, os.path.dirname(path))
            copy = shutil.copy2(path, tempfile.mkdtemp())
            subprocess.run([sys.executable, copy], check=True, start_new_session=True)
            with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
                one = pool.submit(abs, -1).result()
            data = int((Path(__file__).parent / "data/n.txt").read_text())
            return {"combined_score": __import__(Path(path).stem).x + neighbour.N + data + one}
    """
    beside = "evaluator/" if "/" in name else ""
    files = {name: evaluator, f"{beside}neighbour_py": "N = 10", f"{beside}data/n_txt": "100"}
    before = sorted(task_folder(tmp_path, None, **files).rglob("*"))
    result = judge(tmp_path, env={"NOTE": 1})
    assert result.score == 112, result.message
    assert sorted(tmp_path.rglob("*")) == before and (tmp_path / beside / "neighbour.py").read_text() == "N = 10"


def test_large_files_are_read_in_place_and_links_give_no_access_outside(tmp_path):
    task = task_folder(tmp_path / "task", start="x = len(open('data/big.txt').read())", **{"data/big_txt": "x" * 10**6})
    assert judge(task).score == 10**6
    (task / "data/big.txt").replace(tmp_path / "outside")
    (tmp_path / "outside").write_text("dummy")
    (task / "data/big.txt").symlink_to(tmp_path / "outside")
    assert "PermissionError" in judge(task).message


def test_a_failed_childs_artifacts_reach_the_next_prompt(lab):
    failing = EVALUATOR.replace('["x"]}', '["x"], "artifacts": {"stderr": open(program_path).read().upper()}}')
    task_folder(lab.task, failing)
    lab.run(rewrite("x = None  # a missing semicolon"))
    lab.step(rewrite("x = 2"))
    assert "A MISSING SEMICOLON" in lab.model.prompts[-1]


def test_a_start_that_failed_is_judged_again_on_resuming(lab):
    task_folder(lab.task, start="import helper\nx = helper.N")
    with pytest.raises(api.UserError, match="no starting program has a score"):
        lab.run(rewrite("x = 0"))
    task_folder(lab.task, start=None, helper_py="N = 3")
    status = api.resume(lab.path)
    assert (status.best.score, status.evaluated) == (3, 1)


def test_a_start_too_long_for_its_children_is_refused(lab):
    task_folder(lab.task, start="x = 1\n" * 500)
    with pytest.raises(api.UserError, match=r"3,000 characters.*longest_program"):
        lab.run(rewrite("x = 2"), longest_program=2000)


def test_shinkas_main(tmp_path):
    evaluator = """
        import json, runpy
        def main(program_path, results_dir):
            x = runpy.run_path(program_path)["x"]
            metrics = {"combined_score": x, "public": {"n": 2}, "private": {"m": 3}}
            json.dump(metrics, open(results_dir + "/metrics.json", "w"))
            json.dump({"correct": x > 0, "error": "negative"}, open(results_dir + "/correct.json", "w"))
    """
    task_folder(tmp_path, None, None, evaluate_py=evaluator, initial_py="x = 4", bad_py="x = -4")
    assert api.evaluate(tmp_path, "initial.py").metrics == {"combined_score": 4, "n": 2, "private.m": 3}
    assert api.evaluate(tmp_path, tmp_path / "bad.py").message == "negative"


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_a_cpp_task_is_edited_compiled_and_run(lab):
    evaluator = """
        import subprocess
        def evaluate(path):
            subprocess.run(["g++", path, "-o", "a.out"], check=True)
            return {"combined_score": subprocess.run(["./a.out"]).returncode}
    """
    source = "int main() {\n  // EVOLVE-BLOCK-START\n  return 3;\n  // EVOLVE-BLOCK-END\n}\n"
    (lab.task / "initial_program.py").unlink()
    task_folder(lab.task, evaluator, None, initial_program_cpp=source)
    assert lab.run(diff("return 3;", "return 7;")).best.score == 7
    assert (lab.path / "best.cpp").read_text() == source.replace("3", "7")
    assert "```cpp\n" in lab.model.prompts[0]


@pytest.mark.slow
def test_several_starts_or_none(lab, tmp_path):
    task_folder(lab.task, initial_program_other_py="x = 3")
    status = lab.run(starts=["initial_program.py", "initial_program_other.py", "initial_program.py"])
    assert (status.start.score, len(lab.programs)) == (3, 2)
    lab.path = tmp_path / "from nothing"
    lab.run(rewrite("y = 1"), starts="none")
    status = lab.step(rewrite("x = 5"), rewrite("x = 6"))
    assert (status.start, status.failed, [program.parent_id for program in lab.programs]) == (None, 1, [None, None, 2])
    assert "Write a first program" in lab.model.prompts[1] and "KeyError" in lab.model.prompts[1]


PEER_CONFIG = """
    max_iterations: 3
    checkpoint_interval: 5
    diff_based_generation: false
    llm:
      api_base: {url}
      api_key: dummy-key-in-config
      temperature: 0.5
      max_tokens: lots
      models: [{{name: "${{MY_MODEL}}", weight: 1.0}}]
    prompt: {{system_message: system.txt}}
    search: {{type: beam_search, database: {{beam_width: 2, colour: red}}}}
"""


@pytest.mark.slow
def test_a_peers_config_is_used_but_sends_nothing_unless_the_user_asks(lab, monkeypatch):
    monkeypatch.setenv("MY_MODEL", "theirs")
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key-123")
    task_folder(lab.task, start="x = 10", config_yaml=PEER_CONFIG.format(url=lab.model.url), system_txt="Be bold.")
    said = command("evolve", "run", ".", cwd=lab.task).stderr
    [warning] = [line for line in said.splitlines() if "ignored" in line]
    assert warning.endswith("max_tokens of theirs, checkpoint_interval, llm.api_key, search.database.colour")
    assert "--model config" in said
    assert f"--base-url {lab.model.url}" in command("evolve", "run", lab.task, "--model", "config", status=2).stderr
    assert not lab.model.requests

    reads_the_config = f"x = len(open({str(lab.task / 'config.yaml')!r}).read())"
    lab.model.reply_with(rewrite(reads_the_config))
    flags = ["--model", "config", "--base-url", lab.model.url, "--out", lab.path]
    assert command_json("evolve", "run", lab.task, *flags)["failed"] == 3
    request = lab.model.requests[0]
    assert (request["model"], request["temperature"], request["messages"][0]["content"]) == ("theirs", 0.5, "Be bold.")
    assert "beam_width: 2" in (lab.path / "settings.yaml").read_text()


def test_a_config_cannot_put_secrets_into_a_prompt(tmp_path):
    (tmp_path / "outside").write_text("dummy")
    for message in ("../outside", "${DUMMY_SECRET}"):
        folder = task_folder(tmp_path / "task", config_yaml=f"prompt: {{system_message: '{message}'}}")
        assert configure(str(folder), None, {}, print).prompt.system == message


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"evaluator": None}, "no evaluator.py"),
        ({"evaluator": "import nowhere"}, "No module named 'nowhere'(.|\n)*install it"),
        ({"evaluator": "x = 1"}, "must define evaluate"),
        ({"evaluator": EVALUATOR.replace('"x"', '"y"')}, "no starting program has a score.*KeyError"),
        ({"start": "# EVOLVE-BLOCK-START\nx = 10"}, "has no EVOLVE-BLOCK-END"),
        ({"start": None}, "nothing to mutate"),
        ({"config_yaml": "iteratons: 3"}, "did you mean iterations"),
        ({"config_yaml": "task: {timeuot: 3}"}, "did you mean task.timeout"),
        ({"config_yaml": "search: {name: 'mine:Mine'}"}, "if you trust it, add --config"),
        ({"config_yaml": "task: {readable: [/]}"}, "if you trust it"),
        ({"config_yaml": "prompt: {templates: .}"}, "if you trust it"),
        ({"config_yaml": "task: {env: {A: b}}"}, "if you trust it"),
        ({"config_yaml": "max_iterations: 3\nmodel: {concurrency: 2}"}, "did you mean iterations"),
        ({"config_yaml": "sandbox: none"}, "--sandbox none"),
    ],
)
def test_a_broken_or_overreaching_folder_is_named(tmp_path, files, cause):
    (tmp_path / "task").mkdir()
    with pytest.raises(api.UserError, match=cause):
        api.run(task_folder(tmp_path / "task", **{"start": "x = 10"} | files), tmp_path / "run")


def test_a_folders_models_are_only_offered(tmp_path):
    task_folder(tmp_path, config_yaml="model: {names: ['command:true'], base_url: 'http://127.0.0.1:1/v1'}")
    model = configure(str(tmp_path), None, {"model.names": "mine"}, print).model
    assert (model.names, model.base_url) == (("mine",), None)
    with pytest.raises(api.UserError, match="would run on this machine"):
        configure(str(tmp_path), None, {"model.names": "config"}, print)
