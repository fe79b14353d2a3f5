"""Joins a stand-in for a peer's package to the real package, where that is installed.

This folder is on the path of every Python in the sandbox, so all of it keeps to Python 3.9 and the standard library.
"""

from __future__ import annotations

import sys
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

_FOLDER = __file__.rpartition("/")[0]


def add_installed(name: str) -> None:
    """Makes the rest of the installed package importable. Its slow `__init__` runs only when a name of it is used."""
    package, installed = sys.modules[name], _find_installed(name)
    if not installed:
        return
    package.__path__ = [*package.__path__, *(installed.submodule_search_locations or ())]

    def load_and_get(attribute: str) -> Any:
        if attribute.startswith("__") and attribute not in ("__all__", "__version__"):
            raise AttributeError(attribute)
        del vars(package)["__getattr__"]
        _run(installed)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = load_and_get


def prefer_installed(name: str) -> None:
    """Turns the stand-in into the installed package, if there is one."""
    if installed := _find_installed(name):
        paths = list(installed.submodule_search_locations or ())
        vars(sys.modules[name]).update(__path__=paths, __file__=installed.origin, __spec__=installed)
        _run(installed)


def _run(installed: ModuleSpec) -> None:
    if installed.loader:
        installed.loader.exec_module(sys.modules[installed.name])


def _find_installed(name: str) -> ModuleSpec | None:
    parent = name.rpartition(".")[0]
    places = [place for place in (sys.modules[parent].__path__ if parent else sys.path) if _FOLDER not in place]
    for finder in [PathFinder] if parent else sys.meta_path:  # an editable install has a finder of its own
        with suppress(OSError, AttributeError):
            found = finder.find_spec(name, places)
            if found and found.origin:
                return found
    return None
