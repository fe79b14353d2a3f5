"""What is particular to the Docker sandbox, beyond the contract in test_sandbox."""

import subprocess
import sys

import pytest

from evolve import api, doctor
from evolve.errors import Fault, UserError
from evolve.sandbox import Sandbox, landlock
from evolve.sandbox.docker.engine import connect
from tests.helpers import command, eventually, program, rewrite, task_folder
from tests.sandboxed_code import MULTIPROCESS, attempt, run
from tests.scripted import DOCKERFILE, script_folder
from tests.services import BASE, containers

services = pytest.mark.services


@services
def test_a_container_is_locked_down_and_used_again():
    with Sandbox("docker") as sandbox:
        facts = "result = os.getuid(), [line.split()[1] for line in open('/proc/self/status') if 'CapBnd' in line]"
        assert attempt(sandbox, facts, MULTIPROCESS) == "(65534, ['0000000000000000'])"
        [first] = containers()
        writable = """
            result = []
            for folder, inner, files in os.walk("/"):
                inner[:] = [name for name in inner if (folder, name) != ("/", "proc")]
                for path in [folder, *(os.path.join(folder, name) for name in files)]:
                    if os.access(path, os.W_OK) and (os.path.isdir(path) or os.path.isfile(path)):
                        if not os.path.islink(path):
                            result.append(path)
        """
        assert attempt(sandbox, writable, MULTIPROCESS) == "['/.scratch']"
        for code in ("os.kill(1, 0)", "os.kill(-1, 0)", "open('/proc/1/fd/1', 'w')", "open('/proc/1/mem', 'r+b')"):
            assert attempt(sandbox, code, MULTIPROCESS).startswith("PermissionError")
        assert attempt(sandbox, "subprocess.run(['sleep', '9'], timeout=0.1)", MULTIPROCESS).startswith(
            "TimeoutExpired"
        )
        assert containers() == [first]
        host = connect().inspect_container(first)["HostConfig"]
        assert (host["NetworkMode"], host["ReadonlyRootfs"], host["Binds"]) == ("none", True, None)
        assert min(host["Memory"], host["CpuQuota"], host["PidsLimit"]) > 0
    eventually(lambda: not containers())


@services
def test_it_is_the_choice_where_there_is_no_landlock(monkeypatch):
    monkeypatch.setattr(landlock, "abi", lambda: 0)
    with Sandbox() as sandbox:
        sandbox.check()
        assert (sandbox.name, attempt(sandbox, "result = os.getcwd()", MULTIPROCESS)) == ("docker", "/.scratch")
    assert next(check for check in doctor.examine() if check.name == "sandbox").detail.startswith("Docker and seccomp")


@services
def test_a_container_that_dies_is_our_fault_and_is_replaced():
    with Sandbox("docker") as sandbox:
        process = sandbox.spawn(MULTIPROCESS)
        connect().kill(*containers())
        with pytest.raises(Fault, match="Docker"):
            run(process, "pass")
        assert attempt(sandbox, "pass", MULTIPROCESS) == "done"


@services
@pytest.mark.parametrize(
    "last_step",
    [
        "run(sandbox.spawn(MULTIPROCESS), 'pass'); print(flush=True);"
        " run(sandbox.spawn(MULTIPROCESS), 'time.sleep(600)', 600)",
        "docker.APIClient.start = lambda *_: (print(flush=True), time.sleep(600)); sandbox.spawn(MULTIPROCESS)",
    ],
    ids=["thinking", "made but not started"],
)
def test_no_container_outlives_kill_9(last_step):
    code = "import docker, time; from evolve.sandbox import Sandbox; from tests.sandboxed_code import *"
    code += f"; sandbox = Sandbox('docker'); {last_step}"
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as judge:
        judge.stdout.readline()
        assert containers()
        judge.kill()
    eventually(lambda: not containers())


@services
def test_an_othello_program_cannot_reach_the_opponents_code(tmp_path):
    for name in ("arena.judging.cascade", "engines.search", "engines.tables, engines.patterns"):
        (path := tmp_path / "program.py").write_text(program(head=f"import {name}"))
        assert "ModuleNotFoundError" in api.evaluate("othello", path, settings={"sandbox": "docker"}).message


@services
def test_a_folder_gets_its_files_and_the_libraries_that_it_imports(lab):
    evaluator = """
        import os, runpy
        from lib.reading import yaml
        def evaluate(path):
            assert not os.path.exists(FOLDER + "/.env") and os.getuid() == 65534
            return {"combined_score": runpy.run_path(path)["x"] + yaml.safe_load(open("large.yaml"))}
    """
    task_folder(lab.task, evaluator.replace("FOLDER", repr(str(lab.task))), large_yaml="10" + " " * 200_000, _env="k")
    task_folder(lab.task, None, None, **{"lib/reading_py": "import yaml"})
    (lab.task / "large.yaml").chmod(0o600)
    status = lab.run(rewrite("x = 2"), sandbox="docker")
    assert (status.start.score, status.best.score) == (11, 12)


@services
def test_a_folders_own_dockerfile_and_script_are_honoured(lab, tmp_path):
    lab.task = script_folder(tmp_path / "scripted")
    failures = {
        "echo oops >&2; exit 3": ("error", "exited with 3\noops"),
        "echo chatter; x=1": ("error", "printed no verdict"),
        "x=50; status=timeout": ("timeout", "status timeout"),
        "touch /benchmark/mine": ("error", "Read-only"),
        "sleep 600": ("timeout", "over 5 s"),
        "kill -INT 0; kill -TERM 0": ("error", "exited with 143"),
        "yes": ("error", "64 MB of output"),
    }
    status = lab.run(*map(rewrite, [*failures, "x=5"]), sandbox="docker", task__timeout=5)
    assert (status.best.score, status.best.metrics["starts"], status.best.holdout.score) == (105, 1, 104)
    assert lab.programs[-1].result.feedback == "files: Dockerfile evaluate.sh"
    for child, (kind, cause) in zip(lab.programs[1:], failures.values(), strict=False):
        assert (child.result.status, cause in child.result.message) == (kind, True), child.result.message
    eventually(lambda: not containers())


@services
def test_building_an_image_is_not_on_the_runs_clock(tmp_path):
    (script_folder(tmp_path / "task") / "evaluator/Dockerfile").write_text(f"{DOCKERFILE}RUN sleep 2 # {tmp_path}")
    (tmp_path / "task/initial_program.sh").write_text("x=1  # tune 1..99\n")
    status = api.run(tmp_path / "task", tmp_path / "run", settings={"sandbox": "docker", "minutes": 0.01})
    assert status.start.score == 101


@services
def test_a_dockerfile_that_does_not_build_is_quoted(tmp_path):
    (script_folder(tmp_path) / "evaluator/Dockerfile").write_text(f"FROM {BASE}\nRUN echo no such package; false\n")
    with pytest.raises(Fault, match=r"(?s)cannot build.*no such package"):
        api.evaluate(tmp_path, "initial_program.sh", settings={"sandbox": "docker"})


def test_a_folder_cannot_have_its_dockerfile_built_unasked(tmp_path):
    with pytest.raises(UserError, match="add --sandbox docker"):
        api.evaluate(script_folder(tmp_path), "initial_program.sh")
    (tmp_path / "config.yaml").write_text("sandbox: docker\n")
    with pytest.raises(UserError, match="sets sandbox"):
        api.evaluate(tmp_path, "initial_program.sh")


def test_with_no_engine_it_refuses_at_once_and_leaves_no_run(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    done = command("evolve", "run", "packing", "--sandbox", "docker", "--out", tmp_path / "run", status=1)
    assert "Docker does not answer" in done.stderr and not (tmp_path / "run").exists()
