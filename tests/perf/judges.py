"""What the benchmarks' judges add to the running time of their starting programs, on a worker."""

import asyncio
import time

from benchmarks.ale import builtin, problem
from evolve.execution.executor import Executor
from evolve.records import Job
from evolve.tasks.registry import load_task
from tests.perf.measure import Figure

CASES = 5


def packing_overhead(sandbox):
    task = load_task("packing", {})
    jobs = [Job("packing", task.starts()["optimiser"], {}, seed) for seed in range(CASES + 1)]
    task.evaluate(jobs.pop(), sandbox)  # starts the fork server
    began = time.perf_counter()
    own = sum(task.evaluate(job, sandbox).metrics["eval_time"] for job in jobs)
    return (time.perf_counter() - began) / own - 1


def ale_overhead(sandbox, name):
    """Returns the share that the judge adds. It includes generating the cases, which a worker does only once."""
    found = problem.load(name)
    executable = builtin.build(found.text("initial_program.cpp"), "g++", sandbox)
    builtin.run_case(found, executable, builtin.instance(name, CASES), found.time_limit, sandbox)
    began = time.perf_counter()
    cases = (builtin.instance(name, seed) for seed in range(CASES))
    verdicts = [builtin.run_case(found, executable, case, found.time_limit, sandbox) for case in cases]
    assert all(verdict.status == "ok" for verdict in verdicts)
    return (time.perf_counter() - began) / sum(verdict.seconds for verdict in verdicts) - 1


def judges():
    work = {"packing": (packing_overhead,)}
    work |= {name: (ale_overhead, name) for name in problem.NAMES if problem.load(name).rules}
    for name, call in work.items():
        with Executor(1) as executor:
            added = asyncio.run(executor.run(*call))
        yield Figure(f"the judge of {name}", f"adds {added:.1%}", "10%", added < 0.1)
