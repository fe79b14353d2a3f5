"""Finds the comments and string literals of a source, in time proportional to its length.

Pygments' lexers are not used for this, because many of them take quadratic time on odd input, and a model writes ours.
Each pattern here that opens a comment or a string also ends at the end of the text, so no text is read twice.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from pygments.token import Comment

if TYPE_CHECKING:
    from pygments.lexer import Lexer

_NEVER = "(?!)"
_HASH = r"#[^\n]*"
_SLASHES = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_CHARACTER = r"'(?:[^'\\\n]|\\.[^'\n]{0,9})'"
_ESCAPE = r"\\."
_HERE_DOCUMENT = r"""(?<!<)<<-? ?['"]?(?P<word>[A-Z][A-Z_0-9]{1,63}|eof|end)\b.*?(?:^\t*+(?P=word)$|\Z)"""
_LINE_COMMENTS = ("#", "//", "--", ";", "%", "!")
_BLOCK_COMMENTS = {"/*": "*/", "(*": "*)", "{-": "-}", "<!--": "-->"}


def _quoted(quote: str, *, multiline: bool = False) -> str:
    """Returns the pattern of a string literal that has backslash escapes."""
    line_end = "" if multiline else r"\n"
    return rf"{quote}(?:[^{quote[0]}\\{line_end}]++|\\.?|(?!{quote}){quote[0]})*(?:{quote})?"


_DOUBLE, _SINGLE = _quoted('"'), _quoted("'")
_LONG_DOUBLE, _LONG_SINGLE = _quoted('"', multiline=True), _quoted("'", multiline=True)
_TRIPLE_DOUBLE, _TRIPLE_SINGLE = _quoted('"""', multiline=True), _quoted("'''", multiline=True)


class Piece(NamedTuple):
    kind: str
    """One of `code`, `string` and `comment`."""
    text: str


@dataclass(frozen=True)
class Syntax:
    """How a language writes comments and strings, as regular expressions, and how much of its layout has meaning."""

    comment: str
    strings: tuple[str, ...]
    layout: Literal["free", "line ends", "within lines", "all"] = "all"
    """The layout that has meaning: none, the line ends, those and the spaces inside a line, or all of it."""
    complete: bool = True
    """Whether the patterns were written for this language. If not, they may miss some of its strings."""
    preprocessor: bool = False
    hazard: str = _NEVER
    """A pattern for constructs that can give meaning to any layout or comment of the source that holds them."""

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """The pattern that matches a comment or a string, in a group of that name."""
        strings = "|".join(self.strings)
        return re.compile(f"(?P<comment>{self.comment})|(?P<string>{strings})", re.DOTALL | re.MULTILINE)

    def pieces(self, source: str) -> Iterator[Piece]:
        """Yields the whole source in order, cut into code, strings and comments."""
        end = 0
        for found in self.pattern.finditer(source):
            yield Piece("code", source[end : found.start()])
            yield Piece(str(found.lastgroup), found[0])
            end = found.end()
        yield Piece("code", source[end:])

    def lines(self, source: str) -> list[list[Piece]]:
        """Returns the pieces of each line of the source.

        A comment of several lines that shares a line with code counts as a string: neither line can go without it.
        """
        pieces = [piece for piece in self.pieces(source) if piece.text]
        lines: list[list[Piece]] = [[]]
        for index, (kind, text) in enumerate(pieces):
            if kind == "comment" and "\n" in text:
                following = pieces[index + 1].text if index + 1 < len(pieces) else ""
                if following.partition("\n")[0].strip() or any(piece.text.strip() for piece in lines[-1]):
                    kind = "string"
            first, *others = text.split("\n")
            lines[-1].append(Piece(kind, first))
            lines += [[Piece(kind, other)] for other in others]
        return lines


PROSE = Syntax(_NEVER, (_DOUBLE,), complete=False)

_C = Syntax(
    r"//(?:[^\n\\]++|\\.?)*|/\*.*?(?:\*/|\Z)",  # a backslash continues a line comment
    (r'R"(?P<word>[^\s()\\"]{0,16})\(.*?(?:\)(?P=word)"|\Z)', _DOUBLE, _CHARACTER),
    "free",
    preprocessor=True,
    hazard=r"__LINE__|^[ \t]*+#[ \t]*+define(?:[^\n#\\]|\\\n(?![ \t]*+#))*+#",  # `#x` quotes an argument as typed
)
_JAVASCRIPT = Syntax(
    rf"(?<![^\s;{{}}),])(?:{_SLASHES})",  # elsewhere the slashes may belong to a regular expression
    (_quoted("`", multiline=True), _DOUBLE, _SINGLE, _ESCAPE),
    "within lines",
    hazard=r"</\w|/>",  # JSX holds bare text
)
KNOWN = {
    "python": Syntax(_HASH, (_TRIPLE_DOUBLE, _TRIPLE_SINGLE, _DOUBLE, _SINGLE)),
    "c": _C,
    "cpp": _C,
    "cuda": _C,
    "java": Syntax(_SLASHES, (_TRIPLE_DOUBLE, _DOUBLE, _CHARACTER), "free", hazard=r"\\u000[aAdD]"),
    "rust": Syntax(
        _SLASHES, (r'\b[bc]?r(?P<word>#{0,16})".*?(?:"(?P=word)|\Z)', _LONG_DOUBLE, _CHARACTER), "free", hazard="line!"
    ),
    "go": Syntax(_SLASHES, ("`[^`]*`?", _DOUBLE, _CHARACTER), "line ends", hazard='"C"'),  # cgo compiles comments
    "javascript": _JAVASCRIPT,
    "typescript": _JAVASCRIPT,
    "julia": Syntax(rf"#=.*?(?:=#|\Z)|{_HASH}", (_TRIPLE_DOUBLE, _LONG_DOUBLE, _CHARACTER, "`[^`]*`?"), "within lines"),
    "splus": Syntax(_HASH, (_LONG_DOUBLE, _LONG_SINGLE, "`[^`]*`?"), "within lines", hazard=r"""\b[rR]['"]"""),
    "bash": Syntax(
        rf"(?<![^ \t\n;])(?<!\\.){_HASH}|(?<=\\\n){_HASH}",
        (_HERE_DOCUMENT, _LONG_DOUBLE, rf"\${_LONG_SINGLE}", "'[^']*'?", _ESCAPE),
        "within lines",
        hazard="<<|LINENO",
    ),
}
"""The languages whose syntax is written out here, under their names in Pygments."""


def guess(lexer: "Lexer") -> Syntax:
    """Returns a rough syntax for any other language, by asking its lexer which of the usual comments it accepts."""

    def is_comment(sample: str) -> bool:
        kinds = [kind for kind, text in lexer.get_tokens(sample) if "z" in text]
        return bool(kinds) and kinds[0] in Comment and kinds[0] not in Comment.Preproc

    comments = [
        rf"{re.escape(opening)}.*?(?:{re.escape(closing)}|\Z)"
        for opening, closing in _BLOCK_COMMENTS.items()
        if is_comment(f"{opening} z {closing}\n")
    ]
    comments += [rf"(?<!\S){re.escape(opening)}[^\n]*" for opening in _LINE_COMMENTS if is_comment(f"{opening} z\n")]
    strings = (_TRIPLE_DOUBLE, _DOUBLE, rf"(?<!\w){_SINGLE}")
    return Syntax("|".join(comments) or _NEVER, strings, complete=False)
