"""A run is read by other processes while it goes, and moved to another machine."""

import asyncio
import shutil
import subprocess

import pytest

from evolve import api
from evolve.errors import UserError
from evolve.storage import run
from tests.helpers import argv, command, command_json, eventually, rewrite


@pytest.mark.slow
def test_status_leaderboard_and_report_read_a_live_run_and_a_second_writer_is_refused(tmp_path):
    flags = ["--workers", 1, "--set", "task.stages=random,greedy", "--set", "task.games=10", "--out", tmp_path / "live"]
    with subprocess.Popen(argv("evolve", "run", "othello", *flags), stderr=subprocess.DEVNULL) as writer:
        try:
            eventually(lambda: (tmp_path / "live/run.db").exists() and api.status(tmp_path / "live").evaluated)
            status = command_json("evolve", "status", tmp_path / "live")
            rows = {row["name"]: row for row in command_json("arena", "leaderboard", tmp_path / "live")}
            command("evolve", "report", tmp_path / "live")
            refusal = command("evolve", "resume", tmp_path / "live", status=2).stderr
            assert writer.poll() is None
        finally:
            writer.kill()
    [opponent] = [row for row in rows.values() if row["yardstick"]]
    assert sum(row["games"] for name, row in rows.items() if name.endswith(" (in selection)")) == opponent["games"]
    assert status["evaluated"]
    assert "another process is running" in refusal
    assert "<canvas" in (tmp_path / "live/report.html").read_text()


@pytest.mark.slow
def test_a_run_moves_to_a_machine_that_lacks_its_tasks_folder(lab, tmp_path, own_cache):
    (lab.task / ".env").write_text("dummy-key")
    lab.run(rewrite("x = 2"))
    lab.path = lab.path.rename(tmp_path / "on another machine")
    shutil.rmtree(lab.task)
    assert lab.step(rewrite("x = 3")).best.score == 3
    shutil.rmtree(tmp_path / "cache")  # and on to a third
    assert lab.step(rewrite("x = 4")).evaluated == 3
    assert b"dummy-key" not in (lab.path / "task.tar").read_bytes()


def test_a_folder_too_large_to_copy_is_named_on_resuming(lab, tmp_path, monkeypatch):
    monkeypatch.setattr(run, "_LARGEST_COPY_MB", 0)
    lab.run(rewrite("x = 2"))
    with pytest.raises(UserError, match="unless the task's folder has gone"):
        api.resume(lab.path, settings={"task.name": tmp_path})
    moved = lab.task.rename(tmp_path / "moved")
    with pytest.raises(UserError, match=r"--set task\.name=FOLDER"):
        api.resume(lab.path)
    lab.model.reply_with(rewrite("x = 3"))
    assert api.resume(lab.path, iterations=1, settings={"task.name": moved}).best.score == 3


def test_the_api_works_where_an_event_loop_is_running_as_in_a_notebook(lab):
    async def cell():
        return lab.run(rewrite("x = 2"))

    assert asyncio.run(cell()).best.score == 2
