"""A real Docker engine and a real two-node Ray cluster, for the tests that need them.

    unshare --net python -m tests.services COMMAND...

runs a command with both up, as root. The network namespace has only loopback, so Ray can reach nothing else.
"""

import os
import secrets
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from evolve.errors import Fault
from evolve.sandbox.docker.engine import connect
from evolve.sandbox.docker.images import BASE_VARIABLE
from tests.helpers import ROOT, argv, eventually, gone

VARIABLE = "TEST_SERVICES"
RAY = "127.0.0.1:6379"
BASE = "othello-arena-test-base"
BASE_TAR = ROOT / ".venv/docker-base.tar"
"""Made by `make`, so that no image need be pulled."""


class Services:
    """Each service is a process group whose leader's id is in a file, so that a test can kill it and start it again."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.unshared = self.folder / "unshared"
        """What is put here is hidden from the cluster's nodes."""

    def start_docker(self):
        places = {"--host": f"unix://{self.folder}/docker.sock"}
        places |= {flag: self.folder / flag[2:] for flag in ("--data-root", "--exec-root", "--pidfile")}
        off = ["--bridge=none", "--iptables=false", "--ip-forward=false", "--ip-masq=false"]
        for stale in ("pidfile", "exec-root/containerd/containerd.pid"):  # a zombie would pass for a living engine
            (self.folder / stale).unlink(missing_ok=True)
        self._start("docker", ["dockerd", *(f"{flag}={place}" for flag, place in places.items()), *off])
        return connect()

    def start_cluster(self):
        shutil.rmtree(self.folder / "ray", ignore_errors=True)
        self.start_node("head")
        self.start_second()

    def start_second(self):
        self.start_node("second", "--num-gpus=1")  # in name only

    def start_node(self, name, *flags):
        """It has one core, and its own cache."""
        role = ["--head", "--port=6379", "--include-dashboard=false", f"--temp-dir={self.folder}/ray"]
        common = ["--node-ip-address=127.0.0.1", "--num-cpus=1", "--object-store-memory=100000000", "--block"]
        ray = argv("ray", "start", *(role if name == "head" else [f"--address={RAY}"]), *common, *flags)
        script = f"mount -t tmpfs none {shlex.quote(str(self.unshared))} && exec {shlex.join(ray)}"
        log = self._start(name, ["unshare", "--mount", "sh", "-c", script], XDG_CACHE_HOME=str(self.folder / name))
        eventually(lambda: "Ray runtime started" in log.read_text() or gone(self._leader(name)))
        assert not gone(self._leader(name)), log.read_text()

    def stop(self, name, how=signal.SIGTERM):
        with suppress(FileNotFoundError, psutil.NoSuchProcess):
            leader = psutil.Process(self._leader(name))
            family = [leader, *leader.children(recursive=True) * (how == signal.SIGKILL)]
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    member.send_signal(how)
            eventually(lambda: all(gone(member.pid) for member in family))
            (self.folder / f"{name}.pid").unlink()

    def _leader(self, name):
        return int((self.folder / f"{name}.pid").read_text())

    def _start(self, name, command, **variables):
        with (log := self.folder / f"{name}.log").open("w") as file:
            options = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file, "start_new_session": True}
            environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUNBUFFERED": "1", "TMPDIR": "/tmp"} | variables
            process = subprocess.Popen(command, env=environment, cwd="/", **options)
        (self.folder / f"{name}.pid").write_text(str(process.pid))
        return log


def containers():
    """After a crash, the engine may go on listing as dead one that it has removed."""
    return [container["Id"] for container in connect().containers(all=True) if container["State"] != "dead"]


def main():
    if [name for _, name in socket.if_nameindex() if psutil.net_if_stats()[name].isup]:
        sys.exit("run this under `unshare --net`, so that Ray can reach nothing but loopback")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="s", ignore_cleanup_errors=True) as folder:  # short, for Ray's sockets
        (services := Services(folder)).unshared.mkdir()
        os.environ |= {VARIABLE: folder, BASE_VARIABLE: BASE, "DOCKER_HOST": f"unix://{folder}/docker.sock"}
        os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_health_check_period_ms": "1000"}
        os.environ |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
        try:
            services.start_docker().import_image_from_file(str(BASE_TAR), repository=BASE)
            services.start_cluster()
            return subprocess.call(sys.argv[1:])
        except Fault as error:
            return f"{error}\n{(services.folder / 'docker.log').read_text()}"
        finally:
            for name in ("third", "second", "head"):
                services.stop(name, signal.SIGKILL)
            services.stop("docker")
            subprocess.run(["umount", f"{folder}/data-root"], stderr=subprocess.DEVNULL)  # left by a killed engine


if __name__ == "__main__":
    sys.exit(main())
