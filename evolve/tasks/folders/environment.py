"""The Python and the environment variables that a folder's evaluator runs with."""

import hashlib
import json
import os
import re
import subprocess
import sys
import tomllib
from collections.abc import Callable, Container, Mapping, Sequence
from functools import cache
from pathlib import Path

from evolve.errors import UserError
from evolve.system.bundles import cache_folder
from evolve.system.files import expand_home, read_text
from evolve.system.keys import SHORTEST_SECRET
from evolve.system.machine import taking_turns

OLDEST_PYTHON = (3, 9)

_DESCRIBE = "import json, sys; print(json.dumps([sys.version_info[:2], [sys.prefix, sys.base_prefix, *sys.path]]))"
_VARIABLE_READ = re.compile(r"""\b(?:environ(?:\.get\(|\[)|getenv\()\s*["'](\w+)["']""")
_SET_BY_THE_SANDBOX = ("HOME", "PATH", "TMPDIR", "PYTHONPATH", "CUDA_VISIBLE_DEVICES", "LD_LIBRARY_PATH")


def find_python(given: str) -> Path:
    """Returns the interpreter of a venv or a conda environment, given its folder or the interpreter itself."""
    path = expand_home(given).absolute()  # not resolved, since a venv's interpreter is a link to another Python
    python = path / "bin" / "python" if path.is_dir() else path
    if not (python.is_file() and os.access(python, os.X_OK)):
        raise UserError(f"task.python must be the folder of a venv or a conda environment, and there is no {python}")
    return python


@cache
def folders_of(python: Path) -> tuple[str, ...]:
    """Returns what an interpreter must be able to read: itself, its prefix, and then all that it imports from."""
    try:
        said = subprocess.run([python, "-I", "-c", _DESCRIBE], capture_output=True, check=True, timeout=60).stdout
        version, folders = json.loads(said)
    except (OSError, subprocess.SubprocessError, ValueError):
        raise UserError(f"task.python names {python}, which does not run as Python") from None
    if tuple(version) < OLDEST_PYTHON:
        raise UserError(f"task.python must be Python {'.'.join(map(str, OLDEST_PYTHON))} or later; {python} is older")
    return tuple(dict.fromkeys([str(python.resolve()), *filter(None, folders)]))


def find_requirements(folders: Sequence[Path]) -> Path | None:
    paths = (folder / name for folder in folders for name in ("requirements.txt", "pyproject.toml"))
    return next((path for path in paths if path.is_file()), None)


def installed_python(requirements: Path, base: Path | None, say: Callable[[str], None]) -> Path:
    """Returns the interpreter of a cached venv that has the requirements, and makes that venv if there is none.

    Of a `pyproject.toml` only the dependencies are installed, or the project would hide its own evolved versions.
    """
    base = base or Path(sys.executable)
    text = read_text(requirements)
    digest = hashlib.sha256(f"{base.resolve()}\n{text}".encode()).hexdigest()[:16]
    folder = cache_folder() / f"environment-{digest}"
    python, stamp = folder / "bin" / "python", folder / "complete"
    if stamp.exists():
        return python
    wanted = _dependencies(requirements, text) if requirements.suffix == ".toml" else ["-r", requirements.name]
    with taking_turns(str(folder)):
        if not stamp.exists():
            say(f"Installing {requirements} into {folder}, once.")
            folder.parent.mkdir(0o700, parents=True, exist_ok=True)
            _run([base, "-m", "venv", "--clear", folder], requirements)
            if wanted:
                _run([python, "-m", "pip", "install", "--quiet", "--no-input", *wanted], requirements)
            stamp.touch()
    return python


def _dependencies(path: Path, text: str) -> list[str]:
    try:
        return list(map(str, tomllib.loads(text).get("project", {}).get("dependencies", [])))
    except (tomllib.TOMLDecodeError, AttributeError, TypeError) as error:
        raise UserError(f"{path} cannot be read: {error}") from None


def _run(command: Sequence[str | Path], requirements: Path) -> None:
    done = subprocess.run(command, cwd=requirements.parent, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise UserError(f"{requirements} could not be installed: {(done.stderr or done.stdout).strip()[-600:]}")


def variables(given: Mapping[str, object]) -> dict[str, str]:
    """Returns the values of `task.env`. A name with no value takes the one that it has in this process."""
    if unset := [name for name, value in given.items() if value is None and name not in os.environ]:
        raise UserError(f"task.env passes on {unset[0]}, which is not set; set it in the shell that starts the run")
    return {name: os.environ[name] if value is None else str(value) for name, value in given.items()}


def secrets(given: Mapping[str, object]) -> dict[str, str]:
    """Returns the variables that are passed by name, and are too long to be an ordinary word of some output."""
    return {
        name: value for name, value in variables(given).items() if given[name] is None and len(value) >= SHORTEST_SECRET
    }


def withheld(source: str, given: Container[str]) -> list[str]:
    """Returns the variables that an evaluator reads and the user has set, but that do not enter the sandbox."""
    read = dict.fromkeys(_VARIABLE_READ.findall(source))
    return [name for name in read if name in os.environ and name not in given and name not in _SET_BY_THE_SANDBOX]
