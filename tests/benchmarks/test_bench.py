import pytest

from evolve import api
from tests.helpers import command, command_json

BRIEF = ("--set", "iterations=1", "--set", "workers=1")


def test_one_table_with_the_remedy_for_a_task_that_cannot_run(tmp_path):
    flags = ("--set", "task.compiler=no-such-g++", "--out", tmp_path)
    table = " ".join(command("evolve-bench", "run", "ale:ahc039", *flags, status=1).stdout.split())
    assert all(words in table for words in ("Start Evolved Best known", "3,780", "not run", "`apt install"))


def test_the_others_still_run(tmp_path):
    missing, packing = command_json("evolve-bench", "run", "ale:ahc008,packing", *BRIEF, "--out", tmp_path)
    assert missing["run"] is None and "github.com/SakanaAI/ALE-Bench" in missing["judged"]
    assert 2.5 < packing["start"] <= packing["evolved"] < float(packing["best_known"]) + 1e-6  # it is rounded
    assert api.status(packing["run"]).proposed == 1


@pytest.mark.slow
def test_with_no_gpu_a_kernels_triton_start_gets_a_row_too(tmp_path):
    pytest.importorskip("torch", reason="needs torch")
    pytest.importorskip("triton", reason="needs triton")
    _, vecadd, triton = command_json("evolve-bench", "run", "ale:ahc008 vecadd", *BRIEF, "--out", tmp_path)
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
