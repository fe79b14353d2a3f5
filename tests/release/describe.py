"""Describes the public interface as plain data, and says where a description breaks an earlier one."""

import ast
import dataclasses
import dis
import inspect
import pkgutil
from importlib import import_module
from importlib.metadata import entry_points
from inspect import Parameter

import click

from evolve import api
from tests.release.support import CLI_MODULES, click_group

WHOLE_MODULES = (
    "evolve.api",
    "evolve.sandbox",
    "evolve.state",
    "evolve.ui",
    "arena.api",
    "benchmarks.packing.solver",
    "bitchess.attacks",
    "bitchess.board",
    "bitchess.convert",
    "engines.chess",
    "engines.tables",
    "othello.types",
    "othello.state",
    "othello.bitboard",
    "othello.features",
)
SINGLE_NAMES = (
    "engines.book.load",
    "engines.book.Book",
    "engines.clock.Allowance",
    "engines.clock.allow",
    "engines.native.Pointer",
    "engines.network.Network",
    "engines.network.State",
    "engines.network.score",
    "engines.patterns.evaluate",
    "engines.search.Searcher",
    "engines.search.Style",
    "engines.search.scorer",
    "engines.searcher.Style",
    "engines.searcher.TreeSearch",
    "evolve.cli.exit_quietly_on_interrupt",
    "benchmarks.suite.run",
    "benchmarks.ale.private.evaluate",
)
PARTLY_PUBLIC = {
    "evolve.api.Run": ("path", "settings", "status", "featured", "name_of", "text_of", "store"),
    "evolve.api.Executor": ("run", "evaluate", "workers"),
    "engines.book.Book": ("choose",),
}
"""Classes of which only these members are public. Their constructors are not."""
HISTORY_MEMBERS = ("programs", "best", "parent_of", "beats_parent")
STORE_MEMBERS = ("top", "program", "result", "state", "snapshot")

PACKAGES = ("arena", "benchmarks", "bitchess", "engines", "evolve", "othello")
SPECIAL_METHODS = ("__enter__", "__exit__", "__invert__", "__call__", "__contains__", "__iter__", "__len__")
POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


# Python names


def public_names():
    """The dotted name of everything that is public now, members of classes included."""
    names = [f"{module}.{name}" for module in WHOLE_MODULES for name in exported_names(import_module(module))]
    for name in [*names, *SINGLE_NAMES]:
        yield name
        found = pkgutil.resolve_name(name)
        if inspect.isclass(found):
            for member in PARTLY_PUBLIC.get(name) or member_names(found):
                yield f"{name}.{member}"


def exported_names(module):
    """A module's `__all__`, or else the names that it defines itself, without the private ones."""
    if hasattr(module, "__all__"):
        return sorted(module.__all__)
    names = []
    for statement in ast.parse(inspect.getsource(module)).body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            names.append(statement.name)
        elif isinstance(statement, ast.AnnAssign):
            names.append(statement.target.id)
        elif isinstance(statement, ast.Assign):
            assigned = [node for target in statement.targets for node in ast.walk(target)]
            names += [node.id for node in assigned if isinstance(node, ast.Name)]
    return sorted(name for name in names if not name.startswith("_"))


def member_names(cls):
    """The public methods, fields and attributes of a class, without those that it inherits from a library."""
    names = set()
    for base in cls.__mro__:
        if base.__module__.partition(".")[0] in PACKAGES:
            names |= vars(base).keys() | inspect.get_annotations(base).keys() | attributes_set_by_constructor(base)
    names.discard("model_config")  # pydantic's
    return sorted(name for name in names if not name.startswith("_") or name in SPECIAL_METHODS)


def attributes_set_by_constructor(cls):
    if not inspect.isfunction(cls.__init__):
        return set()
    return {step.argval for step in dis.get_instructions(cls.__init__) if step.opname == "STORE_ATTR"}


def describe_name(name):
    """Describe what a dotted name stands for now. Returns None if it is gone."""
    owner_name, _, last = name.rpartition(".")
    try:
        owner = pkgutil.resolve_name(owner_name)
    except (ImportError, AttributeError):
        return None
    if inspect.isclass(owner):
        return describe_member(owner, last)
    if not hasattr(owner, last):
        return None
    return describe_object(getattr(owner, last), with_constructor=name not in PARTLY_PUBLIC)


def describe_object(found, with_constructor=True):
    found = getattr(found, "py_func", found)  # the Python function inside a numba kernel
    if inspect.isfunction(found):
        return describe_function(found)
    if not inspect.isclass(found) or found.__module__.partition(".")[0] not in PACKAGES:
        return {"is": "value"}
    description = {"is": "class"}
    if inspect.isabstract(found):
        description["abstract"] = sorted(found.__abstractmethods__)
    if issubclass(found, api.Fault):
        description["is a Fault"] = True
    has_constructor = inspect.isfunction(found.__init__) or issubclass(found, tuple) or dataclasses.is_dataclass(found)
    if with_constructor and has_constructor and not issubclass(found, api.Section) and not is_enum(found):
        description["parameters"] = format_parameters(found)
    return description


def is_enum(cls):
    return hasattr(cls, "__members__")


def describe_member(cls, name):
    """Describe a method or an attribute. Fields, properties and class variables are all read alike."""
    if not hasattr(cls, name) and name not in member_names(cls):
        return None
    member = getattr(cls, name, None)
    if inspect.isfunction(member) or inspect.ismethod(member):
        return describe_function(member)
    return {"is": "value"}


def describe_members(value, names):
    """Describes the named members of an object whose class has no public name."""
    return {name: describe_member(type(value), name) for name in names}


def describe_function(function):
    kind = "async function" if inspect.iscoroutinefunction(function) else "function"
    return {"is": kind, "parameters": format_parameters(function)}


def format_parameters(function):
    """The parameters as Python writes them, without annotations. A default that is not a plain value becomes `...`."""
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        default = parameter.default
        if default is not Parameter.empty and not is_plain(default):
            default = ...
        parameters.append(Parameter(parameter.name, parameter.kind, default=default))
    return str(inspect.Signature(parameters)).replace("=Ellipsis", "=...").removeprefix("(").removesuffix(")")


def is_plain(value):
    if type(value) is tuple:
        return all(map(is_plain, value))
    return type(value) in (type(None), bool, int, float, str)


def parse_parameters(text):
    """The reverse of `format_parameters`."""
    return list(inspect.signature(eval(f"lambda {text}: None", {"inf": float("inf")})).parameters.values())


def python_breaks(old, new):
    """The ways in which code written against the description `old` would fail against `new`."""
    if new is None:
        return ["it is gone"]
    if new["is"] != old["is"]:
        return [f"it was a {old['is']} and is now a {new['is']}"]
    breaks = []
    for method in new.get("abstract", ()):
        if method not in old.get("abstract", ()):
            breaks.append(f"subclasses must now define {method}")
    if old.get("is a Fault") and not new.get("is a Fault"):
        breaks.append("`except Fault` no longer catches it")
    if "parameters" in old:
        breaks += parameter_breaks(parse_parameters(old["parameters"]), parse_parameters(new.get("parameters", "")))
    return breaks


def parameter_breaks(old, new):
    breaks = []
    new_by_name = {parameter.name: parameter for parameter in new}
    new_positional = [parameter for parameter in new if parameter.kind in POSITIONAL]
    kept = set()
    for position, was in enumerate(old):
        if was.kind in VARIADIC:
            if was.kind not in [parameter.kind for parameter in new]:
                breaks.append(f"{was} is gone")
            continue
        if was.kind is Parameter.POSITIONAL_ONLY:
            now = new_positional[position] if position < len(new_positional) else None
        else:
            now = new_by_name.get(was.name)
        if now is None or now.kind in VARIADIC:
            breaks.append(f"the parameter {was.name} is gone")
            continue
        kept.add(now.name)
        if was.kind in POSITIONAL and (now not in new_positional or new_positional.index(now) != position):
            breaks.append(f"the parameter {was.name} has moved")
        if was.kind is not Parameter.POSITIONAL_ONLY and now.kind is Parameter.POSITIONAL_ONLY:
            breaks.append(f"the parameter {was.name} can no longer be given by name")
        if was.default is not Parameter.empty and now.default is Parameter.empty:
            breaks.append(f"the parameter {was.name} has lost its default")
        elif was.default not in (Parameter.empty, ...) and now.default != was.default:
            breaks.append(f"the default of {was.name} was {was.default!r} and is now {now.default!r}")
    for now in new:
        if now.name not in kept and now.kind not in VARIADIC and now.default is Parameter.empty:
            breaks.append(f"the new parameter {now.name} has no default")
    return breaks


# Commands


def describe_commands():
    """Each command, argument and flag, under keys such as `arena match`, `arena match 1` and `arena match --seed`."""
    entries = {}
    for program in CLI_MODULES:
        entries |= describe_command(program, click_group(program))
    return entries


def describe_command(name, command):
    context = click.Context(command, **command.context_settings)
    entries = {name: {}}
    position = 0
    for parameter in command.get_params(context):
        if isinstance(parameter, click.Argument):
            position += 1
            entries[f"{name} {position}"] = describe_click_parameter(parameter)
        else:
            for flag in [*parameter.opts, *parameter.secondary_opts]:
                entries[f"{name} {flag}"] = describe_click_parameter(parameter)
    if isinstance(command, click.Group):
        for subcommand in command.list_commands(context):
            entries |= describe_command(f"{name} {subcommand}", command.get_command(context, subcommand))
    return entries


def describe_click_parameter(parameter):
    """`values` is how many words it takes, and -1 stands for any number."""
    is_flag = getattr(parameter, "is_flag", False)
    description = {"values": 0 if is_flag else parameter.nargs}
    if parameter.required:
        description["required"] = True
    if parameter.multiple:
        description["repeatable"] = True
    if not is_flag and parameter.default is not None and is_plain(parameter.default):
        description["default"] = parameter.default
    if isinstance(parameter.type, click.Choice):
        description["choices"] = list(parameter.type.choices)
    return description


def command_breaks(old, new):
    """The ways in which a command line that suited the entries `old` would fail with `new`."""
    breaks = []
    for key, was in old.items():
        if key not in new:
            breaks.append(f"{key} is gone")
            continue
        now = new[key]
        if now.get("values") not in (was.get("values"), -1):
            breaks.append(f"{key} takes another number of values")
        if was.get("repeatable") and not now.get("repeatable"):
            breaks.append(f"{key} can no longer be repeated")
        if "default" in was and str(now.get("default")) != str(was["default"]):
            breaks.append(f"the default of {key} was {was['default']!r} and is now {now.get('default')!r}")
        if "choices" in now and ("choices" not in was or not set(was["choices"]) <= set(now["choices"])):
            breaks.append(f"{key} accepts fewer values")
    for key, now in new.items():
        command = key.rpartition(" ")[0]
        if command in old and now.get("required") and not old.get(key, {}).get("required"):
            breaks.append(f"{key} is now required")
    return breaks


# Tasks and settings


def task_classes():
    return {point.name: point.load() for point in sorted(entry_points(group="evolve.tasks"))}


def describe_tasks():
    """The names of each registered task's starting programs."""
    return {name: sorted(task(task.Settings()).starts()) for name, task in task_classes().items()}


def describe_settings(controller):
    """The class default of every setting: a run's, a folder task's, and each registered task's."""
    defaults = class_defaults(type(controller.settings), "")
    del defaults["format"], defaults["task"]  # the file's version, and the holder of the task's own settings
    defaults |= class_defaults(controller.task.Settings, "(folder) task.")
    for name, task in task_classes().items():
        defaults |= class_defaults(task.Settings, f"({name}) task.")
    return defaults


def class_defaults(section, prefix):
    instance, defaults = section(), {}
    for name, value in instance.model_dump(mode="json").items():
        if isinstance(getattr(instance, name), api.Section):
            defaults |= {f"{prefix}{name}.{inner}": default for inner, default in value.items()}
        else:
            defaults[prefix + name] = value
    return defaults
