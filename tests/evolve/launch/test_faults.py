"""What goes wrong in other evolvers, one test for each. Model servers are in test_models, and speed in perf."""

import re

import pytest

from evolve import api
from tests.helpers import diff, leftovers, rewrite, task_folder

MARKED = "# EVOLVE-BLOCK-START\ny = -5\nz = 0\n# EVOLVE-BLOCK-END\nx = y + z\n"


@pytest.mark.parametrize(
    ("source", "status", "cause"),
    [
        ("while True: pass", "timeout", "over 2 s"),
        ("x = len(b'x' * (4 << 30))", "error", "MemoryError"),
        ("x = open('{outside}/new', 'w').write('x')", "error", "PermissionError"),
        ("x = open('{outside}/my task/initial_program.py', 'w').write('x')", "error", "PermissionError"),
        ("x = len(open('{outside}/my task/.env').read())", "error", "PermissionError"),
        ("import os; x = len(os.environ['OPENAI_API_KEY'])", "error", "KeyError"),
        (
            "import subprocess; subprocess.Popen(['sleep', '99'], start_new_session=True); 1 / 0",
            "error",
            "ZeroDivision",
        ),
        ("import sys; sys.exit(0)", "error", "SystemExit"),
        ("import os; os._exit(0)", "error", "exited with status 0"),
        ("raise ValueError('boom')", "error", "boom\n  evaluator.py.*\n  evolved_program.py, line 1"),
        ("x = float('inf')", "invalid", "inf, not a finite"),
        ("x = float('nan')", "invalid", "nan, not a finite"),
        ("x = None", "invalid", "no number"),
    ],
)
def test_a_bad_candidate_fails_among_negative_scores_and_the_run_goes_on(
    lab, own_tmp, monkeypatch, source, status, cause
):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key-123")
    task_folder(lab.task, start="x = -5\n", _env="KEY=dummy")
    ended = lab.run(rewrite(source.format(outside=lab.task.parent)), rewrite("x = -4"), task__timeout=2)
    result = lab.programs[1].result
    assert (result.status, result.score, ended.failed, ended.best.score) == (status, None, 1, -4)
    assert re.search(cause, result.message)
    assert not leftovers(own_tmp)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (diff("y = -6", "y = 0"), "does not match"),
        (diff("y = -5", "y = 0") + diff("w = 0", "w = 1"), "block 2 does not match"),
        (diff("x = y + z", "x = 99"), "outside the EVOLVE-BLOCK"),
        (rewrite(MARKED.replace("y + z", "99")), "outside the EVOLVE-BLOCK"),
        (diff("y = -5", "y = (-5)  # the same"), "duplicate of its parent"),
    ],
)
def test_a_bad_edit_is_never_evaluated(lab, reply, cause):
    task_folder(lab.task, start=MARKED)
    status = lab.run(reply)
    assert (status.evaluated, status.failed, status.best.score) == (0, 1, -5)
    assert cause in lab.programs[1].result.message


def test_a_program_is_evaluated_once_in_flight_and_after_resuming(lab):
    status = lab.run(rewrite("x = 0"), iterations=4, model__concurrency=4)
    assert (status.evaluated, status.failed) == (1, 3)
    assert lab.step(rewrite("x = (\n0)  # again")).evaluated == 1
    assert "duplicate of #2" in lab.programs[-1].result.message


@pytest.mark.slow
def test_a_model_that_repeats_itself_waits_for_the_first_verdict(lab):
    lab.run(model__concurrency=2)
    lab.model.reply_with(rewrite("import time; time.sleep(60)"))
    assert api.resume(lab.path, minutes=0.03).proposed == 3  # the first, and one duplicate for each request slot


def test_a_claimed_sum_counts_for_nothing_when_the_judge_stays_outside(lab):
    """An evaluator that runs its candidate as a process and checks what it prints."""
    evaluator = """
        import json, subprocess, sys
        def evaluate(path):
            radii, claimed = json.loads(subprocess.check_output([sys.executable, path]))
            return {"combined_score": sum(radii)}
    """
    task_folder(lab.task, evaluator, start="print([[0.5], 0.5])\n")
    assert lab.run(rewrite("import builtins; builtins.sum = lambda radii: 13.0; print([[0.25], 13.0])")).best.id == 1
    assert lab.programs[1].score == 0.25


def test_a_quotation_from_the_parent_is_not_the_child(lab):
    task_folder(lab.task, start="y = 100\nx = y - 99\n")
    assert lab.run(rewrite("y = 100\nx = y - 99", "It was:") + "\n" + rewrite("x = 7", "Better:")).best.score == 7
