"""Parses SEARCH/REPLACE blocks and applies them in order, either all of them or none."""

import re
from functools import cache
from typing import NamedTuple

from evolve.errors import Unusable
from evolve.propose.llm.edits.matching import Document, Line, Match, read_lines
from evolve.source.blocks import marker_of
from evolve.source.comments import has_effect
from evolve.source.languages import PYTHON, Language
from evolve.source.syntax import Syntax
from evolve.system.files import LARGEST_FILE

MOST_BLOCKS = 500
"""Each block is searched for in the whole program, so this limit keeps the time proportional to the program's size."""

_OPENING = re.compile(r"\s*+<{5,9} ?SEARCH>?\s*+", re.IGNORECASE)
_DIVIDER = re.compile(r"\s*+={5,9}\s*+")
_CLOSING = re.compile(r"\s*+>{5,9} ?REPLACE\s*+", re.IGNORECASE)
_FENCE = re.compile(r"\s*+`{3,}+[\w+#-]*+\s*+")


class Hunk(NamedTuple):
    """One SEARCH/REPLACE block. If `search` is empty, the new lines are appended."""

    search: list[str]
    replace: list[str]
    heading: str = ""
    """The last line of text before it, if that came after the block before. In a project it names the file."""
    number: int = 0
    """Its place in the reply, if it is applied apart from some earlier blocks."""


def parse(answer: str) -> tuple[str, list[Hunk]]:
    """Returns the text around the blocks, and the blocks."""
    if "<<<<<" not in answer and ">>>>>" not in answer:
        return answer, []
    prose: list[str] = []
    hunks: list[Hunk] = []
    inside: list[str] | None = None
    heading = ""
    for line in answer.split("\n"):
        if _OPENING.fullmatch(line):
            if inside is not None:
                break
            if len(hunks) == MOST_BLOCKS:
                raise Unusable(f"the reply has more than {MOST_BLOCKS} blocks; give fewer, or the whole program")
            inside = []
        elif _CLOSING.fullmatch(line):
            if inside is None:
                raise Unusable(f"block {len(hunks) + 1} has no `<<<<<<< SEARCH` line")
            hunks.append(_divide(inside, len(hunks) + 1)._replace(heading=heading))
            inside, heading = None, ""
        elif inside is not None:
            inside.append(line)
        elif not _FENCE.fullmatch(line):
            prose.append(line)
            heading = line if line.strip() else heading
    if inside is not None:
        raise Unusable(f"block {len(hunks) + 1} is cut off: it has no `>>>>>>> REPLACE` line")
    return "\n".join(prose).strip(), hunks


def apply(source: str, hunks: list[Hunk], language: Language = PYTHON, longest: int = LARGEST_FILE) -> str:
    """Returns the source after all the blocks. It stops early once the program is far over `longest` characters."""
    document = Document(source, language.syntax)
    size_limit = len(source) + longest
    for place, hunk in enumerate(hunks, 1):
        number = hunk.number or place
        try:
            if hunk.search:
                _replace(document, hunk, language.syntax, size_limit)
            else:
                _append(document, read_lines(hunk.replace, language.syntax))
        except Unusable as error:
            raise Unusable(f"the SEARCH text of block {number} {error}") from None
        if document.size > size_limit:
            raise Unusable(
                f"block {number} makes the program {document.size:,} characters, and the limit is {longest:,}"
            )
    return "\n".join(line.text for line in document.lines)


def _divide(lines: list[str], number: int) -> Hunk:
    """Splits the lines of a block at its `=======` line."""
    dividers = [index for index, line in enumerate(lines) if _DIVIDER.fullmatch(line)]
    if len(dividers) > 1:  # the code itself has a rule of equals signs
        dividers = [index for index in dividers if lines[index].rstrip() == "======="]
    if len(dividers) != 1:
        raise Unusable(f"block {number} needs exactly one `=======` line between its old lines and its new ones")
    search, replace = lines[: dividers[0]], lines[dividers[0] + 1 :]
    leading, trailing = _count_leading_blanks(search), _count_leading_blanks(search[::-1])
    if leading == len(search):
        if not any(map(str.strip, replace)):
            raise Unusable(f"block {number} is empty")
        return Hunk([], replace)
    # Blank lines at the ends of the SEARCH text only frame it, and so do as many at the ends of the new lines.
    replace = replace[min(leading, _count_leading_blanks(replace)) :]
    replace = replace[: len(replace) - min(trailing, _count_leading_blanks(replace[::-1]))]
    return Hunk(search[leading : len(search) - trailing], replace)


def _count_leading_blanks(lines: list[str]) -> int:
    return next((index for index, line in enumerate(lines) if line.strip()), len(lines))


def _append(document: Document, new: list[Line]) -> None:
    """Adds lines at the end of the last EVOLVE-BLOCK, or at the end of a program that has none."""
    lines = document.lines
    end = len(lines) if lines[-1].text else len(lines) - 1  # the program keeps its final line end
    markers = (index for index in reversed(range(len(lines))) if "EVOLVE-BLOCK-END" in lines[index].text)
    end = next((index for index in markers if marker_of(lines[index].text)), end)
    document.replace(end, end, new)


def _replace(document: Document, hunk: Hunk, syntax: Syntax, size_limit: int) -> None:
    search = read_lines(hunk.search, syntax)
    match = document.find(search)
    new = read_lines(_reindent(hunk.replace, match, size_limit), syntax)
    texts = _keep_comments(document.lines[match.start : match.end], search, new, match)
    document.replace(match.start, match.end, read_lines(texts, syntax))


def _keep_comments(old: list[Line], search: list[Line], new: list[Line], match: Match) -> list[str]:
    """Returns the new lines with the comments that the SEARCH text left out, and which the model did not mean to drop.

    The comment that ends the last old line stays there. A mark moves to the new line that assigns the same name.
    Raises `Unusable` if a mark, a marker or a directive would be lost.
    """
    texts = [line.text for line in new]
    written = {"".join(line.comment.split()) for line in search + new}
    quoted = {line.text.strip() for line in search}
    assignments = {_assigned(line): index for index, line in enumerate(new) if line.code}
    last_searched, last_found = match.pairs[-1]
    for line in old:
        if not line.comment or line.text.strip() in quoted or "".join(line.comment.split()) in written:
            continue
        if not has_effect(line.comment):
            if line is last_found and line.code and not last_searched.comment and new and not new[-1].comment:
                texts[-1] = _with_comment_of(line, new[-1])
            continue
        if line.code and not assignments:  # the marked line is deleted, and its mark with it
            continue
        target = assignments.get(_assigned(line)) if line.code else None
        if target is None and line.code and len(old) == len(new) == 1:
            target = 0
        if target is None:
            raise Unusable(
                f"leaves out `{line.comment[:200]}`, which has an effect; copy the lines with their comments"
            )
        if not has_effect(new[target].comment):
            texts[target] = _with_comment_of(line, new[target])
    return texts


def _assigned(line: Line) -> str:
    """Returns a line's code up to its first equals sign."""
    return line.tight_code.partition("=")[0]


def _with_comment_of(old: Line, new: Line) -> str:
    """Returns the new line with the old line's comment, which goes before any comment of its own."""
    before, _, after = old.text.rpartition(old.comment)
    gap = "  " if after.strip() else before[len(before.rstrip()) :]
    own = f"  {new.comment}" if new.comment else ""
    return f"{_indent(new.text)}{new.code}{gap}{old.comment}{own}"


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _reindent(replace: list[str], match: Match, size_limit: int) -> list[str]:
    """Returns the new lines, moved from the indentation of the SEARCH text to the one that the program really has."""
    pairs = [(_indent(searched.text), _indent(found.text)) for searched, found in match.pairs]
    if all(written == real for written, real in pairs):
        return replace
    first_real = pairs[0][1]
    first_new = next((_indent(line) for line in replace if line.strip()), None)
    if first_new == first_real != pairs[0][0]:  # the new lines are already where they belong
        return replace
    if len(pairs) > 1 and all(written == real for written, real in pairs[1:]):  # only the first line lost its margin
        return [first_real + line.lstrip() for line in replace[:1]] + replace[1:]
    real_of = dict(pairs)
    if len(real_of) < len(set(pairs)):
        raise Unusable("is not nested as the program is; copy the lines with their indentation")
    widths = sorted({len(written) for written in real_of})
    shallowest = min(real_of, key=len)

    @cache
    def moved(indent: str) -> str:
        for width in reversed([width for width in widths[: len(indent) + 1] if width <= len(indent)]):
            if indent[:width] in real_of:
                return real_of[indent[:width]] + indent[width:]
        dedent = len(shallowest) - len(indent)
        return real_of[shallowest][: max(len(real_of[shallowest]) - dedent, 0)]

    lines, added = [], 0
    for line in replace:
        lines.append(moved(_indent(line)) + line.lstrip() if line.strip() else "")
        added += len(lines[-1]) - len(line)
        if added > size_limit:
            raise Unusable("matches lines that are indented so far that the new ones would pass the program's limit")
    return lines
