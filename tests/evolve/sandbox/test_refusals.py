"""Real refusals by the sandbox are explained, and other failures are not."""

import os
import shutil
import socket

import pytest

from evolve.sandbox import Died, explain_refusal, landlock
from tests.evolve.sandbox.programs import needs, shell
from tests.sandboxed_code import MULTIPROCESS, attempt


@pytest.fixture
def outside(tmp_path, monkeypatch):
    """A folder that the sandbox may not read. It is on the user's PATH, and holds a file and a program."""
    (tmp_path / "data").write_text("dummy")
    shutil.copy("/bin/true", tmp_path / "own-tool")
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    return tmp_path


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("open('{0}/data')", "access to {0}/data; add it to task.readable"),
        ("subprocess.run('{0}/own-tool')", "access to {0}/own-tool; add it to task.readable"),
        ("ctypes.CDLL('{0}/own-tool')", "access to {0}/own-tool; add it to task.readable"),
        ("subprocess.run('own-tool')", "own-tool; add {0} to PATH in task.env"),
        ("subprocess.run('own-tool', env=dict(PATH='{0}'))", "run {0}/own-tool; add its folder to task.readable"),
        ("open('{0}/new file', 'w')", "to write {0}/new file, and no setting"),
        ("os.rename('{0}/data', 'mine')", "to write {0}/data"),
        ("open('/dev/full')", "the device /dev/full"),
        ("from multiprocessing.shared_memory import SharedMemory; SharedMemory(None, True, 1)", "shared memory"),
        ("socket.socket()", "task.model"),
        ("os.symlink('a', 'b')", "a system call"),
        ("bytearray(200 << 20)", "task.memory_mb"),
    ],
)
def test_a_refusal_in_python(sandbox, outside, code, words):
    sentence = explain_refusal(attempt(sandbox, code.format(outside), MULTIPROCESS))
    assert sentence.startswith("The sandbox")
    assert words.format(outside) in sentence


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("cat {0}/data", "{0}/data; add it to task.readable"),
        ("python {0}/data", "{0}/data; add it to task.readable"),
        ("echo > {0}/data", "to write {0}/data"),
        ("own-tool", "task.env"),
        ("bash -c own-tool", "task.env"),
        ("env own-tool", "task.env"),
        pytest.param("cc -include {0}/data -c -xc /dev/null", "{0}/data; add it to task.readable", marks=needs("cc")),
        pytest.param("cc -c -xc /dev/null -o {0}/new", "to write {0}/new", marks=needs("cc")),
        pytest.param("rustc {0}/data", "{0}/data; add it to task.readable", marks=needs("rustc")),
        pytest.param("node {0}/data", "{0}/data; add it to task.readable", marks=needs("node")),
    ],
)
def test_a_refusal_in_another_program(sandbox, outside, command, words):
    assert words.format(outside) in explain_refusal(shell(sandbox, command.format(outside)))


@pytest.mark.parametrize("text", ["Required tool not found: {}", "Compiler not found. Put `{}` on your PATH."])
def test_an_evaluators_own_words_for_a_missing_program(outside, text):
    assert f"own-tool; add {outside} to PATH in task.env" in explain_refusal(text.format("own-tool"))
    assert explain_refusal(text.format("installed-nowhere")) == ""


def test_a_link_out_of_the_systems_folders_is_not_taken_for_a_write(outside, monkeypatch):
    (outside / "usr").mkdir()
    (outside / "usr/settings").symlink_to(outside / "data")
    monkeypatch.setattr(landlock, "is_system_path", lambda path: path.is_relative_to(outside / "usr"))
    sentence = explain_refusal(f"line 1: {outside}/usr/settings: Permission denied")
    assert f"{outside}/data; add it to task.readable" in sentence


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_refused_connection(sandbox, host):
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"import urllib.request; urllib.request.urlopen('http://{host}:{server.getsockname()[1]}')"
        assert "the network; task.model" in explain_refusal(attempt(sandbox, code, MULTIPROCESS))


def test_a_refused_manager(sandbox):
    script = {"main.py": "import multiprocessing\nmultiprocessing.get_context('fork').Manager()"}
    assert "multiprocessing.Manager" in explain_refusal(shell(sandbox, "python main.py", script))


@pytest.mark.parametrize(
    ("code", "setting"),
    [
        ("open('big', 'wb').truncate(9 << 20)", "task.disk_mb"),
        ("for _ in range(10): threading.Thread(target=time.sleep, args=(60,)).start()", "task.processes"),
        ("os.fork(); os.fork(); kept = b'x' * (60 << 20)", "task.memory_mb"),
    ],
)
def test_a_cap_that_was_passed(sandbox, code, setting):
    with pytest.raises(Died) as death:
        attempt(sandbox, f"{code}\ntime.sleep(60)", MULTIPROCESS)
    assert setting in explain_refusal(str(death.value))


def test_a_missing_gpu_is_the_sandboxs_doing_only_on_a_machine_that_has_one(monkeypatch):
    assert "task.gpu" in explain_refusal("PermissionError: [Errno 13] Permission denied: '/dev/nvidiactl'")
    monkeypatch.setattr(os.path, "exists", lambda path: path == "/dev/nvidiactl")
    assert "task.gpu" in explain_refusal("RuntimeError: No CUDA GPUs are available")
    monkeypatch.setattr(os.path, "exists", lambda path: False)
    assert explain_refusal("RuntimeError: No CUDA GPUs are available") == ""


@pytest.mark.parametrize(
    "code",
    [
        "1 / 0",
        "open('missing')",
        "subprocess.run('installed-nowhere')",
        "open('script', 'w').close(); subprocess.run('./script')",
        "open('script', 'w').close(); subprocess.run(os.path.abspath('script'))",
    ],
)
def test_a_programs_own_mistake_is_not_a_refusal(sandbox, code):
    failure = attempt(sandbox, code, MULTIPROCESS)
    assert "Error" in failure
    assert explain_refusal(failure) == ""


@pytest.mark.parametrize("filler", ["/", " '/", "Permission denied ", ": not found", "Permission denied: '/\0'"])
def test_a_refusal_is_found_before_any_amount_of_odd_text(filler):
    assert "task.model" in explain_refusal("connect EPERM\n" + filler * 500_000)
