import ast
import random
from contextlib import closing
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.play.sandboxed import SandboxedProgram
from evolve.propose.genetic.mutation import OPERATORS, mutate
from evolve.records import Program
from evolve.source.grammar import Form, Grammar, Range
from evolve.source.marks import Genome
from evolve.tasks.registry import load_task
from othello.position import Position
from tests.games import OTHELLO

TASKS = [load_task(name, {}) for name in ("othello", "othello-skeleton")]
each_task = pytest.mark.parametrize("task", TASKS, ids=["othello", "skeleton"])


def lineage(task, steps, seed=0):
    rng, family = random.Random(seed), [Program(task.starts()["default"], "start", id=1)]
    for _ in range(steps):
        child = mutate(family[-1], family[-8:-1], task.vocabulary, rng, {program.source for program in family})
        family.append(replace(child, id=len(family) + 1))
    return family


@each_task
@given(seed=st.integers())
def test_a_grown_term_is_read_back_from_its_code(task, seed):
    term = task.vocabulary.grow(random.Random(seed))
    assert task.vocabulary.parse(term.code) == term


@each_task
def test_children_are_new_described_and_change_only_marked_parts(task):
    def fixed_part(source):
        return [line for line in source.split("\n") if "# tune" not in line and "score +=" not in line]

    start, *children = lineage(task, 200)
    assert len({child.source for child in children}) == 200
    assert {child.draws["operator"] for child in children} >= set(OPERATORS) - {"constant"}
    for child in children:
        ast.parse(child.source)
        assert child.parent_id == child.id - 1
        assert child.reasoning.split()[0] in ("added", "dropped", "changed", "took")
        assert "took" not in child.reasoning or f"#{child.inspiration_ids[0]}" in child.reasoning
        assert fixed_part(child.source) == fixed_part(start.source)
        for constant in Genome(child.source, None).constants:
            assert constant.range.low <= int(constant.value) <= constant.range.high
    assert lineage(task, 20) == [start, *children[:20]] != lineage(task, 20, seed=1)


@each_task
def test_every_form_of_the_vocabulary_runs(sandbox, task):
    rules, rng = task.vocabulary.rules, random.Random(0)
    unused = {form for rule in rules.values() if not isinstance(rule, Range) for form in rule}
    genome = Genome(task.starts()["default"], task.vocabulary)
    while unused:
        term = task.vocabulary.grow(rng)
        if forms := unused & {branch.form for _, branch in term.walk()}:
            genome.terms.append(term)
            unused -= forms
    with closing(SandboxedProgram(OTHELLO, genome.source, sandbox, 9999)) as program:
        program.start(Position.after(), 0)
        answer = program.choose(Position.after(), (10**7, 10**7))
    assert answer.move in Position.after().legal_squares(), answer.detail


def test_a_persons_own_lines_and_other_languages_are_respected():
    source = "double heat = 2.5e-3;  // tune 1e-5..1.0\n  // TERMS-START\n  mine();\n  s += 2;\n  // TERMS-END\n"
    genome = Genome(source, Grammar({"term": [Form("s += <n>;", "plus {0}")], "n": Range(1, 9)}))
    [constant], [term] = genome.constants, genome.terms
    assert (constant.name, constant.range, term.words) == ("heat", Range(1e-5, 1.0), "plus 2")
    constant.value = "0.5"
    assert genome.source == source.replace("2.5e-3", "0.5").replace("2;", "2;  // plus 2")


@given(seed=st.integers(), bounds=st.sampled_from([(1, 4), (0, 1000), (-5, 5), (0.001, 1.0), (-2.0, -1.0)]))
def test_tuned_numbers_keep_their_type_and_range(seed, bounds):
    rng, span = random.Random(seed), Range(*bounds)
    value = ast.literal_eval(span.nudge(span.draw(rng), rng))
    assert type(value) is type(bounds[0])
    assert bounds[0] <= value <= bounds[1]


def test_an_exhausted_parent_has_no_child():
    parent, rng = Program("N = 1  # tune 1..2\n", "start"), random.Random(0)
    child = mutate(parent, [], None, rng, {parent.source})
    assert (child.source, child.reasoning.split(";")[0]) == ("N = 2  # tune 1..2\n", "changed N from 1 to 2")
    assert mutate(parent, [], None, rng, {parent.source, child.source}) is None
