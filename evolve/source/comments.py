"""Recognises the comments that have an effect: our marks and markers, and directives to a compiler or a shell."""

import re

from evolve.source.numbers import SIGNED

BLOCK_MARKER = re.compile(r"[^\w\n]*+EVOLVE-BLOCK-(START|END)\b")
TERMS_MARKER = re.compile(r"(?P<indent>\s*+)(?P<comment>#|//)\s*+TERMS-(?P<edge>START|END)\b")
TUNE_MARK = re.compile(
    r"(?<![`'\"])(?:#|//|--|/\*|[;%!])[ \t]*+tune\b[ \t]*+:?[ \t]*+(?=[\[(]?(?:"
    r"[-+]?\.?\d[\w.'+-]{0,100}?[ \t]{0,9}(?:\.\.|(?:[-,:\u2013\u2026]|to)[ \t]{0,9}[-+]?\.?\d)"
    r"|[-+]?\w{0,100}+\.\.[-+\w]))"
)
"""The start of a comment that gives a range to tune, or tries to. `# tune this later` is not one."""

_BOUNDS = re.compile(rf"(?P<low>{SIGNED})[ \t]*+\.\.[ \t]*+(?P<high>{SIGNED})")
_LONGEST_BOUNDS = 250
_DIRECTIVE = re.compile(
    r"#!|#SBATCH|# ?(?:cython|frozen_string_literal):|!\$|\{-#"
    r"|//(?:go:|line |export |DEPS |#| ?\+build|/ ?<reference)|/[/*]\*? ?@(?:ts-|jsx|flow)"
)


def written_bounds(mark: re.Match[str]) -> re.Match[str] | None:
    """Returns the `LOW..HIGH` that follows a match of `TUNE_MARK`, or None if the range is malformed."""
    return _BOUNDS.match(mark.string, mark.end(), mark.end() + _LONGEST_BOUNDS)


def mutation_mark(comment: str) -> str:
    """Returns what a comment tells mutation, without its description. An ordinary comment gives an empty string."""
    if marker := TERMS_MARKER.match(comment):
        return f"TERMS-{marker['edge']}"
    if mark := TUNE_MARK.search(comment):
        bounds = written_bounds(mark)
        return f"tune {bounds['low']}..{bounds['high']}" if bounds else comment.strip()
    return ""


def is_directive(comment: str) -> bool:
    """Returns whether a compiler, an interpreter or a shell obeys the comment."""
    return bool(_DIRECTIVE.match(comment))


def has_effect(comment: str) -> bool:
    """Returns whether the comment is a mark, a marker or a directive, which an edit must not lose by accident."""
    return bool(mutation_mark(comment) or BLOCK_MARKER.match(comment)) or is_directive(comment)
