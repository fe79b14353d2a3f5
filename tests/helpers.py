import json
import os
import subprocess
import sys
import textwrap
import time
from contextlib import suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).parent.parent
CASCADE = {"task.challenge": False, "task.openings": "random"}
"""The settings under which `othello` starts from `bitboard` and judges by the cascade, so that a seed fixes a run."""
CASCADE_FLAGS = [f"--set={key}={value}" for key, value in CASCADE.items()]
FIRST = "return get_legal_squares(board, player)[0]"


def program(body=FIRST, head=""):
    return (
        textwrap.dedent(head)
        + "\ndef ai(board, player, clock):\n"
        + textwrap.indent(textwrap.dedent(body), "    ")
        + "\n"
    )


def argv(name, *arguments):
    return [str(Path(sys.executable).with_name(name)), *map(str, arguments)]


def command(name, *arguments, status=0, timeout=240, **options):
    done = subprocess.run(argv(name, *arguments), capture_output=True, text=True, timeout=timeout, **options)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def command_json(name, *arguments, **options):
    return json.loads(command(name, *arguments, "--json", **options).stdout)


def eventually(condition, seconds=90):
    """A costly condition is asked less often, so that it leaves the cores to what it waits for."""
    deadline, spent = time.monotonic() + seconds, time.thread_time()
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(min(max(0.02, 5 * (time.thread_time() - spent)), 0.2))
        spent = time.thread_time()
    return found


def processes(wanted, unreadable=psutil.Error):
    """All other live processes for which `wanted` holds, passing over any for which it raises `unreadable`."""
    found = []
    for process in psutil.process_iter():
        with suppress(unreadable):
            if process.pid != os.getpid() and wanted(process):
                found.append(process)
    return found


def leftovers(own_tmp):
    """The live processes that were started under the `own_tmp` fixture."""
    return processes(lambda process: process.environ().get("TMPDIR") == str(own_tmp))


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def diff(search, replace):
    return f"<<<<<<< SEARCH\n{search}\n=======\n{replace}\n>>>>>>> REPLACE\n"


def rewrite(source, reasoning="A change."):
    return f"{reasoning}\n```python\n{source}\n```"


EVALUATOR = """
import runpy

def evaluate(program_path):
    return {"combined_score": runpy.run_path(program_path)["x"]}
"""


def task_folder(path, evaluator=EVALUATOR, start="x = 1\n", **others):
    """A task whose score is the program's `x`. Other files are named with `_` for the last dot."""
    files = {"evaluator.py": evaluator, "initial_program.py": start}
    for name, text in (files | {".".join(name.rsplit("_", 1)): text for name, text in others.items()}).items():
        if text is not None:
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_text(textwrap.dedent(text))
    return path


def contents(folder):
    """The bytes of each file in a folder, by name."""
    return {path.name: path.read_bytes() for path in folder.iterdir()}
