"""With `broker_port`, a candidate reaches that port and nothing else. Every server here is the test's own."""

import json
import select
import socket
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from evolve.errors import UserError
from evolve.sandbox import Overtime, Sandbox
from tests.evolve.sandbox.programs import FOLDER_TASK, needs, shell
from tests.sandboxed_code import SINGLE_PROCESS, attempt, run

REPLY = json.dumps({"choices": [{"message": {"content": "hello"}}]})
KINDS = {"single": SINGLE_PROCESS, "multiprocess": FOLDER_TASK, "gpu": replace(FOLDER_TASK, gpu=True)}


class Replying(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(REPLY.encode())

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def port():
    with ThreadingHTTPServer(("127.0.0.1", 0), Replying) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


@pytest.fixture(params=KINDS)
def profile(request, port):
    return replace(KINDS[request.param], broker_port=port)


def test_urllib_reaches_the_broker(sandbox, profile, port):
    code = (
        f"from urllib.request import urlopen; result = urlopen('http://127.0.0.1:{port}', timeout=20).read().decode()"
    )
    assert attempt(sandbox, code, profile) == REPLY


def test_the_openai_package_reaches_the_broker(sandbox, port):
    code = f"""
        import asyncio, openai
        settings = dict(base_url="http://127.0.0.1:{port}", api_key="dummy", max_retries=0)
        request = dict(model="m", messages=[dict(role="user", content="x" * 1_000_000)])
        async def several():
            client = openai.AsyncOpenAI(**settings)
            return await asyncio.gather(*[client.chat.completions.create(**request) for _ in range(3)])
        replies = [openai.OpenAI(**settings).chat.completions.create(**request), *asyncio.run(several())]
        result = [reply.choices[0].message.content for reply in replies]
    """
    with sandbox.spawn(replace(FOLDER_TASK, broker_port=port)) as process:
        assert run(process, code, seconds=90) == str(["hello"] * 4)


@needs("node")
def test_nodes_fetch_reaches_the_broker(sandbox, port):
    script = f"fetch('http://127.0.0.1:{port}').then(reply => reply.text()).then(console.log)"
    profile = replace(FOLDER_TASK, broker_port=port)
    assert shell(sandbox, "node --no-warnings main.js", {"main.js": script}, profile) == REPLY


def test_a_socket_has_the_flags_that_were_asked_for(sandbox, profile):
    code = """
        result = []
        for flags in (0, socket.SOCK_NONBLOCK, socket.SOCK_CLOEXEC):
            made = ctypes.CDLL(None).socket(socket.AF_INET, socket.SOCK_STREAM | flags, 0)
            result.append((os.get_blocking(made), os.get_inheritable(made)))
    """
    assert attempt(sandbox, code, profile) == "[(True, True), (False, True), (True, False)]"


@pytest.mark.parametrize("place", ["another port", "another address"])
def test_no_other_server_is_reached(sandbox, profile, port, place):
    with socket.create_server(("127.0.0.1", 0) if place == "another port" else ("127.0.0.2", port)) as other:
        address = other.getsockname()
        with sandbox.spawn(profile) as process:
            for code in (
                f"socket.socket().connect({address})",
                f"socket.socket().sendto(b'x', socket.MSG_FASTOPEN, {address})",
                f"socket.socket().sendmsg([b'x'], [], socket.MSG_FASTOPEN, {address})",
            ):
                assert run(process, code).startswith("PermissionError"), code
            assert run(process, f"socket.socket().sendto(b'\\n', {address})") == "done"  # it goes to the broker
        assert not select.select([other], [], [], 0)[0]


def test_there_is_no_other_kind_of_socket_and_none_can_be_disconnected_or_listen(sandbox, profile):
    with sandbox.spawn(profile) as process:
        for code in (
            "socket.socket(type=socket.SOCK_DGRAM)",
            "socket.socket(socket.AF_INET6)",
            "socket.socket(socket.AF_UNIX)",
            "socket.socket(proto=socket.IPPROTO_SCTP)",
            "socket.socket().setsockopt(socket.IPPROTO_IP, socket.IP_OPTIONS, b'')",
        ):
            assert run(process, code).startswith("PermissionError"), code
        unspecified = "own = socket.socket(); result = ctypes.CDLL(None).connect(own.fileno(), bytes(16), 16)"
        assert run(process, unspecified) == "-1"
        for before in ("pass", "own.shutdown(socket.SHUT_WR); own.recv(1)"):
            code = f"own = socket.socket(); {before}; own.listen()"
            assert run(process, code).startswith(("PermissionError", "OSError: [Errno 22]")), code


def test_a_broker_that_is_down_refuses_the_connection(sandbox):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        profile = replace(SINGLE_PROCESS, broker_port=not_listening.getsockname()[1])
        assert attempt(sandbox, "socket.socket()", profile).startswith("ConnectionRefusedError")


def test_a_broker_that_accepts_nothing_does_not_hold_up_the_fork_server(sandbox):
    with socket.create_server(("127.0.0.1", 0), backlog=1) as busy:
        profile = replace(SINGLE_PROCESS, broker_port=busy.getsockname()[1])
        with sandbox.spawn(profile) as process, pytest.raises(Overtime):
            run(process, "[socket.socket() for _ in range(20)]", seconds=0.5)
        assert attempt(sandbox, "pass", profile) == "done"


def test_docker_has_no_broker():
    with pytest.raises(UserError, match="needs the Landlock sandbox"):
        Sandbox("docker").spawn(replace(SINGLE_PROCESS, broker_port=1))
