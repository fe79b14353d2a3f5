"""Runs a few lines of code in a sandbox."""

import textwrap
from dataclasses import replace

from evolve.sandbox import Caps, Profile

SINGLE_PROCESS = Profile(
    "tests.inside:serve",
    libraries=("yaml", "click"),
    packages=("othello",),
    caps=Caps(128, processes=8, disk_mb=8, output_mb=2),
)
MULTIPROCESS = replace(SINGLE_PROCESS, subprocesses=True)


def run(process, code, seconds=20):
    prelude = "import ctypes, fcntl, os, resource, socket, subprocess, sys, tempfile, threading, time\n"
    return process.ask((prelude + textwrap.dedent(code)).encode(), process.used + int(seconds * 1e6)).decode()


def attempt(sandbox, code, profile=SINGLE_PROCESS):
    with sandbox.spawn(profile) as process:
        return run(process, code)
