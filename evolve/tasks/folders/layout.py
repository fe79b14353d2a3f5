"""What is where in a task's folder."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

from evolve.errors import UserError
from evolve.system.files import read_text

SCRIPT = "evaluate.sh"
NEEDS_DOCKER = "{} runs in the image of the Dockerfile beside it; add --sandbox docker"

_EVALUATORS = ("evaluator.py", "evaluator/evaluator.py", "evaluate.py", "evaluator/evaluate.py")
_START = re.compile(r"(initial|init_program|initial_program\w*)\.\w+", re.IGNORECASE)
_KEY = re.compile(rb"api_key[\"']?\s*:\s*[\"']?[\w-]{8}")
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


def find_evaluator(folder: Path) -> Path:
    for name in _EVALUATORS:
        if (folder / name).is_file():
            return folder / name
    if script := find_script(folder):
        raise UserError(NEEDS_DOCKER.format(script))
    raise UserError(f"{folder} is not a task: it has no evaluator.py or evaluate.py")


def find_script(folder: Path) -> Path | None:
    places = (place for place in (folder / "evaluator", folder) if (place / "Dockerfile").is_file())
    return next((place / SCRIPT for place in places if (place / SCRIPT).is_file()), None)


def require_script(folder: Path) -> Path:
    if script := find_script(folder):
        return script
    raise UserError(f"task.dockerfile needs a Dockerfile and {SCRIPT} in {folder}, or in its folder evaluator")


def find_config(folder: Path) -> Path | None:
    return next((path for path in (folder / "config.yaml", folder / "config.yml") if path.is_file()), None)


def find_starts(folder: Path) -> list[Path]:
    """`initial_program.py` comes before `initial_program_naive.py`."""
    found = [path for path in folder.iterdir() if _START.fullmatch(path.name) and path.is_file()]
    return sorted(found, key=lambda path: (len(path.stem), path.name))


def private_entries(folder: Path) -> list[Path]:
    """What a candidate has no business reading: dot files, runs, and a config that holds a key."""
    return [
        path
        for path in folder.iterdir()
        if path.name.startswith(".")
        or path.name == "runs"
        or (path.is_dir() and (path / "run.db").exists())
        or (path.suffix in (".yaml", ".yml") and path.is_file() and _KEY.search(path.read_bytes()))
    ]


def worth_preloading(paths: list[Path]) -> tuple[str, ...]:
    """The slow imports of these files that are safe to make once, before forking."""
    imported = _imports(map(read_text, paths))
    shared = [name for name in _SHARED_LIBRARIES if name.partition(".")[0] in imported]
    return (*shared, *sorted(imported & _SHARED_STANDARD - {path.stem for path in paths[0].parent.iterdir()}))


def libraries(folders: list[Path]) -> tuple[str, ...]:
    """What the Python files in these folders and just below import, beyond themselves, Python and the peers."""
    found = (path for folder in folders for pattern in ("*.py", "[!.]*/*.py") for path in folder.glob(pattern))
    paths = [path for path in found if path.is_file() and not (path.parent / "run.db").exists()]
    own = {name for path in paths for name in (path.stem, path.parent.name * (path.parent not in folders))}
    known = {*sys.stdlib_module_names, *own, "openevolve", "skydiscover"}
    return tuple(sorted(_imports(path.read_text("utf-8-sig", "replace") for path in paths) - known))


def _imports(sources: Iterable[str]) -> set[str]:
    statements = re.findall(r"^\s*(?:from +(\w+)|import +([\w., ]+))", "\n".join(sources), re.MULTILINE)
    return {name for statement in statements for name in re.findall(r"(?:^|,) *(\w+)", "".join(statement))}
