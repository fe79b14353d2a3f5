"""The official judge: the `ale_bench` package, which compiles and runs programs in Docker containers of its own."""

import importlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import psutil

from benchmarks.ale.problem import Problem
from benchmarks.ale.verdicts import Verdict, grade
from evolve.api import Check, Fault, Result, Status, taking_turns

_LANGUAGE = {"code_language": "cpp20", "judge_version": "202301"}
_A_YEAR = 365 * 24 * 3600
"""The length of our sessions. By default one lasts only as long as its contest did, which may be four hours."""
_CALLS_PER_SESSION = 25
"""A session is replaced after this many calls, because it keeps every call's inputs in memory."""
_NOT_TEXT = Result.failure("invalid", "it printed bytes that are not UTF-8, which ale_bench cannot read")
_STATUSES: dict[str, Status] = {"ACCEPTED": "ok", "WRONG_ANSWER": "invalid", "TIME_LIMIT_EXCEEDED": "timeout"}


def check_package() -> Check:
    if find_spec("ale_bench"):
        return Check("ale_bench", True, "installed, so it judges the ALE tasks")
    return Check("ale_bench", None, "not installed; see https://github.com/SakanaAI/ALE-Bench for it and its images")


def private_duration(problem: Problem) -> str:
    """Starts a session, which shows that the package works, and says how long the closing evaluation may take."""
    with _errors_as_faults(), closing(_start(problem.name, lite=True)):
        minutes = problem.private_cases * problem.time_limit / _cores() / 60
    return (
        f"After the search, a private evaluation of the start and of the best takes up to {minutes:.0f} minutes each."
    )


class PublicJudge:
    """Judges many programs in one session, since starting a session builds its tools. The package closes it at exit."""

    def __init__(self, problem: Problem, cases: int, time_limit: float) -> None:
        self._problem = problem
        self._seeds = list(range(cases))
        self._time_limit = time_limit
        self._session: Any = None
        self._inputs: list[str] = []
        self._calls = 0

    def judge(self, source: str) -> Result:
        """Judges a program on generated cases, as other harnesses do: a lite session has only five public seeds."""
        result = self._evaluate(source, self._seeds)
        if result is None:
            return _NOT_TEXT
        return _grade(self._problem, result, f"ale_bench, public seeds, {self._time_limit:g} s each")

    def verdicts(self, source: str, seeds: Sequence[int]) -> Iterator[Verdict]:
        """Returns the verdict on the case of each seed."""
        result = self._evaluate(source, list(seeds))
        return _verdicts(result) if result else (Verdict(_NOT_TEXT.status, message=_NOT_TEXT.message) for _ in seeds)

    def _evaluate(self, source: str, seeds: list[int]) -> Any:
        """Returns the package's result, or None if the program's output was not text."""
        with _errors_as_faults():
            if self._calls % _CALLS_PER_SESSION == 0:
                if self._session:
                    self._session.close()
                self._session = _start(self._problem.name, lite=True)
                self._inputs = self._inputs or self._session.case_gen(seed=self._seeds)
            self._calls += 1
            inputs = self._inputs if seeds == self._seeds else self._session.case_gen(seed=seeds)
            try:
                return self._session.case_eval(
                    input_str=inputs,
                    code=source,
                    time_limit=self._time_limit,
                    skip_local_visualization=True,
                    **_LANGUAGE,
                )
            except UnicodeDecodeError:
                return None


def judge_privately(problem: Problem, source: str) -> Result:
    """Judges a program on the contest's whole final test. A session allows that only once, so it gets a new one."""
    with (
        taking_turns("ale_bench's private cases"),  # since each evaluation takes all the cores
        _errors_as_faults(),
        closing(_start(problem.name, lite=False, workers=_cores())) as session,
    ):
        try:
            result, rank, performance = session.private_eval(code=source, **_LANGUAGE)
        except UnicodeDecodeError:
            return _NOT_TEXT
    graded = _grade(problem, result, "ale_bench, private seeds")
    standing = {"rank": int(rank), "performance": int(performance)}
    message = f"{graded.message}; rank {rank}, performance {performance}"
    return replace(graded, metrics=graded.metrics | standing, message=message)


def _start(name: str, *, lite: bool, workers: int = 1) -> Any:
    package = importlib.import_module("ale_bench")
    return package.start(problem_id=name, lite_version=lite, session_duration=_A_YEAR, num_workers=workers)


def _cores() -> int:
    """Programs watch the clock, so two must not share a physical core. A worker's own pinning does not bind Docker."""
    return psutil.cpu_count(logical=False) or 1


def _grade(problem: Problem, result: Any, judge: str) -> Result:
    if result.overall_judge_result == "COMPILATION_ERROR":
        return Result("invalid", message="it does not compile", feedback=result.case_results[0].message[:3000])
    return grade(problem, _verdicts(result), forgiving=result.allow_score_non_ac, judge=judge)


def _verdicts(result: Any) -> Iterator[Verdict]:
    if result.overall_judge_result == "INTERNAL_ERROR":
        raise Fault("ale_bench reported an internal error; is Docker short of memory or disk?")
    return (
        Verdict(
            _STATUSES.get(case.judge_result.value, "error"),
            case.absolute_score,
            case.execution_time,
            f"{case.judge_result.value} {case.message[:300]} {(case.error_str or '')[-300:]}".strip(),
        )
        for case in result.case_results
    )


@contextmanager
def _errors_as_faults() -> Iterator[None]:
    """Turns an exception into a `Fault`: it comes from the set-up, since a program's mistakes come back as verdicts."""
    try:
        yield
    except Exception as error:
        remedy = "fix its set-up, or use --set task.judge=builtin"
        raise Fault(f"ale_bench failed with {type(error).__name__}: {error}; {remedy}") from error
