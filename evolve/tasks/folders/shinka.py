"""Reads what a folder for ShinkaEvolve says about its task, without running any of it."""

import ast
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from evolve.config.reading import read_config
from evolve.errors import UserError

_STATEMENT = "task_sys_msg"
_LONGEST_STATEMENT = 50_000


def is_script(evaluator: Path) -> bool:
    """Whether an evaluator takes ShinkaEvolve's two flags, and has no function that takes the program alone."""
    source = evaluator.read_bytes()
    if not (b"--program_path" in source and b"--results_dir" in source):
        return False
    return not any(
        node.name in ("evaluate", "evaluate_stage1") and _takes_the_program_alone(node.args)
        for node in _parse(evaluator).body
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    )


def find_statement(folder: Path) -> str:
    """Returns the problem's statement from `run_evo.py`, or else from a YAML file, or an empty text."""
    for path in [*sorted(folder.glob("run_evo*.py")), *sorted(folder.glob("[!.]*.y*ml"))]:
        with suppress(OSError, UserError, RecursionError):
            if path.is_symlink() or _STATEMENT.encode() not in path.read_bytes():
                continue
            if statement := (_from_python(path) if path.suffix == ".py" else _from_yaml(path)).strip():
                return statement
    return ""


def _takes_the_program_alone(parameters: ast.arguments) -> bool:
    names = [parameter.arg for parameter in (*parameters.posonlyargs, *parameters.args)]
    return bool(names) and len(names) - len(parameters.defaults) <= 1 and "results_dir" not in names


def _parse(path: Path) -> ast.Module:
    try:
        return ast.parse(path.read_bytes())
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])


def _from_yaml(path: Path) -> str:
    section = read_config(path).get("evo_config")
    statement = section.get(_STATEMENT) if isinstance(section, Mapping) else None
    return statement if isinstance(statement, str) else ""


def _from_python(path: Path) -> str:
    texts: dict[str, str] = {}
    for name, value in _bindings(_parse(path)):
        if text := _text_of(value, texts, path.parent):
            texts[name] = text[:_LONGEST_STATEMENT]
    return texts.get(_STATEMENT, "")


def _bindings(node: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    """Yields each variable, attribute or key with the expression that it is given, in the order of the source."""
    for child in ast.iter_child_nodes(node):
        yield from _bindings(child)
    match node:
        case ast.Assign(targets=[target, *_], value=value) | ast.AnnAssign(target=target, value=ast.expr() as value):
            yield _name_of(target), value
        case ast.AugAssign(target=target, op=ast.Add(), value=value):
            yield _name_of(target), ast.BinOp(ast.Name(_name_of(target)), ast.Add(), value)
        case ast.keyword(arg=name, value=value) if name == _STATEMENT:
            yield _STATEMENT, value
        case ast.Dict(keys=keys, values=values):
            yield from ((_STATEMENT, v) for k, v in zip(keys, values, strict=True) if _name_of(k) == _STATEMENT)


def _name_of(node: ast.expr | None) -> str:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.Constant(value=str() as name):
            return name
        case ast.Subscript(slice=key):
            return _name_of(key)
    return ""


def _text_of(node: ast.expr, texts: Mapping[str, str], folder: Path) -> str:
    """Returns the text that an expression gives. Any part that only running it would tell is left out."""
    parts: list[ast.expr] = []
    match node:
        case ast.Constant(value=str() | int() | float() as value):
            return str(value)
        case ast.Name(id=name):
            return texts.get(name, "")
        case ast.Call(func=function, args=[inner]) if _name_of(function) in ("dedent", "cleandoc"):
            return textwrap.dedent(_text_of(inner, texts, folder))
        case ast.Call(func=ast.Attribute(value=inner, attr="read" | "read_text")):
            return _named_file(inner, folder)
        case ast.Call(func=ast.Attribute(value=inner, attr="strip" | "lstrip" | "rstrip" | "format")):
            parts = [inner]
        case ast.FormattedValue(value=inner):
            parts = [inner]
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            parts = [left, right]
        case ast.JoinedStr(values=values):
            parts = values
    return "".join(_text_of(part, texts, folder) for part in parts)


def _named_file(node: ast.expr, folder: Path) -> str:
    """Returns the text of the file that an expression names, if it is a text or Markdown file in the folder itself."""
    names = {Path(_name_of(part)).name for part in ast.walk(node) if isinstance(part, ast.Constant)}
    for path in sorted(folder.glob("[!.]*")):
        if path.name in names and path.suffix in (".md", ".txt") and path.is_file() and not path.is_symlink():
            return path.read_text(errors="replace")
    return ""
