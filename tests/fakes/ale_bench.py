"""Stands in for the official package, with its signatures and its rules for sessions and scores.

A program says how it fares in a comment: `// cases: 10 WRONG_ANSWER 30`. Calls are noted in the file $ALE_FAKE_LOG.
"""

import os
import re
from enum import Enum
from itertools import cycle, islice
from types import SimpleNamespace

PRECEDENCE = (
    "INTERNAL_ERROR WRONG_ANSWER RUNTIME_ERROR TIME_LIMIT_EXCEEDED MEMORY_LIMIT_EXCEEDED COMPILATION_ERROR ACCEPTED"
)
JudgeResult = Enum("JudgeResult", {name: name for name in PRECEDENCE.split()}, type=str)


class AleBenchError(Exception):
    pass


def note(line):
    with open(os.environ["ALE_FAKE_LOG"], "a") as log:  # noqa: PTH123
        print(line, file=log)


def start(problem_id, lite_version=False, use_same_time_scale=False, *, session_duration=None, num_workers=1):
    if os.environ.get("ALE_FAKE_BROKEN"):
        raise ConnectionError("no Docker daemon")
    assert session_duration > 240 * 3600
    note(f"start {problem_id} lite={lite_version} workers={num_workers}")
    return Session(problem_id)


class Session:
    def __init__(self, problem_id):
        self.problem_id, self.finished = problem_id, False

    def case_gen(self, seed=0, gen_kwargs=None):
        return [f"input {each}" for each in seed] if isinstance(seed, list) else f"input {seed}"

    def case_eval(
        self,
        input_str,
        code,
        code_language,
        judge_version=None,
        time_limit=None,
        memory_limit=None,
        skip_local_visualization=False,
    ):
        assert skip_local_visualization
        note(f"case_eval {len(input_str)} {code_language} {judge_version} {time_limit}")
        return self._run(code, len(input_str), True)

    def private_eval(self, code, code_language, judge_version=None):
        result = self._run(code, 6, self.problem_id in ("ahc008", "ahc011", "ahc016", "ahc025", "ahc027"))
        self.finished = True
        return result, 17, 2345

    def close(self):
        self.finished = True

    def _run(self, code, count, allow_score_non_ac):
        if self.finished:
            raise AleBenchError("The session is finished.")
        said = ["COMPILATION_ERROR"] if "# EVOLVE" in code else re.search(r"// cases: (.*)", code)[1].split()
        if said == ["BINARY"]:
            b"\xff".decode()
        cases = [
            SimpleNamespace(
                judge_result=JudgeResult("ACCEPTED" if word.isdigit() else word),
                absolute_score=int(word) if word.isdigit() else 0,
                message="" if word.isdigit() else "the judge's words",
                error_str=None,
                execution_time=0.5,
            )
            for word in islice(cycle(said), count)
        ]
        overall = next(verdict for verdict in JudgeResult if any(case.judge_result is verdict for case in cases))
        return SimpleNamespace(case_results=cases, overall_judge_result=overall, allow_score_non_ac=allow_score_non_ac)
