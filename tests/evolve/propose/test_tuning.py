"""The `tune` proposer."""

import asyncio
import math
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evolve import api
from evolve.propose.tuning.optimiser import FAILED, Optimiser
from evolve.propose.tuning.proposer import TuningProposer
from evolve.propose.tuning.space import Space
from evolve.source.grammar import Range
from evolve.source.languages import PYTHON
from evolve.storage.run import Run
from evolve.ui import progress
from tests.helpers import eventually, rewrite, task_folder

BOWL = "a = 1.0  # tune 0.0..10.0\nb = 9  # tune 0..20\nx = -((a - 7) ** 2) - (b - 4) ** 2\n"
NOISY = """
import runpy
def evaluate(path):
    x = runpy.run_path(path)["x"]
    return {"combined_score": x, "score_low": x - 2, "score_high": x + 2}
"""


def tune(lab, start, iterations, trials=12, **settings):
    (lab.task / "initial_program.py").write_text(start)
    settings = {"model__names": "tune", "search__tune_trials": trials} | settings
    return lab.run(iterations=iterations, **settings)


def trials_of(path):
    with Run(path) as run:
        return list(run.store.trial_scores())


def optimise(source, score, generations):
    space = Space(source, PYTHON)
    optimiser = Optimiser(space, score(*space.start), "0", workers=1)
    for _ in range(generations):
        optimiser.scores |= {setting: score(*setting) for setting in optimiser.generation}
        optimiser.advance()
    return optimiser


def test_the_optimiser_finds_whole_numbers_tiny_fractions_and_bounds():
    source = "n = 90  # tune 1..100\nrate = 0.1  # tune 1e-9..1.0\nshare = 0.2  # tune 0.0..1.0\n"
    n, rate, share = optimise(source, lambda n, r, s: s - abs(n - 17) - abs(math.log10(r) + 7), 150).best
    assert (n, share) == (17, 1) and isinstance(n, int) and rate == pytest.approx(1e-7, rel=0.02)


def test_the_optimiser_finds_its_way_where_nearly_all_settings_fail():
    def score(a, b):
        return a + b if math.dist((a, b), (50, 50)) < 2 else FAILED

    optimiser = optimise("a = 50.0  # tune 10..99\nb = 50.0  # tune 10..99\n", score, 40)
    assert optimiser.scores[optimiser.best] > 102


@given(st.integers(-(10**30), 10**30), st.integers(1, 10**30), st.floats(-1, 2), st.sampled_from([int, float]))
def test_every_position_gives_a_value_in_the_range(low, width, position, kind):
    span = Range(kind(low), kind(low + width))
    value = span.value_at(position)
    assert span.low <= value <= span.high and isinstance(value, kind) and 0 <= span.position_of(value) <= 1


def test_literals_keep_their_style_and_only_marked_numbers_change():
    lines = ["a = 0x10  # tune 1..255", "b = 1_000  # tune 1..9999", "c = .50  # tune 0..1", "d = 3  # tune 3..3"]
    space = Space("\n".join([*lines, "e = 77"]), PYTHON)
    assert re.findall(r"= (\S+)", space.source((255, 2500, 0.5))) == ["0xFF", "2_500", ".50", "3", "77"]
    assert space.changes(space.start, (255, 1000, 0.5)) == ["a from 0x10 to 0xFF"]


def test_the_child_is_the_best_trial_and_trials_count_in_the_progress(lab):
    task_folder(lab.task, start=BOWL)
    observer = progress.TerminalObserver()
    settings = {"model.names": "tune", "model.cost_budget": 1, "workers": 1, "iterations": 10}
    status = api.run(lab.task, lab.path, settings=settings, observer=observer)
    child = lab.programs[1]
    assert (status.proposed, status.trials, status.tokens) == (1, 9, 0)
    assert (child.source, child.score) == max(trials_of(lab.path), key=lambda trial: trial[1])
    assert child.origin == "tune" and re.fullmatch(r"tuned a from 1.0 to .*: the best of 9 .*", child.reasoning)
    assert "1 evaluated, 0 failed, 9 trials" in observer._counts() and observer._render().renderables[1].completed == 1


def test_one_iteration_still_gives_a_child(lab):
    status = tune(lab, BOWL, 1)
    assert (status.evaluated, status.trials) == (1, 0)


def test_concurrent_calls_try_each_setting_once_and_end_when_none_is_left(lab):
    status = tune(lab, "n = 2  # tune 1..9\nx = 1 / (n - 5) - abs(n - 8)\n", 100, trials=3, workers=2)
    tried = trials_of(lab.path)
    assert "n = 8 " in lab.programs[status.best.id - 1].source and status.proposed + status.trials < 14
    assert len(dict(tried)) == len(tried) and lab.programs[0].source not in dict(tried)
    assert status.failed or None in dict(tried).values()


@pytest.mark.slow
def test_later_children_and_a_resumed_run_go_on_with_the_same_optimiser(lab, tmp_path):
    tune(lab, BOWL, 14, trials=6)
    api.resume(lab.path, iterations=7)
    in_steps = trials_of(lab.path)
    lab.path = tmp_path / "at once"
    tune(lab, BOWL, 21, trials=20)
    assert len(in_steps) == 18 and set(in_steps) <= set(trials_of(lab.path))


def test_a_noisy_score_gets_the_mean(lab):
    task_folder(lab.task, NOISY)
    tune(lab, BOWL, 7)
    child = lab.programs[1]
    assert "mean after 6" in child.reasoning and child.source not in dict(trials_of(lab.path))


def test_trials_stop_in_time_for_a_child(lab, monkeypatch):
    monkeypatch.setattr(Run, "seconds", property(lambda run: 600.0 * run.store.count_trials()))
    tune(lab, BOWL, 8, trials=100, minutes=100)
    assert "the best of 6 " in lab.programs[1].reasoning


@pytest.mark.parametrize(("start", "cause"), [("x = 50\n", "no constant to tune"), ("x = 5  # tune 1-9\n", "line 1")])
def test_a_start_with_no_readable_mark_is_refused(lab, start, cause):
    with pytest.raises(api.UserError, match=cause):
        tune(lab, start, 5)


def test_beside_a_model_unmarked_programs_are_passed_over_and_the_prompt_asks_for_marks(lab):
    status = lab.run(*(rewrite(f"x = {x}") for x in range(50, 56)), model__names=["m", "tune"])
    assert (status.evaluated, status.trials) == (6, 0)
    with Run(lab.path) as run:
        assert "is tuned for you later" in run.store.exchanges(2)[0].prompt.user


def test_a_models_weak_child_is_tuned_and_requests_go_on_meanwhile(lab, monkeypatch):
    evaluate, asked = TuningProposer.evaluate, []

    def answer(request, number):
        asked.append(number)
        return rewrite("x = 5  # tune 0..99" if len(asked) == 1 else f"x = -{len(asked)}")

    async def evaluate_after_a_request(self, source, parent):
        self.context.budget.iterations += 1  # as `evaluate` does at once, so that the model cannot take it
        await asyncio.to_thread(eventually, lambda: len(asked) >= 3, 20)
        self.context.budget.iterations -= 1
        return await evaluate(self, source, parent)

    monkeypatch.setattr(TuningProposer, "evaluate", evaluate_after_a_request)
    lab.model.answer = answer
    shares = {"model__names": ["m", "tune"], "model__weights": {"tune": 100}, "prompt__edits": "rewrite"}
    status = tune(lab, "x = 1000\n", 14, trials=40, **shares)
    [tuned] = [program for program in lab.programs if program.origin == "tune"]
    assert tuned.parent_id == 2 and tuned.score > 5 and status.best.id == 1
    assert (status.trials, len(asked)) == (6, 7)  # the model keeps half of the iterations


def test_mutation_goes_on_when_there_is_nothing_to_tune(lab):
    status = tune(lab, "x = 50.0\n", 4, model__names=["mutation", "tune"], model__weights={"tune": 50})
    assert (status.proposed, status.trials) == (4, 0)


def test_a_config_that_names_tune_calls_no_model(lab, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", lab.model.url)
    task_folder(lab.task, start=BOWL, config_yaml="model: {names: [tune]}")
    api.run(lab.task, lab.path, settings={"model.names": "config", "iterations": 1, "workers": 1})
    with Run(lab.path) as run:
        assert run.settings.model.paid_names == [] and run.store.program(2).origin == "tune"
