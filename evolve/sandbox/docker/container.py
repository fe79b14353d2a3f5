"""One locked-down container, and the streams of its first process."""

import os
import socket
import struct
from contextlib import suppress
from typing import Any

import docker
from docker.types import DeviceRequest, LogConfig

from evolve.errors import Lost
from evolve.sandbox.docker.engine import LABEL, calling
from evolve.sandbox.profile import MB, Caps

STDOUT, STDERR = 1, 2

_FRAME = struct.Struct(">B3xI")
_NOBODY = "65534:65534"
_CPU = {"cpu_period": 100_000, "cpu_quota": 125_000}
"""One core for the candidate, and a quarter more so that the agent and the fork server do not throttle it."""


class Container:
    """A container with no network, capabilities or root. It can write only to `scratch`, which counts as memory.

    It owns `client`, and closes it in `remove`.
    """

    def __init__(
        self,
        client: docker.APIClient,
        label: str,
        image: str,
        command: list[str],
        caps: Caps,
        scratch: str,
        *,
        gpu: bool = False,
        environment: dict[str, str] | None = None,
    ) -> None:
        memory = (caps.memory_mb + caps.disk_mb) * MB
        limits: dict[str, Any] = {"mem_limit": memory, "memswap_limit": memory, "pids_limit": caps.processes, **_CPU}
        host = client.create_host_config(
            auto_remove=True,
            network_mode="none",
            ipc_mode="none",
            read_only=True,
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            tmpfs={scratch: f"exec,mode=1777,size={caps.disk_mb}m", "/dev/mqueue": "ro"},
            log_config=LogConfig(type="none"),
            device_requests=[_gpus()] if gpu else None,
            **limits,
        )
        made = client.create_container(
            image,
            entrypoint=command,
            user=_NOBODY,
            environment={"HOME": scratch, **(environment or {})},
            stdin_open=True,
            stop_signal="SIGKILL",
            network_disabled=True,
            labels={LABEL: label},
            host_config=host,
        )
        self._client, self._id = client, made["Id"]
        self._attachment = client.attach_socket(self._id, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
        self._socket: socket.socket = getattr(self._attachment, "_sock", self._attachment)
        self._unread = bytearray()
        client.start(self._id)

    def write(self, data: bytes) -> None:
        with calling():
            self._socket.sendall(data)

    def read(self, seconds: float) -> tuple[int, bytes]:
        """Returns a stream's number and its next piece; the number is 0 once the container has ended.

        Raises `TimeoutError` after `seconds` of silence.
        """
        unread = self._unread
        self._socket.settimeout(seconds)
        while len(unread) < _FRAME.size or len(unread) < _FRAME.size + _FRAME.unpack_from(unread)[1]:
            try:
                chunk = self._socket.recv(1 << 16)
            except ConnectionError:
                chunk = b""
            if not chunk:
                return 0, b""
            unread += chunk
        stream, length = _FRAME.unpack_from(unread)
        end = _FRAME.size + length
        piece = bytes(unread[_FRAME.size : end])
        del unread[:end]
        return stream, piece

    def remove(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()
        with suppress(Lost), calling():  # it may have gone by itself
            self._client.remove_container(self._id, v=True, force=True)
        self._client.close()


def _gpus() -> DeviceRequest:
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    chosen: dict[str, Any] = {"device_ids": visible.split(",")} if visible else {"count": -1}
    return DeviceRequest(capabilities=[["gpu"]], **chosen)
