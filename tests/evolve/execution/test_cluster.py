"""Workers on a Ray cluster. The nodes cannot see `services.unshared`, as if they were other machines."""

import asyncio
import os
import signal
import socket
import time
from pathlib import Path

import pytest

from evolve import api
from evolve.errors import Fault, UserError
from evolve.execution.concurrency import run_concurrently
from evolve.execution.executor import Executor
from tests.helpers import CASCADE, command_json, program, task_folder
from tests.scripted import script_folder
from tests.services import RAY

services = pytest.mark.services


def node_and_gpu(sandbox, seconds=0.0):
    time.sleep(seconds)
    return Path(os.environ["XDG_CACHE_HOME"]).name, os.environ.get("CUDA_VISIBLE_DEVICES")


def exists(sandbox, path):
    return path.exists()


@services
def test_work_spreads_to_a_node_that_joins_and_goes_on_when_it_leaves(services):
    seen = []

    async def submit_jobs():
        while "left" not in seen[:-4]:
            seen.append((await executor.run(node_and_gpu, 0.3))[0])

    async def until(condition):
        async with asyncio.timeout(90):
            while not condition():
                await asyncio.sleep(0.1)

    async def work():
        submitting = asyncio.create_task(run_concurrently(submit_jobs, lambda: executor.workers))
        await until(lambda: set(seen) == {"head", "second"})
        await asyncio.to_thread(services.start_node, "third")
        await until(lambda: "third" in seen)
        await asyncio.to_thread(services.stop, "third", signal.SIGKILL)
        await until(lambda: executor.workers == 2)
        seen.append("left")
        await submitting

    with Executor(ray=RAY) as executor:
        assert executor.workers == 2
        asyncio.run(work())


@services
def test_a_job_that_needs_a_gpu_goes_to_the_node_that_has_one():
    with Executor(ray=RAY, gpu=True) as executor:
        assert (executor.workers, asyncio.run(executor.run(node_and_gpu))) == (1, ("second", "0"))


@services
def test_a_kernel_task_asks_a_node_and_not_the_coordinator_what_it_has(monkeypatch):
    monkeypatch.setattr("benchmarks.kernels.task.KernelTask.prepare", None)
    result = api.evaluate("vecadd", "pytorch", settings={"task.largest": 1024}, ray=RAY)
    assert result.metrics["device"] == "cpu"  # the second node's GPU is one in name only


@services
def test_an_edit_that_keeps_a_files_size_still_reaches_a_nodes_image(services):
    dockerfile = script_folder(task := services.unshared / "scripted") / "evaluator/Dockerfile"
    for bonus in (100, 900):
        dockerfile.write_text(dockerfile.read_text().replace("100", str(bonus)))
        assert api.evaluate(task, "initial_program.sh", settings={"sandbox": "docker"}, ray=RAY).score == bonus + 1


@services
def test_a_tasks_folder_travels_and_its_candidates_are_confined_there(services, tmp_path):
    evaluator = """
        import os, runpy, socket
        def evaluate(path):
            try:
                socket.socket()
            except PermissionError:
                assert "RAY_AUTH_TOKEN" not in os.environ and not os.path.exists(".env")
                return {"combined_score": runpy.run_path(path)["x"] + int(open("data/n.txt").read())}
    """
    task = task_folder(services.unshared / "my task", evaluator, "x = 10\n", _env="key", **{"data/n_txt": "1000"})
    with Executor(ray=RAY) as executor:
        assert not asyncio.run(executor.run(exists, task))
    status = command_json("evolve", "run", task, "--iterations", 5, "--out", tmp_path / "run", "--ray", RAY)
    assert (status["task"], status["start"]["score"], status["evaluated"]) == (str(task), 1010, 5)


@services
def test_a_stage_that_is_a_file_travels(services):
    (stage := services.unshared / "first.py").write_text(program())
    result = api.evaluate(
        "othello", "heuristic", settings=CASCADE | {"task.stages": str(stage), "task.games": 4}, ray=RAY
    )
    assert result.metrics[f"win_rate:{stage}"] > 0.5


@services
def test_a_node_with_another_release_is_refused(monkeypatch):
    monkeypatch.setattr("evolve.execution.cluster.pool.version", lambda name: "0.0.1")
    with pytest.raises(Fault, match=r"cannot work: it has othello-arena .*the run has 0.0.1"):
        api.evaluate("packing", "naive", ray=RAY)


def test_a_wrong_address_is_refused_at_once_and_no_cluster_is_started():
    pytest.importorskip("ray", reason="needs Ray")
    for address in ("local", "127.0.0.1", "127.0.0.1:port"):
        with pytest.raises(UserError, match="HOST:PORT"):
            Executor(ray=address)
    with socket.create_server(("127.0.0.1", 0)) as closed:
        port = closed.getsockname()[1]
    with pytest.raises(Fault, match=r"cannot join.*refused"):
        Executor(ray=f"127.0.0.1:{port}")
