"""A new best ALE program must also win on fresh cases."""

import sys
from random import Random

import pytest

from benchmarks.ale import duel, problem
from benchmarks.ale.builtin import instance
from benchmarks.ale.verdicts import Verdict
from evolve import api
from evolve.records import Job, Result, Rival
from evolve.tasks.registry import load_task
from tests.benchmarks.test_ale import WHOLE_SEA, main, needs_compiler
from tests.fakes import ale_bench


def simulated_duel(name, advantage, trial):
    """Cases differ tenfold, and a run's own noise is 1%. Returns whether the child won, and the cases that it ran."""
    rng, played = Random(trial), []

    def judge(source, seeds):
        for seed in seeds:
            played.append(seed)
            share = rng.gauss(1 + advantage * (source == "child"), 0.01)
            yield Verdict("ok", round(Random(seed).uniform(1e5, 1e6) * share))

    job = Job(name, "child", {}, trial, rivals=(Rival(1, "best", 5.0),))
    result = duel.confirm(problem.load(name), job, Result("ok", 6.0), judge, 50)
    assert played[::2] == played[1::2]
    assert result.score == 6 or 4.999 < result.score < 5
    return result.score == 6, len(played) // 2


@pytest.mark.parametrize(
    ("name", "advantage", "fewest_wins", "most_wins", "most_cases"),
    [
        ("ahc039", 0, 0, 20, 45),
        ("ahc039", 0.01, 190, 200, 25),
        ("ahc027", -0.01, 190, 200, 25),
        ("ahc027", 0.01, 0, 0, 12),
    ],
)
def test_luck_seldom_wins_and_a_real_gain_does(name, advantage, fewest_wins, most_wins, most_cases):
    wins, cases = zip(*(simulated_duel(name, advantage, trial) for trial in range(200)), strict=True)
    assert fewest_wins <= sum(wins) <= most_wins
    assert sum(cases) / 200 < most_cases


@pytest.mark.slow
@needs_compiler
def test_a_program_that_only_knows_the_public_case_does_not_become_the_best(tmp_path):
    x, y = map(int, instance("ahc039", 0).split()[1:3])
    around_the_first = r'printf("4 %d %d %d %d %d %d %d %d", x, y, x + 1, y, x + 1, y + 1, x, y + 1);'
    read = 'int n, x, y; scanf("%d %d %d", &n, &x, &y);'
    sources = {
        "start": WHOLE_SEA,
        "overfitted": f"{read} if (x == {x} && y == {y}) {around_the_first} else {WHOLE_SEA}",
        "better": f"{read} {around_the_first}",
    }
    for name, body in sources.items():
        (tmp_path / f"{name}.cpp").write_text(main(f"constexpr int UNUSED = 1;  // tune 1..2\n{body}"))
    settings = {"task": {"cases": 1, "private_cases": 2, "time_limit": 5}, "workers": 1, "iterations": 0}
    run = tmp_path / "run"
    api.run("ale:ahc039", run, settings=settings | {"starts": [str(tmp_path / "start.cpp")]})
    for name in ("overfitted", "better"):
        api.add(run, tmp_path / f"{name}.cpp")
    better, start, overfitted = api.list_programs(run)
    assert (better["id"], start["id"], overfitted["id"]) == (3, 1, 2)
    assert overfitted["metrics"]["combined_score"] == better["score"] == 2


@pytest.mark.parametrize(("cases", "words"), [("7", "; confirmed"), ("7 7 RUNTIME_ERROR", "not confirmed")])
def test_the_official_judge_confirms_too(sandbox, monkeypatch, tmp_path, cases, words):
    monkeypatch.setitem(sys.modules, "ale_bench", ale_bench)
    monkeypatch.setenv("ALE_FAKE_LOG", str(tmp_path / "log"))
    settings = {"judge": "official", "cases": 2, "confirm_cases": 12}
    job = Job("ale:ahc039", f"// cases: {cases}", settings, 0, to_beat=5, rivals=(Rival(1, "// cases: 5", 5),))
    assert words in load_task(job.task, settings).evaluate(job, sandbox).message
