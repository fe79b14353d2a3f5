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


def add_to_import_path(folders: Iterable[str]) -> None:
    """Adds the folders after the installed packages, so that a stray file cannot replace one of those."""
    sys.path += [folder for folder in folders if folder not in sys.path]


def is_plugin(name: str) -> bool:
    """Whether the name is that of a class in a module that exists. Models have names such as `qwen3:Latest` too."""
    found = CLASS_NAME.fullmatch(name)
    return bool(found and (found[1] in sys.modules or find_spec(found[1])))


def resolve(name: str) -> object:
    """Imports and returns what `module:name` names."""
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise UserError(
            f"cannot load {name}: {error}. Its module must be installed, beside the config or in the working folder"
        ) from None


def load_class(name: str, base: type[T], builtin: Mapping[str, type[T]]) -> type[T]:
    """Returns the built-in class of that name, or else the user's subclass of `base`."""
    if name.lower() in builtin:
        return builtin[name.lower()]
    if ":" not in name:
        raise UserError(f"{name!r} is not one of {', '.join(builtin)}, or a {base.__name__} given as module:Class")
    found = resolve(name)
    if not (isinstance(found, type) and issubclass(found, base)):
        raise UserError(f"{name} must be a subclass of evolve.api.{base.__name__}")
    if missing := sorted(getattr(found, "__abstractmethods__", ())):
        raise UserError(f"{name} must define {' and '.join(missing)}")
    return found
