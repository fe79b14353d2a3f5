"""Lets an evaluator call one model. It is a server on loopback, in the worker, which alone holds the key."""

import json
import os
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from evolve.errors import UserError
from evolve.records import Usage
from evolve.system.keys import KEY_VARIABLE, redact
from evolve.tokens import estimate_tokens

VARIABLES = ("OPENAI_BASE_URL", "OPENAI_API_BASE", KEY_VARIABLE)

_LARGEST_REQUEST = 4 << 20
_PASSED_ON = (
    "messages", "temperature", "top_p", "max_tokens", "max_completion_tokens", "stop", "seed", "response_format",
    "reasoning_effort", "tools", "tool_choice", "logprobs", "top_logprobs", "frequency_penalty", "presence_penalty",
)  # fmt: skip
_RETRIES = 4
_REFUSALS_OF_ONE_REQUEST = (400, 413, 422)


@dataclass
class Account:
    """What one evaluation may spend, and has spent."""

    most_tokens: int
    password: str = field(default_factory=secrets.token_hex)
    """It stands in for the key, and is of use only to this evaluation."""
    prompt_tokens: int = 0
    completion_tokens: int = 0
    refused: bool = False
    """Whether a request was refused because the tokens were spent."""
    fault: str = ""
    """A failure of the model's server, which is not the candidate's."""
    requests_under_way: int = 0

    def usage(self, model: str) -> Usage:
        return Usage(model, self.prompt_tokens, self.completion_tokens)


class Broker(ThreadingHTTPServer):
    """Serves OpenAI's chat protocol. Whatever model a request names, it goes to the one that the user chose."""

    request_queue_size = 128

    def __init__(self, model: str, base_url: str | None, timeout: float) -> None:
        import openai

        require_a_server(model, base_url)
        super().__init__(("127.0.0.1", 0), _Handler)
        key = os.environ.get(KEY_VARIABLE, "").strip() or "none"
        self._client = openai.OpenAI(api_key=key, base_url=base_url, timeout=timeout, max_retries=_RETRIES)
        self._model = model
        self._account: Account | None = None
        self._changed = threading.Condition()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    @contextmanager
    def account(self, most_tokens: int) -> Iterator[Account]:
        """Serves one evaluation. At its end, requests under way are waited for, so that their tokens count."""
        self._account = account = Account(most_tokens)
        try:
            yield account
        finally:
            with self._changed:
                self._account = None
                self._changed.wait_for(lambda: not account.requests_under_way)

    def variables(self, account: Account) -> dict[str, str]:
        """Returns the environment with which OpenAI's clients find this server."""
        url = f"http://127.0.0.1:{self.server_port}/v1"
        return dict(zip(VARIABLES, (url, url, account.password), strict=True))

    def answer(self, password: str, request: dict[str, Any]) -> tuple[int, str]:
        """Returns the status and the body of the response."""
        with self._changed:
            account = self._account
            if not (account and secrets.compare_digest(password.encode(), account.password.encode())):
                return _error(401, f"use the key in {KEY_VARIABLE}")
            if account.prompt_tokens + account.completion_tokens >= account.most_tokens:
                account.refused = True
                return _error(402, f"this evaluation has spent its {account.most_tokens:,} tokens")
            estimate = estimate_tokens(json.dumps(request["messages"]))
            account.prompt_tokens += estimate  # at once, so that requests side by side cannot pass the limit far
            account.requests_under_way += 1
        spent = 0, 0
        try:
            status, body = self._forward(request, account)
            spent = _tokens(body, estimate) if status == 200 else spent
            return status, redact(body)
        finally:
            with self._changed:
                account.prompt_tokens += spent[0] - estimate
                account.completion_tokens += spent[1]
                account.requests_under_way -= 1
                self._changed.notify_all()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A candidate can be killed at any moment, and its connections with it."""

    def _forward(self, request: dict[str, Any], account: Account) -> tuple[int, str]:
        import openai

        body = {key: request[key] for key in _PASSED_ON if key in request} | {"model": self._model}
        try:
            return 200, self._client.post("/chat/completions", body=body, cast_to=bytes).decode(errors="replace")
        except openai.APIError as error:
            if isinstance(error, openai.APIStatusError) and error.status_code in _REFUSALS_OF_ONE_REQUEST:
                return _error(error.status_code, redact(error.message))
            account.fault = redact(f"the evaluator's model {self._model} failed: {error} {error.__cause__ or ''}")[:500]
            return _error(424, "the model's server failed")


class _Handler(BaseHTTPRequestHandler):
    server: Broker
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        status, body = self._answer()
        content = body.encode(errors="replace")
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        if status != 200:
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(content)

    def _answer(self) -> tuple[int, str]:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) > _LARGEST_REQUEST:
            return _error(413, f"a request needs a Content-Length of at most {_LARGEST_REQUEST >> 20} MB")
        try:
            request = json.loads(self.rfile.read(int(length)))
        except (ValueError, RecursionError):
            request = None
        if not self.path.endswith("/chat/completions"):
            return _error(404, "the broker serves only /v1/chat/completions")
        if (
            not (isinstance(request, dict) and "messages" in request)
            or request.get("stream")
            or request.get("n", 1) != 1
        ):
            return _error(400, "the broker takes a JSON object with messages, and neither stream nor n")
        return self.server.answer(self.headers.get("Authorization", "").removeprefix("Bearer "), request)

    def log_message(self, format: str, *arguments: Any) -> None:
        """Requests are not logged."""


@cache
def shared_broker(model: str, base_url: str | None, timeout: float) -> Broker:
    """Returns this process's broker for a model. It keeps its port, so one fork server serves every evaluation."""
    return Broker(model, base_url, timeout)


def require_a_server(model: str, base_url: str | None) -> None:
    if not (base_url or os.environ.get(KEY_VARIABLE, "").strip() or os.environ.get("OPENAI_BASE_URL")):
        raise UserError(f"task.model={model} needs a key in {KEY_VARIABLE}, or task.model_url for a server of your own")


def _error(status: int, message: str) -> tuple[int, str]:
    return status, json.dumps({"error": {"message": message}})


def _tokens(body: str, estimated_prompt: int) -> tuple[int, int]:
    """Returns the tokens of a prompt and of its reply, as the server counts them or else by an estimate."""
    try:
        usage = json.loads(body)["usage"]
        return int(usage["prompt_tokens"]), int(usage["completion_tokens"])
    except (KeyError, TypeError, ValueError):
        return estimated_prompt, estimate_tokens(body)
