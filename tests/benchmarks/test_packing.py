import random
import runpy
import shutil
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from benchmarks.packing import moves
from benchmarks.packing.geometry import fit
from benchmarks.packing.solver import solve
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


@given(st.integers(0, 1 << 32), st.integers(1, 30), st.sampled_from([0.1, 10, 1e9]), st.sampled_from([0, 9]))
def test_the_solver_returns_a_valid_packing_from_any_guess(seed, n, stiffness, at_least):
    rng = np.random.default_rng(seed)
    guess = rng.choice([0, 0.5, 1e200, -3, *rng.random(40)], (n, 3))
    guess[-1] = guess[0]
    circles = solve(guess, stiffness, at_least)
    _, radii = fit(circles[:, :2], circles[:, 2])
    assert radii.sum() == pytest.approx(circles[:, 2].sum(), abs=1e-12)


def test_the_solver_finds_the_optimum_of_two_circles():
    guess = np.array([[0.3, 0.35, 0.1], [0.7, 0.6, 0.2]])
    assert solve(guess)[:, 2].sum() == pytest.approx(2 - 2**0.5, abs=1e-9)
    assert guess[0, 2] == 0.1


def test_slsqp_cannot_improve_what_the_solver_returns():
    optimiser = runpy.run_module("benchmarks.packing.starts.optimiser")
    circles = solve(np.random.default_rng(0).random((26, 3)) * [1, 1, 0.1])
    slope = np.repeat([0.0, 0.0, -1.0], 26)
    polished = minimize(
        lambda variables: (slope @ variables, slope),
        circles.T.ravel(),
        jac=True,
        method="SLSQP",
        constraints={"type": "ineq", "fun": optimiser["slack"], "jac": optimiser["slack_jacobian"]},
        options={"ftol": 1e-13},
    )
    assert circles[:, 2].sum() == pytest.approx(-polished.fun, abs=1e-8)


@pytest.mark.parametrize(
    ("circles", "stiffness", "words"),
    [([[0.5, 0.5]], 10, "array of finite"), ([[0.5, np.nan, 0]], 10, "array of finite"), ([[0, 0, 0]], 0, "at least")],
)
def test_the_solver_refuses_bad_input(circles, stiffness, words):
    with pytest.raises(ValueError, match=words):
        solve(circles, stiffness)


def learner(tmp_path, source):
    (tmp_path / "learner.py").write_text(source)
    return runpy.run_path(str(tmp_path / "learner.py"))


def test_learning_keeps_the_best_packings_of_the_parent_and_the_others(tmp_path):
    learn = learner(tmp_path, load_task("packing", {"n": 2}).starts()["learner"])["learn"]
    own, better = (np.array([[[0.2, 0.2, r], [0.8, 0.8, r]]]) for r in (0.1, 0.2))
    others = [{"packings": better}, {"packings": own}, {"packings": np.ones((1, 5, 3))}, {"unrelated": np.ones(2)}]
    assert learn({"packings": own}, 0, others)["packings"].tolist() == [*better.tolist(), *own.tolist()]


@pytest.mark.parametrize("n", [1, 7])
def test_every_mutated_move_runs_and_a_models_own_move_stays(tmp_path, n):
    own_move = "    moves += [(1, 5.0, lambda c: c[::-1])]\n"
    source = load_task("packing", {"n": n}).starts()["learner"].replace("    # MOVES-END", own_move + "    # MOVES-END")
    rng, changes = random.Random(0), []
    for operator in rng.choices(list(moves.OPERATORS), k=120):
        if mutated := moves.mutate(operator, source, rng):
            assert mutated[0] != source
            source, change = mutated
            changes.append(change)
            program = learner(tmp_path, source)
            assert all(move(program["scatter"]()).shape == (n, 3) for _, _, move in program["list_moves"]())
    assert own_move in source
    for word in ("added", "dropped", "changed", "jitter", "slide", "rotate", "relocate", "cluster", "strip", "any"):
        assert word in " ".join(changes)


def test_a_walk_that_one_step_cannot_finish_goes_on_in_the_next(tmp_path):
    program = learner(tmp_path, load_task("packing", {"n": 1}).starts()["learner"].replace("= 60  #", "= 10**9  #"))
    program["learn"]({}, 0, [])  # loads the solver
    unbeatable = np.full((2, 1, 3), 9.0)
    learned = program["learn"]({}, 0.2, [{"walker": unbeatable, "failures": 10**6}])
    assert learned["failures"] > 10**6 and (learned["walker"] == unbeatable).all()


def test_children_improve_their_parents_circles_and_the_best_works_alone(tmp_path):
    settings = {"iterations": 6, "workers": 1, "task.n": 40, "learning.seconds": 0.03}
    status = api.run("packing", tmp_path / "run", settings=settings)
    assert status.failed == 0 and status.best.score > status.start.score
    with Run(tmp_path / "run") as run:
        programs = {program.id: program for program in run.store.programs()}
    heirs = [child for child in programs.values() if child.parent_id not in (None, status.start.id)]
    assert heirs and all(child.score > programs[child.parent_id].score - 1e-8 for child in heirs)
    (tmp_path / "alone.py").write_text(api.export(tmp_path / "run"))
    shutil.rmtree(tmp_path / "run")
    assert api.evaluate("packing", tmp_path / "alone.py", settings={"task.n": 40}).score == status.best.score


def test_the_optimiser_is_mutated_in_its_own_vocabulary_and_learns_nothing(tmp_path):
    settings = {"iterations": 3, "workers": 1, "task.n": 3, "starts": "optimiser", "search.operators": ["add"]}
    assert api.run("packing", tmp_path / "run", settings=settings).failed == 0
    with Run(tmp_path / "run") as run:
        _, *children = run.store.programs()
    assert len(children) == 3
    assert all(child.source.count("best = step(") > 1 and not child.state for child in children)
