"""Reads a model's reply as a whole program, or says why it gives none."""

import re
from typing import Any

from evolve import project
from evolve.errors import Unusable
from evolve.propose.llm.edits import diffs, project_edits
from evolve.propose.llm.edits.replies import Parts, split_reply, split_thoughts
from evolve.records import Completion
from evolve.source import blocks
from evolve.source.languages import Language
from evolve.tasks.base import Task

LONGEST_REPLY = 400_000

_UNIFIED_HUNK = re.compile(r"^@@ .*@@|^@@$", re.MULTILINE)


def read_child(completion: Completion, parent: str, task: Task[Any], longest: int) -> Parts:
    """Returns the reasoning and the child's source, or raises `Unusable` with the reason.

    The reply may be a diff or a rewrite, whichever was asked for. `parent` is empty when there is none.
    """
    if len(completion.text) > LONGEST_REPLY:
        raise Unusable(f"the reply is longer than the limit of {LONGEST_REPLY:,} characters")
    thoughts, answer = split_thoughts(completion.text)
    if project.is_project(parent):
        reasoning, source = project_edits.edit(answer, parent, completion.cut_off, longest)
        return Parts(reasoning or thoughts, source)
    reasoning, hunks = diffs.parse(answer)
    if hunks and _is_example_in(parent, hunks[0]):
        hunks = []
    if hunks and completion.cut_off:
        raise Unusable("the reply was cut off, so some of its blocks may be missing; be brief")
    if hunks:
        source = diffs.apply(parent, hunks, task.language, longest)
    else:
        reasoning, code = split_reply(answer, task.entry, parent, cut_off=completion.cut_off, language=task.language)
        if _is_unified_diff(code, task.language):
            raise Unusable("the reply is a unified diff; give SEARCH/REPLACE blocks or the whole program")
        source = task.complete(code)
    return Parts(reasoning or thoughts, checked(source, parent, task, longest))


def checked(source: str, parent: str, task: Task[Any], longest: int) -> str:
    """Returns a child of one file, held to its parent's EVOLVE-BLOCK markers. Raises `Unusable` if it breaks a rule."""
    if len(source) > longest:
        raise Unusable(f"the program has {len(source):,} characters, and the limit is {longest:,}")
    if project.is_project(source):
        raise Unusable("the program must be one file")
    source = blocks.enforce(parent, source, task.language)
    if error := task.language.syntax_error(source):
        raise Unusable(f"the program does not parse: {error}")
    if task.entry and not re.search(rf"\b{re.escape(task.entry)}\s*+[(=]", source):
        raise Unusable(f"the code does not define {task.entry}(), so it is not the whole program")
    return source


def _is_example_in(parent: str, hunk: diffs.Hunk) -> bool:
    """Returns whether the parent itself shows this block, as a prompt for a coding model may. A rewrite repeats it."""
    try:
        return hunk.search in [example.search for example in diffs.parse(parent)[1]]
    except Unusable:
        return False


def _is_unified_diff(code: str, language: Language) -> bool:
    """Returns whether the code is a unified diff, and not a text or a string that quotes one."""
    if not _UNIFIED_HUNK.search(code):
        return False
    if code.startswith(("@@", "--- ", "diff ", "*** ")):
        return True
    if not language.syntax.complete:
        return False
    return any(kind == "code" and _UNIFIED_HUNK.search(text) for kind, text in language.syntax.pieces(code))
