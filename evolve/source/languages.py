"""What the loop needs to know of a program's language: its syntax, its numbers, and when two sources are the same."""

import hashlib
import re
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING

from pygments.token import Number

from evolve import project
from evolve.source.canonical import canonical_code, placed_marks, python_directives, read_python
from evolve.source.numbers import UNSIGNED
from evolve.source.syntax import KNOWN, PROSE, Syntax, guess

if TYPE_CHECKING:
    from pygments.lexer import Lexer

_PROSE_NAMES = ("text", "markdown", "restructuredtext", "org")
_NUMBER = re.compile(
    r"(?:(?<![\w.$'])|(?<=\.\.)(?!\.))"  # not the end of a name or of `pair.0`; `0..9` holds two numbers
    rf"{UNSIGNED}(?!\w|\.\d|(?<=\.)\.)"
)
_PREPROCESSOR_LINE = re.compile(r"^[ \t]*+#.*", re.MULTILINE)


@dataclass(frozen=True)
class Language:
    """The language of a task's programs, known by their file extension."""

    extension: str = ".py"

    @property
    def is_python(self) -> bool:
        return self.extension == ".py"

    @property
    def is_prose(self) -> bool:
        """Whether programs are text, such as prompts. An extension that no lexer knows counts as text."""
        return self.name in _PROSE_NAMES

    @property
    def name(self) -> str:
        """The language's name, as it is written after a code fence."""
        return "python" if self.is_python else str(self._lexer.aliases[0])

    @cached_property
    def syntax(self) -> Syntax:
        """How the language writes comments and strings."""
        if self.is_prose:
            return PROSE
        return KNOWN.get(self.name) or guess(self._lexer)

    def syntax_error(self, source: str) -> str:
        """Returns why the source does not parse, or an empty string. Only Python is checked; compilers do the rest."""
        return read_python(source)[1] if self.is_python else ""

    def canonical(self, source: str) -> str:
        """Returns a text that two sources share if they differ only in comments and layout that cannot change a run."""
        if self.is_python:
            return read_python(source)[0] + python_directives(source)
        return canonical_code(source, self.syntax)

    def fingerprint(self, source: str) -> str:
        """Returns a digest that two sources share if they run alike and offer the same marks to mutation."""
        if project.is_project(source):
            text = "\n".join(map(_file_fingerprint, project.files_of(source).values()))
        else:
            text = self.canonical(source) + placed_marks(source, self.syntax)
        return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]

    def numbers(self, source: str) -> list[tuple[int, str]]:
        """Returns the offset and text of each numeric literal outside comments, strings and preprocessor lines."""
        if not self._has_numbers:
            return []
        code = "".join(text if kind == "code" else " " * len(text) for kind, text in self.syntax.pieces(source))
        if self.syntax.preprocessor:
            code = _PREPROCESSOR_LINE.sub(lambda line: " " * len(line[0]), code)
        return [(found.start(), found[0]) for found in _NUMBER.finditer(code)]

    @cached_property
    def _has_numbers(self) -> bool:
        """Whether the language has numeric literals at all, which prose and markup do not."""
        return self.syntax.complete or any(kind in Number for kind, _ in self._lexer.get_tokens("x = 12 ;\n"))

    @cached_property
    def _lexer(self) -> "Lexer":
        from pygments.lexers import find_lexer_class_for_filename, get_lexer_by_name

        found = find_lexer_class_for_filename("program.R" if self.extension == ".r" else f"program{self.extension}")
        return found() if found and found.aliases else get_lexer_by_name("text")


PYTHON = Language()


def language_of(file: project.File) -> Language:
    return _language(file.extension)


_language = cache(Language)


@lru_cache(maxsize=4 * project.MOST_FILES)
def _file_fingerprint(file: project.File) -> str:
    return f"{file.name} {language_of(file).fingerprint(file.text)}"


def extension_for(language: str) -> str | None:
    """Returns the usual file extension of the language with this name, or None if the name is unknown."""
    from pygments.lexers import get_all_lexers

    patterns = next((patterns for _, aliases, patterns, _ in get_all_lexers() if language.lower() in aliases), ())
    return str(patterns[0]).removeprefix("*") if patterns else None
