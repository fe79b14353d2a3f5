"""A user's own classes, named in the settings as `module:Class`."""

import pkgutil
import re
import sys
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from typing import TypeVar

from evolve.errors import UserError

T = TypeVar("T")

CLASS_NAME = re.compile(r"([A-Za-z_]\w*)(\.\w+)*:[A-Z]\w*")


def look_in(folders: Iterable[str]) -> None:
    """After the installed packages, so that a stray file cannot stand in for one."""
    sys.path += [folder for folder in folders if folder not in sys.path]


def is_plugin(name: str) -> bool:
    """Models have names such as `qwen3:Latest` too, so the module must exist."""
    found = CLASS_NAME.fullmatch(name)
    return bool(found and find_spec(found[1]))


def load_class(name: str, base: type[T], builtin: Mapping[str, type[T]]) -> type[T]:
    if name.lower() in builtin:
        return builtin[name.lower()]
    if ":" not in name:
        raise UserError(f"{name!r} is not one of {', '.join(builtin)}, or a {base.__name__} given as module:Class")
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise UserError(
            f"cannot load {name}: {error}. Its module must be installed, beside the config or in the working folder"
        ) from None
    if not (isinstance(found, type) and issubclass(found, base)):
        raise UserError(f"{name} must be a subclass of evolve.api.{base.__name__}")
    if missing := sorted(getattr(found, "__abstractmethods__", ())):
        raise UserError(f"{name} must define {' and '.join(missing)}")
    return found
