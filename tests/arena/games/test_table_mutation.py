"""Mutation of a program's groups of squares."""

import pytest

from arena.games.othello import table_mutation
from arena.games.othello.table_list import read_tables, write_tables
from engines.tables import Tables
from engines.tables.groups import closest_image, parse_group
from engines.tables.kernels import COUNTS
from evolve import state
from evolve.config.settings import LearningSettings
from evolve.tasks.registry import load_task
from tests.perf.unselected import random_tables

START = load_task("othello", {}).starts()["tables"]
NAMES = ["c1 d1 d2", "d1 d2 e2", "legal moves"]


def mutated(operator, names=NAMES, seed=0):
    source, change = table_mutation.mutate(None, operator, write_tables(START, names), seed)
    assert write_tables(source, []) == START and change
    return read_tables(source)


def sizes(names):
    return sorted(len(name.split()) for name in names if name[1].isdigit())


def test_the_start_names_no_table_and_only_adding_applies_to_it():
    assert read_tables(START) == []
    assert list(table_mutation.operators(START)) == ["add groups"]


@pytest.mark.slow
def test_each_operator_changes_what_it_says():
    assert sizes(mutated("add groups")) == [3, 3, 7, 7, 7, 7]
    assert len(mutated("add a count")) == 4
    assert sizes(mutated("merge")) == [4]
    assert len(mutated("drop")) == 2
    moved = mutated("move")
    assert sizes(moved) == [3, 3] and len(set(moved) - set(NAMES)) == 1
    grown = mutated("grow")
    assert sum(sizes(grown)) == 14
    for old, new in zip(NAMES[:2], grown, strict=False):
        assert set(closest_image(parse_group(old), parse_group(new))) <= set(parse_group(new))


@pytest.mark.slow
def test_growth_ends_with_the_largest_state_that_the_default_cap_allows():
    names = [*random_tables(["a1 b1 c1 d1 e1 f1 g1 h1 a2"] * 12, seed=0), *COUNTS[:3]]
    grown = mutated("grow", names)
    assert sizes(grown) == [9] * 8 + [10] * 4
    assert not {"grow", "add groups", "add a count"} & set(table_mutation.operators(write_tables(START, grown)))
    assert state.encode(Tables(grown, {}).state(), LearningSettings().state_mb)


@pytest.mark.parametrize("line", ['"z9",', "some_variable,", '"a1" "b1",', '"a1 a1",'])
def test_a_list_that_cannot_be_read_is_left_to_the_other_operators(line):
    assert table_mutation.operators(START.replace("# TABLES-START", f"# TABLES-START\n    {line}")) == {}
