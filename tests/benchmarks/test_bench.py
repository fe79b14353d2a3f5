import pytest
from click.testing import CliRunner

from benchmarks import commands, suite
from benchmarks.gain import Gain
from evolve import api
from tests.helpers import command, command_json

BRIEF = ("--set", "iterations=1", "--set", "workers=1")


def test_one_table_with_the_remedy_for_a_task_that_cannot_run(tmp_path):
    flags = ("--set", "task.compiler=no-such-g++", "--out", tmp_path)
    table = " ".join(command("evolve-bench", "run", "ale:ahc039", *flags, status=1).stdout.split())
    assert all(words in table for words in ("Start Evolved Gain (95%) Best known", "3,780", "not run", "`apt install"))


def test_a_long_figure_stays_on_one_line_of_the_table(monkeypatch):
    words = "built-in judge, held-back local instances, 0.3 s each"
    row = suite.Row("ale:ahc016", "a case", words, words, 125_622_116.2, 127_077_705.2, "run", Gain(5, -4, 15))
    monkeypatch.setattr(suite, "run", lambda *_, **__: [row])
    monkeypatch.setattr(commands.out, "_width", 80)
    assert {"125,622,116", "127,077,705"} <= set(CliRunner().invoke(commands.cli, ["run"]).output.split())


@pytest.mark.slow
def test_the_others_still_run(tmp_path):
    (tmp_path / "ale-ahc008").write_text("a file where the run should go")
    missing, packing = command_json("evolve-bench", "run", "ale:ahc008,packing", *BRIEF, "--out", tmp_path)
    assert missing["run"] is None and "not run" in missing["judged"]
    assert 2.5 < packing["start"] <= packing["evolved"] < float(packing["best_known"]) + 1e-6  # it is rounded
    assert api.status(packing["run"]).proposed == 1
    exact = pytest.approx(100 * (packing["evolved"] / packing["start"] - 1))
    assert packing["gain"] == {"mean": exact, "low": exact, "high": exact}


@pytest.mark.parametrize(
    ("gain", "text"),
    [
        (Gain(2, 1, 3), "+2.0% (+1.0 to +3.0)"),
        (Gain(1, -1, 3), "+1.0% (-1.0 to +3.0), which is within the noise"),
        (Gain(-2, -3, -1), "-2.0% (-3.0 to -1.0), which is a loss"),
        (Gain(2, 2, 2), "+2.0%"),
    ],
)
def test_a_gain_says_when_it_is_none(gain, text):
    assert gain.describe("%", 1) == text


def test_a_gain_where_less_is_better_is_paired_and_positive():
    start, best = (
        api.Measure(-sum(scores) / 3, {"case_scores": scores}, "") for scores in ([100, 200, 900], [90, 188, 886])
    )
    gain = suite._gain("ale:ahc027", start, best)
    assert (gain.mean, gain.low, gain.high) == pytest.approx((3, 1.758, 4.242), abs=1e-3)


@pytest.mark.slow
def test_with_no_gpu_a_kernels_triton_start_gets_a_row_too(tmp_path):
    pytest.importorskip("torch", reason="needs torch")
    pytest.importorskip("triton", reason="needs triton")
    vecadd, triton = command_json(
        "evolve-bench", "run", "vecadd", *BRIEF, "--set", "task.largest=256", "--out", tmp_path
    )
    assert vecadd["evolved"] > 0 and "not a GPU score" in vecadd["judged"]
    assert triton["evolved"] is None and "compiled for sm_90" in triton["judged"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("run", "othello"), "no benchmark 'othello'"),
        (("run", "packing", "--set", "task.m=3"), "no setting task.m"),
        (("private", "packing", "default"), "no ALE problem"),
        (("private", "ale:ahc039", "default", "missing.cpp"), "cannot read missing.cpp"),
    ],
)
def test_a_mistake_is_named(tmp_path, arguments, words):
    assert words in command("evolve-bench", *arguments, status=2, cwd=tmp_path).stderr
