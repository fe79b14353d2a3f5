"""What the peers' folders expect: imports from above, scripts with flags, the peers' own packages, and advice."""

import shutil
import subprocess
import sys

import pytest

from evolve import api
from evolve.errors import Fault
from evolve.launch.configure import configure
from evolve.tasks.registry import load_task
from tests.helpers import rewrite, task_folder

FROM_ABOVE = """
    import os, runpy, sys
    sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    from common import K
    def evaluate(path): return K + runpy.run_path(path)["x"]
"""


def judge(folder, **settings):
    return api.evaluate(folder, "initial_program.py", settings={"task": settings})


def write(folder, **files):
    return task_folder(folder, None, None, **files)


def test_only_the_imported_files_come_from_the_folder_above(tmp_path):
    package = {"lib/__init___py": "", "lib/a_py": "from .b import K", "lib/b_py": "from own import K", "lib/c_py": ""}
    write(tmp_path, common_py="from lib.a import K", unused_py="x = 5", **package)
    task = task_folder(tmp_path / "task", FROM_ABOVE, own_py="K = 10")
    assert judge(task).score == 11
    names = configure(task, None, {}, print).task["parent_files"]
    assert list(names) == ["common.py", "lib/__init__.py", "lib/a.py", "lib/b.py"]
    task_folder(task, FROM_ABOVE, f"x = len(open({str(tmp_path / 'unused.py')!r}).read())")
    assert "PermissionError" in judge(task).message


def test_files_from_above_are_part_of_the_judge_and_of_the_runs_copy(lab, tmp_path, own_cache):
    suite = write(tmp_path / "suite", common_py="K = 10")
    lab.task = task_folder(suite / "task", FROM_ABOVE)
    assert lab.run(rewrite("x = 2")).best.score == 12
    write(suite, common_py="K = 20")
    with pytest.raises(api.UserError, match=r"\.\./common.py was edited"):
        api.resume(lab.path)
    shutil.rmtree(suite)
    lab.step(rewrite("x = 3"))
    assert lab.programs[-1].score == 13


def test_nothing_comes_unasked_from_the_home_folder_or_through_a_link(tmp_path, monkeypatch):
    task = task_folder(write(tmp_path, common_py="K = 10") / "task", FROM_ABOVE)
    linked = task_folder(tmp_path / "suite/task", FROM_ABOVE)
    (tmp_path / "suite/common.py").symlink_to(tmp_path / "common.py")
    assert "parent_files" not in configure(linked, None, {}, print).task
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(api.UserError, match=r"add --set task.parent_files=common.py"):
        judge(task)
    assert judge(task, parent_files="common.py").score == 11
    with pytest.raises(api.UserError, match="parent_files"):
        judge(task, parent_files="../common.py")
    with pytest.raises(api.UserError, match="if you trust it"):
        judge(write(task, config_yaml="task: {parent_files: [common.py]}"))


def test_a_readable_folder_above_gives_its_modules_and_their_data(tmp_path):
    write(tmp_path, common_py="K = int(open(__file__.replace('common.py', 'k.txt')).read())", k_txt="7")
    assert judge(task_folder(tmp_path / "task", FROM_ABOVE), readable=[str(tmp_path)]).score == 8
    with pytest.raises(api.UserError, match=f"task.readable={tmp_path}$"):
        judge(task_folder(tmp_path / "deeper/task", FROM_ABOVE))


SCRIPT = """
import argparse, json, runpy, sys
def evaluate(program_path, results_dir, factor):
    json.dump({"combined_score": factor * runpy.run_path(program_path)["x"]}, open(results_dir + "/metrics.json", "w"))
    json.dump({"correct": True}, open(results_dir + "/correct.json", "w"))
def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--program_path", required=True)
    parser.add_argument("--results_dir", required=True)
    parser.add_argument("--factor", default=3)
    evaluate(**vars(parser.parse_args()))
"""


@pytest.mark.parametrize(
    ("ending", "score", "message"),
    [
        ("if __name__ == '__main__': sys.exit(main())", 3, ""),
        ("main()", 3, ""),
        ("main(); sys.exit(4)", None, "exited with 4"),
        ("", None, "did not write both"),
    ],
)
def test_shinkas_script_runs_with_its_flags(tmp_path, ending, score, message):
    stale = {"evaluation_results/metrics_json": '{"combined_score": 9}', "evaluation_results/correct_json": "{}"}
    result = judge(task_folder(tmp_path, None, evaluate_py=SCRIPT + ending, **stale))
    assert result.score == score and message in result.message


@pytest.mark.parametrize(
    "files",
    [
        {"run_evo_py": "text = 'Pack 26 circles.'\nraise SystemExit\nConfig(task_sys_msg=text)"},
        {"run_evo_py": "N = 26\nA = f'Pack {N} '\nA += 'circles.'\ndef f(): c['evo']['task_sys_msg'] = A + more()"},
        {"run_evo_py": "c = {'task_sys_msg': (HERE / 'p.md').read_text().strip()}", "p_md": "Pack 26 circles.\n"},
        {"run_evo_py": "task_sys_msg = (", "shinka_yaml": "evo_config: {task_sys_msg: Pack 26 circles.}"},
        {"config_yaml": "evo_config: {task_sys_msg: Pack 26 circles.}\ndb_config: {num_islands: 2}"},
    ],
)
def test_shinkas_statement_is_read_without_running_anything(tmp_path, files):
    assert configure(task_folder(tmp_path, **files), None, {}, print).task["brief"] == "Pack 26 circles."
    assert configure(tmp_path, None, {"task.brief": "Mine."}, print).task["brief"] == "Mine."


def test_shinkas_statement_reaches_the_prompt(lab):
    task_folder(lab.task, run_evo_py="Config(task_sys_msg='Pack 26 circles.')")
    lab.run(rewrite("x = 2"))
    assert "Pack 26 circles." in lab.model.prompts[0]


@pytest.mark.parametrize(
    ("body", "score", "message"), [("seed", 6, ""), ("-seed", None, "negative"), ("1 / 0", None, "ZeroDivisionError")]
)
def test_shinkas_helper_works_without_shinka(tmp_path, body, score, message):
    evaluator = """
        from shinka.core import run_shinka_eval
        def main(program_path, results_dir):
            run_shinka_eval(program_path, results_dir, "f", 3, validate_fn=lambda x: (x > 0, "negative"), run_workers=2,
                            aggregate_metrics_fn=lambda xs: {"combined_score": sum(xs), "extra_data": object()})
    """
    result = judge(task_folder(tmp_path, evaluator, f"def f(seed): return {body}"))
    assert result.score == score and message in result.message


@pytest.mark.parametrize("own_python", [False, True])
def test_the_stand_ins_are_whole_and_reach_other_processes(tmp_path, own_python):
    evaluator = """
        import multiprocessing, subprocess, sys
        from openevolve.evaluation_result import EvaluationResult
        def inner(): return EvaluationResult({"a": 1}, {"text": "é", "bytes": b"123"})
        def evaluate(path):
            subprocess.run([sys.executable, "-c", "from skydiscover.evaluation import EvaluationResult"], check=True)
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                result = pool.apply(inner)
            assert result.has_artifacts() and result.get_artifact_keys() == ["text", "bytes"]
            assert result.to_dict() == {"a": 1} and result.get_artifact_size("absent") == 0
            return result.get_total_artifact_size()
    """
    if own_python:
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    result = judge(task_folder(tmp_path / "task", evaluator), python=str(tmp_path / "venv") if own_python else None)
    assert result.score == 5, result.message


def test_installed_peers_stay_whole(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    installed = {
        "openevolve/__init___py": "from openevolve.config import A",
        "openevolve/config_py": "A = 1",
        "skydiscover/__init___py": "",
        "skydiscover/evaluation/__init___py": "B = 10",
        "shinka/__init___py": "",
        "shinka/core_py": "run_shinka_eval = 100",
    }
    write(next(tmp_path.glob("venv/lib/*/site-packages")), **installed)
    evaluator = """
        from openevolve import A, EvaluationResult
        from skydiscover.evaluation import B
        from shinka.core import run_shinka_eval
        def evaluate(path): return EvaluationResult({"combined_score": A + B + run_shinka_eval})
    """
    assert judge(task_folder(tmp_path / "task", evaluator), python=str(tmp_path / "venv")).score == 111


def test_a_folder_that_lacks_a_package_names_our_own_task(tmp_path):
    with pytest.raises(api.UserError, match=r"(?s)No module named 'nowhere'.*evolve run ale:ahc039"):
        judge(task_folder(tmp_path / "ahc039", "import nowhere"))


@pytest.mark.parametrize("name", ["trimul", "grayscale"])
def test_a_folder_that_lacks_a_gpu_says_so_and_has_no_score(tmp_path, name):
    evaluator = """
        from openevolve.evaluation_result import EvaluationResult
        def evaluate_stage1(path): return 0.5
        def evaluate_stage2(path):
            return EvaluationResult({"combined_score": 0.0}, {"error": "Found no NVIDIA driver"}).to_dict()
    """
    result = judge(task_folder(tmp_path / name, evaluator))
    assert result.score is None and "task.gpu=true" in result.message
    assert ("evolve run" in result.message) == (name == "trimul")


def test_a_problem_that_skydiscover_would_fetch_is_pointed_out(tmp_path):
    said = []
    task_folder(tmp_path, config_yaml="max_iterations: 3\nbenchmark: {enabled: true, resolver: some.module}")
    configure(tmp_path, None, {}, said.append)
    assert "fetch the problem" in said[0]


def test_a_folder_with_no_start_that_cannot_work_stops_with_the_cause(lab):
    (lab.task / "initial_program.py").unlink(missing_ok=True)
    task_folder(lab.task, "def evaluate(path): return {'combined_score': -100.0, 'error': 'Failed to download'}", None)
    with pytest.raises(Fault, match="Failed to download"):
        lab.run(*(rewrite(f"x = {x}") for x in range(40)))
    assert len(lab.programs) < 40


PRINTS_ITS_CRASHES = """
    import runpy, traceback
    def evaluate(path):
        try:
            return runpy.run_path(path)["x"]
        except Exception:
            traceback.print_exc()
            print("hidden accuracy: 0.77")
            return {}
"""


@pytest.mark.parametrize("start", ["x = 1 / 0", "f = lambda n: g(n)\ng = lambda n: f(n - 1) if n else 1 / n\nf(50)"])
def test_a_crash_that_is_only_printed_beside_a_zero_is_a_failure(tmp_path, start):
    result = judge(task_folder(tmp_path, PRINTS_ITS_CRASHES.format(0.0), start))
    assert result.status == "error" and result.message.endswith("ZeroDivisionError: division by zero")
    assert "evolved_program.py" in result.feedback and "0.77" not in result.feedback


@pytest.mark.parametrize(("start", "score"), [("x = 1 / 0", 0.5), ("x = 1 / 0", -2), ("x = 0; print('Error: x')", 0)])
def test_other_scores_stand_whatever_is_printed(tmp_path, start, score):
    assert judge(task_folder(tmp_path, PRINTS_ITS_CRASHES.format(score), start)).score == score


def test_a_refusal_that_is_only_printed_is_explained(tmp_path):
    evaluator = f"""
        def evaluate(path):
            try:
                open({str(write(tmp_path, data_txt="7") / "data.txt")!r})
            except OSError as error:
                print("trial 1:", error)
            return {{"combined_score": 0, "error": "all trials failed"}}
    """
    assert "data.txt; add it to task.readable" in judge(task_folder(tmp_path / "task", evaluator)).message


def test_a_folder_as_the_candidate_is_kept_apart_from_the_tasks_own_evolved_program(tmp_path):
    evaluator = """
        import os
        def evaluate(path): return len(os.listdir(path)) + int(open("evolved_program/a.txt").read())
    """
    files = {"initial_program/a_txt": "1", "evolved_program/a_txt": "10", "evolved_program/b_txt": ""}
    assert api.evaluate(task_folder(tmp_path, evaluator, None, **files), "initial_program").score == 11


def test_an_evaluator_that_wants_one_file_says_so_of_a_folder(tmp_path):
    evaluator = "def evaluate(path): return int(open(path).read())"
    task = task_folder(tmp_path, evaluator, None, **{"initial_program/a_txt": "1"})
    assert "one file, such as initial_program.txt" in api.evaluate(task, "initial_program").message
    write(tmp_path, initial_program_txt="7")
    assert api.evaluate(task, "initial_program.txt").score == 7


def test_an_evaluator_that_needs_the_files_of_its_image_names_docker(tmp_path):
    task = task_folder(tmp_path, "open('/benchmark/cases.json')", Dockerfile="", evaluate_sh="")
    with pytest.raises(api.UserError, match="add --sandbox docker"):
        judge(task)


def test_an_evaluator_that_looks_in_the_home_folder_is_told_how(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(write(tmp_path / "home", **{"suite/k_txt": "7"})))
    evaluator = """
        import pathlib, runpy
        def evaluate(path): return int((pathlib.Path.home() / "suite/k.txt").read_text()) + runpy.run_path(path)["x"]
    """
    task, said = task_folder(tmp_path / "task", evaluator), []
    load_task(str(task), {}).prepare(said.append)
    assert "--set task.env=HOME --set task.readable=FOLDER" in said[0]
    shown = {"env": "HOME", "readable": "~/suite"}
    assert judge(task, **shown).score == 8
    assert "evolved_program.py, line 1" in judge(task_folder(task, evaluator, "1 / 0"), **shown).message


def test_a_folder_that_is_packed_into_a_file_of_another_kind_can_be_the_start(tmp_path):
    files = {"initial_program/a_py": "x = 1", "packed_txt": "a.py: x = 1"}
    task = task_folder(tmp_path, "def evaluate(path): return len(open(path).read())", None, **files)
    assert api.evaluate(task, task / "packed.txt").score == 11
    with pytest.raises(api.UserError, match="give the whole folder"):
        api.evaluate(task, task / "initial_program/a.py")
