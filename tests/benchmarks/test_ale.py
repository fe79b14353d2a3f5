"""The ALE tasks: on the built-in judge with a real compiler, and on a fake of the official one."""

import os
import re
import sys
from random import Random

import pytest
from scipy import stats

from benchmarks.ale import builtin, problem
from benchmarks.ale.builtin import check_compiler
from benchmarks.ale.official import _cores
from benchmarks.ale.verdicts import gain
from evolve import api
from evolve.records import Job
from evolve.source.marks import Genome
from evolve.tasks.registry import load_task, task_class
from tests.fakes import ale_bench
from tests.helpers import ROOT, command, command_json, rewrite

HEAD = "#include <cstdio>\n#include <cstdlib>\n#include <cstring>\n#include <poll.h>\n#include <unistd.h>\n"
WHOLE_SEA = 'puts("4 0 0 100000 0 100000 100000 0 100000");'

needs_compiler = pytest.mark.skipif(not check_compiler().ok, reason="needs g++")


def judge(sandbox, name, source, holdout=False, **settings):
    settings = {"judge": "builtin", "cases": 2, "time_limit": 0.3} | settings
    return load_task(f"ale:{name}", settings).evaluate(Job(name, source, settings, 0, holdout), sandbox)


def main(body):
    return f"{HEAD}int main() {{\n{body}\n}}\n"


def test_all_ten_ask_for_a_hundred_diffs_to_cpp():
    classes = [task_class(f"ale:{name}") for name in problem.NAMES]
    assert len(classes) == 10
    for found in classes:
        assert found.language.name == "cpp"
        assert found.defaults == {"iterations": 100, "prompt": {"edits": ["diff"]}, "task.confirm_cases": 50}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "low", "high"),
    [
        ("ahc008", 3e6, 7e7),
        ("ahc011", 7e5, 9e5),
        ("ahc015", 5e5, 1e6),
        ("ahc016", 5e6, 2.5e8),
        ("ahc025", -1e6, -1),
        ("ahc024", 1000, 2300),
        ("ahc026", 9000, 9700),
        ("ahc027", -4e7, -2e5),
        ("ahc039", 1500, 5000),
        ("ahc046", 1300, 1520),
    ],
)
@needs_compiler
def test_each_start_is_a_real_solver_with_constants_to_tune(sandbox, name, low, high):
    task = load_task(f"ale:{name}", {})
    source = task.starts()["default"]
    hurried = "#undef TIME_LIMIT_MS\n#define TIME_LIMIT_MS 500\n"  # a start's own margin is too small on a busy machine
    result = judge(sandbox, name, hurried + source, time_limit=1)
    assert low < result.score < high, result
    assert result.score == task.problem.sign * result.metrics["overall_absolute_score"] / 2
    assert result.metrics["rejected"] == 0 and "local instances" in result.message
    assert len(Genome(source, None, task.language).constants) == source.count("// tune") >= 5
    assert "TIME_LIMIT_MS" in task.brief() and name[3:] in task.brief()


@pytest.mark.parametrize("name", problem.NAMES)
def test_each_start_leaves_half_of_the_shortest_limit_for_a_busy_machine(name):
    source = problem.load(name).text("initial_program.cpp")
    share, margin = re.search(r"DEADLINE_MS = ([\d.]+) \* TIME_LIMIT_MS - (\d+)", source).groups()
    assert 0 < float(share) * 50 - int(margin) <= 25


@pytest.mark.slow
@needs_compiler
def test_the_start_of_ahc025_learns_from_weighings_of_many_items(sandbox):
    found, rng = problem.load("ahc025"), Random(1)
    case = "90 2 400\n" + " ".join(str(1 + round(rng.expovariate(1e-5))) for _ in range(90)) + "\n"
    executable = builtin.build(found.text("initial_program.cpp"), "g++", sandbox)
    assert 0 < builtin.run_case(found, executable, case, 10, sandbox).score < 3e6  # groups by chance score about 5e7


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ("return oops;", "invalid", "does not compile: Main.cpp:7:8: error"),
        ("for (volatile int i = 0;; i = i + 1) {}", "timeout", "time limit of 0.3 s"),
        ("sleep(60);", "timeout", "time limit"),
        ("fclose(stdout); sleep(60);", "timeout", "time limit"),
        ('puts("Score = 0");', "invalid", "wrong answer"),
        ("", "invalid", "0 moves"),
        ('fputs("my last words", stderr); return 3;', "error", "status 3\nIts output ended: my last words"),
        ("abort();", "error", "Aborted"),
        ("volatile char* p = (char*)malloc(2000u << 20); p[0] = 1;", "error", "Segmentation"),
        ("if (fork()) sleep(60); else sleep(60);", "error", "cap of 1 processes"),
        ("static char text[1 << 20]; for (;;) write(1, text, sizeof text);", "error", "16 MB of output"),
    ],
)
@needs_compiler
def test_these_get_no_score_where_less_is_better(sandbox, body, status, words):
    result = judge(sandbox, "ahc027", main(body), time_limit=0.3 if status == "timeout" else 20)
    assert (result.status, result.score) == (status, None)
    assert words in result.message


@needs_compiler
def test_neither_the_compiler_nor_the_program_reads_the_users_files(sandbox, tmp_path):
    secret = tmp_path / "secret.h"
    secret.write_text("dummy")
    assert "Permission denied" in judge(sandbox, "ahc039", f'#include "{secret}"').message
    assert judge(sandbox, "ahc039", main(f'if (!fopen("{secret}", "r")) {WHOLE_SEA}')).score == 1


@needs_compiler
def test_a_rejected_case_counts_as_nothing_in_public_and_forfeits_a_private_score(sandbox):
    picky = main(f'int n, x; scanf("%d %d", &n, &x); if (x % 2 == 0) {WHOLE_SEA}')
    result = judge(sandbox, "ahc039", picky, cases=10)
    assert 0 < result.score == 1 - result.metrics["rejected"] / 10 < 1
    assert "no polygon" in result.feedback
    assert judge(sandbox, "ahc039", picky, holdout=True, private_cases=10).score is None


@needs_compiler
def test_a_program_may_print_before_it_reads_and_recurse_deeply(sandbox):
    body = f"""
    for (int i = 0; i < 9000; i++) {WHOLE_SEA}
    volatile char deep[50 << 20];
    deep[0] = TIME_LIMIT_MS != 5000;
    while (getchar() != EOF) {{}}
    return deep[0];"""
    assert judge(sandbox, "ahc039", f"# EVOLVE-BLOCK-START\n{main(body)}# EVOLVE-BLOCK-END", time_limit=5).score == 1


@needs_compiler
def test_an_interactive_program_cannot_see_ahead(sandbox):
    body = """
    char line[999];
    for (int turn = 0; turn < TURNS; turn++) {
        int size = read(0, line, sizeof line), ends = 0;
        for (int i = 0; i < size; i++) ends += line[i] == '\\n';
        pollfd input{0, POLLIN};
        if (ends != 1 + !turn || poll(&input, 1, turn < 5 ? 5 : 0)) return 1;
        write(1, "F\\r\\n", 3);
    }"""
    assert judge(sandbox, "ahc015", main(body.replace("TURNS", "99")), time_limit=5).score > 0
    assert "wrong answer" in judge(sandbox, "ahc015", main(body.replace("TURNS", "98")), time_limit=5).message


def test_the_paired_interval_is_students():
    ours, theirs = [5, 9, 4, 8], [7, 10, 9, 8]
    found = gain(problem.load("ahc027"), ours, theirs)
    assert (found.mean, found.low, found.high) == pytest.approx(
        (2, *stats.ttest_rel(theirs, ours).confidence_interval())
    )


@pytest.mark.slow
@needs_compiler
def test_a_private_evaluation_beside_a_reference(tmp_path):
    (tmp_path / "idle.cpp").write_text(main(""))
    flags = ("--set", "task.private_cases=3", "--set", "task.time_limit=0.3")
    ours, idle = command_json("evolve-bench", "private", "ale:ahc046", "default", tmp_path / "idle.cpp", *flags)
    assert (idle["score"], idle["rank"], ours["lead"]) == (3, None, None)
    assert idle["lead"]["low"] < idle["lead"]["mean"] == pytest.approx(ours["mean_score"] - 1)
    assert "held-back local instances" in ours["message"]


@pytest.mark.slow
@needs_compiler
def test_a_study_rates_on_the_held_out_cases(tmp_path):
    settings = "iterations: 0, workers: 1, task.cases: 1, task.private_cases: 2, task.time_limit: 0.5"
    file = tmp_path / "study.yaml"
    file.write_text(f"task: ale:ahc039\nseeds: 1\narms: {{a: {{{settings}}}}}")
    [row] = api.study(file, tmp_path / "out").arms
    best = api.status(tmp_path / "out/a-seed0").best
    assert row.rating.mean == best.holdout.score != best.score


@pytest.mark.parametrize(
    "declaration",
    [
        "const double TIME_LIMIT_MS = 7;",
        "int first = 1, TIME_LIMIT_MS{7};",
        "enum { TIME_LIMIT_MS = 7 };",
        "long TIME_LIMIT_MS(7);",
        "#define TIME_LIMIT_MS 7",
        '// int TIME_LIMIT_MS = 1;\nauto s = "TIME_LIMIT_MS = 1"; int f() { return TIME_LIMIT_MS == 1; }',
    ],
)
@needs_compiler
def test_a_program_may_have_a_time_limit_of_its_own(sandbox, declaration):
    expected = 5000 if declaration.startswith("//") else 7
    source = f"{declaration}\n{main(f'if (TIME_LIMIT_MS == {expected}) {WHOLE_SEA}')}"
    assert judge(sandbox, "ahc039", source, cases=1, time_limit=5).score == 1


@needs_compiler
def test_comments_are_passed_over_where_the_contest_allows_them(sandbox):
    body = """
    char line[99];
    int count;
    scanf("%d %s", &count, line);
    puts("# hello\\n\\n4");
    while (count--) puts("000000\\n#v 1");
    while (fflush(stdout), scanf("%s", line) == 1) puts("0\\n# done");"""
    assert 0 < judge(sandbox, "ahc016", main(body), time_limit=5).score < 1e5


class TestOfficialJudge:
    @pytest.fixture(autouse=True)
    def fake(self, monkeypatch, tmp_path):
        monkeypatch.setenv("PYTHONPATH", f"{os.environ['PYTHONPATH']}:{ROOT / 'tests/fakes'}")
        monkeypatch.setenv("ALE_FAKE_LOG", str(tmp_path / "log"))
        monkeypatch.chdir(tmp_path)
        self.program = tmp_path / "a.cpp"

    @pytest.mark.parametrize(
        ("name", "cases", "status", "score"),
        [
            ("ahc039", "10 30", "ok", 20),
            ("ahc039", "10 WRONG_ANSWER", "ok", 5),
            ("ahc025", "10 30", "ok", -20),
            ("ahc025", "10 TIME_LIMIT_EXCEEDED", "timeout", None),
            ("ahc025", "10 0", "invalid", None),
            ("ahc027", "COMPILATION_ERROR", "invalid", None),
        ],
    )
    def test_fitness(self, sandbox, monkeypatch, name, cases, status, score):
        monkeypatch.setitem(sys.modules, "ale_bench", ale_bench)
        source = f"# EVOLVE-BLOCK-START\n// cases: {cases}\n# EVOLVE-BLOCK-END\n"
        result = judge(sandbox, name, source, judge="official", cases=50)
        assert (result.status, result.score) == (status, score)

    @pytest.mark.parametrize("holdout", [False, True])
    def test_output_that_is_not_text_is_the_programs_fault(self, sandbox, monkeypatch, holdout):
        monkeypatch.setitem(sys.modules, "ale_bench", ale_bench)
        result = judge(sandbox, "ahc039", "// cases: BINARY", holdout, judge="official")
        assert result.status == "invalid" and "not UTF-8" in result.message

    @pytest.mark.slow
    def test_its_own_failures_are_faults(self, monkeypatch):
        self.program.write_text("// cases: 10 INTERNAL_ERROR")
        assert "internal error" in command("evolve", "eval", "ale:ahc039", self.program, status=1).stderr
        monkeypatch.setenv("ALE_FAKE_BROKEN", "1")
        assert "no Docker daemon" in command("evolve", "eval", "ale:ahc039", self.program, status=1).stderr

    @pytest.mark.slow
    def test_a_private_evaluation_has_rank_and_performance(self, tmp_path):
        self.program.write_text("// cases: 10")
        (tmp_path / "b.cpp").write_text("// cases: 10 RUNTIME_ERROR")
        whole, broken = command_json("evolve-bench", "private", "ahc039", self.program, "b.cpp")
        assert (whole["score"], whole["rank"], whole["performance"]) == (60, 17, 2345)
        assert (broken["score"], broken["rank"]) == (None, 17)

    @pytest.mark.slow
    def test_a_run_ends_with_a_private_evaluation_on_all_cores(self, model, tmp_path):
        self.program.write_text("// cases: 1")
        model.reply_with(rewrite("// cases: 7\nint main() {}").replace("python", "cpp"))
        flags = ("--model", "m", "--base-url", model.url, "--iterations", 1, "--out", "run", "--start", self.program)
        done = command("evolve", "run", "ale:ahc016", *flags)
        best = api.status("run").best
        assert (best.score, best.holdout.metrics["performance"]) == (7, 2345)
        assert f"takes up to {2000 * 5 / 60 / _cores():.0f} minutes" in done.stderr
        calls = (tmp_path / "log").read_text().splitlines()
        assert "case_eval 50 cpp20 202301 5.0" in calls and calls[-1] == f"start ahc016 lite=False workers={_cores()}"
