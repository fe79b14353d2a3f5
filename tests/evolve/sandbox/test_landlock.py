"""What is particular to the Landlock sandbox, beyond the contract in test_sandbox."""

import os
import signal
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from evolve.errors import Fault
from evolve.sandbox import Died, Sandbox, landlock
from tests.helpers import eventually, gone
from tests.sandboxed_code import MULTIPROCESS, SINGLE_PROCESS, attempt, run


def test_the_fork_server_has_none_of_the_judges_environment(sandbox):
    with sandbox.spawn(SINGLE_PROCESS) as process:
        assert "DUMMY_SECRET" not in psutil.Process(int(run(process, "result = os.getppid()"))).environ()


def test_with_no_sandbox_the_same_read_succeeds(tmp_path):
    (tmp_path / "secret").write_text("dummy")
    with Sandbox("none") as unprotected:
        assert attempt(unprotected, f"result = open({str(tmp_path / 'secret')!r}).read()") == "dummy"


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("landlock", "open('big', 'wb').truncate(9 << 20)"),
        ("none", "os.rmdir(os.getcwd()); os._exit(1)"),
        ("none", "import shutil; shutil.rmtree(os.path.dirname(os.getcwd())); os._exit(1)"),
    ],
)
def test_no_folder_outlives_the_sandbox(own_tmp, name, code):
    with Sandbox(name) as own:
        with pytest.raises(Died):
            attempt(own, code)
        assert attempt(own, "pass") == "done"
    assert not list(own_tmp.iterdir())


def as_on_the_first_landlock():
    landlock.abi = lambda: 1


def test_seccomp_covers_what_the_first_landlock_leaves_open(sandbox, tmp_path):
    (library := tmp_path / "library").write_text("kept")
    old = replace(SINGLE_PROCESS, warm_up=f"{__name__}:as_on_the_first_landlock", readable=(str(library),))
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        for code in (f"os.open({str(library)!r}, os.O_TRUNC)", f"os.kill({bystander.pid}, 9)"):
            assert attempt(sandbox, code, old).startswith("PermissionError")
    assert attempt(sandbox, f"result = open({str(library)!r}).read(); os.kill(os.getpid(), 0)", old) == "kept"


def test_a_file_can_be_put_in_its_place_under_the_first_landlock(sandbox):
    old = replace(SINGLE_PROCESS, warm_up=f"{__name__}:as_on_the_first_landlock")
    code = "os.mkdir('a'); open('a/b', 'w').write('new'); open('b', 'w'); os.{}('a/b', 'b'); os.rmdir('a')"
    assert "cross-device" in attempt(sandbox, code.format("rename"), old)
    assert attempt(sandbox, f"{code.format('replace')}; result = open('b').read()", old) == "new"


def test_a_dead_fork_server_is_our_fault_and_is_replaced():
    with Sandbox() as own:
        process = own.spawn(SINGLE_PROCESS)
        pid, server, scratch = run(process, "result = f'{os.getpid()} {os.getppid()} {os.getcwd()}'").split()
        os.kill(int(server), signal.SIGKILL)
        eventually(lambda: gone(int(pid)))
        with pytest.raises(Fault, match="fork server"):
            run(process, "pass")
        assert attempt(own, "pass") == "done"
    subprocess.run(["rm", "-r", Path(scratch).parent], check=True)


def test_where_no_sandbox_works_it_refuses_and_names_the_remedy(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    monkeypatch.setattr(landlock, "abi", lambda: 0)
    with pytest.raises(Fault, match=r"Landlock.*Docker does not answer.*--sandbox none"):
        Sandbox().check()
    with pytest.raises(Fault, match=r"Landlock.*--sandbox none"):
        Sandbox("landlock").spawn(SINGLE_PROCESS)
    Sandbox("none").check()


def test_the_fork_server_holds_neither_referee_nor_opponents():
    loaded = "evolve.sandbox.server, arena.runner.program, arena.games.othello.game, arena.games.othello.sandbox"
    code = f"import sys, {loaded}; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "othello.state" in modules
    assert not [name for name in modules if name.startswith(("engines", "arena.play", "sqlalchemy", "openai"))]


def test_a_gpu_profile_gets_what_the_driver_needs_and_still_no_network(sandbox, tmp_path):
    gpu = replace(MULTIPROCESS, gpu=True)
    driver = """
        open("/proc/self/maps").read()
        open(f"/proc/self/task/{os.getpid()}/comm", "w").write("driver")
        own = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        own.bind(f"\\0driver-{os.getpid()}")
        own.listen()
    """
    assert attempt(sandbox, driver, gpu) == "done"
    assert attempt(sandbox, driver, MULTIPROCESS).startswith("PermissionError")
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
