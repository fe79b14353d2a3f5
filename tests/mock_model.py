"""An OpenAI-compatible server on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Raw(NamedTuple):
    status: int
    body: str
    content_type: str = "application/json"
    retry_after: str = "0.01"


def completion(text, finish_reason="stop", usage=(100, 20)):
    choice = {"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant", "content": text}}
    tokens = usage and {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)}
    body = {"id": "1", "object": "chat.completion", "created": 0, "model": "mock", "choices": [choice], "usage": tokens}
    return Raw(200, json.dumps(body))


class MockModel(ThreadingHTTPServer):
    """`answer` takes the request and its number, and returns a reply's text, a `Raw` response, or None to hang up."""

    request_queue_size = 128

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
        with self.server.lock:
            number = len(self.server.requests)
            self.server.requests.append(request | {"authorization": self.headers["Authorization"]})
        reply = self.server.answer(request, number)
        if reply is None:
            self.close_connection = True
            return
        reply = reply if isinstance(reply, Raw) else completion(reply)
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.content_type)
        self.send_header("Content-Length", str(len(reply.body.encode())))
        self.send_header("Retry-After", reply.retry_after)
        self.end_headers()
        self.wfile.write(reply.body.encode())

    def log_message(self, *arguments):
        pass
