"""The settings that a folder's own files imply for a new run. They are stored, so a resumed run keeps its judge."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from evolve.tasks.folders import harbor, layout, parent_files, shinka


def implied_settings(folder: Path, in_docker: bool, say: Callable[[str], None]) -> dict[str, Any]:
    """`in_docker` is whether the folder's own Dockerfile is to judge it, if it has one."""
    if in_docker and layout.find_harbor_test(folder):
        return {"task.dockerfile": True, **harbor.offered_settings(folder)}
    implied: dict[str, Any] = {}
    if statement := shinka.find_statement(folder):
        implied["task.brief"] = statement
    if in_docker and layout.find_script(folder):
        return implied | {"task.dockerfile": True}
    if evaluator := layout.find_python_evaluator(folder):
        if shinka.is_script(evaluator):
            implied["task.script"] = True
        if names := parent_files.find_imported(folder, evaluator):
            say(f"The evaluator imports {', '.join(names)} from {folder.parent}; see task.parent_files.")
            implied["task.parent_files"] = names
    return implied
