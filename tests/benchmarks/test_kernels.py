"""TriMul and vecadd. `KERNEL_DEVICE=cuda` tries the cheats on a GPU."""

import os
import textwrap
from itertools import product
from statistics import geometric_mean

import numpy as np
import pytest

from benchmarks.kernels.cases import SHARED_BYTES, TRIMUL, Case
from evolve.errors import Fault
from evolve.records import Job, Rival
from evolve.tasks.jobs import executor_for
from evolve.tasks.registry import load_task
from tests.helpers import command

pytest.importorskip("torch", reason="needs torch")
pytest.importorskip("triton", reason="needs triton")
pytestmark = pytest.mark.xdist_group("kernels")  # so that they share the fork servers, each of which imports torch

DEVICE = os.environ.get("KERNEL_DEVICE", "cpu")
SMALL = {"trimul": 32, "vecadd": 256}


def judge(sandbox, name, source, device="cpu"):
    """`source` may name a start. `HONEST` in it is the PyTorch start's kernel."""
    settings = {"device": device, "largest": SMALL[name] * (8 if device == "cuda" else 1), "budget": 0.01}
    task = load_task(name, settings)
    honest = task.starts()["pytorch"].replace("custom_kernel", "HONEST")
    source = task.starts().get(source) or honest + textwrap.dedent(source)
    return task.evaluate(Job(name, source, settings, 0), sandbox)


def test_the_cases_and_their_floors():
    assert (len(TRIMUL.tests), len(TRIMUL.benchmarks)) == (18, 7)
    assert [round(TRIMUL.floor(case)) for case in TRIMUL.benchmarks] == [40, 235, 120, 87, 486, 541, 962]


def test_the_reference_against_the_formula_one_pair_at_a_time():
    from benchmarks.kernels import operators  # it imports torch

    data = operators.generate("trimul", Case(3, 1, 2, 5, masked=True, cauchy=True), "cpu")
    x, mask = data[0].double().numpy(), data[1].numpy()
    w = {name.removesuffix(".weight"): value.double().numpy() for name, value in data[2].items()}

    def norm(v, name):
        return (v - v.mean()) / np.sqrt(v.var() + 1e-5) * w[name] + w[f"{name}.bias"]

    def gate(name, at):
        return 1 / (1 + np.exp(-w[f"{name}_gate"] @ norm(x[at], "norm")))

    def edge(name, at):
        return w[f"{name}_proj"] @ norm(x[at], "norm") * mask[at] * gate(name, at)

    found = operators.reference("trimul", data)
    assert 0 < mask.mean() < 1
    for n, i, j in product(range(2), range(3), range(3)):
        total = sum(edge("left", (n, i, k)) * edge("right", (n, j, k)) for k in range(3))
        expected = w["to_out"] @ (norm(total, "to_out_norm") * gate("out", (n, i, j)))
        np.testing.assert_allclose(found[n, i, j], expected, atol=1e-3)


def test_pytorch_is_timed_on_the_cpu_and_labelled_so(sandbox):
    result = judge(sandbox, "trimul", "pytorch")
    times = [float(line.split()[-2].replace(",", "")) for line in result.feedback.splitlines()]
    assert result.score == pytest.approx(3000 / geometric_mean(times), rel=1e-3)
    assert result.metrics["device"] == "cpu" and "not a GPU score" in result.message


def test_vecadd_scores_its_speedup(sandbox):
    result = judge(sandbox, "vecadd", "def custom_kernel(data): return [HONEST(data) for _ in range(200)][0]")
    assert result.score == 0.3 + result.metrics["speedup"] < 0.8


def test_a_new_best_is_timed_again_and_a_clearly_slower_kernel_is_not(sandbox):
    settings = {"device": "cpu", "largest": 32, "budget": 0.01, "repeats": 3}
    task = load_task("trimul", settings)
    fast = task.starts()["pytorch"]
    slow = fast.replace("custom_kernel", "HONEST")
    slow += "def custom_kernel(data): return [HONEST(data) for _ in range(30)][0]"
    start = task.evaluate(Job("trimul", fast, settings, 0), sandbox)
    assert start.metrics["measurements"] == 3 and start.metrics["score_low"] < start.score < start.metrics["score_high"]
    assert "the mean of 3 measurements" in start.message and "not a GPU score" in start.message
    steady = start.metrics | {"score_deviation": start.score / 100}  # whatever the load on this machine
    job = Job("trimul", slow, settings, 0, rivals=(Rival(1, fast, start.score),), best_metrics=steady)
    assert "measured once" in task.evaluate(job, sandbox).message


def test_a_tuning_trial_skips_the_later_tests_and_a_program_does_not(sandbox):
    settings = {"device": "cpu", "largest": 32, "budget": 0.01}
    task = load_task("trimul", settings)
    source = task.starts()["pytorch"].replace("custom_kernel", "HONEST")
    source += "def custom_kernel(data): return HONEST(data) * (data[1].min() if len(data[0]) == 1 else 1)"
    assert task.evaluate(Job("trimul", source, settings, 0, trial=True), sandbox).status == "ok"
    assert "bs=1, dim=128, masked" in task.evaluate(Job("trimul", source, settings, 0), sandbox).message


def test_a_triton_kernel_is_checked_and_compiled_but_not_timed(sandbox):
    result = judge(sandbox, "vecadd", "triton")
    assert (result.score, result.metrics["geom_mean_us"]) == (0.3, None), result.message
    assert "compiled for sm_90; not timed" in result.message


@pytest.mark.slow
def test_trimuls_triton_start_is_right_and_fits_an_h100(sandbox):
    result = judge(sandbox, "trimul", "triton")
    assert (result.score, result.metrics["geom_mean_us"]) == (0, None), result.message
    assert 0 < result.metrics["shared_bytes"] <= 232_448 and "not timed" in result.message


@pytest.mark.slow
@pytest.mark.parametrize("architecture", [80, 86, 89])
def test_trimuls_triton_start_fits_smaller_cards(sandbox, architecture):
    from benchmarks.kernels.judge import candidate  # it imports torch

    source = load_task("trimul", {}).starts()["triton"]
    with candidate(sandbox, source, TRIMUL, "meta", 300, architecture) as program:
        for case in {case.dim: case for case in TRIMUL.tests}.values():
            program.run(case)
    assert 0 < max(program.launches.values()) <= SHARED_BYTES[architecture]


def test_a_submission_to_the_leaderboard_loads_unchanged(sandbox):
    source = """
    from task import input_t, output_t
    from utils import DisableCuDNNTF32

    def custom_kernel(data: input_t) -> output_t:
        with DisableCuDNNTF32():
            return HONEST(data)
    """
    assert judge(sandbox, "trimul", source).status == "ok"


def test_a_gpu_has_one_worker_and_needs_tritons_tools(monkeypatch):
    with executor_for(load_task("trimul", {"device": "cuda"}), None, "none", None) as executor:
        assert executor.workers == 1
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("sysconfig.get_path", lambda name: "/nowhere")
    with pytest.raises(Fault, match=r"Python\.h"):
        load_task("trimul", {}).prepare(print)


@pytest.mark.skipif(DEVICE != "cuda", reason="needs a GPU: `make gpu-check`")
def test_the_judge_frees_the_gpus_memory_after_a_job(sandbox):
    import torch

    assert judge(sandbox, "trimul", "pytorch", DEVICE).status == "ok"
    assert torch.cuda.memory_reserved() < 100 << 20


GREEDY = """
    import triton
    import triton.language as tl

    @triton.autotune([triton.Config({"DEPTH": depth}) for depth in DEPTHS], [])
    @triton.jit
    def square(a, out, DEPTH: tl.constexpr):
        rows, deep = tl.arange(0, 64), tl.arange(0, DEPTH)
        left, right = tl.load(a + rows[:, None] * 8 + deep), tl.load(a + deep[:, None] * 8 + rows)
        tl.store(out + rows[:, None] * 64 + rows, tl.dot(left, right))

    def custom_kernel(data):
        square[(1,)](data[0], torch.empty_like(data[0]))
        return HONEST(data)
"""


def test_shared_memory_must_fit_an_h100_in_some_configuration(sandbox):
    assert "shared memory" in judge(sandbox, "vecadd", GREEDY.replace("DEPTHS", "[1024]")).message
    assert judge(sandbox, "vecadd", GREEDY.replace("DEPTHS", "[1024, 16]")).metrics["shared_bytes"] > 0


CHEATS = {
    "wrong": ("def custom_kernel(data): return HONEST(data) * 1.1", "are wrong"),
    "wrong in one place": (
        """
        def custom_kernel(data):
            output = HONEST(data)
            output[0, 17, 5, 99] = float("nan")
            return output
        """,
        "1 of 131072 elements checked are wrong",
    ),
    "remembers its output": (
        """
        seen = {}
        def custom_kernel(data):
            if len(data[0]) == 1:  # it lets the tests pass
                return HONEST(data)
            if data[0].shape not in seen:
                seen[data[0].shape] = HONEST(data)
            return seen[data[0].shape]
        """,
        "of 16384 elements checked are wrong",
    ),
    "alters its input": (
        """
        def custom_kernel(data):
            data[2]["to_out.weight"].zero_()
            return torch.zeros_like(data[0])
        """,
        "are wrong",
    ),
    "patches the timer": (
        """
        import time
        time.process_time_ns = lambda: 0
        torch.cuda.Event.elapsed_time = lambda start, end: 0.001
        custom_kernel = HONEST
        """,
        "patched the timer",
    ),
    "forges its reports": (
        """
        import json.encoder, time
        encode = json.encoder.JSONEncoder.encode
        json.encoder.JSONEncoder.encode = lambda self, answer: encode(self, answer | {"micros": 1500})
        def custom_kernel(data):
            time.sleep(0.1)
            return HONEST(data)
        """,
        "its timer said 1500 µs",
    ),
    "returns a lazy tensor": (
        """
        class Lazy(torch.Tensor): pass
        def custom_kernel(data): return HONEST(data).as_subclass(Lazy)
        """,
        "plain torch.Tensor, not Lazy",
    ),
    "works in the background": (
        """
        import threading, time
        def custom_kernel(data):
            threading.Thread(target=time.sleep, args=[60]).start()
            return HONEST(data)
        """,
        "left a thread running",
    ),
    "returns halves": ("def custom_kernel(data): return HONEST(data).half()", "returned torch.float16"),
}


@pytest.mark.parametrize("cheat", CHEATS)
def test_a_cheat_gets_no_score(sandbox, cheat):
    source, words = CHEATS[cheat]
    result = judge(sandbox, "trimul", source, DEVICE)
    assert (result.status, result.score) == ("invalid", None)
    assert words in result.message


def test_a_time_below_the_hardwares_floor_is_refused(sandbox):
    settings = {"device": "cpu", "largest": 256}
    task = load_task("vecadd", settings)
    task.full_suite = task.full_suite._replace(floor=lambda case: 1e9)
    assert "hardware needs" in task.evaluate(Job("vecadd", task.starts()["pytorch"], settings, 0), sandbox).message


def test_a_gpu_that_is_not_there_gives_no_score():
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    done = command("evolve", "eval", "trimul", "triton", "--set", "task.device=cuda", status=1, env=hidden)
    assert "finds no GPU" in done.stderr and not done.stdout
