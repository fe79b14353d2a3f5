import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evolve.errors import Unusable
from evolve.propose.llm.edits.reading import read_child
from evolve.propose.llm.edits.replies import fenced, split_reply
from evolve.records import Completion
from evolve.tasks.registry import load_task

CODE = "def ai(board, player, clock):\n    return 1\n"
DRAFT = CODE.replace("1", "0")
TASK = load_task("othello", {})
DIFF = "<<<<<<< SEARCH\n    return 0\n=======\n    return 1\n>>>>>>> REPLACE\n"


@pytest.mark.parametrize(
    ("reply", "reasoning"),
    [
        (f"Why.\n```python\n{CODE}```\nAnd more.", "Why.\nAnd more."),
        (f"Why.\n```\n{CODE}```".replace("\n", "\r\n"), "Why."),
        (
            f"```python\n{DRAFT}```\nBetter:\n```py\n{CODE}```\n```\n{'ai(*example)' * 4}\n```",
            "Better:",
        ),
        (f"Why.\n{CODE}", "Why."),
        (f"<<<<<<<\n\n```python\n{CODE}", "<<<<<<<"),
        (f"Why.\n{DIFF}", "Why."),
        (f"Why.\n```python\n{DIFF}```".replace("\n", "\r\n"), "Why."),
        (f"<think>Hm.\n{DIFF.replace('1', '2')}</think>{DIFF}", f"Hm.\n{DIFF.replace('1', '2')}".strip()),
        (f"Why.\n```python\n{CODE}", "Why."),
        (f"<think>Hm.\n```python\n{DRAFT}```\n</think>Why.\n```python\n{CODE}```", "Why."),
        ("1. Why.\n   ```python\n   def ai(board, player, clock):\n       return 1\n   ```", "1. Why."),
    ],
)
def test_reply_shapes(reply, reasoning):
    assert read_child(Completion(reply), DRAFT, TASK, 1000) == (reasoning, CODE)


@pytest.mark.parametrize(
    ("completion", "cause"),
    [
        (Completion(""), "no code"),
        (Completion("I would take corners."), "no code"),
        (Completion(f"```python\n{CODE}", cut_off=True), "cut off"),
        (Completion("x" * 500_000), "limit"),
        (Completion(f"<think>Hm.\n```python\n{CODE}```", cut_off=True), "cut off"),
        (Completion(DIFF, cut_off=True), "cut off"),
        (Completion(f"```python\n{CODE}{'#' * 1000}\n```"), "the limit is 1,000"),
        (Completion("```python\ndef ai(:\n```"), "does not parse.*line 1"),
        (Completion("```python\nx = 1\n```"), "not the whole program"),
        (Completion("```diff\n@@ -1 +1 @@\n-a\n+b\n```"), "unified diff"),
    ],
)
def test_unusable_replies_say_why(completion, cause):
    with pytest.raises(Unusable, match=cause):
        read_child(completion, DRAFT, TASK, 1000)


@given(st.text(alphabet="`~ \nab#", min_size=1).filter(str.strip))
def test_any_code_survives_a_fence(code):
    assert split_reply(fenced(code)).code == code.rstrip().strip("\n") + "\n"


@pytest.mark.parametrize(
    "code", ["x = 1\nreturn x\n", "    x = 1\n    return x\n", "\tx = 1\n\treturn x\n", "import math\n" + CODE]
)
def test_the_skeleton_takes_a_body_or_a_whole_function(code):
    source, names = load_task("othello-skeleton", {}).complete(code), {}
    exec(compile(ast.parse(source), "program", "exec"), names)
    assert names["ai"](None, None, None) == 1
