"""`multiprocessing` under each start method, and handing the channel over, also in a Python without this package."""

import sys
from dataclasses import replace

import pytest

from evolve.sandbox import Died, Overtime
from tests.evolve.sandbox.programs import FOLDER_TASK, SYSTEM_PYTHON, needs, shell
from tests.sandboxed_code import attempt, run

WORK = """
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

def report(queue, lock, number):
    number.value += 1
    queue.put(lock.acquire(block=False))

def main(method):
    context = multiprocessing.get_context(method)
    queue, lock, number = context.Queue(), context.Lock(), context.Value("i", 6)
    with lock:
        child = context.Process(target=report, args=(queue, lock, number))
        child.start()
        taken = queue.get()
        child.join()
    with context.Pool(1) as pool, ProcessPoolExecutor(1, context) as executor:
        return taken, number.value, pool.map(abs, [-1, -2]), executor.submit(abs, -3).result()

if __name__ == "__main__":
    print(main("forkserver"))
"""
WORKED = "(False, 7, [1, 2], 3)"
REVERSING = """
import sys, time
incoming, outgoing = open(int(sys.argv[-2]), "rb"), open(int(sys.argv[-1]), "wb", buffering=0)
while True:
    header = incoming.read(4)
    request = incoming.read(int.from_bytes(header, "big"))
    if request == b"sleep":
        time.sleep(60)
    outgoing.write(header + request[::-1])
"""


def hand_over_at_once(channel):
    channel.hand_over([SYSTEM_PYTHON, "-c", REVERSING])


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_candidate_can_use_each_start_method(sandbox, method):
    code = f"open('work.py', 'w').write({WORK!r}); sys.path.insert(0, ''); import work; result = work.main({method!r})"
    with sandbox.spawn(FOLDER_TASK) as process:
        assert run(process, code, seconds=60) == WORKED
    assert process.output == ""


@pytest.mark.parametrize("python", [sys.executable, pytest.param(SYSTEM_PYTHON, marks=needs("python3"))])
def test_so_can_a_python_that_it_starts(sandbox, python):
    assert shell(sandbox, f"{python} work.py", {"work.py": WORK}) == WORKED


def test_the_machines_shared_memory_stays_closed(sandbox):
    assert attempt(sandbox, "os.listdir('/dev/shm')", FOLDER_TASK).startswith("PermissionError")


def test_an_environments_own_sitecustomize_still_runs(sandbox):
    command = "PYTHONPATH=$PYTHONPATH:own python -c pass"
    assert shell(sandbox, command, {"own/sitecustomize.py": "print('ran')"}) == "ran"


@needs("python3")
def test_the_judge_goes_on_asking_and_timing_a_program_that_was_handed_the_channel(sandbox):
    with sandbox.spawn(replace(FOLDER_TASK, entry=f"{__name__}:hand_over_at_once")) as process:
        for request in (b"ab" * 100_000, b"second"):
            assert process.ask(request, 60_000_000) == request[::-1]
        with pytest.raises(Overtime):
            process.ask(b"sleep", process.used + 50_000)


def test_a_missing_or_failing_program_is_reported(sandbox):
    with sandbox.spawn(FOLDER_TASK) as process:
        assert "'/missing/python'" in run(process, "channel.hand_over(['/missing/python'])")
        with pytest.raises(Died, match="status 1"):
            run(process, "channel.hand_over(['false'])")


def test_a_candidate_does_not_inherit_the_fork_servers_handler_for_termination(sandbox):
    assert attempt(sandbox, "import signal; result = signal.getsignal(signal.SIGTERM).name", FOLDER_TASK) == "SIG_DFL"
