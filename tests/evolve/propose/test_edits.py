import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evolve.errors import Unusable
from evolve.propose.llm.edits import diffs
from evolve.source import blocks
from evolve.source.languages import PYTHON, Language
from evolve.source.marks import Genome
from tests.helpers import diff

CPP = Language(".cpp")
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
        (diff("", "x"), "empty"),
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


@pytest.mark.parametrize(
    ("language", "first", "second", "same"),
    [
        (PYTHON, "x = f(1, 'a')", '# note\n\nx = f(\n    1,\n    "a",\n)  # more\r\n', True),
        (PYTHON, "x = '# a'", "x = '# b'", False),
        (PYTHON, "if a:\n    b\n    c", "if a:\n    b\nc", False),
        (PYTHON, "x = 1", "x = 1.0", False),
        (CPP, "int main(){return 0;}", "/* a */ int main() {\n  return 0;  // b\n}", True),
        (CPP, 'puts("a b");', 'puts("a  b");', False),
        (CPP, 'puts("//a");', 'puts("//b");', False),
        (CPP, "#define N 1\n", "#define N 2\n", False),
        (CPP, "#include <map>\n", "#include <set>\n", False),
    ],
)
def test_only_comments_and_layout_are_set_aside(language, first, second, same):
    assert (language.fingerprint(first) == language.fingerprint(second)) == same


def test_plain_numbers_are_tuned_only_inside_blocks_and_outside_text():
    source = MARKED.replace("x = 10", "x = [10, 0.5, 1, 'a 30', x40]  # 50")
    genome = Genome(source, None)
    assert [constant.value for constant in genome.constants] == ["10", "0.5"]
    genome.constants[0].value, genome.constants[1].value = "1234", "0.25"
    assert genome.source == source.replace("10, 0.5", "1234, 0.25")


def test_a_fraction_between_whole_bounds_stays_a_fraction():
    fraction, whole = Genome("a = 0.35  # tune 0..1\nb = 3  # tune 0..9", None).constants
    assert (type(fraction.range.high), type(whole.range.high)) == (float, int)
