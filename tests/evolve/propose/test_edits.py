import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evolve.errors import Unusable
from evolve.propose.llm.edits import diffs
from evolve.propose.llm.edits.reading import read_child
from evolve.records import Completion
from evolve.source import blocks
from evolve.source.languages import PYTHON
from tests.evolve.propose.bare_task import task_in
from tests.helpers import diff

SOURCE = """\
LIMIT = 20  # the most
def f(items):
    total = 0
    for item in items:
        if item:
            total += 1

    return total
def g():
    total = 0
"""


def patched(reply, source=SOURCE):
    return diffs.apply(source, diffs.parse(reply)[1])


@pytest.mark.parametrize(
    ("search", "replace"),
    [
        (
            "        if item:\n            total += 1",
            "        if item:\n            if item > 0:\n                total += 2",
        ),
        (
            "        if item:  \n            total += 1\t",
            "        if item:\n            if item > 0:\n                total += 2",
        ),
        ("if item:\n    total += 1", "if item:\n    if item > 0:\n        total += 2"),
        ("if item:\n            total += 1", "if item:\n            if item > 0:\n                total += 2"),
        ("if item:\n    total += 1", "        if item:\n            if item > 0:\n                total += 2"),
        ("\n  total += 1\n", "\n  if item > 0:\n      total += 2\n"),
        ("\t\tif item:\n\t\t\ttotal += 1", "\t\tif item:\n\t\t\tif item > 0:\n\t\t\t    total += 2"),
    ],
)
def test_a_diff_tolerates_indentation_and_trailing_space(search, replace):
    assert patched(diff(search, replace)) == SOURCE.replace("total += 1", "if item > 0:\n                total += 2")


def test_blocks_apply_in_order_and_may_delete_dedent_or_leave_out_a_comment():
    reply = diff("LIMIT = 20", "LIMIT = 3") + diff("LIMIT = 3  # the most", "N = 3")
    reply += diff("    total += 1\nreturn total".replace("    ", "        "), "        total += 1\nreturn -total")
    reply += "<<<<<<< SEARCH\ndef g():\n    total = 0\n=======\n>>>>>>> REPLACE"
    assert patched(reply) == "N = 3\n" + SOURCE.split("\n", 1)[1].split("\n\n")[0] + "\n    return -total\n"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (diff("total += 2", "x"), "block 1 does not match.*closest is `total \\+= 1`"),
        (diff("LIMIT = 2", "x"), "does not match"),
        (diff("return total", "return 1") + diff("nothing", "x"), "block 2 does not match"),
        (diff("def g():\nif item:", "x"), "not together"),
        (diff("total = 0", "x"), "ambiguous: it matches at lines 3, 10"),
        (diff("total", "x"), "does not match"),
        (diff("the most", "x"), "does not match"),
        (diff("for item in items:\nif item:\ntotal += 1", "a\nb"), "not nested"),
        (diff("", ""), "empty"),
        (diff("return total", "x") + "<<<<<<< SEARCH\ndef g():\n=======\ndef", "block 2 is cut off"),
        ("<<<<<<< SEARCH\na\n" + diff("return total", "x"), "block 1 is cut off"),
        ("<<<<<<< SEARCH\nreturn total\n>>>>>>> REPLACE", "one `=======`"),
        ("return total\n=======\nx\n>>>>>>> REPLACE", "no `<<<<<<< SEARCH`"),
    ],
)
def test_a_bad_diff_is_refused_whole_with_its_reason(reply, cause):
    with pytest.raises(Unusable, match=cause):
        patched(reply)


@given(st.lists(st.integers(0, 3), min_size=1, max_size=12), st.data())
def test_any_run_of_lines_can_be_replaced_at_any_margin(depths, data):
    lines = [f"{'    ' * depth}line{number}" for number, depth in enumerate(depths)]
    start = data.draw(st.integers(0, len(lines) - 1))
    end, margin = data.draw(st.integers(start + 1, len(lines))), " " * data.draw(st.integers(0, 5))
    old = "\n".join(margin + line for line in lines[start:end])
    expected = [*lines[:start], *(line.upper() for line in lines[start:end]), *lines[end:]]
    assert patched(diff(old, old.upper()), "\n".join(lines)) == "\n".join(expected)


MARKED = "import os\n# EVOLVE-BLOCK-START\nx = 10\n# EVOLVE-BLOCK-END\n\ndef run():\n    return x + 7\n"
CHILD = MARKED.replace("10", "20")


@pytest.mark.parametrize(
    "child",
    [
        CHILD,
        CHILD.replace("return x + 7", "return (x+7)  # tidier"),
        "# EVOLVE-BLOCK-START\nx = 20\n# EVOLVE-BLOCK-END\n",
        re.sub("# EVOLVE.*\n", "", CHILD).replace("\n\n", "\n"),
    ],
)
def test_a_child_gets_its_parents_fixed_lines(child):
    assert blocks.enforce(MARKED, child, PYTHON) == CHILD


@pytest.mark.parametrize(
    ("child", "cause"),
    [
        (CHILD.replace("7", "99"), "outside.*return x \\+ 7"),
        (CHILD + "run = int\n", "outside.*run = int"),
        (re.sub("# EVOLVE.*\n", "", CHILD).replace("7", "99"), "outside"),
        (CHILD.replace("# EVOLVE-BLOCK-END\n", "") + "# EVOLVE-BLOCK-END\n", "outside"),
        (CHILD.replace("# EVOLVE-BLOCK-END\n", ""), "has no EVOLVE-BLOCK-END"),
        (CHILD + CHILD, "keep"),
        ("x = 20\n", "keep"),
    ],
)
def test_a_change_outside_the_blocks_is_refused(child, cause):
    with pytest.raises(Unusable, match=cause):
        blocks.enforce(MARKED, child, PYTHON)


def test_markers_that_a_model_makes_up_are_dropped():
    assert not blocks.has_blocks(blocks.enforce("x = 1\n", MARKED, PYTHON))


def child_of(parent, reply, extension=".py"):
    return read_child(Completion(reply), parent, task_in(extension), 60_000).code


SUM = "def f(a, b):\n    total = a + b\n    # scale it\n    total *= 2\n    return total\n"


@pytest.mark.parametrize(
    ("search", "replaced"),
    [
        ("    total = a+b", "    total = a + b\n"),
        ("total  =\ta + b", "    total = a + b\n"),
        ("    total = a + b  # add them", "    total = a + b\n"),
        ("    # first the sum\n    total = a + b", "    total = a + b\n"),
        ("    total = a + b\n    total *= 2", "    total = a + b\n    # scale it\n    total *= 2\n"),
        ("    total=a+b\n    # double it\n    total*=2", "    total = a + b\n    # scale it\n    total *= 2\n"),
        ("    # scale it\n    total *= 2  # twice", "    # scale it\n    total *= 2\n"),
    ],
)
def test_a_block_may_differ_in_inner_spaces_and_comments(search, replaced):
    assert child_of(SUM, diff(search, "    total = 7")) == SUM.replace(replaced, "    total = 7\n")


@pytest.mark.parametrize(
    ("extension", "parent", "search", "child"),
    [
        (".cpp", "/* a\n b */\nf(1, 2); /* c */\n// d\ng();\n", "f(1,2);\ng();  // e", "/* a\n b */\nnew\n"),
        (".lua", "f(1)\n-- note\ng(2)\n", "f( 1 )\ng(2)", "new\n"),
        (".py", "x = a + b\nx = a+b\n", "x = a+b", "x = a + b\nnew\n"),
        (".py", "x = a + b\nx = a+b  # c\n", "x = a+b", "x = a + b\nnew  # c\n"),
        (".py", "x = 1  # a\nx = 1  # b\n", "x=1  # b", "x = 1  # a\nnew\n"),
    ],
)
def test_the_strictest_comparison_that_matches_decides(extension, parent, search, child):
    assert child_of(parent, diff(search, "new"), extension) == child


@pytest.mark.parametrize(
    ("extension", "parent", "search", "cause"),
    [
        (".py", "x = a + b\nx = a+ b\n", "x = a+b", "ambiguous: it matches at lines 1, 2"),
        (".py", "x = 1  # a\nx = 1  # b\n", "x = 1  # c", "ambiguous"),
        (".py", "x = 'a + b'\n", "x = 'a+b'", "does not match"),
        (".py", "x = 'a # b'\n", "x = 'a # c'", "does not match"),
        (".py", "x = not a\n", "x = nota", "does not match"),
        (".py", "x = a // 2\n", "x = a", "does not match"),
        (".py", "x = 1\n", "# only a comment", "does not match"),
        (".cpp", "x = a - -b;\n", "x = a--b;", "does not match"),
        (".cpp", "a();\n#pragma once\nb();\n", "a();\nb();", "does not match"),
        (".md", "One\n# Title\nTwo\n", "One\nTwo", "does not match"),
        (".py", "a = 1\n# TERMS-START\nb = 2\n# TERMS-END\n", "a = 1\nb = 2", "leaves out `# TERMS-START`"),
        (".py", MARKED, "import os\nx = 10", "leaves out `# EVOLVE-BLOCK-START`"),
        (".py", "a = 1  # tune 1..9\nb = 2\n", "a = 1\nb = 2", "leaves out `# tune 1..9`"),
    ],
)
def test_a_loose_match_neither_guesses_nor_loses_a_marker(extension, parent, search, cause):
    with pytest.raises(Unusable, match=cause):
        child_of(parent, diff(search, "new"), extension)


@pytest.mark.parametrize(
    ("search", "replace", "child"),
    [
        ("a = 1\nb = 2", "b = 3\na = 4", "b = 3\na = 4  # tune 1..9\n"),
        ("a = 1", "a = 4\nc = 5", "a = 4  # tune 1..9\nc = 5\nb = 2\n"),
        ("a = 1", "a = 4  # more", "a = 4  # tune 1..9  # more\nb = 2\n"),
        ("a = 1", "a = 4  # tune 2..5", "a = 4  # tune 2..5\nb = 2\n"),
        ("a=1 # tune 1..9", "a = 4", "a = 4\nb = 2\n"),
    ],
)
def test_a_mark_that_the_search_left_out_stays_with_its_constant(search, replace, child):
    assert child_of("a = 1  # tune 1..9\nb = 2\n", diff(search, replace)) == child


@pytest.mark.parametrize(
    ("parent", "child"),
    [
        ("x = 1\n", "x = 1\ny = 2\n"),
        (MARKED, MARKED.replace("x = 10", "x = 10\ny = 2")),
        (MARKED + MARKED, MARKED + MARKED.replace("x = 10", "x = 10\ny = 2")),
    ],
)
def test_an_empty_search_appends_to_the_last_block(parent, child):
    assert child_of(parent, "<<<<<<< SEARCH\n=======\ny = 2\n>>>>>>> REPLACE") == child


def test_too_many_blocks_and_a_runaway_indentation_are_refused():
    with pytest.raises(Unusable, match="more than 500 blocks"):
        child_of("x = 1\n", diff("x = 1", "x = 1") * 501)
    with pytest.raises(Unusable, match="indented so far"):
        child_of(" " * 5000 + "a\n", diff("a", "b\n" * 5000), ".txt")


@given(st.lists(st.sampled_from(["", " ", "\t", "  "]), min_size=5, max_size=5), st.sampled_from(["", " # why"]))
def test_any_spacing_of_a_line_finds_it(gaps, comment):
    search = "".join(gap + token for gap, token in zip(gaps, ["total", "=", "a", "+", "b"], strict=True)) + comment
    assert child_of(SUM, diff(search, gaps[0] + "total = 7")) == SUM.replace("a + b", "7")
