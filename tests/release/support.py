"""What the release tests share: the recorded files, and ways to reach the product from outside."""

import gc
import io
import json
import signal
import sys
from contextlib import contextmanager, redirect_stdout
from importlib import import_module
from unittest import mock

import click

from evolve import api
from tests.helpers import ROOT, task_folder

RELEASE_1 = ROOT / "tests/fixtures/format-1"
RELEASE_2 = ROOT / "tests/fixtures/format-2"
RELEASES = (RELEASE_1, RELEASE_2)
CLI_MODULES = {"evolve": "evolve.cli", "arena": "arena.cli", "evolve-bench": "benchmarks.cli"}
TUNABLE_START = "x = 1  # tune 1..1000\n"


def recorded(file_name):
    """What `record.py` wrote into a file of this name with each release, by the name of the release's folder."""
    return {release.name: json.loads((release / file_name).read_text()) for release in RELEASES}


@contextmanager
def process_state_restored():
    """A command's `main` sets signal handlers and tunes the garbage collector. Undo that for the other tests."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    thresholds = gc.get_threshold()
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        gc.set_threshold(*thresholds)
        gc.unfreeze()


def run_main(program, *arguments):
    """Run a console script in this process, which saves importing everything again. Returns its standard output."""
    main = import_module(CLI_MODULES[program]).main
    argv = [program, *map(str, arguments)]
    with process_state_restored(), mock.patch.object(sys, "argv", argv), redirect_stdout(io.StringIO()) as output:
        try:
            main()
        except SystemExit as ended:
            assert not ended.code, f"{' '.join(argv)} exited with status {ended.code}"
    return output.getvalue()


def click_group(program):
    """The click group that a console script runs, whichever module defines it."""
    with mock.patch.object(click.Command, "main", autospec=True, return_value=0) as main:
        run_main(program)
    return main.call_args.args[0]


class KeptController(api.DiscoveryController):
    """A user's controller that lets a test look at it after the run."""

    latest = None

    def observe(self, program, improved):
        super().observe(program, improved)
        KeptController.latest = self


def controller_of_a_folder_run(folder):
    """Run a small task folder, and return the controller. It leads to the settings, the task and the history."""
    task = task_folder(folder / "task", start=TUNABLE_START)
    settings = {"iterations": 0, "workers": 1, "search.controller": f"{__name__}:KeptController"}
    api.run(task, folder / "run", settings=settings)
    return KeptController.latest
