"""Several objectives, the reasons to stop early, and `evolve list`, `hint` and `add`."""

import csv
import io
import subprocess
import threading

import pytest

from evolve import api
from evolve.errors import Fault, UserError
from tests.helpers import argv, command, command_json, diff, eventually, rewrite, task_folder

TRADE_OFF = """
import runpy

def evaluate(path):
    program = runpy.run_path(path)
    return {"combined_score": program["x"], "cost": program["x"] + program["waste"]}
"""
TWO_MARKS = "x = 5  # tune 1..9\nwaste = 3  # tune 0..5\n"


@pytest.mark.slow
def test_the_front_holds_the_programs_that_no_other_beats_and_breeds_from_them(tmp_path):
    task, path = task_folder(tmp_path / "task", TRADE_OFF, TWO_MARKS), tmp_path / "run"
    flags = "--iterations", 25, "--workers", 1, "--set", "search.objectives=score,-cost"
    assert "The Pareto front has" in command("evolve", "run", task, "--out", path, *flags).stdout
    rows = api.list_programs(path)

    def beaten(row, among):
        point = row["score"], -row["metrics"]["cost"]
        others = {(other["score"], -other["metrics"]["cost"]) for other in among} - {point}
        return any(x >= point[0] and y >= point[1] for x, y in others)

    front = {row["id"] for row in rows if not beaten(row, rows)}
    assert len(front) > 2 and front == {row["id"] for row in rows if row["on_front"]}
    assert front == {member.id for member in api.status(path).front}
    by_id = {row["id"]: row for row in rows}
    for row in filter(lambda row: row["parent"], rows):
        assert not beaten(by_id[row["parent"]], [other for other in rows if other["id"] < row["id"]])
    assert "Pareto front" in (path / "report.html").read_text()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"search.objectives": "score,-kost"}, "names kost.*choose from score, combined_score, cost"),
        ({"search.objectives": "score,cost", "search.name": "beam"}, "cannot go with --search beam"),
    ],
)
def test_wrong_objectives_are_refused(tmp_path, settings, cause):
    with pytest.raises(UserError, match=cause):
        api.run(task_folder(tmp_path / "task", TRADE_OFF, TWO_MARKS), tmp_path / "run", settings=settings)


def test_a_run_stops_at_its_target_and_after_children_with_no_gain(lab):
    replies = [rewrite(f"x = {x}") for x in (3, 8, 2, 4, 9, 5, 6, 7, 1.5)]
    status = lab.run(*replies, target_score=8)
    assert (status.proposed, status.stopped) == (2, "target_score")
    assert api.resume(lab.path).proposed == 2
    status = api.resume(lab.path, settings={"target_score": None, "stop_without_gain": 3})
    assert (status.proposed, status.best.score, status.stopped) == (8, 9, "stop_without_gain")


def test_a_run_whose_first_children_all_fail_alike_stops_and_can_go_on(lab):
    lab.model.answer = lambda request, number: rewrite(f"import missing_{number}")
    with pytest.raises(Fault, match=r"first 10 children all failed in the same way.*ModuleNotFoundError"):
        lab.run(iterations=30)
    assert api.status(lab.path).proposed == 10
    assert lab.step(rewrite("x = 2")).best.score == 2


@pytest.mark.slow
def test_a_list_has_every_program_best_first_and_its_csv_holds_no_formula(lab):
    lab.run(rewrite("x = 0", "=HYPERLINK(1)"), rewrite("x = 1 / 0"), rewrite("x = 7", "\x1b[2J[red]up"))
    rows = command_json("evolve", "list", lab.path)
    expected = [(4, 1, "ok", 7), (1, None, "ok", 1), (2, 1, "ok", 0), (3, 1, "error", None)]
    assert [(row["id"], row["parent"], row["status"], row["score"]) for row in rows] == expected
    table = list(csv.DictReader(io.StringIO(command("evolve", "list", lab.path, "--format", "csv", "--top", 3).stdout)))
    assert [row["metrics.combined_score"] for row in table] == ["7", "1", "0"]
    assert table[2]["reasoning"] == "'=HYPERLINK(1)"
    shown = command("evolve", "list", lab.path).stdout
    assert "[red]" in shown and "\x1b" not in shown


@pytest.mark.slow
def test_a_stopped_run_takes_a_hint_and_a_program_into_its_lineage(lab, tmp_path):
    lab.run(diff("x = 1", "x = 2"))
    (mine := tmp_path / "mine.py").write_bytes(b"\xef\xbb\xbfx = 50\r\n")
    assert command_json("evolve", "add", lab.path, mine) == {"id": 3, "status": "ok", "score": 50}
    command("evolve", "hint", lab.path, "Try {{ 7 * 7 }} <b>next</b>.")
    lab.step(diff("x = 50", "x = 51"))
    api.hint(lab.path, "")
    lab.step(diff("x = 51", "x = 52"))
    assert ["Try {{ 7 * 7 }}" in prompt for prompt in lab.model.prompts] == [False, True, False]
    rows = [(row["id"], row["parent"], row["origin"], len(row["hints"])) for row in api.list_programs(lab.path, top=3)]
    assert rows == [(5, 4, "model", 0), (4, 3, "model", 1), (3, 2, "user", 0)]
    assert "&lt;b&gt;next" in (lab.path / "report.html").read_text()
    assert "no program 99" in command("evolve", "add", lab.path, mine, "--parent", 99, status=2).stderr
    with pytest.raises(UserError, match="the limit is 4,000"):
        api.hint(lab.path, "x" * 4001)


@pytest.mark.slow
def test_a_live_run_takes_them_too(lab, tmp_path):
    steered = threading.Event()

    def answer(request, number):
        steered.wait(120)
        return rewrite(f"x = -{number + 1}")

    lab.model.answer = answer
    flags = "--model", "m", "--base-url", lab.model.url, "--concurrency", 1, "--workers", 1, "--iterations", 5
    with subprocess.Popen(argv("evolve", "run", lab.task, "--out", lab.path, *flags), stderr=subprocess.DEVNULL) as run:
        eventually(lambda: lab.model.requests)
        (mine := tmp_path / "mine.py").write_text("x = 50\n")
        assert api.add(lab.path, mine) is None
        api.hint(lab.path, "Go higher.")
        steered.set()
    assert run.returncode == 0 and "x = 50" in lab.model.prompts[-1] and "Go higher." in lab.model.prompts[-1]
    assert [row["origin"] for row in api.list_programs(lab.path)].count("user") == 1
