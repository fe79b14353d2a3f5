"""Parts of a run are killed as it goes. No finished result and no paid reply may be lost, and none counted twice."""

import json
import os
import random
import signal
import sqlite3
import subprocess
import threading
import time
from contextlib import closing, contextmanager, suppress

import pytest

from arena.play.records import read_games
from evolve import api
from evolve.errors import Fault
from tests.helpers import FIRST, argv, command, eventually, leftovers, processes, program, rewrite
from tests.mock_model import MockModel
from tests.services import RAY, containers

IN_FLIGHT = 4
services = pytest.mark.services


class Drill:
    """A run whose nth reply is a program that scores n + 2, so that any loss or repeat shows."""

    def __init__(self, lab, iterations, seconds=0.0):
        self.lab, self.iterations = lab, iterations
        lab.model.answer = lambda request, n: rewrite(f"import time; time.sleep({seconds}); x = {n + 2}")

    @contextmanager
    def running(self, *flags):
        lab = self.lab
        if (lab.path / "settings.yaml").exists():
            words = ["resume", lab.path]
        else:
            words = ["run", lab.task, "--out", lab.path, "--iterations", self.iterations, "--workers", 2]
            words += ["--model", "m", "--base-url", lab.model.url, "--concurrency", IN_FLIGHT]
            words += ["--set", "prompt.advice_every=0"]
        line = argv("evolve", *words, *flags, "--json")
        with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as self.process:
            try:
                yield self.process
            finally:
                self.process.kill()

    def advance(self, by):
        goal = self.evaluated + by
        eventually(lambda: self.evaluated >= goal or self.process.poll() is not None, 240)
        assert self.process.poll() is None, self.process.stderr.read()

    @property
    def evaluated(self):
        return api.status(self.lab.path).evaluated if (self.lab.path / "run.db").exists() else 0

    def ends(self, status):
        said = self.process.communicate(timeout=240)[1]
        assert (self.process.returncode, "Traceback" in said) == (status, False), said
        return said

    def audit(self, unanswered=0):
        """Every reply is stored once and judged once, but for requests whose answer never arrived."""
        status, children = api.status(self.lab.path), self.lab.programs[1:]
        assert (status.proposed, status.evaluated, status.tokens) == (len(children), len(children), 120 * len(children))
        assert all(child.source.endswith(f"x = {child.score:g}\n") for child in children)
        assert len({child.score for child in children}) == len(children) >= len(self.lab.model.requests) - unanswered
        with closing(sqlite3.connect(self.lab.path / "run.db")) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert database.execute("SELECT count(*) FROM results").fetchall() == [(len(children) + 1,)]
        assert (self.lab.path / "best.py").read_text() == max(children, key=lambda child: child.score).source
        return len(children)


@pytest.mark.slow
def test_thirty_kills_at_random_moments(lab, own_tmp):
    drill, rng, before = Drill(lab, 100_000, seconds=0.02), random.Random(0), []
    answer, held, holding, unsure = lab.model.answer, [], threading.Event(), 0

    def unless_holding(request, number):
        if holding.is_set():
            held.append(number)
            return eventually(lambda: not holding.is_set()) and None
        return answer(request, number)

    lab.model.answer = unless_holding
    for kill in range(30):
        asked, withheld = len(lab.model.requests), len(held)
        with drill.running() as run:
            if kill % 5:  # or it is killed as it starts
                drill.advance(1)
            time.sleep(rng.uniform(0, 0.3 if kill % 5 else 2))
            if exact := kill % 5 > 2:  # with no reply on its way, every one that was sent must be found again
                holding.set()
                eventually(lambda withheld=withheld: len(held) == withheld + IN_FLIGHT)
            seen = lab.programs if before else []
            victims = leftovers(own_tmp) if kill % 3 == 0 else []  # the whole tree at once, or the coordinator alone
            for victim in victims:
                with suppress(OSError):
                    os.kill(victim.pid, signal.SIGKILL)
            run.kill()
        eventually(lambda: not leftovers(own_tmp))
        after = lab.programs if (lab.path / "run.db").exists() else []
        for earlier in (before, seen):
            assert len(after) >= len(earlier)
            assert all(old == new if old.result else old.source == new.source for old, new in zip(earlier, after))  # noqa: B905
        sent = len(lab.model.requests) - asked - (len(held) - withheld)
        missing = sent - (len(after[1:]) - len(before[1:]))
        assert 0 <= missing <= (0 if exact else IN_FLIGHT)
        before, unsure = after, unsure + missing
        holding.clear()
    api.resume(lab.path, iterations=0)
    assert drill.audit(unanswered=len(held) + unsure) >= 24
    print(f"{len(before) - 1} replies stored; {unsure} were on their way at a kill")


def test_a_killed_worker_costs_only_time(lab, own_tmp):
    with (drill := Drill(lab, 30, seconds=0.1)).running():
        drill.advance(3)
        started = leftovers(own_tmp)
        for worker in processes(lambda each: each in started and "evolve.execution.worker" in each.cmdline()):
            worker.kill()
        drill.ends(0)
    assert drill.audit() == 30


@pytest.mark.slow
@pytest.mark.parametrize("retries", [6, 0], ids=["carries on", "stops"])
def test_the_model_server_goes_and_comes_back(lab, retries):
    drill, back = Drill(lab, 40, seconds=0.05), threading.Event()
    answer, gone = lab.model.answer, threading.Event()
    refused = []

    def while_there(request, number):
        if gone.is_set() and not back.is_set():
            return refused.append(number)  # hangs up on a connection that was open
        return answer(request, number)

    lab.model.answer = while_there
    with drill.running("--set", f"model.retries={retries}"):
        drill.advance(3)
        lab.model.__exit__()
        gone.set()
        if retries:
            time.sleep(2)
        else:
            said = drill.ends(1)
            assert "the model m failed" in said and "evolve resume" in said
        with MockModel(lab.model.server_port) as again:
            again.requests, again.lock, again.answer = lab.model.requests, lab.model.lock, answer
            back.set()
            if retries:
                drill.ends(0)
            else:
                api.resume(lab.path)
    assert refused and drill.audit(unanswered=len(refused)) == 40


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=40m", "none", disk], capture_output=True).returncode:
        pytest.skip("needs root, to mount a small disk")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def fill(disk):
    with suppress(OSError), (disk / "filler").open("wb", buffering=0) as filler:
        while True:
            filler.write(bytes(1 << 20))


@pytest.mark.slow
@pytest.mark.parametrize("holds", ["run", "scratch", "run and scratch"])
def test_a_full_disk_stops_the_run_and_fails_no_candidate(lab, small_disk, monkeypatch, holds):
    if "run" in holds:
        lab.path = small_disk / "run"
    if "scratch" in holds:
        monkeypatch.setenv("TMPDIR", str(small_disk))
    with (drill := Drill(lab, 60, seconds=0.1)).running():
        drill.advance(3)
        fill(small_disk)
        said = drill.ends(1)
    assert "free some space" in said and "evolve resume" in said and drill.evaluated < 60
    fill(small_disk)
    assert str(small_disk) in command("evolve", "resume", lab.path, status=1).stderr
    (small_disk / "filler").unlink()
    api.resume(lab.path)
    assert drill.audit() == 60


def test_a_disk_too_small_for_an_evaluation_is_not_the_candidates_fault(lab, small_disk, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(small_disk))
    with pytest.raises(Fault, match="is full"):
        lab.run(rewrite("x = open('data', 'wb').write(bytes(50 << 20))"))
    monkeypatch.setenv("TMPDIR", str(small_disk / "absent"))
    assert api.resume(lab.path).best.score == 50 << 20


@services
@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=["stopped", "killed"])
def test_the_docker_engine_restarts(lab, services, how):
    with (drill := Drill(lab, 30, seconds=0.3)).running("--sandbox", "docker"):
        drill.advance(3)
        services.stop("docker", how)
        services.start_docker()
        drill.ends(0)
    assert drill.audit() == 30
    eventually(lambda: not containers())


@contextmanager
def without_the_second_node(services):
    services.stop("second", signal.SIGKILL)
    try:
        yield
    finally:
        services.start_second()


@services
def test_a_ray_node_is_killed_during_a_run(lab, services):
    with (drill := Drill(lab, 24, seconds=0.5)).running("--ray", RAY):
        drill.advance(8)
        with without_the_second_node(services):
            drill.ends(0)
    assert drill.audit() == 24


@services
def test_a_ray_node_is_killed_during_a_match(services, tmp_path):
    (slow := tmp_path / "slow.py").write_text(program(f"time.sleep(0.01); {FIRST}", "import time"))
    line = argv("arena", "match", slow, "random", "--games", 60, "--out", tmp_path / "games", "--ray", RAY, "--json")
    with subprocess.Popen(line, stdout=subprocess.PIPE) as match:
        eventually(lambda: (tmp_path / "games").exists() and len(read_games(tmp_path / "games")) >= 20)
        with without_the_second_node(services):
            result = json.loads(match.communicate(timeout=240)[0])
    assert result["wins"] + result["draws"] + result["losses"] == result["distinct_games"] == 60
    assert len(read_games(tmp_path / "games")) == 60 and "time_limit" not in result["reasons"]


@services
def test_the_head_of_the_cluster_is_killed(lab, services):
    with (drill := Drill(lab, 200, seconds=0.1)).running("--ray", RAY):
        drill.advance(3)
        try:
            for node in ("head", "second"):
                services.stop(node, signal.SIGKILL)
            said = drill.ends(1)
        finally:
            services.start_cluster()
    assert "Ray" in said and "evolve resume" in said
    api.resume(lab.path, iterations=0)  # on this machine
    assert drill.audit() >= 3
