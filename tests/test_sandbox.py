"""The sandbox's promises. Every attempt is aimed at a file, socket or process that the test itself made."""

import os
import signal
import socket
import subprocess
import sys
import textwrap
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from evolve.errors import Fault
from evolve.sandbox import Caps, Died, Overtime, Profile, Sandbox, landlock
from tests.helpers import ROOT, eventually, gone

ALONE = Profile("tests.inside:serve", packages=("othello",), caps=Caps(128, processes=8, disk_mb=8, output_mb=2))
FAMILY = replace(ALONE, subprocesses=True)
either = pytest.mark.parametrize("profile", [ALONE, FAMILY], ids=["alone", "family"])


def run(cell, code, seconds=20):
    prelude = "import ctypes, fcntl, os, resource, socket, subprocess, sys, tempfile, threading, time\n"
    return cell.ask((prelude + textwrap.dedent(code)).encode(), cell.used + int(seconds * 1e6)).decode()


def attempt(sandbox, code, profile=ALONE):
    with sandbox.spawn(profile) as cell:
        return run(cell, code)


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
    assert attempt(sandbox, f"FILE = {str(secret)!r}\n{code}", profile).startswith(("PermissionError", "OSError"))
    assert (secret.stat(), secret.stat().st_ctime_ns, list(tmp_path.iterdir())) == (
        before,
        before.st_ctime_ns,
        [secret],
    )


def test_with_no_sandbox_the_same_read_succeeds(tmp_path):
    (tmp_path / "secret").write_text("dummy")
    with Sandbox("none") as unprotected:
        assert attempt(unprotected, f"result = open({str(tmp_path / 'secret')!r}).read()") == "dummy"


def test_a_package_is_granted_without_its_checkout_and_read_only(sandbox):
    assert attempt(sandbox, f"open({str(ROOT / 'othello/types.py')!r}).read()") == "done"
    for path, mode in (("pyproject.toml", "r"), ("arena/cascade.py", "r"), ("othello/types.py", "a")):
        assert attempt(sandbox, f"open({str(ROOT / path)!r}, {mode!r})").startswith("PermissionError")


def test_a_hidden_package_is_unreadable_among_the_libraries(sandbox):
    hiding = replace(ALONE, hidden=("yaml",))
    assert attempt(sandbox, "import yaml; result = yaml.safe_load('1')") == "1"
    assert attempt(sandbox, "import yaml; result = yaml.safe_load('1')", hiding).startswith("PermissionError")
    assert attempt(sandbox, "import click", hiding) == "done"


@either
def test_nothing_of_the_judge_is_inherited(sandbox, profile):
    with sandbox.spawn(profile), sandbox.spawn(profile) as cell:
        assert "DUMMY_SECRET" not in run(cell, "result = dict(os.environ)")
        assert run(cell, f"open('/proc/{os.getpid()}/environ').read()").startswith("PermissionError")
        process = psutil.Process(int(run(cell, "result = os.getpid()")))
        assert process.num_fds() == 5  # the standard three, and its own channel
        assert "DUMMY_SECRET" not in process.parent().environ()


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
        assert attempt(sandbox, f"PID = {bystander.pid}\n{code}", profile).startswith("PermissionError")
        assert bystander.poll() is None


def as_on_the_first_landlock():
    landlock.abi = lambda: 1


def test_seccomp_covers_what_the_first_landlock_leaves_open(sandbox, tmp_path):
    (library := tmp_path / "library").write_text("kept")
    old = replace(ALONE, warm_up="tests.test_sandbox:as_on_the_first_landlock", readable=(str(library),))
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        for code in (f"os.open({str(library)!r}, os.O_TRUNC)", f"os.kill({bystander.pid}, 9)"):
            assert attempt(sandbox, code, old).startswith("PermissionError")
    assert attempt(sandbox, f"result = open({str(library)!r}).read(); os.kill(os.getpid(), 0)", old) == "kept"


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
        attempt(sandbox, "result = subprocess.check_output([sys.executable, '-c', 'import yaml; print(1)'])", FAMILY)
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
    with sandbox.spawn(FAMILY) as cell:
        scratch = Path(run(cell, "result = os.getcwd()"))
        with pytest.raises(Died, match=cause):
            run(cell, code + "\ntime.sleep(60)")
        assert not list(scratch.iterdir())
        assert len(cell.output) <= 2000


def test_descendants_cannot_leave_and_die_with_the_cell(sandbox):
    with sandbox.spawn(FAMILY) as cell:
        starts = [
            "subprocess.Popen(['sleep', '60'], start_new_session=True).pid",
            "subprocess.Popen(['sleep', '60'], process_group=0).pid",
            "subprocess.getoutput('sleep 60 >/dev/null 2>&1 & echo $!')",
        ]
        descendants = [int(run(cell, f"result = {start}")) for start in starts]
        assert not any(map(gone, descendants))
    assert all(map(gone, descendants))


def test_a_family_sets_modes_in_its_scratch_folder_alone(sandbox, tmp_path):
    (data := tmp_path / "data").write_text("too large to be copied " * 10_000)
    before = data.stat().st_mode
    with sandbox.spawn(replace(FAMILY, readable=(str(tmp_path),), mirrored=(str(tmp_path),))) as cell:
        copying = "import shutil; shutil.copy2('data', 'own'); os.chmod('own', 0o4751); result = os.stat('own').st_mode"
        assert int(run(cell, copying)) & 0o7777 == 0o751
        for code in ("os.chmod('data', 0)", "os.fchmod(os.open('data', 0), 0)", "os.chmod('..', 0)", "os.fchmod(1, 0)"):
            assert run(cell, code).startswith("PermissionError")
    assert data.stat().st_mode == before


@pytest.mark.parametrize("code", ["while True: pass", "time.sleep(60)", "os.kill(os.getpid(), 19)"])
def test_overtime_stops_the_work(sandbox, code):
    with sandbox.spawn(ALONE) as cell:
        pid = int(run(cell, "result = os.getpid()"))
        with pytest.raises(Overtime):
            run(cell, code, seconds=0.05)
        assert gone(pid)


def test_a_dead_fork_server_is_our_fault_and_is_replaced():
    with Sandbox() as own:
        cell = own.spawn(ALONE)
        pid, server, scratch = run(cell, "result = f'{os.getpid()} {os.getppid()} {os.getcwd()}'").split()
        os.kill(int(server), signal.SIGKILL)
        eventually(lambda: gone(int(pid)))
        with pytest.raises(Fault, match="fork server"):
            run(cell, "pass")
        assert attempt(own, "pass") == "done"
    subprocess.run(["rm", "-r", Path(scratch).parent], check=True)


def test_where_no_sandbox_works_it_refuses_and_names_the_remedy(monkeypatch):
    monkeypatch.setattr(landlock, "abi", lambda: 0)
    with pytest.raises(Fault, match=r"Landlock.*--sandbox none"):
        Sandbox().spawn(ALONE)
    Sandbox("none").check()


def test_the_fork_server_holds_neither_referee_nor_opponents():
    code = "import sys, evolve.sandbox.server, arena.guest; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "othello.state" in modules
    assert not [name for name in modules if name.startswith(("engines", "othello.referee", "sqlalchemy", "openai"))]


def test_a_gpu_profile_gets_what_the_driver_needs_and_still_no_network(sandbox, tmp_path):
    gpu = replace(FAMILY, gpu=True)
    driver = """
        open("/proc/self/maps").read()
        open(f"/proc/self/task/{os.getpid()}/comm", "w").write("driver")
        own = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        own.bind(f"\\0driver-{os.getpid()}")
        own.listen()
    """
    assert attempt(sandbox, driver, gpu) == "done"
    assert attempt(sandbox, driver, FAMILY).startswith("PermissionError")
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as ours:
        ours.bind(str(tmp_path / "socket"))
        ours.listen()
        for code in (
            f"socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET).connect({ours.getsockname()!r})",
            "socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)",
            "socket.socket(socket.AF_INET, socket.SOCK_SEQPACKET)",
            f"open('/proc/{os.getpid()}/environ')",
        ):
            assert attempt(sandbox, code, gpu).startswith("PermissionError"), code
