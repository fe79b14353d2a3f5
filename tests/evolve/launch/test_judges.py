"""A run keeps to one judge, and `fork` is the way to another."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from evolve import api
from evolve.storage.run import Run
from tests.helpers import EVALUATOR, ROOT, command, command_json, contents, rewrite, task_folder

NEGATED = EVALUATOR.replace("runpy.run_path", "-runpy.run_path")


def programs(path):
    with Run(path) as run:
        return sorted(run.store.programs(), key=lambda program: program.id)


@pytest.mark.slow
def test_an_edited_evaluator_is_refused_and_the_run_stays_as_it_was(lab):
    lab.run(rewrite("x = 5"))
    before = contents(lab.path)
    task_folder(lab.task, NEGATED)
    refusal = command("evolve", "resume", lab.path, "--iterations", 1, status=2).stderr
    assert "evaluator.py was edited" in refusal and "evolve fork" in refusal
    assert contents(lab.path) == before
    task_folder(lab.task)
    assert lab.step(rewrite("x = 6")).best.score == 6


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("data/cases.json", "[2]", "data/cases.json was edited"),
        ("data/more.json", "[]", "data/more.json is new"),
        ("data/cases.json", None, "data/cases.json is gone"),
        ("helper.py", "N = 2", "helper.py was edited"),
        ("notes.txt", "other", "notes.txt was edited"),  # because the helper names it
        ("../outside.txt", "other", "outside.txt was edited"),
    ],
)
def test_every_file_that_the_evaluator_may_read_is_part_of_the_judge(lab, name, text, cause):
    files = {"data/cases_json": "[1]", "helper_py": "open('notes.txt')", "notes_txt": "a", "../outside_txt": "b"}
    task_folder(lab.task, **files)
    lab.run(task__readable=[str(lab.task.parent / "outside.txt")])
    if text is None:
        (lab.task / name).unlink()
    else:
        (lab.task / name).write_text(text)
    with pytest.raises(api.UserError, match=cause):
        api.resume(lab.path)


def test_notes_logs_starts_and_runs_in_the_folder_are_not(lab):
    lab.path = lab.task / "out" / "first"
    lab.run(rewrite("x = 2"))
    for name in ("README.md", "run.log", "initial_program.py", "best.py", "evaluator.py~", "config.yaml", ".env"):
        (lab.task / name).write_text("# new")
    assert lab.step(rewrite("x = 3")).best.score == 3


@pytest.mark.parametrize(("old", "new"), [("timeout: 300.0", "timeout: 5"), ("seed: 0", "seed: 1")])
def test_an_edited_settings_file_cannot_change_the_judge(lab, old, new):
    lab.run()
    settings = lab.path / "settings.yaml"
    settings.write_text(settings.read_text().replace(old, new))
    with pytest.raises(api.UserError, match=f"{old.replace(':', ' was')}.*evolve fork"):
        api.resume(lab.path)


def test_a_setting_that_a_later_release_adds_does_not_change_the_judge(lab):
    lab.run()
    with closing(sqlite3.connect(lab.path / "run.db", isolation_level=None)) as database:
        [[description]] = database.execute("SELECT description FROM judges")
        judge = json.loads(description)
        del judge["settings"]["disk_mb"]
        database.execute("UPDATE judges SET digest = 'earlier', description = ?", [json.dumps(judge)])
    lab.step(rewrite("x = 2"))
    assert lab.programs[1].result.judge == "earlier"


@pytest.mark.slow
def test_a_fork_judges_again_for_no_tokens_and_leaves_the_old_run_untouched(lab, tmp_path):
    task_folder(lab.task, EVALUATOR.replace('["x"]', '["x"] + 0 / (runpy.run_path(program_path)["x"] + 7)'))
    lab.run(prompt__repair=False)
    lab.step(rewrite("x = 5"), rewrite("x = -7"), "No code.", rewrite("x = 5"), rewrite("x = 6"))
    before, requests = contents(lab.path), len(lab.model.requests)
    task_folder(lab.task, NEGATED)
    status = command_json("evolve", "fork", lab.path, "--out", tmp_path / "new")
    assert (status["proposed"], status["evaluated"], status["failed"], status["tokens"]) == (5, 3, 2, 0)
    assert (status["best"]["id"], status["best"]["score"]) == (3, 7)  # the old evaluator had crashed on it
    assert (tmp_path / "new/best.py").read_text() == "x = -7\n"
    assert contents(lab.path) == before and len(lab.model.requests) == requests
    old, new = lab.programs, programs(tmp_path / "new")
    assert [(p.id, p.parent_id, p.source) for p in new] == [(p.id, p.parent_id, p.source) for p in old]
    [old_judge], [new_judge] = ({p.result.judge for p in run if p.scored} for run in (old, new))
    assert old_judge and new_judge and old_judge != new_judge
    lab.path = tmp_path / "new"
    assert lab.step(rewrite("x = -8")).best.score == 8
    assert lab.programs[-1].parent_id == 3


@pytest.mark.slow
def test_a_fork_with_the_same_judge_keeps_the_results(lab, tmp_path):
    task_folder(lab.task, "import time\ndef evaluate(path): return {'combined_score': time.time()}")
    lab.run(rewrite("x = 2"))
    api.fork(lab.path, tmp_path / "same", settings={"search.name": "beam", "task.brief": "Other words."})
    assert programs(tmp_path / "same") == lab.programs
    for number, change in enumerate([{"seed": 1}, {"task.timeout": 9}]):
        assert api.fork(lab.path, tmp_path / str(number), settings=change).start.score > lab.programs[1].score


@pytest.mark.slow
def test_top_keeps_the_best_programs_with_their_ancestors(lab, tmp_path):
    lab.run()
    lab.step(*(rewrite(f"x = {x}") for x in (0, 2, -1, 9, 3)))
    assert api.fork(lab.path, tmp_path / "new", top=1).proposed == 2
    kept = programs(tmp_path / "new")
    assert [(program.id, program.parent_id) for program in kept] == [(1, None), (3, 1), (5, 3)]
    assert {each for program in kept for each in program.inspiration_ids} <= {1, 3}
    assert api.resume(tmp_path / "new").proposed == 2  # the old run's budget was spent
    lab.path = tmp_path / "new"
    assert lab.step(rewrite("x = 10")).best.id == 6


@pytest.mark.slow
def test_a_fork_goes_on_from_a_child_whose_ancestors_now_fail(lab, tmp_path):
    lab.run(prompt__advice_every=1)
    lab.step(rewrite("x = 2"), rewrite("x = 3"))
    task_folder(lab.task, EVALUATOR.replace('["x"]', '["x"] * {3: 1, 4: 1}[runpy.run_path(program_path)["x"]]'))
    assert api.fork(lab.path, tmp_path / "new").start is None
    lab.path = tmp_path / "new"
    assert lab.step(rewrite("x = 4")).best.score == 4


def test_a_mistaken_fork_makes_nothing(lab, tmp_path):
    lab.run()
    for out, settings, cause in [
        (lab.path / "inner", {}, "outside it"),
        (tmp_path / "new", {"search.name": "typo"}, "not one of"),
        (tmp_path / "new", {"task.timout": 1}, "did you mean task.timeout"),
    ]:
        with pytest.raises(api.UserError, match=cause):
            api.fork(lab.path, out, settings=settings)
        assert not out.exists()


@pytest.fixture
def format_1(tmp_path, own_cache):
    return shutil.copytree(ROOT / "tests/fixtures/format-1", tmp_path / "format-1")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["run", "folder-run"])
def test_a_run_in_format_1_is_read_and_forked_without_being_changed(format_1, tmp_path, name):
    before, old = contents(format_1 / name), api.status(format_1 / name)
    api.report(format_1 / name, tmp_path / "report.html")
    new = api.fork(format_1 / name, tmp_path / "new", settings={"model.names": "mutation"})
    assert contents(format_1 / name) == before
    assert (new.proposed, new.evaluated, new.start, new.best) == (old.proposed, old.evaluated, old.start, old.best)
    assert "format: 2" in (tmp_path / "new/settings.yaml").read_text()
    assert api.resume(tmp_path / "new", iterations=1).proposed == old.proposed + 1


def test_the_judge_of_a_run_in_format_1_is_that_of_its_copy_of_the_folder(format_1, tmp_path):
    run, folder = format_1 / "folder-run", tmp_path / "ruler"
    shutil.unpack_archive(run / "task.tar", folder, filter="data")
    original = (folder / "evaluator.py").read_text()
    (folder / "evaluator.py").write_text(f"{original}\nEDITED = True\n")
    before, settings = contents(run), {"task.name": folder, "model.names": "mutation"}
    with pytest.raises(api.UserError, match=r"evaluator\.py was edited"):
        api.resume(run, settings=settings)
    assert contents(run) == before
    failures = api.status(run).failed
    assert api.fork(run, tmp_path / "new", settings=settings).failed == failures  # the duplicate stays one
    (folder / "evaluator.py").write_text(original)
    api.resume(run, iterations=1, settings=settings)
    assert len({program.result.judge for program in programs(run) if program.scored} - {"", "format 1"}) == 1
