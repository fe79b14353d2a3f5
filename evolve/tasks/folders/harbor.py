"""The task for a folder in Harbor's format: `tests/test.sh` runs in the task's image, and writes a reward file."""

import json
import posixpath
import re
import tomllib
from dataclasses import replace
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any

from evolve.errors import UserError
from evolve.records import Job, Result
from evolve.system.bundles import FileBundle
from evolve.system.files import read_text
from evolve.tasks.folders import layout
from evolve.tasks.folders.scores import SCORE, clip, read_failure, read_metrics, reported_failure
from evolve.tasks.folders.script import ScriptTask, describe_exit
from evolve.tasks.folders.settings import FolderSettings

_PROGRAM = r"[\w.+/-]+\.(?:py|sh|js|ts|cpp|cc|c|rs|go|java|rb)\b"
_REDIRECTED = re.compile(rf"(?:>|\btee)\s*[\"']?({_PROGRAM})")
_MENTIONED = re.compile(rf"(?<![\w.:/])(/(?!tests/){_PROGRAM})")
_CHANGE_OF_FOLDER = re.compile(r"^\s*(?:cd|WORKDIR)\s+\"?(/[\w.+/-]*)", re.MULTILINE)
_USUAL_PATH = "/app/solution.py"
_LAYER = """
USER root
COPY tests /tests
COPY harbor.sh /.evolve/harbor.sh
RUN /bin/sh /.evolve/harbor.sh build {solution_path}
WORKDIR /
"""


class HarborTask(ScriptTask):
    find_evaluator = staticmethod(layout.require_harbor_test)

    def __init__(self, settings: FolderSettings, folder: Path) -> None:
        super().__init__(settings, folder)
        self.holds_out = False
        hidden = (self.folder / "solution", *layout.private_entries(self.folder / "environment"))
        self._contents = replace(self._contents, holds_out=False, also_private=hidden)

    def _command(self, program: str, job: Job) -> list[str]:
        return ["/bin/sh", "/.evolve/harbor.sh", "test", str(self.settings.solution_path), program]

    def _read_output(self, status: int, stdout: bytes, log: str, job: Job) -> Result:
        """A reward counts whatever the exit status is, since a script may give part of the credit and then fail."""
        artifacts = {"stderr": log} if log else {}
        if not stdout.strip():
            ending = f"{describe_exit(status)}, and wrote" if status else "wrote"
            return Result.failure("error", f"test.sh {ending} no reward in /logs/verifier\n{clip(log, 1000)}".strip())
        metrics = _read_reward(stdout)
        if not metrics:
            reward = stdout[:200].decode(errors="replace").strip()
            return read_failure("error", f"test.sh wrote a reward with no number: {reward}", {}, artifacts)
        if failure := reported_failure(metrics, artifacts):
            return read_failure(*failure, metrics, artifacts)
        return read_metrics(metrics, artifacts, self.settings.feature_dimensions)

    @cached_property
    def _context(self) -> FileBundle:
        return FileBundle({".": self.folder / "environment"}, self._contents.private)

    @cached_property
    def _layer(self) -> tuple[FileBundle, str]:
        script = Path(str(files(__package__) / "assets" / "harbor.sh"))
        bundle = FileBundle({"tests": self.folder / "tests", "harbor.sh": script}, self._contents.private)
        return bundle, _LAYER.format(solution_path=self.settings.solution_path)


def offered_settings(folder: Path) -> dict[str, Any]:
    """Returns the settings that a Harbor task's files imply."""
    instruction = _own_text(folder, "instruction.md")
    offered: dict[str, Any] = {"task.solution_path": _find_solution_path(folder, instruction)}
    if instruction.strip():
        offered["task.brief"] = instruction.strip()
    try:
        seconds = tomllib.loads(_own_text(folder, "task.toml")).get("verifier", {}).get("timeout_sec")
    except (tomllib.TOMLDecodeError, AttributeError) as error:
        raise UserError(f"{folder / 'task.toml'} cannot be read: {error}") from None
    return offered | ({"task.timeout": seconds} if seconds else {})


def _find_solution_path(folder: Path, instruction: str) -> str:
    """Returns the file that the reference solution writes, or else the first that the instruction names."""
    solve = _own_text(folder, "solution/solve.sh")
    if written := _REDIRECTED.search(solve):
        before = f"{_own_text(folder, 'environment/Dockerfile')}\n{solve[: written.start()]}"
        working_folder = ["/app", *_CHANGE_OF_FOLDER.findall(before)][-1]
        return posixpath.normpath(posixpath.join(working_folder, written[1]))
    mentioned = _MENTIONED.search(instruction)
    return posixpath.normpath(mentioned[1]) if mentioned else _USUAL_PATH


def _own_text(folder: Path, name: str) -> str:
    """Returns a file's text, or an empty text. A link counts as absent, or it could put any file into a prompt."""
    path = folder / name
    return read_text(path) if path.is_file() and path.resolve() == path else ""


def _read_reward(reward: bytes) -> dict[str, Any]:
    """Returns the metrics in `reward.txt`, which is one number, or in `reward.json`, which maps names to numbers."""
    try:
        return {SCORE: float(reward)}
    except ValueError:
        pass
    try:
        numbers = {name: value for name, value in json.loads(reward).items() if isinstance(value, int | float)}
    except (ValueError, AttributeError, RecursionError):
        return {}
    name = next((name for name in ("reward", "score") if name in numbers), None)
    return {SCORE: numbers.pop(name), **numbers} if name else numbers
