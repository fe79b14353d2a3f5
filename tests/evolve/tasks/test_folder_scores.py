"""How a folder task turns what its evaluator returns into a score or a failure."""

import json

import pytest

from evolve import api
from evolve.launch.configure import configure
from evolve.tasks.folders import layout, script
from evolve.tasks.registry import load_task
from tests.helpers import command, command_json, rewrite, task_folder

STAGES_OF_THE_PROGRAM = """
    import runpy
    from openevolve.evaluation_result import EvaluationResult
    def evaluate_stage1(path): return EvaluationResult(*runpy.run_path(path)["stages"][0])
    def evaluate_stage2(path): return EvaluationResult(*runpy.run_path(path)["stages"][-1])
"""
TRACEBACK = 'Traceback (most recent call last):\n  File "program.py", line 1\nNameError: oops'
ZERO = {"combined_score": 0.0}
PASSED = ({"combined_score": 0.9}, {"error": "one case of ten was skipped"})

CRASHES = [
    ({"runs_successfully": 0.0}, {"error": "oops", "traceback": TRACEBACK}, "error", "oops"),
    ({"runs_successfully": 0.0}, {"error": "", "traceback": TRACEBACK}, "error", TRACEBACK),
    ({"runs_successfully": 0.5, "works": 0.0}, {"error": "no output", "failure_stage": "1"}, "error", "no output"),
    (ZERO, {"error_type": "NameError", "error_message": "oops"}, "error", "oops"),
    (ZERO, {"stderr": "wrong shape", "failure_stage": "validation"}, "error", "wrong shape"),
    (ZERO, {"failure_stage": "quality", "failure_reason": "too blurred"}, "error", "too blurred"),
    (ZERO, {"stderr": TRACEBACK}, "error", TRACEBACK),
    ({"combined_score": -100.0}, {"exception": "oops"}, "error", "oops"),
    (ZERO | {"status": "error", "message": "oops"}, {}, "error", "oops"),
    (ZERO | {"status": "timeout", "message": "too slow"}, {}, "timeout", "too slow"),
    ({"error": 0.0, "timeout": True}, {}, "timeout", "the evaluator reported a timeout"),
]
SCORES = [
    (ZERO, {"stderr": "RuntimeWarning: overflow", "log": "error rate 1.0", "status": "success"}),
    ({"combined_score": -2.0}, {"stderr": TRACEBACK, "message": "fell back to the slow method"}),
    ({"combined_score": -0.25, "error": 0.25, "timeout": 60}, {"error": 0.25}),
    (ZERO | {"error": 0.0, "timeout": False}, {}),
    (ZERO, {"error": None, "traceback": "", "exception": [], "error_message": False}),
    PASSED,
]


@pytest.fixture(scope="module")
def judge_stages(tmp_path_factory, sandbox):
    """Returns a function that judges a program whose stages return the given pairs of metrics and artifacts."""
    folder = task_folder(tmp_path_factory.mktemp("task"), STAGES_OF_THE_PROGRAM)
    task = load_task(str(folder), {"thresholds": [0.5]})
    return lambda *stages: task.evaluate(api.Job(str(folder), f"stages = {stages!r}", {}, 0), sandbox)


def read_verdict(metrics, artifacts):
    """Returns the result of an `evaluate.sh` that prints these beside the status `success`."""
    verdict = {"status": "success", "combined_score": 0.0, "metrics": metrics, "artifacts": artifacts}
    return script._read(json.dumps(verdict).encode(), "")


@pytest.mark.parametrize(("metrics", "artifacts", "status", "message"), CRASHES)
def test_a_reported_crash_is_a_failure(judge_stages, metrics, artifacts, status, message):
    crash = (metrics, artifacts)
    for result in (judge_stages(crash), judge_stages(PASSED, crash), read_verdict(*crash)):
        assert (result.status, result.score, result.message) == (status, None, message)


@pytest.mark.parametrize("stage", SCORES)
def test_a_log_or_a_measurement_called_error_fails_nothing(judge_stages, stage):
    for result in (judge_stages(stage), judge_stages(PASSED, stage), read_verdict(*stage)):
        assert (result.status, result.score) == ("ok", stage[0]["combined_score"])


def test_a_start_that_reports_a_crash_stops_the_run_before_any_request(lab):
    task_folder(lab.task, "def evaluate(path): return {'runs': 0.0, 'artifacts': {'error': 'oops'}}")
    with pytest.raises(api.UserError, match=r"no starting program has a score.*oops"):
        lab.run(rewrite("x = 2"))
    assert not lab.model.requests


METRICS_OF_THE_PROGRAM = """
    import runpy
    def evaluate(path): return runpy.run_path(path)["metrics"]
"""
PEERS_FEATURES = "database: {feature_dimensions: [length]}"


@pytest.mark.slow
def test_feature_dimensions_stay_out_of_the_mean(lab):
    start = "metrics = {'accuracy': 0.1, 'length': 10}"
    task_folder(lab.task, METRICS_OF_THE_PROGRAM, start, config_yaml=PEERS_FEATURES)
    accurate = rewrite("metrics = {'accuracy': 0.9, 'length': 10}")
    long = rewrite("metrics = {'accuracy': 0.0, 'length': 500}")
    assert lab.run(accurate, long).best.score == 0.9
    assert command_json("evolve", "eval", lab.task, lab.path)["score"] == 0.9

    (lab.task / "config.yaml").unlink()
    assert lab.step(rewrite("metrics = {'accuracy': 0.5, 'length': 900}")).best.score == 0.9


def test_a_threshold_is_compared_with_the_score_without_features(tmp_path):
    start = "stages = [({'accuracy': 0.1, 'length': 500}, {}), ({'accuracy': 1.0}, {})]"
    task_folder(tmp_path, STAGES_OF_THE_PROGRAM, start)
    assert api.evaluate(tmp_path, "initial_program.py", settings={"search.features": "length"}).score == 0.1


def test_features_are_the_score_if_there_is_no_other_number(tmp_path):
    task_folder(tmp_path, METRICS_OF_THE_PROGRAM, "metrics = {'length': 7, 'valid': True}", config_yaml=PEERS_FEATURES)
    assert api.evaluate(tmp_path, "initial_program.py").score == 7


@pytest.mark.parametrize(
    ("config", "flags", "dimensions"),
    [
        (None, {}, []),
        (None, {"search.name": "map_elites"}, ["size", "diversity"]),
        ("search: {name: map_elites, features: [length]}", {}, ["length"]),
        ("database: {num_islands: 2}", {}, ["complexity", "diversity"]),
        ("database: {feature_dimensions: [complexity, length]}", {}, ["complexity", "length"]),
        (PEERS_FEATURES, {"search.name": "topk"}, ["length"]),
        (PEERS_FEATURES, {"search.features": "width"}, ["length", "width"]),
        (PEERS_FEATURES, {"task.feature_dimensions": []}, []),
    ],
)
def test_where_feature_dimensions_come_from(tmp_path, config, flags, dimensions):
    settings = configure(task_folder(tmp_path, config_yaml=config), None, flags, print)
    assert settings.task["feature_dimensions"] == dimensions


@pytest.mark.parametrize("padding", [0, 2000])
def test_eval_prints_a_reported_traceback_once(tmp_path, padding):
    error = f"{TRACEBACK}{'.' * padding}"
    metrics = {"combined_score": 0, "error": error, "artifacts": {"stderr": f"{error}\n"}}
    task_folder(tmp_path, METRICS_OF_THE_PROGRAM, f"metrics = {metrics!r}")
    assert command("evolve", "eval", tmp_path, "initial_program.py").stdout.count("NameError: oops") == 1


def test_imports_are_found_after_a_million_blank_lines(tmp_path):
    (tmp_path / "evaluator.py").write_text("\n" * 10**6 + "if True:\n\timport yaml.nodes as n, os, rich\n")
    assert layout.libraries([tmp_path]) == ("rich", "yaml")
