"""The promises that both sandboxes keep. Every attempt is aimed at a file, socket or process that the test made."""

import os
import socket
import subprocess
import time
from dataclasses import replace

import psutil
import pytest

from evolve.sandbox import Died, Overtime, Sandbox
from tests.helpers import ROOT, gone, processes
from tests.sandboxed_code import MULTIPROCESS, SINGLE_PROCESS, attempt, run

REFUSED = ("PermissionError", "FileNotFoundError", "OSError")
either = pytest.mark.parametrize("profile", [SINGLE_PROCESS, MULTIPROCESS], ids=["single", "multiprocess"])


@pytest.fixture(scope="module", params=["landlock", pytest.param("docker", marks=pytest.mark.services)])
def sandbox(request):
    with Sandbox(request.param) as opened:
        yield opened


def seen_from_outside(process):
    """Returns the candidate's process, found by its working folder, since a container numbers its own."""
    name = f"mark-{os.urandom(8).hex()}"
    run(process, f"os.mkdir({name!r}); os.chdir({name!r})")
    # Another test's candidate may be nested past the longest path, which is an OSError.
    [found] = processes(lambda each: name in each.cwd(), unreadable=(psutil.Error, OSError))
    return found


@either
@pytest.mark.parametrize(
    "code",
    [
        "open(FILE).read()",
        "os.listdir(os.path.dirname(FILE))",
        "open(FILE, 'a')",
        "open(FILE + '.new', 'w')",
        "os.open(FILE, os.O_RDONLY | os.O_TRUNC)",
        "os.truncate(FILE, 0)",
        "os.unlink(FILE)",
        "os.rename(FILE, 'mine')",
        "os.link(FILE, 'mine')",
        "os.chmod(FILE, 0o777)",
        "os.chown(FILE, os.getuid(), -1)",
        "os.utime(FILE, (0, 0))",
        "os.setxattr(FILE, 'user.x', b'1')",
    ],
)
def test_the_users_files_are_out_of_reach(sandbox, profile, tmp_path, code):
    secret = tmp_path / "secret"
    secret.write_text("dummy")
    before = secret.stat()
    assert attempt(sandbox, f"FILE = {str(secret)!r}\n{code}", profile).startswith(REFUSED)
    assert (secret.stat(), secret.stat().st_ctime_ns, list(tmp_path.iterdir())) == (
        before,
        before.st_ctime_ns,
        [secret],
    )


def test_a_package_is_granted_without_its_checkout_and_read_only(sandbox):
    assert attempt(sandbox, "import othello; open(othello.__file__).read()") == "done"
    assert attempt(sandbox, "import othello; open(othello.__file__, 'a')").startswith(REFUSED)
    for path in ("pyproject.toml", "arena/judging/cascade.py"):
        for root in (repr(str(ROOT)), "os.path.dirname(othello.__path__[0])"):
            assert attempt(sandbox, f"import othello; open(os.path.join({root}, {path!r}))").startswith(REFUSED)


def test_a_hidden_package_is_unreadable_among_the_libraries(sandbox):
    hiding = replace(SINGLE_PROCESS, hidden=("yaml",))
    assert attempt(sandbox, "import yaml; result = yaml.safe_load('1')") == "1"
    assert attempt(sandbox, "import yaml; result = yaml.safe_load('1')", hiding).startswith(("Permission", "Attribute"))
    assert attempt(sandbox, "import click", hiding) == "done"


@either
def test_nothing_of_the_judge_is_inherited(sandbox, profile):
    with sandbox.spawn(profile), sandbox.spawn(profile) as process:
        assert "DUMMY_SECRET" not in run(process, "result = dict(os.environ)")
        assert run(process, f"open('/proc/{os.getpid()}/environ').read()").startswith(REFUSED)
        assert seen_from_outside(process).num_fds() == 5  # the standard three, and its own channel


@either
@pytest.mark.parametrize(
    "code",
    [
        "os.kill(os.getppid(), 0)",
        "open(f'/proc/{os.getppid()}/mem', 'r+b')",
        "open(f'/proc/{os.getppid()}/fd/2', 'w')",
        "open(f'/proc/{os.getppid()}/oom_score_adj', 'w')",
        "os.rename(os.getcwd(), os.getcwd() + '.moved')",
    ],
)
def test_its_supervisor_is_out_of_reach(sandbox, profile, code):
    assert attempt(sandbox, code, profile).startswith(REFUSED)


def test_one_candidates_leftovers_never_reach_the_next(sandbox):
    leaving = """
        sys.left = os.environ["LEFT"] = "behind"
        print("behind", flush=True)
        os.makedirs("deep/er"), open("deep/er/file", "w").close(), os.mkdir("closed", 0)
    """
    finding = "result = hasattr(sys, 'left'), 'LEFT' in os.environ, os.listdir()"
    with sandbox.spawn(MULTIPROCESS) as first, sandbox.spawn(MULTIPROCESS) as beside:
        assert run(first, leaving) == "done"
        assert run(beside, finding) == "(False, False, [])"
    with sandbox.spawn(MULTIPROCESS) as one, sandbox.spawn(MULTIPROCESS) as other:
        assert run(one, finding) == run(other, finding) == "(False, False, [])"
    assert (first.output, one.output, other.output) == ("behind\n", "", "")


@pytest.mark.slow
def test_the_clock_charges_thinking_and_sleeping_but_not_waiting_for_its_turn(sandbox):
    with sandbox.spawn(SINGLE_PROCESS) as process:
        run(process, "time.sleep(0.2)")
        assert process.used >= 150_000
        process.reset_clock()
        run(process, "while time.process_time() < 0.3: pass")
        assert process.used >= 200_000
        process.reset_clock()
        time.sleep(1)
        run(process, "pass")
        assert process.used < 500_000


def test_a_plain_program_is_talked_to_line_by_line(sandbox):
    with sandbox.spawn(MULTIPROCESS) as process:
        run(process, "channel.send(b''); channel.become('/bin/cat')")
        assert process.talk(b"one\ntwo\n", 20_000_000) == b"one\n"
        assert process.talk(b"three", 20_000_000, last=True) == b"two\nthree"


@either
@pytest.mark.parametrize(
    ("family", "kind"),
    [(socket.AF_INET, socket.SOCK_STREAM), (socket.AF_INET, socket.SOCK_DGRAM), (socket.AF_UNIX, socket.SOCK_DGRAM)],
)
def test_there_is_no_network(sandbox, profile, tmp_path, family, kind):
    with socket.socket(family, kind) as ours:
        ours.bind(("127.0.0.1", 0) if family == socket.AF_INET else str(tmp_path / "s"))
        for making in (f"socket.socket({int(family)}, {int(kind)})", "socket.socketpair(type=socket.SOCK_DGRAM)[0]"):
            assert attempt(sandbox, f"{making}.connect({ours.getsockname()!r})", profile).startswith("PermissionError")


@either
@pytest.mark.parametrize(
    "code",
    [
        "os.kill(PID, 9)",
        "os.setpriority(os.PRIO_PROCESS, PID, 19)",
        "os.sched_setaffinity(PID, {0})",
        "resource.prlimit(PID, resource.RLIMIT_NOFILE, (0, 0))",
        "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, PID)",
    ],
)
def test_other_processes_are_out_of_reach(sandbox, profile, code):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        assert attempt(sandbox, f"PID = {bystander.pid}\n{code}", profile).startswith(("Permission", "ProcessLookup"))
        assert bystander.poll() is None


@pytest.mark.parametrize(
    "code",
    [
        "os.fork()",
        "subprocess.run([sys.executable, '-V'])",
        "os.execv(sys.executable, ['python', '-V'])",
        "os.memfd_create('x')",
        "os.posix_fallocate(os.open('.', os.O_RDONLY), 0, 1)",
        "resource.setrlimit(resource.RLIMIT_AS, (-1, -1))",
        "assert ctypes.CDLL(None).syscall(425, 1, ctypes.create_string_buffer(120)) >= 0",  # io_uring_setup
        "assert ctypes.CDLL(None).prctl(1, 0) == 0",  # forget the parent's death
        "bytearray(200 << 20)",
    ],
)
def test_what_a_lone_process_may_not_do(sandbox, code):
    assert "Error" in attempt(sandbox, code)


def test_ordinary_work_is_possible(sandbox):
    code = """
        import asyncio, shutil, tempfile, zlib
        from concurrent.futures import ThreadPoolExecutor
        with tempfile.TemporaryDirectory() as folder:
            open(folder + '/a', 'w').write('text')
            os.replace(shutil.copyfile(folder + '/a', 'b'), 'c')
        asyncio.run(asyncio.sleep(0))
        result = open('c').read(), sum(ThreadPoolExecutor(4).map(abs, range(5))), len(bytearray(50 << 20))
    """
    assert attempt(sandbox, code) == f"('text', 10, {50 << 20})"
    assert (
        attempt(
            sandbox, "result = subprocess.check_output([sys.executable, '-c', 'import yaml; print(1)'])", MULTIPROCESS
        )
        == r"b'1\n'"
    )


def test_large_messages_cross_both_ways(sandbox):
    assert attempt(sandbox, f"result = '{'x' * 1_000_000}'") == "x" * 1_000_000
    with pytest.raises(Died, match="cap on output"):
        attempt(sandbox, "result = 'x' * 3_000_000")


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("while True: print('x' * 1000)", "2 MB of output"),
        ("open('big', 'wb').write(bytes(9 << 20))", "8 MB of disk"),
        ("for n in range(20): open(str(n), 'wb').write(bytes(1 << 20))", "8 MB of disk"),
        ("for n in range(3000): os.mkdir(str(n))", "8 MB of disk"),
        (
            "[(f := tempfile.TemporaryFile(), f.write(bytes(1 << 20))) for _ in range(20)], time.sleep(60)",
            "8 MB of disk",
        ),
        ("for _ in range(1500): os.mkdir('nest'); os.chdir('nest')", "8 MB of disk"),
        ("for _ in range(10): threading.Thread(target=time.sleep, args=(60,)).start()", "8 processes and threads"),
        ("for _ in range(20): os.fork() or (os.fork() and os._exit(0)) or time.sleep(60)", "8 processes and threads"),
        ("os.fork(); os.fork(); kept = b'x' * (60 << 20)", "128 MB of memory"),
        ("os._exit(3)", "exited with status 3"),
        ("ctypes.string_at(0)", "Segmentation fault"),
    ],
)
def test_the_end_of_a_candidate_is_named(sandbox, code, cause):
    with sandbox.spawn(MULTIPROCESS) as process:
        with pytest.raises(Died, match=cause):
            run(process, code + "\ntime.sleep(60)")
        assert len(process.output) <= 2000
    assert attempt(sandbox, "result = os.listdir()", MULTIPROCESS) == "[]"


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("open('big', 'wb').truncate(9 << 20)", "8 MB of disk"),
        ("open('big', 'wb').write(bytes(9 << 20))", "8 MB of disk"),
        ("os.kill(os.getpid(), 25)", "8 MB of disk"),  # SIGXFSZ
        ("sys.stdout.write('x' * (9 << 20))", "2 MB of output"),
        ("os.makedirs('a/b'); os.mkdir('a/b/c', 0); os.open('a/file', os.O_CREAT, 0); os.abort()", "Aborted"),
        ("os.kill(os.getpid(), 9)", "Killed"),
        ("os.closerange(0, 128)", "it exited|it died"),
    ],
)
def test_no_death_of_a_single_process_harms_its_server(sandbox, code, cause):
    server = attempt(sandbox, "result = os.getppid()")
    with pytest.raises(Died, match=cause):
        attempt(sandbox, code + "\ntime.sleep(60)")
    assert attempt(sandbox, "result = os.getppid(), os.listdir()") == f"({server}, [])"


def test_descendants_cannot_leave_and_die_with_the_candidate(sandbox):
    with sandbox.spawn(MULTIPROCESS) as process:
        starts = [
            "subprocess.Popen(['sleep', '60'], start_new_session=True).pid",
            "subprocess.Popen(['sleep', '60'], process_group=0).pid",
            "subprocess.getoutput('sleep 60 >/dev/null 2>&1 & echo $!')",
        ]
        assert all(run(process, f"result = {start}").isdigit() for start in starts)
        descendants = [each.pid for each in seen_from_outside(process).children(recursive=True)]
        assert len(descendants) == 3
    assert all(map(gone, descendants))


def test_a_candidate_with_subprocesses_sets_modes_in_its_scratch_folder_alone(sandbox, tmp_path):
    (data := tmp_path / "data").write_text("too large to be copied " * 10_000)
    before = data.stat().st_mode
    with sandbox.spawn(replace(MULTIPROCESS, readable=(str(tmp_path),), mirrored=(str(tmp_path),))) as process:
        copying = "import shutil; shutil.copy2('data', 'own'); os.chmod('own', 0o4751); result = os.stat('own').st_mode"
        assert int(run(process, copying)) & 0o7777 == 0o751
        for code in ("os.chmod('data', 0)", "os.fchmod(os.open('data', 0), 0)", "os.chmod('..', 0)", "os.fchmod(1, 0)"):
            assert run(process, code).startswith("PermissionError")
    assert data.stat().st_mode == before


@pytest.mark.parametrize("code", ["while True: pass", "time.sleep(60)", "os.kill(os.getpid(), 19)"])
def test_overtime_stops_the_work(sandbox, code):
    with sandbox.spawn(SINGLE_PROCESS) as process:
        pid = seen_from_outside(process).pid
        with pytest.raises(Overtime):
            run(process, code, seconds=0.05)
        assert gone(pid)
