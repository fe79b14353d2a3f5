import ast
import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evolve.errors import UserError
from evolve.propose.genetic.mutation import mutable, mutate
from evolve.records import Program
from evolve.source.grammar import Form, Grammar, Range
from evolve.source.languages import PYTHON, Language
from evolve.source.marks import Genome


def values_reached(source, extension=".py"):
    """Returns the texts that a walk of 300 steps gives to the source's one constant."""
    rng = random.Random(0)
    [constant] = Genome(source, None, Language(extension)).constants
    values = [constant.value]
    for _ in range(300):
        values.append(constant.range.nudge(values[-1], rng))
    return set(values[1:])


@pytest.mark.parametrize(
    ("low", "high"),
    [(0.999, 0.9999), (1000.1, 1000.2), (-1.0002, -1.0001), (1.0001e-9, 1.0002e-9), (10**18, 10**18 + 99)],
)
def test_a_narrow_range_is_reached_between_its_bounds(low, high):
    values = set(map(ast.literal_eval, values_reached(f"x = {low}  # tune {low}..{high}")))
    assert len(values) > 30
    assert low <= min(values) <= max(values) <= high


@pytest.mark.parametrize(
    ("extension", "line", "bounds", "style"),
    [
        (".py", "n = 1_000  # tune 1_000..9_000", (1000, 9000), r"\d_\d{3}"),
        (".py", "x = .5  # tune .1...9", (0.1, 0.9), r"0\.\d+"),
        (".py", "x = .25  # tune 0...5", (0.0, 0.5), r"0\.\d+|\d\.\d+e-\d+"),
        (".py", "x = 5.  # tune 1. .. 9.", (1.0, 9.0), r"\d\.\d+"),
        (".py", "n = 5  # tune 1..9.", (1, 9), r"\d"),
        (".py", "n = 500  # tune 1e2..1e3", (100, 1000), r"\d+"),
        (".py", "x = 1  # tune 0.0..2.0", (0.0, 2.0), r"\d\.\d+(e-\d+)?"),
        (".py", "x: Final[float] = +1e-3  # tune 1e-6..+1e-2", (1e-6, 1e-2), r"\d\.\d+(e-\d+)?"),
        (".py", "n = -0x10  # tune -0xff..-0x8", (-255, -8), "-0x[0-9A-F]+"),
        (".py", '    "rate": 0.5,  # tune 0.1..0.9', (0.1, 0.9), r"0\.\d+"),
        (".cpp", "float x = 0.5f;  // tune 0.1f..2.f", (0.1, 2.0), r"\d\.\d+f"),
        (".cpp", "long n = 10L;  // tune 0.5..99.5", (1, 99), r"\d+L"),
        (".cpp", "unsigned n = 100u;  /* tune -5..200u */", (0, 200), r"\d+u"),
        (".cpp", "#define N 1'000  // tune 1'000..2'000", (1000, 2000), r"\d'\d{3}"),
        (".rs", "const X: f32 = 0.5_f32;  // tune 0.1..1", (0.1, 1.0), r"\d\.\d+_f32"),
        (".rs", "let x = 2f64;  // tune 1..3", (1.0, 3.0), r"\d\.\d+f64"),
        (".f90", "x = 1.5d0  ! tune 1d0..2d0", (1.0, 2.0), r"\d\.\d+d0"),
        (".cpp", "f(0.5f);", (0.125, 2.0), r"\d\.\d+f"),
        (".cpp", "#pragma unroll 8\nf(40ULL, 0755, '7', x86);  // 99", (10, 160), r"\d+ULL"),
        (".py", "f(8_000)", (2000, 32000), r"\d+_\d{3}"),
        (".py", "f(.5)", (0.125, 2.0), r"\d\.\d+"),
        (".py", "f(0x40)", (16, 256), "0x[0-9A-F]+"),
        (".rs", "f(200u8, pair.3)", (50, 255), r"\d+u8"),
        (".rs", "for i in 0..12 {}", (3, 48), r"\d+"),
        (".rs", "for i in 12..n {}", (3, 48), r"\d+"),
        (".lua", "x = 12 -- 99", (3, 48), r"\d+"),
    ],
)
def test_every_way_to_write_a_number_is_tuned_in_its_own_style(extension, line, bounds, style):
    [constant] = Genome(line, None, Language(extension)).constants
    assert repr((constant.range.low, constant.range.high)) == repr(bounds)
    values = values_reached(line, extension)
    assert len(values) > 5
    assert [value for value in values if not re.fullmatch(style, value)] == []


@pytest.mark.parametrize(
    "line",
    [
        "x = 2 * 5  # tune 1..9",
        "# tune 1..9",
        "x = 5  # tune 1-9",
        "x = 5  # tune 1 to 9",
        "x = 5  # tune low..high",
        "x = 5  # tune 1..1e999",
        "x = 0x5  # tune 0.1..0.9",
    ],
)
def test_a_mark_that_cannot_be_read_is_reported(line):
    source = f"y = 3  # tune 1..99\n{line}\n"
    with pytest.raises(UserError, match="the tune mark on line 2"):
        mutable(source, None, PYTHON)
    assert "the tune mark on line 2" in mutate(Program(source, "model"), [], None, random.Random(0), {source}).reasoning


def test_a_mention_of_tuning_is_no_mark():
    assert mutable('"""Write\n# tune 1..9\n"""\nx = 5  # tune this later... maybe\n', None, PYTHON)


def test_plain_numbers_are_tuned_only_inside_blocks_and_outside_text():
    source = "# EVOLVE-BLOCK-START\nx = [10, 0.5, 1, 'a 30', x40]  # 50\n# EVOLVE-BLOCK-END\ny = 7\n"
    genome = Genome(source, None)
    assert [constant.value for constant in genome.constants] == ["10", "0.5"]
    genome.constants[0].value, genome.constants[1].value = "1234", "0.25"
    assert genome.source == source.replace("10, 0.5", "1234, 0.25")
    assert not Genome("Give 10 answers.", None, Language(".txt")).constants


def test_a_fraction_between_whole_bounds_stays_a_fraction():
    fraction, whole = Genome("a = 0.35  # tune 0..1\nb = 3  # tune 0..9", None).constants
    assert (type(fraction.range.high), type(whole.range.high)) == (float, int)


@given(st.lists(st.floats(-1e12, 1e12), min_size=3, max_size=3), st.integers())
def test_any_marked_fraction_stays_in_its_range(numbers, seed):
    low, value, high = sorted(numbers)
    [constant] = Genome(f"x = {value}  # tune {low}..{high}", None).constants
    assert low <= float(constant.range.nudge(constant.value, random.Random(seed))) <= high


@given(st.lists(st.sampled_from(["x", " = ", "1", ".", "e", "_", "-", "0x", "f", "  # tune ", "..", "\n", '"'])))
def test_an_unchanged_genome_gives_back_its_source(parts):
    assert Genome("".join(parts), None).source == "".join(parts)


def test_a_grammar_whose_forms_share_a_beginning_parses_a_deep_line():
    grammar = Grammar(
        {"term": [Form("<n>", "{0}"), Form("(<term>)", "{0}"), Form("(<term>)!", "{0}")], "n": Range(1, 9)}
    )
    code = "(" * 16 + "1" + ")!" * 16
    assert grammar.parse(code).code == code
    assert grammar.parse("(" * 50 + "1") is None
