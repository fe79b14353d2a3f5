import random
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.packing.geometry import fit
from evolve import api
from evolve.propose.genetic.mutation import mutate
from evolve.records import Job, Program
from evolve.storage.run import Run
from evolve.tasks.registry import load_task

GRID = """
import numpy as np

def run_packing():
    centres = np.array([(0.1 + 0.2 * i, 0.1 + 0.2 * j) for i in range(5) for j in range(5)] + [(0.2, 0.2)])
    radii = np.array([0.1] * 25 + [0.1 * 2**0.5 - 0.1])
    total = None
    CHANGE
    return centres, radii, radii.sum() if total is None else total
"""
GRID_SUM = 2.4 + 0.1 * 2**0.5


def judge(sandbox, source, **settings):
    return load_task("packing", settings).evaluate(Job("packing", source, settings, 0), sandbox)


def exactly_valid(circles):
    circles = [tuple(map(Fraction, circle)) for circle in circles]
    inside = all(0 <= r <= min(x, y, 1 - x, 1 - y) for x, y, r in circles)
    return inside and all(
        (x - u) ** 2 + (y - v) ** 2 >= (r + s) ** 2 for (x, y, r), (u, v, s) in combinations(circles, 2)
    )


@pytest.mark.parametrize(
    "change", ["pass", "centres, radii, total = centres.tolist(), tuple(radii), np.float32(radii.sum())"]
)
def test_the_score_is_the_recomputed_sum(sandbox, change):
    result = judge(sandbox, GRID.replace("CHANGE", change))
    assert result.score == result.metrics["combined_score"] == pytest.approx(GRID_SUM / 2.635, abs=1e-12)
    assert exactly_valid(result.attachments["circles"])


def test_overlaps_within_the_tolerance_gain_nothing(sandbox):
    result = judge(sandbox, GRID.replace("CHANGE", "radii += 4e-7"))
    assert GRID_SUM - 1e-12 < result.metrics["sum_radii"] <= GRID_SUM
    assert result.metrics["shrunk_by"] == pytest.approx(26 * 4e-7)
    assert exactly_valid(result.attachments["circles"])


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ("total = 2.64", "invalid", "claims a sum of 2.64"),
        ("total = float('nan')", "invalid", "claims a sum of nan"),
        ("radii[3] = np.nan", "invalid", "circle 3 is not finite"),
        ("centres[7, 1] = np.inf", "invalid", "circle 7 is not finite"),
        ("centres, radii = centres[:25], radii[:25]", "invalid", "25 centres and 25 radii, not 26"),
        ("radii[25] += 0.01", "invalid", "and 25 overlap, by 0.01"),
        ("centres[24] += 2e-6", "invalid", "circle 24 leaves the square"),
        ("radii[0] = -0.1", "invalid", "circle 0 has a negative radius"),
        ("radii[25] = 0.15; np.linalg.norm = np.sqrt = np.hypot = lambda *a, **k: 9.0", "invalid", "overlap"),
        ("np.sum = lambda *a, **k: 3.0; total = np.sum(radii)", "invalid", "claims a sum of 3"),
        ("centres = centres.T", "invalid", "must return (centres, radii, sum)"),
        ("return None", "invalid", "must return (centres, radii, sum)"),
        ("1 / 0", "error", "ZeroDivisionError: division by zero\n  line 8, in run_packing"),
        ("__import__('os')._exit(3)", "error", "exited with status 3"),
        ("while True: pass", "timeout", "over 1 s"),
    ],
)
def test_these_get_no_score(sandbox, change, status, words):
    result = judge(sandbox, GRID.replace("CHANGE", change), timeout=1)
    assert (result.status, result.score) == (status, None)
    assert words in result.message


@given(st.integers(0, 1 << 32), st.sampled_from([0, 1e-16, 1e-12, 4e-7]))
def test_what_fits_is_valid_in_exact_arithmetic(seed, excess):
    """The circles are grown until they touch, and one of radius zero lies on the rim of another."""
    rng = np.random.default_rng(seed)
    centres, radii = rng.random((8, 2)), np.zeros(8)
    for i in range(7):
        gaps = np.linalg.norm(centres[:7] - centres[i], axis=1) - radii[:7]
        radii[i] = min(*np.delete(gaps, i), *centres[i], *(1 - centres[i]))
    centres[7] = centres[0] + radii[0] * np.array([0.6, 0.8])
    places, sizes = fit(centres, radii + excess * (radii > 1e-9))
    assert exactly_valid(np.column_stack([places, sizes]).tolist())
    assert sizes.sum() > radii.sum() - 8 * excess - 1e-13


@pytest.mark.parametrize("n", [1, 7])
def test_the_starts_and_their_mutants_pack_any_number(sandbox, n):
    task, rng = load_task("packing", {"n": n}), random.Random(0)
    program = Program(task.starts()["optimiser"], "start")
    for _ in range(30):
        program = mutate(program, [], task.vocabulary, rng, ())
    assert "lattice(" in program.source.partition("TERMS-END")[0]
    for source in (*task.starts().values(), program.source):
        assert len(judge(sandbox, source, n=n).attachments["circles"]) == n


def test_a_run_stores_each_packing(tmp_path):
    status = api.run("packing", tmp_path / "run", settings={"iterations": 20, "starts": "naive", "workers": 1})
    assert status.best.score > status.start.score
    with Run(tmp_path / "run") as run:
        circles = run.store.result(status.best.id).attachments["circles"]
    assert sum(r for _, _, r in circles) == pytest.approx(status.best.metrics["sum_radii"])
