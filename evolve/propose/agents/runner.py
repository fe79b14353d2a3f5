"""Runs inside the sandbox: sets out an agent's folder, starts its command, and reports on both when asked.

Messages are JSON, and each is answered at once. The agent can tamper with this process, so no answer is trusted.
"""

import json
import os
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from evolve import project
from evolve.errors import UserError
from evolve.sandbox.channel import Channel
from evolve.storage.project_folders import read_folder, write_folder

PROGRAM = "program"
OWN_FILES = TASK, EVALUATE, SUMMARY = "TASK.md", "evaluate", "summary.txt"

_LONGEST_TRANSCRIPT = 100_000
_EVALUATE_SCRIPT = """#!/bin/sh
request={requests}/$$
: > "$request.asked"
until [ -e "$request.answer" ]; do sleep 0.1; done
cat "$request.answer" && rm "$request.answer"
"""


class _Workplace:
    def __init__(self, start: dict[str, Any]) -> None:
        self._folder, self._transcript = Path("work").absolute(), Path("transcript").absolute()
        self._program, self._requests = self._folder / start["program"], self._folder / ".trials"
        self._requests.mkdir(parents=True)
        self._is_project = project.is_project(start["source"])
        if self._is_project:
            write_folder(self._program, start["source"])
        else:
            self._program.write_text(start["source"], errors="replace")
        (self._folder / TASK).write_text(start["task"], errors="replace")
        (self._folder / EVALUATE).touch(0o755)
        (self._folder / EVALUATE).write_text(_EVALUATE_SCRIPT.format(requests=shlex.quote(str(self._requests))))
        with (self._folder / TASK).open() as task, self._transcript.open("w") as transcript:
            self._agent = subprocess.Popen(
                ["/bin/sh", "-c", start["command"]],
                cwd=self._folder,
                env=os.environ | start["env"],
                stdin=task,
                stdout=transcript,
                stderr=transcript,
            )

    def state(self) -> dict[str, Any]:
        """Returns the agent's exit status if it has ended, and the name of a trial that it waits for."""
        waiting = next((path.stem for path in self._requests.glob("*.asked")), "")
        return {"status": self._agent.poll(), "request": waiting}

    def answer(self, request: str, text: str) -> dict[str, Any]:
        with suppress(OSError):
            asked = self._requests / f"{request}.asked"
            asked.write_text(f"{text}\n", errors="replace")
            asked.rename(asked.with_suffix(".answer"))
        return {}

    def work(self) -> dict[str, Any]:
        """Returns the program as it stands, and what the agent has said."""
        said = {"transcript": _both_ends(self._transcript), "summary": _both_ends(self._folder / SUMMARY)}
        try:
            source = read_folder(self._program)[0] if self._is_project else self._program.read_text("utf-8-sig")
        except (OSError, UnicodeDecodeError, UserError) as error:
            return said | {"problem": f"its program cannot be read: {error}".replace(f"{self._folder}/", "")}
        return said | {"source": source[: project.MOST_CHARACTERS + 1]}


def serve(channel: Channel) -> None:
    """The first message describes the work. Each later one names a method of `_Workplace`, and gives its arguments."""
    workplace = _Workplace(json.loads(channel.receive()))
    channel.send(b"{}")
    while True:
        method, *arguments = json.loads(channel.receive())
        channel.send(json.dumps(getattr(workplace, method)(*arguments)).encode())


def _both_ends(path: Path) -> str:
    """Returns a file's text, less its middle if it is long."""
    text, half = "", _LONGEST_TRANSCRIPT // 2
    with suppress(OSError):
        text = path.read_text(errors="replace")
    return text if len(text) <= _LONGEST_TRANSCRIPT else f"{text[:half]}\n[…]\n{text[-half:]}"
