"""Finds the evaluator, the starting programs, the config and the imports of a task's folder."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

from evolve.errors import UserError
from evolve.system.files import read_text

SCRIPT = "evaluate.sh"
HELD_OUT = "holdout"
"""The folder that only `evaluate_holdout` can read."""
NEEDS_DOCKER = "{} runs in the image of the task's Dockerfile; add --sandbox docker"

_EVALUATORS = ("evaluator.py", "evaluator/evaluator.py", "evaluate.py", "evaluator/evaluate.py")
_HARBOR_FILES = ("tests/test.sh", "environment/Dockerfile", "instruction.md")
_START = re.compile(r"(initial|init_program|initial_program\w*)\.\w+", re.IGNORECASE)
_START_FOLDER = re.compile(r"initial_program\w*", re.IGNORECASE)
_EVALUATES_HOLDOUT = re.compile(r"^(?:(?:async )?def |from .* import .*\b)?evaluate_holdout\b", re.MULTILINE)
_KEY = re.compile(rb"api_key[\"']?\s*:\s*[\"']?[\w-]{8}")
_IMPORT = re.compile(r"^[ \t]*(?:from +(\w+)|import +([\w., ]+))", re.MULTILINE)
_SHARED_LIBRARIES = (
    "numpy.random",
    "scipy.optimize",
    "pandas",
    "networkx",
    "sympy",
    "numba",
    "concurrent.futures.thread",
)
_SHARED_STANDARD = sys.stdlib_module_names - {"antigravity", "this", "idlelib", "readline", "tkinter", "turtle"}


def find_python_evaluator(folder: Path) -> Path | None:
    return next((folder / name for name in _EVALUATORS if (folder / name).is_file()), None)


def find_evaluator(folder: Path) -> Path:
    if evaluator := find_python_evaluator(folder):
        return evaluator
    if script := find_script(folder) or find_harbor_test(folder):
        raise UserError(NEEDS_DOCKER.format(script))
    if (folder / "task.toml").is_file():
        require_harbor_test(folder)
    raise UserError(f"{folder} is not a task: it has no evaluator.py or evaluate.py")


def find_harbor_test(folder: Path) -> Path | None:
    """Returns the folder's `tests/test.sh`, if the folder is in Harbor's format."""
    return folder / _HARBOR_FILES[0] if all((folder / name).is_file() for name in _HARBOR_FILES) else None


def require_harbor_test(folder: Path) -> Path:
    if missing := [name for name in _HARBOR_FILES if not (folder / name).is_file()]:
        raise UserError(f"{folder} has no {missing[0]}, which a task in Harbor's format needs")
    return folder / _HARBOR_FILES[0]


def find_script(folder: Path) -> Path | None:
    """Returns the folder's `evaluate.sh`, if it has one with a Dockerfile beside it."""
    for place in (folder / "evaluator", folder):
        if (place / "Dockerfile").is_file() and (place / SCRIPT).is_file():
            return place / SCRIPT
    return None


def require_script(folder: Path) -> Path:
    if script := find_script(folder):
        return script
    raise UserError(f"task.dockerfile needs a Dockerfile and {SCRIPT} in {folder}, or in its folder evaluator")


def find_config(folder: Path) -> Path | None:
    return next((path for path in (folder / "config.yaml", folder / "config.yml") if path.is_file()), None)


def find_starts(folder: Path) -> list[Path]:
    """Returns the starting programs, shortest name first, so that `initial_program.py` is the default.

    They are files or, if there is no such file, folders.
    """
    found = [path for path in folder.iterdir() if _START.fullmatch(path.name) and path.is_file()]
    projects = [path for path in folder.iterdir() if _START_FOLDER.fullmatch(path.name) and path.is_dir()]
    return sorted(found or projects, key=lambda path: (len(path.stem), path.name))


def evaluates_holdout(evaluator: Path) -> bool:
    return bool(_EVALUATES_HOLDOUT.search(read_text(evaluator)))


def private_entries(folder: Path) -> list[Path]:
    """Returns the entries that a candidate may not read: dot files, runs, and any config that holds an API key."""
    return [
        path
        for path in folder.iterdir()
        if path.name.startswith(".")
        or path.name == "runs"
        or (path.is_dir() and (path / "run.db").exists())
        or (path.suffix in (".yaml", ".yml") and path.is_file() and _KEY.search(path.read_bytes()))
    ]


def worth_preloading(paths: list[Path]) -> tuple[str, ...]:
    """Returns the slow imports of these files that are safe to make once, before forking."""
    imported = _imports(read_text(path) for path in paths if path.is_file())
    shared = [name for name in _SHARED_LIBRARIES if name.partition(".")[0] in imported]
    shadowed = {path.stem for path in paths[0].parent.iterdir()}
    return (*shared, *sorted((imported & _SHARED_STANDARD) - shadowed))


def libraries(folders: list[Path], more_files: Iterable[Path] = ()) -> tuple[str, ...]:
    """Returns the third-party packages that the Python files in these folders, and one level below, import."""
    found = (path for folder in folders for pattern in ("*.py", "[!.]*/*.py") for path in folder.glob(pattern))
    paths = [path for path in (*found, *more_files) if path.is_file() and not (path.parent / "run.db").exists()]
    own_modules = {path.stem for path in paths}
    own_packages = {path.parent.name for path in paths if path.parent not in folders}
    known = {*sys.stdlib_module_names, *own_modules, *own_packages, "openevolve", "skydiscover"}
    return tuple(sorted(_imports(path.read_text("utf-8-sig", "replace") for path in paths) - known))


def _imports(sources: Iterable[str]) -> set[str]:
    """Returns the top-level names of the modules that the sources import."""
    names: set[str] = set()
    for from_module, module_list in _IMPORT.findall("\n".join(sources)):
        names.update(re.findall(r"(?:^|,) *(\w+)", from_module or module_list))
    return names
