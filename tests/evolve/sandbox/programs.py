"""Runs other programs in the sandbox, with the caps of a folder task."""

import os
import shutil
from dataclasses import replace

import pytest

from evolve.sandbox import Caps
from tests.sandboxed_code import MULTIPROCESS, run
from tests.services import VARIABLE

FOLDER_TASK = replace(MULTIPROCESS, caps=Caps(3072, processes=256, disk_mb=1024))
SYSTEM_PYTHON = "/usr/bin/python3"


def needs(program):
    """Skips a test for want of a system program, except under `.ci/run`, where it must fail."""
    missing = not shutil.which(program, path="/usr/local/bin:/usr/bin:/bin")
    return pytest.mark.skipif(missing and VARIABLE not in os.environ, reason=f"needs {program}")


def shell(sandbox, command, files=None, profile=FOLDER_TASK):
    """Returns all that a command prints in the sandbox, once `files` are written to the scratch folder."""
    code = f"""
        for name, text in {files or {}!r}.items():
            os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
            open(name, "w").write(text)
        result = subprocess.getoutput({command!r}).strip()
    """
    with sandbox.spawn(profile) as process:
        return run(process, code, seconds=180)
