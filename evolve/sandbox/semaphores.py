"""Makes `multiprocessing` work in a fork server's candidates, and in each Python that they start."""

import os
import sys
from pathlib import Path
from types import ModuleType

STARTUP_FOLDER = Path(__file__).resolve().with_name("startup")
"""Holds the `sitecustomize` that adapts a new interpreter. Whoever replaces PYTHONPATH must keep this folder first."""


def use_private_memory() -> None:
    """Make the locks, queues and pools of `multiprocessing` do without /dev/shm, which the whole machine shares."""
    from evolve.sandbox.startup import sitecustomize  # it needs semaphores, which not every system has

    sitecustomize.adapt_multiprocessing()


def prepare_for_subprocesses() -> None:
    """Adapt the fork server's interpreter, and have every Python that a candidate starts adapt itself."""
    use_private_memory()
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(STARTUP_FOLDER), os.environ.get("PYTHONPATH")]))
    sys.modules["__main__"] = ModuleType("__main__")  # or each spawned process would import the fork server
