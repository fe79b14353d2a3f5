"""`evolve new`: writes a small task that runs as it stands."""

from importlib.resources import files
from pathlib import Path

from evolve.errors import UserError
from evolve.system.files import AnyPath, save

_FILES = ("initial_program.py", "evaluator.py", "config.yaml")


def new_task(path: AnyPath) -> Path:
    folder = Path(path)
    if folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
        raise UserError(f"{folder} is not empty; give a new folder")
    for name in _FILES:
        save(folder / name, (files(__package__) / "assets" / f"{name}.txt").read_text())
    return folder
