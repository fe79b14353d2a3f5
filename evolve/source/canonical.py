"""Reduces a source to a text that leaves out comments and layout, where they are known to have no meaning.

When in doubt, everything is kept: a missed duplicate costs one evaluation, but a false one loses a program.
"""

import ast
import re
import warnings
from functools import lru_cache

from evolve.source.comments import is_directive, mutation_mark
from evolve.source.syntax import Piece, Syntax

_TOKEN = re.compile(r"\d[\w.']*|\w+|<<=?|>>>?=?|[-=]>|<-|::|\.\.[.=]?|&[&^]|\|\||\+\+|--|[-+*/%&|^<>=!:]=|\S")
_NAME = re.compile(r"\b[^\W\d]\w*")
_UNUSUAL_SHEBANG = re.compile(r"#!(?![\w/]*/(?:env )?python3?$).*", re.MULTILINE)
_UNUSUAL_ENCODING = re.compile(r"(?:.*+\n)??[ \t]*+#.*?coding[:=][ \t]*+(?!(?i:utf-?8))([-\w.]+)")


def canonical_code(source: str, syntax: Syntax) -> str:
    """Returns the code of a source that is not Python, with the comments that a compiler obeys."""
    source = source.replace("\r\n", "\n").rstrip("\n")
    if syntax.layout == "all" or re.search(syntax.hazard, source, re.MULTILINE):
        return source
    code, verbatim = [], []  # a NUL in `code` stands for the next item of `verbatim`
    for piece in syntax.pieces(source):
        if _may_nest(piece):
            return source
        if piece.kind == "code":
            code.append(piece.text)
        elif piece.kind == "string" or is_directive(piece.text):
            code.append("\0")
            verbatim.append(piece.text)
        elif "\n" in piece.text and syntax.layout != "free":
            code.append("\n")
        else:
            code.append(" ")
    return repr((source.startswith("#!"), _without_layout("".join(code), syntax), verbatim))


def _may_nest(piece: Piece) -> bool:
    """Returns whether a comment or a string may hold another, in which case its end was not found reliably."""
    text = piece.text
    if piece.kind == "comment":
        return text.startswith(("/*", "#=")) and text[:2] in text[2:]
    return piece.kind == "string" and (text.rfind("${") > text.rfind("}") or text.rfind("$(") > text.rfind(")"))


def _without_layout(code: str, syntax: Syntax) -> list[str]:
    if syntax.preprocessor:
        code = code.replace("\\\n", "")
    items = []
    for line in code.split("\n"):
        line = line.strip(" \t")
        if not line:
            continue
        if syntax.layout == "within lines":
            items.append(line)
        elif syntax.preprocessor and line.startswith("#"):
            items.append(" ".join(line.split()) + "\n")
        elif syntax.layout == "line ends":
            items += [*_TOKEN.findall(line), "\n"]
        else:
            items += _TOKEN.findall(line)
    return items


def placed_marks(source: str, syntax: Syntax) -> str:
    """Returns the marks for mutation, each placed by the count of names and strings before it, whatever the layout."""
    if "tune" not in source and "TERMS-" not in source:
        return ""
    marks, place = [], 0
    for kind, text in syntax.pieces(source):
        if kind == "code":
            place += len(_NAME.findall(text))
        elif kind == "string":
            place += 1
        elif mark := mutation_mark(text):
            marks.append(f"\0{place} {mark}")
    return "".join(marks)


def python_directives(source: str) -> str:
    """Returns a Python source's shebang and declared encoding, unless they only say what is true without them."""
    shebang, encoding = _UNUSUAL_SHEBANG.match(source), _UNUSUAL_ENCODING.match(source)
    return (f"\0{shebang[0]}" if shebang else "") + (f"\0{encoding[1]}" if encoding else "")


@lru_cache(maxsize=8)
def read_python(source: str) -> tuple[str, str]:
    """Returns the syntax tree as text and an empty string, or else the source and the reason why it does not parse."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _flatten(ast.parse(source)), ""
    except SyntaxError as error:
        return source, f"{error.msg}, at line {error.lineno}: {(error.text or '').strip()[:200]}"
    except (ValueError, RecursionError, MemoryError) as error:
        return source, str(error) or "it is nested too deeply"


def _flatten(tree: ast.AST) -> str:
    """Returns what `ast.dump` would say, level by level, in a third of its time."""
    words = []
    queue: list[object] = [tree]
    for item in queue:
        if isinstance(item, ast.AST):
            words.append(type(item).__name__)
            queue += map(vars(item).get, item._fields)
        elif type(item) is list:
            words.append(f"[{len(item)}")
            queue += item
        else:
            words.append(repr(item))
    return " ".join(words)
