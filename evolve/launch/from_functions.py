"""Evolves a string or a function against an evaluator that is a plain function, from Python or a notebook."""

import ast
import inspect
import site
import sys
import sysconfig
import tempfile
import textwrap
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from evolve.errors import UserError
from evolve.launch.start import default_folder, run
from evolve.storage.run import RunStatus
from evolve.system.files import AnyPath
from evolve.ui.progress import SILENT, Observer

_EVALUATOR = """\
import pickle
import runpy

with open("evaluator.pickle", "rb") as file:
    function = pickle.load(file)


def evaluate(program_path):
    return function({argument})
"""


def optimise(
    start: str | Callable[..., Any],
    evaluator: Callable[[Any], Any],
    out: AnyPath | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    observer: Observer = SILENT,
) -> RunStatus:
    """Starts a run. The evaluator runs in the sandbox, and returns a score or a dict of metrics.

    If `start` is a function, the evaluator is given each version of that function. If it is a program's text, the
    evaluator is given the path of each version's file. The result's `best_source` is the best program.
    """
    if not callable(evaluator):
        raise UserError(f"the evaluator must be a function, not {evaluator!r:.60}")
    settings = dict(settings or {})
    if isinstance(start, str):
        source, argument = textwrap.dedent(start), "program_path"
    else:
        source, argument = _module_for(start), f"runpy.run_path(program_path)[{start.__name__!r}]"
    extension = settings.get("task.extension") or settings.get("task", {}).get("extension") or ".py"
    with tempfile.TemporaryDirectory() as temporary:  # the run keeps a copy, from which it resumes
        folder = Path(temporary, "function")
        folder.mkdir()
        (folder / f"initial_program{extension}").write_text(source, "utf-8")
        (folder / "evaluator.py").write_text(_EVALUATOR.format(argument=argument))
        (folder / "evaluator.pickle").write_bytes(_pickled(evaluator))
        return run(folder, out or default_folder(folder), settings=settings, observer=observer)


def _module_for(function: Callable[..., Any]) -> str:
    """Returns a function's source as an evolve block, after the imports, constants and functions that it uses."""
    if not isinstance(function, FunctionType) or function.__name__ == "<lambda>":
        raise UserError(f"the start must be a program's text, or a function made with def, not {function!r:.60}")
    preamble: dict[str, str] = {function.__name__: ""}
    source = _source_with_needs(function, preamble)
    lines = [*filter(None, preamble.values()), f"# EVOLVE-BLOCK-START\n{source}# EVOLVE-BLOCK-END\n"]
    return "\n".join(lines)


def _source_with_needs(function: FunctionType, preamble: dict[str, str]) -> str:
    """Returns a function's source, and adds to `preamble` the code for each outer name in it."""
    try:
        source = textwrap.dedent(inspect.getsource(function))
    except OSError:
        raise UserError(f"the source of {function.__name__} cannot be found; give the start as a string") from None
    outer = {**function.__globals__, **inspect.getclosurevars(function).nonlocals}
    for name in _outer_names(source):
        if name in outer and name not in preamble:
            preamble[name] = ""  # a function that calls itself needs nothing more
            code = _definition(name, outer[name], preamble)
            del preamble[name]  # so that it comes after what it needs
            preamble[name] = code
    return source


def _outer_names(source: str) -> list[str]:
    nodes = list(ast.walk(ast.parse(source)))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    own = {node.arg for node in nodes if isinstance(node, ast.arg)}
    own |= {node.id for node in names if isinstance(node.ctx, ast.Store)}
    return [node.id for node in names if node.id not in own]


def _definition(name: str, value: Any, preamble: dict[str, str]) -> str:
    if isinstance(value, ModuleType):
        return f"import {name}" if value.__name__ == name else f"import {value.__name__} as {name}"
    module = sys.modules.get(getattr(value, "__module__", None) or "")
    own_name = getattr(value, "__name__", "")
    if module and _is_library(module) and own_name and getattr(module, own_name, None) is value:
        return f"from {module.__name__} import {own_name}" + (f" as {name}" if own_name != name else "")
    if isinstance(value, FunctionType) and value.__name__ == name:
        return _source_with_needs(value, preamble)
    try:
        ast.literal_eval(repr(value))
    except (SyntaxError, ValueError):
        raise UserError(f"the start uses {name}, which cannot be written as code; pass it as an argument") from None
    return f"{name} = {value!r}"


def _is_library(module: ModuleType) -> bool:
    """Whether the sandbox can import a module: it is part of Python, or installed."""
    file = getattr(module, "__file__", None)
    places = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return module.__name__ != "__main__" and (not file or any(Path(file).is_relative_to(place) for place in places))


def _pickled(evaluator: Callable[[Any], Any]) -> bytes:
    """Only the sandbox ever loads this."""
    import cloudpickle

    with _own_modules_by_value():
        try:
            return bytes(cloudpickle.dumps(evaluator))
        except Exception as error:  # noqa: BLE001 (an object's own pickling may raise anything)
            raise UserError(f"the evaluator cannot be sent to the sandbox: {error}") from None


@contextmanager
def _own_modules_by_value() -> Iterator[None]:
    """Makes cloudpickle copy what is in the user's own modules, since the sandbox cannot read their files."""
    import cloudpickle

    registered = cloudpickle.list_registry_pickle_by_value()
    own = [
        module
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType and module.__name__ == name and name not in registered
        if not _is_library(module) and name.partition(".")[0] != "evolve"
    ]
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)
