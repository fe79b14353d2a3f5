"""Our own judge, which needs only a compiler. Its cases follow the contest's distribution, but are not its cases."""

import json
import re
import shutil
from collections.abc import Iterator, Sequence
from functools import lru_cache
from random import Random

from benchmarks.ale import runner
from benchmarks.ale.answers import WrongAnswer
from benchmarks.ale.problem import Problem, load
from benchmarks.ale.verdicts import Verdict, grade
from evolve.api import Check, Fault, Result
from evolve.sandbox import Caps, Died, Overtime, Profile, Sandbox

_COMPILER = Profile(f"{runner.__name__}:compile_source", hidden=("benchmarks",), subprocesses=True, caps=Caps(2048))
_PROGRAM = Profile(
    f"{runner.__name__}:execute", hidden=("benchmarks",), subprocesses=True, caps=Caps(1024, processes=1)
)
_COMMENT = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_COMPILE_SECONDS = 60
_SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"


def check_compiler(compiler: str = "g++") -> Check:
    if found := shutil.which(compiler, path=_SYSTEM_PATH):
        return Check("C++", True, f"{found}, for the built-in ALE judge")
    remedy = "install it (`apt install g++`), or name another in task.compiler"
    return Check("C++", None, f"the built-in ALE judge finds no {compiler} in {_SYSTEM_PATH}; {remedy}")


def judge(
    problem: Problem, source: str, sandbox: Sandbox, *, compiler: str, cases: int, time_limit: float, private: bool
) -> Result:
    """Compiles a program and runs it on the cases. As in the contests, one rejected case forfeits a private score."""
    built = build(source, compiler, sandbox)
    if isinstance(built, Result):
        return built
    inputs = (instance(problem.name, seed, private) for seed in range(cases))
    judged = (run_case(problem, built, case, time_limit, sandbox) for case in inputs)
    label = f"built-in judge, {'held-back' if private else 'public'} local instances, {time_limit:g} s each"
    return grade(problem, judged, forgiving=not private, judge=label)


def verdicts(
    problem: Problem, source: str, seeds: Sequence[int], *, sandbox: Sandbox, compiler: str, time_limit: float
) -> Iterator[Verdict]:
    """Yields the verdict on the case of each seed, and runs no case until it is asked for."""
    built = build(source, compiler, sandbox)
    for seed in seeds:
        if isinstance(built, Result):
            yield Verdict(built.status, message=built.message)
        else:
            yield run_case(problem, built, instance(problem.name, seed), time_limit, sandbox)


@lru_cache(maxsize=256)
def instance(name: str, seed: int, private: bool = False) -> str:
    return str(load(name).rules.generate(Random(f"{name} {'private' if private else 'public'} {seed}")))


def build(source: str, compiler: str, sandbox: Sandbox) -> bytes | Result:
    """Returns the compiled executable, or a failed result that says why there is none."""
    with sandbox.spawn(_COMPILER) as process:
        try:
            reply = process.ask(json.dumps([compiler, source]).encode(), _COMPILE_SECONDS * 1_000_000)
        except Overtime:
            return Result.failure("timeout", f"compiling took over {_COMPILE_SECONDS} s")
        except Died as death:
            return Result.failure("error", f"compiling failed: {process.describe_death(death)}")
    if reply == runner.NO_COMPILER:
        raise Fault(f"there is no {compiler} where candidates run; install it there, or name another in task.compiler")
    if reply.startswith(runner.COMPILED):
        return reply[1:]
    diagnostics = reply[1:].decode(errors="replace")
    first = next((line for line in diagnostics.splitlines() if "error" in line), "")
    return Result("invalid", message=f"it does not compile: {first[:300]}", feedback=diagnostics[:3000])


def run_case(problem: Problem, executable: bytes, case: str, time_limit: float, sandbox: Sandbox) -> Verdict:
    """Runs the executable on one case, in a new sandboxed process, so that nothing carries over between cases."""
    with sandbox.spawn(_PROGRAM) as process:

        def solver(text: str, *, last: bool = True) -> list[str]:
            while True:
                output = process.talk(text.encode(), round(time_limit * 1e6), last=last).decode("ascii", "replace")
                words = (_COMMENT.sub("", output) if problem.allows_comments else output).split()
                if words or last or not (output and problem.allows_comments):
                    return words
                text = ""

        try:
            process.ask(executable, _COMPILE_SECONDS * 1_000_000)
            process.reset_clock()
            return Verdict("ok", problem.rules.play(case, solver), process.used / 1e6)
        except WrongAnswer as error:
            return Verdict("invalid", 0, process.used / 1e6, f"wrong answer: {error}")
        except Overtime:
            return Verdict("timeout", 0, time_limit, f"it passed the time limit of {time_limit:g} s")
        except Died as death:
            return Verdict("error", 0, process.used / 1e6, process.describe_death(death))
