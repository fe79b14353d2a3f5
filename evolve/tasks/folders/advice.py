"""Says what the user can do about an evaluator's error."""

import re
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

from evolve.sandbox import explain_refusal
from evolve.tasks.folders import layout, parent_files
from evolve.tasks.folders.contents import Contents
from evolve.tasks.folders.settings import FolderSettings

_MISSING_MODULE = re.compile(r"No module named '(\w+)")
_NO_GPU = re.compile(
    "not compiled with CUDA|no NVIDIA driver|No CUDA GPUs|0 active drivers|CUDA is not available|CUDA not available"
    "|no CUDA-capable device|CUDA driver version is insufficient|libcuda.so|without ATen_cuda",
    re.IGNORECASE,
)
_IN_ITS_IMAGE = re.compile("No such file or directory: '/benchmark/")
_READS_A_FOLDER = re.compile("Is a directory: '[^']*evolved_program_*'")
_LOOKS_IN_HOME = re.compile(r"""Path\.home\(\)|expanduser\(["']~|["']~/[^"'\n]*["']\)\.expanduser""")
_FOLDERS_ABOVE = 3


def remedy(error: str, contents: Contents, settings: FolderSettings, sandbox: str, output: str = "") -> str:
    """Returns advice to append to an error, or an empty text.

    `output` is what the evaluator printed. It may be the only sign of a refusal that the evaluator caught.
    """
    if "ModuleNotFoundError" in error or _MISSING_MODULE.search(error):
        return _import_from_above(error, contents, settings) or _install(contents, settings) + _own_task(
            contents.folder
        )
    if _NO_GPU.search(error):
        setting = "" if settings.gpu or sandbox == "none" else ", and --set task.gpu=true, or the sandbox hides the GPU"
        return f"; it needs an NVIDIA GPU and libraries built for CUDA{setting}{_own_task(contents.folder)}"
    if layout.HELD_OUT in error and contents.held_out and ("PermissionError" in error or "FileNotFoundError" in error):
        return f"; the sandbox shows {layout.HELD_OUT}/ only to evaluate_holdout"
    if _IN_ITS_IMAGE.search(error) and (script := layout.find_script(contents.folder)):
        return f"\n{layout.NEEDS_DOCKER.format(script.name)}"
    if _READS_A_FOLDER.search(error):
        return (
            "\nThe evaluator reads its program as one file, but was given a folder; "
            "save the start in the task's folder as one file, such as initial_program.txt."
        )
    refusal = "" if sandbox == "none" else explain_refusal(error) or explain_refusal(output)
    return refusal and f"\n{refusal}{_own_task(contents.folder)}"


def about_home(source: str, settings: FolderSettings) -> list[str]:
    """Returns a warning if an evaluator's source looks in the user's home folder, which it will not find."""
    if "HOME" in settings.env or not _LOOKS_IN_HOME.search(source):
        return []
    return [
        "warning: the evaluator looks in your home folder, but its HOME is a scratch folder; "
        "to show it a folder there, add --set task.env=HOME --set task.readable=FOLDER"
    ]


def _import_from_above(error: str, contents: Contents, settings: FolderSettings) -> str:
    missing = _MISSING_MODULE.search(error)
    if not (missing and parent_files.changes_import_path(contents.evaluator)):
        return ""
    name = missing[1][:100]
    for above in contents.folder.parents[:_FOLDERS_ABOVE]:
        is_module = (above / f"{name}.py").is_file()
        if is_module and above == contents.folder.parent:
            names = ",".join([*settings.parent_files, f"{name}.py"])
            return f"; the sandbox hides the folder above the task's, so add --set task.parent_files={names}"
        if (is_module or any((above / name).glob("*.py"))) and str(above) not in settings.readable:
            return f"; the sandbox hides {above}; if candidates may read all of it, add --set task.readable={above}"
    return ""


def _install(contents: Contents, settings: FolderSettings) -> str:
    if settings.has_own_python:
        return ""
    if contents.requirements:
        return f"; to install {contents.requirements.name} into an environment of its own, add --install"
    return "; install it beside othello-arena, or name an environment that has it with --set task.python=FOLDER"


@cache
def _own_task(folder: Path) -> str:
    """Names our task for the same problem. The peers call their folders after the problem, as we do our tasks."""
    for name in entry_points(group="evolve.tasks").names:
        if name.rpartition(":")[2] == folder.name.lower():
            return f"\nThis problem is also built in: evolve run {name}"
    return ""
