"""An OpenAI-compatible server on loopback."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Raw(NamedTuple):
    status: int
    body: str
    content_type: str = "application/json"
    retry_after: str = "0.01"
    drips: bool = False
    """Whether the body is followed by a blank line now and then, for as long as the client listens."""


def completion(text, finish_reason="stop", usage=(100, 20)):
    choice = {"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant", "content": text}}
    tokens = usage and {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)}
    body = {"id": "1", "object": "chat.completion", "created": 0, "model": "mock", "choices": [choice], "usage": tokens}
    return Raw(200, json.dumps(body))


def stream(*events, done=True):
    lines = [*map(json.dumps, events), *["[DONE]"] * done]
    return Raw(200, "".join(f"data: {line}\n\n" for line in lines), "text/event-stream")


def refusal(status, message, code=None, **options):
    return Raw(status, json.dumps({"error": {"message": message, "code": code}}), **options)


class MockModel(ThreadingHTTPServer):
    """`answer` takes the request and its number, and returns a reply's text, a `Raw` response, or None to hang up."""

    request_queue_size = 512

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.lock = threading.Lock()
        self.answer = lambda request, number: ""

    def reply_with(self, *replies):
        """In turn; the last one for good."""
        self.answer = lambda request, number: replies[min(number, len(replies) - 1)]

    @property
    def prompts(self):
        return [request["messages"][-1]["content"] for request in self.requests]

    def handle_error(self, request, client_address):
        """Clients are killed on purpose."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        sent = {"authorization": self.headers["Authorization"], "api-key": self.headers["api-key"], "path": self.path}
        with self.server.lock:
            number = len(self.server.requests)
            self.server.requests.append(request | sent)
        reply = self.server.answer(request, number)
        if reply is None:
            self.close_connection = True
            return
        reply = reply if isinstance(reply, Raw) else completion(reply)
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.content_type)
        self.send_header("Content-Length", str(len(reply.body.encode()) + 10**6 * reply.drips))
        if reply.retry_after:
            self.send_header("Retry-After", reply.retry_after)
        self.end_headers()
        self.wfile.write(reply.body.encode())
        while reply.drips:
            time.sleep(0.05)
            self.wfile.write(b"\n")

    def log_message(self, *arguments):
        pass
