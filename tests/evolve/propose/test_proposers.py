"""Proposers as plug-ins, their trial evaluations, and the budgets."""

import sqlite3
from contextlib import closing

import pytest

from evolve import api
from tests.helpers import rewrite, task_folder


class Doubler(api.Proposer):
    """Tries twice the parent's score and its negative, and proposes the better."""

    origin = "doubling"

    async def propose(self, plan, rng):
        sources = [f"x = {factor * plan.parent.score}\n" for factor in (2, -2)]
        scores = [(await self.evaluate(source)).score for source in sources]
        return api.Child(sources[scores.index(max(scores))], "doubled")


class Fixed(api.Proposer):
    async def propose(self, plan, rng):
        answer = self.settings.search.options["answer"]
        return api.Child(**answer) if isinstance(answer, dict) else answer


def fixed(lab, answer, iterations=1):
    return lab.run(model__names=f"{__name__}:Fixed", search__options={"answer": answer}, iterations=iterations)


def test_trials_are_stored_and_count_as_iterations_also_on_resuming(lab):
    status = lab.run(model__names=f"{__name__}:Doubler", iterations=6)
    assert (status.proposed, status.trials, status.best.score, status.tokens) == (2, 4, 4, 0)
    assert [(child.origin, child.reasoning, child.parent_id) for child in lab.programs[1:]] == [
        ("doubling", "doubled", 1),
        ("doubling", "doubled", 2),
    ]
    status = api.resume(lab.path, iterations=5)  # room for one child and its trials, and then for one trial
    assert (status.proposed, status.trials, status.best.score) == (3, 7, 8)
    with closing(sqlite3.connect(lab.path / "run.db")) as database:
        trials = database.execute("SELECT score, judge FROM trials").fetchall()
    assert trials == [(score, lab.programs[0].result.judge) for score in (2, -2, 4, -4, 8, -8, 16)]


def test_a_proposer_shares_a_run_with_a_model_and_mutation(lab):
    task_folder(lab.task, start="x = 5  # tune 1..999\n")
    lab.model.answer = lambda request, number: rewrite(f"x = {number + 6}  # tune 1..999")
    lab.run(model__names=["m", "mutation", f"{__name__}:Doubler"], search__name="independent", iterations=30)
    assert {child.origin for child in lab.programs[1:]} == {"model", "mutation", "doubling"}


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"source": "x = 1  # the same"}, "duplicate of its parent"),
        ({"source": "# EVOLVE-BLOCK-START\nx = 2"}, "has no EVOLVE-BLOCK-END"),
        ({"source": "", "refusal": "no idea"}, "no idea"),
    ],
)
def test_an_unusable_child_fails_without_an_evaluation(lab, answer, cause):
    assert fixed(lab, answer).failed == 1
    assert cause in lab.programs[1].result.message and not lab.programs[1].result.judge


def test_a_proposer_that_finds_nothing_ends_the_search(lab):
    assert fixed(lab, None, iterations=1000).proposed == 0


def test_a_wrong_answer_and_a_wrong_class_are_named(lab):
    with pytest.raises(api.UserError, match=r"must return Child\(source\)"):
        fixed(lab, "x = 2")
    for name, cause in [("json:JSONDecoder", "evolve.api.Proposer"), ("evolve.api:Proposer", "must define propose")]:
        with pytest.raises(api.UserError, match=cause):
            api.resume(lab.path, settings={"model.names": name})
