"""What a log shows while a run goes, and the total at its end."""

from dataclasses import replace

import pytest

from evolve import api
from evolve.cli.summaries import show_status
from evolve.tasks.registry import load_task
from evolve.ui import progress
from tests.helpers import eventually, rewrite


def run_watched(lab, *replies):
    lab.model.reply_with(*replies)
    settings = lab.settings | {"iterations": len(replies)}
    return api.run(lab.task, lab.path, settings=settings, observer=progress.TerminalObserver())


def test_every_child_of_a_model_gets_a_line(lab, capsys):
    run_watched(lab, rewrite("x = 5", "Up."), rewrite("x = 3", "Down."), rewrite("x = 1 / 0"))
    log = capsys.readouterr().err
    assert "#2    5.0000  new best  Up." in log and "#3    3.0000  Down." in log
    assert "ZeroDivisionError" in log.partition("#4    error")[2].splitlines()[0]


@pytest.fixture
def await_line(monkeypatch):
    """A function that blocks until a periodic line with the given text has been logged."""
    lines = []
    monkeypatch.setattr(progress, "_LOG_SECONDS", 0.01)
    monkeypatch.setattr(progress, "say", lambda text, style="": lines.append(text))
    return lambda text: eventually(lambda: any(text in line for line in lines))


def test_a_log_shows_progress_without_a_result_and_during_the_closing_work(lab, await_line, monkeypatch, capsys):
    async def conclude(self, run, executor):
        await_line("closing work: 0:")

    def answer(request, number):
        await_line("0 evaluated, 0 failed; best #1")
        return rewrite("x = 2")

    monkeypatch.setattr(type(load_task(str(lab.task), {})), "conclude", conclude)
    lab.model.answer = answer
    status = api.run(lab.task, lab.path, settings=lab.settings | {"iterations": 1}, observer=api.TerminalObserver())
    assert status.evaluated == 1 and status.closing_seconds > 0
    assert status.seconds == api.status(lab.path).seconds

    show_status(replace(status, seconds=270, closing_seconds=90), as_json=False)
    assert "in 6.0 minutes, 1.5 of them after the search" in capsys.readouterr().out
