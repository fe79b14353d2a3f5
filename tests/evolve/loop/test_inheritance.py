"""Children inherit their parents' state, and learn on from it."""

import subprocess

import pytest

from evolve import api, state
from evolve.storage.run import Run
from tests.helpers import EVALUATOR, argv, command, command_json, eventually, leftovers, rewrite, task_folder

HEAD = "from evolve.state import load\nx = float(load(__file__).get('n', 0))\n"


def learner(body, signature="state, seconds"):
    return f"{HEAD}def learn({signature}):\n    {body}\n"


def adding(step):
    return learner(f"return {{'n': state.get('n', 0) + {step}}}")


@pytest.fixture
def lab(lab):
    task_folder(lab.task, start=adding(1))
    lab.settings |= {"learning.seconds": 0.01, "prompt.repair": False}
    return lab


@pytest.mark.slow
def test_each_child_learns_on_from_its_parent_and_the_start_does_not_learn(lab):
    lab.run(model__names="mutation", iterations=3)
    api.resume(lab.path, iterations=1)
    assert [(program.parent_id, program.score) for program in lab.programs] == [
        (None, 0), (1, 1), (2, 2), (3, 3), (4, 4),
    ]  # fmt: skip


def test_without_seconds_no_program_learns(lab):
    assert lab.run(rewrite(adding(5)), learning__seconds=0).best.score == 0
    assert "`learn` is given" not in lab.model.prompts[0]


def test_a_model_is_told_the_limits_of_the_learning_step(lab):
    lab.run(rewrite(adding(5)))
    assert "`learn` is given 0.01 s, and its state may hold 8 MB" in lab.model.prompts[0]


@pytest.mark.slow
def test_a_program_and_its_state_are_one_file_for_export_eval_start_and_fork(lab, tmp_path):
    lab.run(rewrite(adding(7)))
    exported = tmp_path / "exported.py"
    exported.write_text(command("evolve", "export", lab.path).stdout)
    assert exported.read_text() == (lab.path / "best.py").read_text()
    assert "STATE-START" not in lab.programs[1].source
    assert command_json("evolve", "eval", lab.task, exported)["score"] == 7
    assert api.fork(lab.path, tmp_path / "fork", settings={"seed": 1}).best.score == 7  # judged again, as it was
    lab.path = tmp_path / "second"
    status = lab.run(rewrite(adding(2)), starts=[str(exported)])
    assert (status.start.score, status.best.score) == (7, 9)
    assert "STATE-START" not in lab.model.prompts[-1]
    exported.write_text(exported.read_text()[:-20])
    assert "cut off" in command("evolve", "eval", lab.task, exported, status=2).stderr


@pytest.mark.slow
def test_a_child_with_no_learning_step_keeps_the_state(lab):
    lab.run(rewrite(adding(3)))
    assert lab.step(rewrite(HEAD + "x *= 2")).best.score == 6
    assert lab.programs[2].state == lab.programs[1].state != ""


@pytest.mark.slow
def test_the_learning_of_other_children_is_offered_to_each_line_once(lab):
    def child(step):
        body = f"return {{'n': state.get('n', 0) + {step} + sum(100 * abs(o['step']) for o in others), 'step': {step}}}"
        return rewrite(learner(body, "state, seconds, others"))

    lab.run()
    lab.step(child(5), child(-1), child(2), child(3))
    assert [(each.score, each.learned_from) for each in lab.programs[1:]] == [(5, ()), (4, ()), (107, (3,)), (110, ())]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        pytest.param(
            "while True: pass", "timeout", "learn(), which was given 0.01 s, took over", marks=pytest.mark.slow
        ),
        ("1 / 0", "error", "ZeroDivisionError"),
        ("import os; os._exit(0)", "error", "exited"),
        ("return None", "invalid", "must be a dict"),
        ("return {'n': object()}", "invalid", "not an array of"),
        ("import numpy; return {'n': numpy.zeros(2 << 20)}", "invalid", "the limit is 8 MB"),
        ("pass\nimport evolve.state; evolve.state.encode = lambda *_: b'junk'", "invalid", "damaged"),
    ],
)
def test_a_bad_learning_step_fails_only_its_own_child(lab, body, status, cause):
    ended = lab.run(rewrite(learner(body)), rewrite(adding(2)))
    failure = lab.programs[1].result
    assert (failure.status, ended.failed, ended.best.score) == (status, 1, 2)
    assert cause in failure.message


@pytest.mark.slow
def test_a_kill_while_children_learn_loses_no_result_and_no_state(lab, own_tmp):
    task_folder(lab.task, start=learner("import time; time.sleep(0.2); return {'n': state.get('n', 0) + 1}"))
    lab.run(model__names="mutation", iterations=0)
    with subprocess.Popen(argv("evolve", "resume", lab.path, "--iterations", 1000, "--workers", 2)) as run:
        try:
            eventually(lambda: api.status(lab.path).evaluated >= 4 and not lab.programs[-1].result)
            finished = [program for program in lab.programs if program.result]
        finally:
            run.kill()
    eventually(lambda: not leftovers(own_tmp))
    ended = api.resume(lab.path, iterations=0)
    programs = {program.id: program for program in lab.programs}
    assert all(programs[program.id] == program for program in finished)
    assert ended.evaluated == ended.proposed
    assert all(child.score == programs[child.parent_id].score + 1 for child in lab.programs[1:])
    assert state.load(lab.path / "best.py")["n"] == ended.best.score


def test_a_model_cannot_write_a_state(lab):
    assert lab.run(rewrite(state.attach(HEAD, state.encode({"n": 99})))).failed == 1


@pytest.mark.slow
def test_only_the_states_that_may_be_needed_are_kept(lab, tmp_path):
    steps = [1, 2, *range(-1, -14, -1)]
    lab.run(*(rewrite(adding(step)) for step in steps), learning__others=2)
    programs = lab.programs
    with Run(lab.path) as run:
        kept = {program.id for program in programs if run.store.state(program.state)}
        top = {program.id for program in run.store.top(10)} - {1}
    assert kept == {2, 3, 15, 16} | top and len(kept) < len(steps)
    dropped = min({program.id for program in programs[1:]} - kept)
    with pytest.raises(api.UserError, match="was dropped"):
        api.export(f"{lab.path}@{dropped}")
    assert api.fork(lab.path, tmp_path / "fork", settings={"seed": 1}).evaluated == len(kept)


@pytest.mark.slow
def test_in_a_fork_a_child_that_had_failed_learns_from_a_parent_that_is_judged_beside_it(lab, tmp_path):
    task_folder(lab.task, EVALUATOR.replace('["x"]', '["x"] + 0 / (runpy.run_path(program_path)["x"] - 7)'), adding(1))
    assert lab.run(rewrite(adding(3)), rewrite(adding(4))).failed == 1
    task_folder(lab.task, start=adding(1))
    assert api.fork(lab.path, tmp_path / "fork", workers=2).best.score == 7
