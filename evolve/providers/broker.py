"""Lets sandboxed code call one model. It is a server on loopback, outside the sandbox, which alone holds the key."""

import asyncio
import json
import secrets
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

from evolve.errors import Fault, UserError
from evolve.providers.client import CHAT, RESPONSES, Client, Listener
from evolve.providers.endpoints import Endpoint
from evolve.providers.refusals import Kind, Refusal
from evolve.records import Completion, Usage
from evolve.system.keys import KEY_VARIABLE, redact
from evolve.tokens import estimate_tokens

VARIABLES = ("OPENAI_BASE_URL", "OPENAI_API_BASE", KEY_VARIABLE)

_LARGEST_REQUEST = 4 << 20
_IN_BOTH = ("temperature", "top_p", "stream", "tools", "tool_choice", "parallel_tool_calls", "prompt_cache_key")
_PASSED_ON = {
    CHAT: (
        "messages", *_IN_BOTH, "max_tokens", "max_completion_tokens", "stop", "seed", "response_format",
        "reasoning_effort", "logprobs", "top_logprobs", "frequency_penalty", "presence_penalty",
    ),
    RESPONSES: ("input", *_IN_BOTH, "instructions", "max_output_tokens", "reasoning", "text", "include"),
}  # fmt: skip
"""The fields of a request that reach the server. The first is required."""
_CLIENT_SIDE_TOOLS = ("function", "custom", "namespace", "local_shell", "apply_patch")
"""Other tools, such as a web search, run at the provider. They would be a way out of the sandbox."""


@dataclass(eq=False)
class Account:
    """What one evaluation, or one session of an agent, may spend and has spent."""

    most_tokens: float
    may_spend: Callable[[], bool] = lambda: True
    password: str = field(default_factory=secrets.token_hex)
    """It stands in for the key, and is of use only while the account is open."""
    spent: list[Usage] = field(default_factory=list)
    refused: bool = False
    """Whether a request was refused because the tokens were spent."""
    fault: str = ""
    """A failure of the model's server, which is not the caller's."""
    under_way: dict["asyncio.Task[Any]", int] = field(default_factory=dict)
    """The estimated prompt of each request in flight. They count at once, so that together they cannot go far over."""

    @property
    def tokens(self) -> int:
        return sum(usage.completion.tokens for usage in self.spent) + sum(self.under_way.values())


class _Response(NamedTuple):
    status: int
    body: str
    content_type: str = "application/json"


class Broker(ThreadingHTTPServer):
    """Serves OpenAI's chat protocol and its Responses API. A streamed reply is passed on once it is whole.

    Every request goes to the endpoint's model. If the endpoint names none, a request's own choice stands.
    """

    request_queue_size = 128

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self._endpoint = endpoint
        self._client: Client | None = None
        self._accounts: dict[str, Account] = {}
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    @contextmanager
    def serving(self, account: Account) -> Iterator[dict[str, str]]:
        """Opens an account, and yields the environment with which OpenAI's clients use it.

        At the end, its requests in flight are cancelled, and count as lost.
        """
        url = f"http://127.0.0.1:{self.server_port}/v1"
        self._accounts[account.password] = account
        try:
            yield dict(zip(VARIABLES, (url, url, account.password), strict=True))
        finally:
            asyncio.run_coroutine_threadsafe(self._settle(account), self._loop).result()

    def submit(self, password: str, path: str, request: dict[str, Any]) -> Future[_Response]:
        return asyncio.run_coroutine_threadsafe(self._answer(password, path, request), self._loop)

    def close(self) -> None:
        self.shutdown()
        self.server_close()
        if self._client:
            asyncio.run_coroutine_threadsafe(self._client.close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Sandboxed code can be killed at any moment, and its connections with it."""

    async def _settle(self, account: Account) -> None:
        del self._accounts[account.password]
        for request in account.under_way:
            request.cancel()
        await asyncio.gather(*account.under_way, return_exceptions=True)

    async def _answer(self, password: str, path: str, request: dict[str, Any]) -> _Response:
        account, task = self._accounts.get(password), asyncio.current_task()
        if not (account and task):
            return _error(401, f"use the key in {KEY_VARIABLE}")
        if account.tokens >= account.most_tokens or not account.may_spend():
            account.refused = True
            return _error(402, "the tokens for this work are spent")
        body = _for_the_server(path, request, self._endpoint)
        account.under_way[task] = estimate_tokens(json.dumps(body[_PASSED_ON[path][0]]))
        try:
            return await self._forward(path, body, account, account.under_way[task])
        except (Fault, UserError) as error:
            account.fault = str(error)
            return _error(424, "the model's server failed")
        finally:
            del account.under_way[task]

    async def _forward(self, path: str, body: dict[str, Any], account: Account, prompt_tokens: int) -> _Response:
        def charge(completion: Completion) -> None:
            name = self._endpoint.name if self._endpoint.model else body["model"]
            account.spent.append(Usage(name, replace(completion, text="")))

        self._client = self._client or Client(self._endpoint)
        try:
            reply, completion = await self._client.send(path, body, prompt_tokens, Listener(lost=charge))
        except Refusal as refusal:
            if refusal.kind is Kind.SET_UP:
                raise self._client.fault(refusal) from None
            if "stream_options" in body and "stream_options" in refusal.details:
                del body["stream_options"]
                return await self._forward(path, body, account, prompt_tokens)
            return _error(400, str(refusal))
        charge(completion)
        content_type = "text/event-stream" if reply.streamed else "application/json"
        return _Response(200, redact(reply.body.decode(errors="replace")), content_type)


class _Handler(BaseHTTPRequestHandler):
    server: Broker
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        status, body, content_type = self._answer()
        content = body.encode(errors="replace")
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(content)))
        if status != 200:
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(content)

    def _answer(self) -> _Response:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) > _LARGEST_REQUEST:
            return _error(413, f"a request needs a Content-Length of at most {_LARGEST_REQUEST >> 20} MB")
        try:
            request = json.loads(self.rfile.read(int(length)))
        except (ValueError, RecursionError):
            request = None
        path = next((path for path in _PASSED_ON if self.path.endswith(f"/{path}")), None)
        if not path:
            return _error(404, f"the broker serves only /v1/{CHAT} and /v1/{RESPONSES}")
        required = _PASSED_ON[path][0]
        if not (isinstance(request, dict) and required in request and request.get("n", 1) == 1):
            return _error(400, f"the broker takes a JSON object with {required}, and no n")
        return self.server.submit(self.headers.get("Authorization", "").removeprefix("Bearer "), path, request).result()

    def log_message(self, format: str, *arguments: Any) -> None:
        """Requests are not logged."""


def _for_the_server(path: str, request: dict[str, Any], endpoint: Endpoint) -> dict[str, Any]:
    body = {key: request[key] for key in _PASSED_ON[path] if key in request}
    body["model"] = endpoint.model or str(request.get("model", "")).partition("@")[0][:200]
    tools = body.pop("tools", None)
    if isinstance(tools, list):
        tools = [tool for tool in tools if isinstance(tool, dict) and tool.get("type") in _CLIENT_SIDE_TOOLS]
        body |= {"tools": tools} if tools else {}
    if endpoint.settings.temperature is not None:
        body["temperature"] = endpoint.settings.temperature
    if path == RESPONSES:
        return body | {"store": False}
    if body.get("stream"):
        body["stream_options"] = {"include_usage": True}
    return body | endpoint.settings.extra


def _error(status: int, message: str) -> _Response:
    return _Response(status, json.dumps({"error": {"message": message}}))
