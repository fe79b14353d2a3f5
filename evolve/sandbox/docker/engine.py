"""Connects to the Docker engine, and removes the containers that we leave in it."""

import subprocess
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import docker
from docker.errors import APIError, DockerException

from evolve.errors import Fault, Lost

LABEL = "othello-arena"

_PATIENCE = 60
_LONGEST_CALL = 600


def connect(patience: float = _PATIENCE) -> docker.APIClient:
    """Returns a client of the engine that DOCKER_HOST names, or the usual one. It retries for `patience` seconds."""
    deadline = time.monotonic() + patience
    while True:
        try:
            client = docker.from_env(timeout=_LONGEST_CALL).api
            client.ping()
            return client
        except (DockerException, OSError) as error:
            if time.monotonic() >= deadline:
                raise Fault(f"Docker does not answer ({_root_cause(error)}); start it, or set DOCKER_HOST") from None
        time.sleep(0.5)


@contextmanager
def calling() -> Iterator[None]:
    """Turn any failure of the engine into `Lost`, so that the job is retried: it also refuses calls as it restarts."""
    try:
        yield
    except APIError as error:
        raise Lost(f"Docker refused: {error.explanation}") from None
    except (DockerException, OSError) as error:
        raise Lost(f"the connection to Docker broke: {_root_cause(error)}") from None


class Cleaner:
    """A process that outlives this one, however that ends, to remove the containers that bear its `label`.

    A running container ends by itself when its input does. One that was made and never started would stay.
    """

    def __init__(self) -> None:
        self.label = uuid.uuid4().hex
        cleanup = [sys.executable, "-P", "-m", __name__, self.label]
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", 'read -r finished || exec "$@"', "cleaner", *cleanup],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def close(self) -> None:
        with suppress(Fault):  # an engine that has stopped removes them as it starts
            remove_containers(self.label, patience=0)
        self._process.communicate(b"\n")


def remove_containers(label: str, patience: float = _PATIENCE) -> None:
    with connect(patience) as client, calling():
        for container in client.containers(all=True, filters={"label": f"{LABEL}={label}"}):
            with suppress(APIError):  # it is already on its way out
                client.remove_container(container["Id"], v=True, force=True)


def _root_cause(error: BaseException) -> str:
    while error.__cause__ or error.__context__:
        error = error.__cause__ or error.__context__ or error
    return getattr(error, "strerror", None) or str(error)


if __name__ == "__main__":
    for delay in (0, 2):  # the engine may still be making the last one that it was asked for
        time.sleep(delay)
        remove_containers(sys.argv[1])
