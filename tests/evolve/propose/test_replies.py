import ast
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evolve.errors import Unusable
from evolve.propose.llm.edits.reading import read_child
from evolve.propose.llm.edits.replies import fenced, split_reply, split_thoughts
from evolve.records import Completion
from evolve.tasks.registry import load_task
from tests.evolve.propose.bare_task import task_in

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


def child_of(reply, extension, parent=""):
    return read_child(Completion(reply), parent, task_in(extension), 60_000).code


PROMPT = 'Reply in this form:\n```json\n{"answer": 0}\n```\nAdd nothing.\n'
BARE_FENCES = PROMPT.replace("json", "")
DOCUMENTED = 'LIMIT = 3\ndef f():\n    """Use:\n    ```python\n    f()\n    ```\n    """\n'


@pytest.mark.parametrize(
    ("extension", "fence", "program"),
    [
        (".txt", "```text", PROMPT),
        (".md", "```markdown", f"# Title\n{PROMPT}{PROMPT}"),
        (".txt", "```", PROMPT),
        (".txt", "````", BARE_FENCES),
        (".txt", "~~~", BARE_FENCES),
        (".txt", "```text", "Think in <think> and </think>.\nThen answer.\n"),
        (".txt", "```text", "End your thoughts with </think> and answer.\n"),
        (".txt", "```text", "Write hunks such as\n@@ -1 +1 @@\nand no more.\n"),
        (".yaml", "```yaml", "prompt: |\n  ```\n  a\n  ```\nlast: 1\n"),
        (".py", "```python", DOCUMENTED),
        (".py", '```python title="a.py"', f'x = 1\nPROMPT = """\n{BARE_FENCES}"""\n'),
        (".py", "```python", 'x = 1\ny = text.split("</think>")\n'),
        (".cpp", "```cpp", f'auto s = R"(\n{BARE_FENCES})";\n/*\n```\n*/\nint main() {{}}\n'),
        (".sh", "```bash", f"cat <<'EOF'\n{BARE_FENCES}EOF\necho done\n"),
    ],
)
@pytest.mark.parametrize("thoughts", ["", "<think>Hm.</think>"])
def test_a_program_that_holds_fences_or_tags_arrives_whole(extension, fence, program, thoughts):
    closing = fence[0] * fence.count(fence[0])
    assert child_of(f"{thoughts}It's new.\n\n{fence}\n{program}{closing}\nThat's all.", extension) == program


@pytest.mark.parametrize(
    ("extension", "reply"),
    [
        (".txt", f"```text\n{BARE_FENCES}```"),
        (".txt", "```text\nA long first line.\n```\nb\n```\n```"),
        (".txt", PROMPT),
        (".txt", "Answer briefly.\nUse this form:\n```\n42\n```\nAdd nothing."),
        (".txt", "Be careful.\n  Show your work.\nimport nothing\n"),
        (".txt", "```text\nFirst half.\n```\nand\n```text\nSecond.\n```"),
        (".md", "```markdown\nNever closed.\nI hope that helps."),
        (".lua", f"```lua\ns = [[\n{BARE_FENCES}]]\n```"),
    ],
)
def test_a_program_whose_ends_are_in_doubt_is_refused(extension, reply):
    with pytest.raises(Unusable, match="code block"):
        child_of(reply, extension, parent="Answer briefly.\n")


@pytest.mark.parametrize(
    ("extension", "program"),
    [
        (".py", "LIMIT = 3\ndef f():\n    return LIMIT\n"),
        (".py", "for x in range(3):\n    print(x)\n"),
        (".py", DOCUMENTED),
        (".go", "package main\n\nfunc main() {\n\tprintln(1)\n}\n"),
    ],
)
def test_code_with_no_fence_keeps_its_first_lines(extension, program):
    assert child_of(f"I changed two things:\n- the limit\n\n{program}", extension) == program


def test_a_text_that_shows_an_edit_block_can_be_rewritten():
    parent = f"Edit like this:\n{DIFF}"
    assert child_of(fenced(f"Be brief.\n{parent}", "text"), ".txt", parent) == f"Be brief.\n{parent}"


@pytest.mark.parametrize(
    ("reply", "parts"),
    [
        ("Hm.\n```\nx\n```\n</think>Yes.", ("Hm.\n```\nx\n```", "Yes.")),
        ("<think>Use <think> and </think>.</think>Yes.", ("Use <think> and </think>.", "Yes.")),
        ("<think>Use <think>.</think>Yes.", ("Use <think>.", "Yes.")),
        ("<think>Hm.", ("Hm.", "")),
    ],
)
def test_thoughts_end_at_their_own_closing_tag(reply, parts):
    assert split_thoughts(reply) == parts


@given(st.lists(st.sampled_from(["```", "```json", "````", "  ```", "~~~", "words", "", "def f():"]), max_size=8))
def test_a_text_in_a_longer_fence_is_read_whole(lines):
    text = "\n".join(["First.", *lines, "Last."]) + "\n"
    assert child_of(f"Why.\n{fenced(text, 'text')}\nDone.", ".txt") == text


@given(st.lists(st.sampled_from(["```\na\n```", "```json\nb\n```", "  ```\n  c\n  ```", "words", ""]), max_size=5))
def test_a_text_in_an_equal_fence_is_whole_or_refused(parts):
    text = "\n".join(["First.", *parts, "Last."]) + "\n"
    with suppress(Unusable):
        assert child_of(f"Why.\n```text\n{text}```\nDone.", ".txt") == text


FRAGMENTS = ["<<<<<<< SEARCH", "=======", ">>>>>>> REPLACE", "```", '"""', "x = 1", " x=1 # a", "", "\0", "</think>"]


@given(st.lists(st.sampled_from(FRAGMENTS)))
def test_any_reply_gives_python_that_parses_or_is_refused(lines):
    with suppress(Unusable):
        assert isinstance(ast.parse(child_of("\n".join(lines), ".py", parent="x = 1\n")), ast.Module)
