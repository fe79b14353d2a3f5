"""The actor on a node. Ray's process holds the cluster's connections, so it only relays to an ordinary worker."""

import asyncio
import socket
from importlib.metadata import version

from evolve.errors import Fault, Lost
from evolve.execution.worker import Worker
from evolve.sandbox import Sandbox
from evolve.system.bundles import unpack

DISTRIBUTION = "othello-arena"


class Relay:
    def start(self, sandbox: str, release: str, files: bytes | None) -> str:
        """Start the worker. Returns why this node cannot run one, or an empty string if it has started."""
        try:
            if version(DISTRIBUTION) != release:
                raise Fault(f"it has {DISTRIBUTION} {version(DISTRIBUTION)}, and the run has {release}")
            Sandbox(sandbox).check()
            self._worker = Worker(sandbox, unpack(files) if files else None)
        except (Fault, OSError) as error:
            return f"the node {socket.gethostname()} cannot work: {error}"
        return ""

    def call(self, request: bytes) -> bytes | Lost:
        try:
            return asyncio.run(self._worker.call(request))
        except Lost as error:
            return error
