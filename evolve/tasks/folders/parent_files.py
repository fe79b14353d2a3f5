"""The Python files that an evaluator imports from the folder above its task's.

That folder may hold anything, so the sandbox does not open it. Each evaluation gets copies of these files alone.
"""

import ast
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from evolve.errors import UserError

_IN_A_COPY = ".parent"
"""Where the files are in a copy of the task's folder: the one that a run keeps, or that a cluster's node gets."""


def changes_import_path(evaluator: Path) -> bool:
    return b"sys.path" in evaluator.read_bytes()


def find_imported(folder: Path, evaluator: Path) -> list[str]:
    """Returns the names of the files above `folder` that the evaluator imports, by itself or through other modules.

    There are none if the evaluator leaves `sys.path` alone, or if the folder above is one that holds unrelated files.
    """
    parent = folder.parent
    general = (os.path.expanduser("~"), tempfile.gettempdir(), "/")  # noqa: PTH111 (never raises)
    if str(parent) in map(os.path.realpath, general) or not changes_import_path(evaluator):
        return []
    reached = [(evaluator.parent, evaluator)]
    for root, path in reached:
        for module in _imported_modules(path, root):
            for place in (evaluator.parent, folder, parent):
                files = _files_of(module, place)
                if place == parent:
                    files = [file for file in files if not file.is_relative_to(folder)]
                reached += [(place, file) for file in files if (place, file) not in reached]
                if files:
                    break
    return sorted(str(path.relative_to(parent)) for root, path in reached if root == parent)


def locate(folder: Path, names: Sequence[str]) -> dict[str, Path]:
    """Returns the path of each file of `task.parent_files`, by its name."""
    root = folder / _IN_A_COPY if (folder / _IN_A_COPY).is_dir() else folder.parent
    for name in names:
        if not _is_plain_file(root / name):
            raise UserError(f"task.parent_files names {root / name}, which is missing or is a link")
    return {name: root / name for name in names}


def for_a_copy(folder: Path, names: Sequence[str]) -> dict[str, Path]:
    """Returns the same paths, by the names that they have in a copy of the task's folder."""
    return {f"{_IN_A_COPY}/{name}": path for name, path in locate(folder, names).items()}


def _imported_modules(path: Path, root: Path) -> Iterator[list[str]]:
    """Yields the parts of each dotted name that a file imports. `root` is where its own dotted name begins."""
    try:
        tree = ast.parse(path.read_bytes())
    except (OSError, SyntaxError, ValueError, RecursionError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = path.relative_to(root).parts[: -node.level] if node.level else ()
            module = node.module.split(".") if node.module else []
            yield from ([*package, *module, alias.name] for alias in node.names)


def _files_of(module: list[str], root: Path) -> list[Path]:
    """Returns the files under `root` that importing a module runs: its own, and those of its packages."""
    if module[0] in sys.stdlib_module_names:
        return []
    stems = [root.joinpath(*module[: depth + 1]) for depth in range(len(module))]
    return [path for stem in stems for path in (stem / "__init__.py", stem.with_suffix(".py")) if _is_plain_file(path)]


def _is_plain_file(path: Path) -> bool:
    return os.path.isfile(path) and path.resolve() == path  # noqa: PTH113 (never raises)
