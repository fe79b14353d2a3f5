"""What prompts say of scores that have intervals, and which inspirations they leave out."""

import pytest

from evolve.intervals import score_interval
from evolve.records import Program, Result
from evolve.search.history import History
from evolve.source.languages import Language
from tests.helpers import command, rewrite, task_folder

NOISY = """
import runpy
def evaluate(path):
    x = runpy.run_path(path)["x"]
    return {"combined_score": x, "score_low": x - 2, "score_high": x + 2}
"""


def test_a_child_is_called_worse_only_if_it_measurably_was(lab):
    task_folder(lab.task, NOISY, start="x = 10\n")
    lab.run(*(rewrite(f"x = {x}") for x in (9, 5, 11)), search__name="best_of_n")
    prompt = lab.model.prompts[-1]
    assert "The current program, scoring 10 (95% interval 8 to 12)" in prompt
    assert "Scored 9 (95% interval 7 to 11), not measurably different from its parent" in prompt
    assert "Scored 5 (95% interval 3 to 7), measurably worse than its parent" in prompt
    assert "11.0000 (9.0000 to 13.0000)" in command("evolve", "status", lab.path).stdout


@pytest.mark.parametrize("metrics", [{}, {"score_low": 1}, {"score_low": "a", "score_high": "b"}])
def test_other_metrics_are_no_interval(metrics):
    assert score_interval(metrics) is None


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-6, 2.6), (20, -1500)])
def test_far_weaker_means_the_same_on_any_scale(scale, shift):
    def scoring(score, high=None):
        metrics = {"score_low": shift, "score_high": high * scale + shift} if high else {}
        return Program("", "mutation", result=Result("ok", score * scale + shift, metrics))

    history, parent = History(Language(".py")), scoring(100)
    history.add(scoring(0))
    history.add(parent)
    others = [scoring(0), scoring(60), scoring(60, high=70), scoring(70), scoring(110)]
    assert [history.far_weaker(other, than=parent) for other in others] == [True, True, False, False, False]


def test_a_far_weaker_inspiration_is_neither_shown_nor_recorded(lab):
    replies = [rewrite(f"x = {x}") for x in (2, *range(100, 91, -1))]
    lab.run(*replies, prompt__variations="programs")
    later = [child for child in lab.programs if child.parent_id and child.parent_id > 2]
    assert any(child.inspiration_ids for child in later)
    for child in later:
        assert not {1, 2} & set(child.inspiration_ids)
        assert "scoring 2\n" not in lab.model.prompts[child.id - 2]
        assert child.inspiration_ids or child.draws["edit"] != "crossover"


def test_a_weaker_ancestor_is_told_of_in_words_and_not_shown_again(lab):
    lab.run(*(rewrite(f"x = {x}", f"Step {x}.") for x in range(100, 105)), prompt__variations="programs")
    assert not any(child.inspiration_ids for child in lab.programs)
    assert "Step 102." in lab.model.prompts[-1] and "x = 102" not in lab.model.prompts[-1]
