"""From a model's reply to a whole program, or to the reason why there is none."""

import re
from typing import Any

from evolve.errors import Unusable
from evolve.propose.llm.edits import diffs
from evolve.propose.llm.edits.replies import Parts, split_reply, split_thoughts
from evolve.records import Completion
from evolve.source import blocks
from evolve.tasks.base import Task

LONGEST_REPLY = 400_000


def read_child(completion: Completion, parent: str, task: Task[Any], longest: int) -> Parts:
    """A diff or a rewrite will do, whichever was asked for. `parent` is empty when there is none."""
    if len(completion.text) > LONGEST_REPLY:
        raise Unusable(f"the reply is longer than the limit of {LONGEST_REPLY:,} characters")
    thoughts, answer = split_thoughts(completion.text)
    reasoning, hunks = diffs.parse(answer)
    if hunks and completion.cut_off:
        raise Unusable("the reply was cut off, so some of its blocks may be missing; be brief")
    if hunks:
        source = diffs.apply(parent, hunks)
    else:
        reasoning, code = split_reply(answer, task.entry, parent, cut_off=completion.cut_off)
        if re.search(r"^@@ .*@@|^@@$", code, re.MULTILINE):
            raise Unusable("the reply is a unified diff; give SEARCH/REPLACE blocks or the whole program")
        source = task.complete(code)
    if len(source) > longest:
        raise Unusable(f"the program has {len(source):,} characters, and the limit is {longest:,}")
    source = blocks.enforce(parent, source, task.language)
    if error := task.language.syntax_error(source):
        raise Unusable(f"the program does not parse: {error}")
    if task.entry and not re.search(rf"\b{task.entry}\s*[(=]", source):
        raise Unusable(f"the code does not define {task.entry}(), so it is not the whole program")
    return Parts(reasoning or thoughts, source)
