"""A worker that is told to stop does so quietly, wherever the signal finds it."""

import asyncio
import ctypes
import pickle
import signal
import time

import pytest

from evolve.errors import Lost
from evolve.execution.worker import Worker
from tests.helpers import ROOT


def terminate():
    signal.raise_signal(signal.SIGTERM)


def in_a_callback(sandbox):
    ctypes.CFUNCTYPE(None)(terminate)()
    time.sleep(20)


def in_a_finaliser(sandbox):
    type("Doomed", (), {"__del__": lambda self: terminate()})()
    time.sleep(20)


def in_compiled_code(sandbox):
    try:
        terminate()
    except BaseException as interrupt:
        raise SystemError("a function returned a result with an exception set") from interrupt


@pytest.mark.parametrize("job", [in_a_callback, in_a_finaliser, in_compiled_code])
def test_sigterm_ends_a_job_with_no_traceback(job, capfd, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    worker = Worker("none")
    with pytest.raises(Lost):
        asyncio.run(worker.call(pickle.dumps((job, (), {}))))
    worker.wait()
    assert capfd.readouterr().err == ""
