"""An agent's command line, and what of this machine it must be able to read."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from evolve.config.settings import AgentSettings
from evolve.errors import UserError
from evolve.propose.agents.runner import OWN_FILES, PROGRAM
from evolve.sandbox.local import SEARCH_PATH
from evolve.tasks.folders.environment import folders_of

_WORD = re.compile(r"""[^\s'"=;|&<>()]+""")


class Command(NamedTuple):
    line: str
    """For the shell, with the user's files under their absolute paths."""
    search_path: str
    readable: tuple[str, ...]


def command_of(name: str, settings: AgentSettings) -> Command:
    """Reads `agent:COMMAND`. Each program and file that the command names is readable, with its installation."""
    line = name.partition(":")[2].strip()
    if not line:
        raise UserError("--model agent: needs a command, as in 'agent:python my_agent.py'")

    def with_absolute_path(word: re.Match[str]) -> str:
        file = _users_file(word[0], settings)
        return shlex.quote(str(file)) if file and not word[0].startswith("/") else word[0]

    line = _WORD.sub(with_absolute_path, line)
    try:
        words = list(dict.fromkeys([*shlex.split(line), *_WORD.findall(line)]))
    except ValueError as error:
        raise UserError(f"the agent's command cannot be read: {error}") from None
    files = [file for word in words if (file := _users_file(word, settings))]
    programs = [Path(found) for word in words if "/" not in word and (found := shutil.which(word))]
    programs += [interpreter for file in (*files, *programs) for interpreter in _interpreter_of(file)]
    pythons = [Path(folders_of(program)[1], "bin") for program in programs if _is_python(program)]  # past any shim
    folders = dict.fromkeys(map(str, [*pythons, *(program.parent for program in programs)]))
    readable = [path for file in (*files, *programs) for path in _installation_of(file)]
    return Command(line, ":".join([*folders, SEARCH_PATH]), (*dict.fromkeys(readable), *settings.readable))


def _users_file(word: str, settings: AgentSettings) -> Path | None:
    """Returns the file that a word names, unless that is also the name of a file in the agent's own folder."""
    if word.removeprefix("./") in OWN_FILES or re.match(rf"(\./)?{PROGRAM}\b", word):
        return None
    path = os.path.join(settings.folder, os.path.expanduser(word))  # noqa: PTH111, PTH118 (these never raise)
    return Path(os.path.normpath(path)).absolute() if os.path.isfile(path) else None  # noqa: PTH113


def _is_python(file: Path) -> bool:
    return bool(re.fullmatch(r"python[\d.]*", file.name))


def _interpreter_of(file: Path) -> Iterator[Path]:
    with file.open("rb") as opened:
        first_line = opened.readline(500).decode(errors="replace")
    if first_line.startswith("#!"):
        yield from (Path(found) for word in first_line[2:].split() if (found := shutil.which(word)))


def _installation_of(file: Path) -> Iterator[str]:
    """Yields a file, and the Python environment or the `node_modules` that it is a part of."""
    real = file.resolve()
    yield str(real)
    if _is_python(file):
        yield from folders_of(file)
    yield from (str(folder) for folder in real.parents if folder.name == "node_modules")
