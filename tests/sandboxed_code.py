"""Running a few lines of code in a sandbox."""

import textwrap
from dataclasses import replace

from evolve.sandbox import Caps, Profile

ALONE = Profile(
    "tests.inside:serve",
    libraries=("yaml", "click"),
    packages=("othello",),
    caps=Caps(128, processes=8, disk_mb=8, output_mb=2),
)
FAMILY = replace(ALONE, subprocesses=True)


def run(cell, code, seconds=20):
    prelude = "import ctypes, fcntl, os, resource, socket, subprocess, sys, tempfile, threading, time\n"
    return cell.ask((prelude + textwrap.dedent(code)).encode(), cell.used + int(seconds * 1e6)).decode()


def attempt(sandbox, code, profile=ALONE):
    with sandbox.spawn(profile) as cell:
        return run(cell, code)
