"""What the loop needs to know of a program's language: its syntax, its numbers, and when two sources are one."""

import ast
import hashlib
import warnings
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from pygments.token import Comment, Number, String

if TYPE_CHECKING:
    from pygments.lexer import Lexer

_DIRECTIVES = (Comment.Preproc, Comment.PreprocFile)


@dataclass(frozen=True)
class Language:
    extension: str = ".py"

    @property
    def is_python(self) -> bool:
        return self.extension == ".py"

    @property
    def name(self) -> str:
        """As it is written after a code fence."""
        return "python" if self.is_python else str(self._lexer.aliases[0])

    def syntax_error(self, source: str) -> str:
        """Empty if it parses. Only Python is checked here; a compiler has the last word on the rest."""
        return _read_python(source)[1] if self.is_python else ""

    def fingerprint(self, source: str) -> str:
        """The same for sources that differ only in comments and layout."""
        if self.is_python:
            essence = _read_python(source)[0]
        else:
            essence = "\0".join(
                text if kind in String else " ".join(text.split())
                for kind, text in self._lexer.get_tokens(source)
                if kind in String or kind in _DIRECTIVES or (text.strip() and kind not in Comment)
            )
        return hashlib.sha256(essence.encode(errors="replace")).hexdigest()[:24]

    def numbers(self, source: str) -> list[tuple[int, str]]:
        """The offset and text of each numeric literal."""
        return [(at, text) for at, kind, text in self._lexer.get_tokens_unprocessed(source) if kind in Number]

    @cached_property
    def _lexer(self) -> "Lexer":
        from pygments.lexers import find_lexer_class_for_filename, get_lexer_by_name

        found = find_lexer_class_for_filename("program.R" if self.extension == ".r" else f"program{self.extension}")
        return found() if found else get_lexer_by_name("text")


PYTHON = Language()


def extension_for(language: str) -> str | None:
    from pygments.lexers import get_all_lexers

    patterns = next((patterns for _, aliases, patterns, _ in get_all_lexers() if language.lower() in aliases), ())
    return str(patterns[0]).removeprefix("*") if patterns else None


@lru_cache(maxsize=8)
def _read_python(source: str) -> tuple[str, str]:
    """Its syntax tree as text, and why it has none."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _flatten(ast.parse(source)), ""
    except SyntaxError as error:
        return source, f"{error.msg}, at line {error.lineno}: {(error.text or '').strip()[:200]}"
    except (ValueError, RecursionError, MemoryError) as error:
        return source, str(error) or "it is nested too deeply"


def _flatten(tree: ast.AST) -> str:
    """What `ast.dump` says, level by level, in a third of its time."""
    words, queue = [], list[object]([tree])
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
