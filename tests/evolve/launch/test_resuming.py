"""Resuming loses nothing, and gives what an unbroken run gives."""

import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from evolve import api
from tests.helpers import argv, command, contents, rewrite, task_folder

TUNED = "a = 50  # tune 1..999\nb = 50  # tune 1..999\nx = a + b\n"


class Rotating(api.ProgramDatabase):
    """A user's selector whose state changes in `sample`, by the random numbers that it is given."""

    def __init__(self, settings):
        super().__init__(settings)
        self.programs, self.place = [], 0

    def add(self, program):
        self.programs.append(program)

    def sample(self, rng: random.Random):
        self.place += rng.randrange(1, 4)
        return api.Sample(self.programs[self.place % len(self.programs)])


def children(path):
    with closing(sqlite3.connect(path / "run.db")) as database:
        return database.execute("SELECT parent_id, source FROM programs ORDER BY id").fetchall()


@pytest.mark.slow
@pytest.mark.parametrize(
    "search",
    [
        {"name": "best_of_n"},
        {"name": "beam"},
        {"name": "beam", "beam_selection_strategy": "round_robin"},
        {"name": "islands", "controller": "stagnation,rotation", "patience": 2},
        {"name": f"{__name__}:Rotating"},
    ],
    ids=lambda search: search["name"].rpartition(":")[2],
)
def test_a_resumed_run_makes_the_children_of_an_unbroken_one(tmp_path, search):
    task, settings = task_folder(tmp_path / "task", start=TUNED), {"workers": 1, "search": search}
    api.run(task, tmp_path / "whole", settings=settings | {"iterations": 12})
    api.run(task, tmp_path / "parts", settings=settings | {"iterations": 3})
    api.resume(tmp_path / "parts", iterations=9)
    assert children(tmp_path / "parts") == children(tmp_path / "whole")


@pytest.mark.parametrize("damage", ["emptied", "deleted", "without its rows", "cut in half"])
def test_a_lost_database_never_costs_the_best_program_and_the_report(lab, damage):
    lab.run(rewrite("x = 5"))
    database = lab.path / "run.db"
    if damage == "deleted":
        database.unlink()
    elif damage == "without its rows":  # as when it is copied without its write-ahead log
        with closing(sqlite3.connect(database, isolation_level=None)) as connection:
            connection.executescript("DELETE FROM results; DELETE FROM exchanges; DELETE FROM programs")
    else:
        os.truncate(database, 0 if damage == "emptied" else database.stat().st_size // 2)
    before = contents(lab.path)
    with pytest.raises((api.UserError, api.Fault), match=r"run\.db"):
        api.resume(lab.path, iterations=1)
    assert all(contents(lab.path)[name] == before[name] for name in ("best.py", "report.html"))


@pytest.mark.slow
def test_a_best_file_that_the_database_does_not_hold_is_kept(lab):
    lab.run(rewrite("x = 5"))
    (lab.path / "best.py").write_text("x = 5  # with my own notes\n")
    lab.step(rewrite("x = 6"), rewrite("x = 7"))
    assert {path.name: path.read_text() for path in lab.path.glob("*best.py")} == {
        "best.py": "x = 7\n",
        "kept-1-best.py": "x = 5  # with my own notes\n",
    }


@pytest.mark.parametrize(
    "mistake",
    [
        {"search.name": "map_elites", "search.features": "typo"},
        {"model.names": "command:/nonexistent"},
        {"prompt.max_tokens": 100},
    ],
    ids=lambda mistake: next(iter(mistake)),
)
def test_a_failed_resumption_keeps_the_earlier_settings(lab, mistake):
    lab.run(rewrite("x = 2"))
    before = (lab.path / "settings.yaml").read_text()
    with pytest.raises((api.UserError, api.Fault)):
        api.resume(lab.path, iterations=1, settings=mistake)
    assert (lab.path / "settings.yaml").read_text() == before
    assert lab.step(rewrite("x = 3")).best.score == 3


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() == 0 and not shutil.which("setpriv"), reason="root needs setpriv to obey modes")
def test_a_read_only_run_is_read_and_forked(lab, tmp_path):
    lab.run(rewrite("x = 2"))
    obeying_modes = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

    def evolve(*arguments):
        return subprocess.run([*obeying_modes, *argv("evolve", *arguments)], capture_output=True, text=True)

    subprocess.run(["chmod", "-R", "a-w", lab.path], check=True)
    try:
        assert "1 evaluated" in evolve("status", lab.path).stdout
        assert evolve("export", lab.path).stdout == "x = 2\n"
        assert "1 evaluated" in evolve("fork", lab.path, "--out", tmp_path / "new").stdout
        assert "read-only" in evolve("resume", lab.path).stderr
    finally:
        subprocess.run(["chmod", "-R", "u+w", lab.path], check=True)


@pytest.mark.parametrize("child", ["x = 2", "x = 0"], ids=["a new best", "no new best"])
def test_a_run_that_is_moved_while_it_goes_says_so_and_resumes_where_it_is(lab, tmp_path, child):
    def move_and_answer(request, number):
        if lab.path.exists():
            lab.path.rename(tmp_path / "moved")
        return rewrite(child)

    lab.model.answer = move_and_answer
    with pytest.raises(api.Fault, match="was moved or deleted"):
        lab.run(iterations=9)
    assert not lab.path.exists()
    assert api.resume(tmp_path / "moved", iterations=0).evaluated == 1


@pytest.mark.parametrize("name", ["evolve", "arena", "evolve-bench"])
def test_an_interrupt_during_the_imports_prints_no_traceback(tmp_path, name):
    (tmp_path / "click.py").write_text(f"import signal; signal.raise_signal({signal.SIGINT.value})")
    environment = os.environ | {"PYTHONPATH": f"{tmp_path}:{os.environ['PYTHONPATH']}"}
    assert command(name, "--help", status=1, env=environment).stderr == ""


@pytest.mark.slow
def test_classes_in_the_main_script_can_be_named(tmp_path):
    task_folder(tmp_path / "task")
    (tmp_path / "script.py").write_text(
        """
from evolve import api

class Seven(api.LLMInterface):
    async def complete(self, prompt):
        return api.Completion("```python\\nx = 7\\n```")

print(api.run("task", "run", settings={"model.names": "__main__:Seven", "iterations": 1}).best.score)
"""
    )
    assert subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True) == "7.0\n"
