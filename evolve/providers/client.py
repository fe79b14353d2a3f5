"""Sends requests to one model's server, each within a time limit, and accounts for those that are lost."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from evolve.errors import Fault
from evolve.providers.endpoints import Endpoint
from evolve.providers.refusals import Kind, Refusal
from evolve.providers.replies import Reply
from evolve.providers.retries import Retries, TransientError, model_fault
from evolve.records import Completion

CHAT, RESPONSES = "chat/completions", "responses"

_SECONDS_TO_CONNECT = 20
_LARGEST_BODY = 64 << 20


class Listener(NamedTuple):
    """Is told what happens on the way to a reply."""

    note: Callable[[str], None] = lambda text: None
    """Takes a line for the user."""
    lost: Callable[[Completion], None] = lambda completion: None
    """Takes the tokens of a request that is billed, but gave no reply to use."""


class Answer(NamedTuple):
    reply: Reply
    completion: Completion


class Client:
    def __init__(self, endpoint: Endpoint) -> None:
        import httpx2  # a run with no model should not spend the time to import it

        self.endpoint = endpoint
        self._new_connection = partial(
            httpx2.AsyncClient,
            headers=endpoint.headers(),
            verify=httpx2.create_ssl_context(),
            timeout=httpx2.Timeout(None, connect=min(_SECONDS_TO_CONNECT, endpoint.settings.timeout / 2)),
            follow_redirects=endpoint.provider != "azure",  # its key's header would follow to another host
        )
        self._idle: list[httpx2.AsyncClient] = []
        """A client for each connection, since one client's pool looks through all its connections at each request."""
        self._retries = Retries(endpoint.name, endpoint.settings.retries)

    async def send(self, path: str, body: dict[str, Any], prompt_tokens: int, listener: Listener) -> Answer:
        """Returns a whole reply. Raises `Refusal` for an error that no retry mends, and `Fault` if retries run out.

        `prompt_tokens` is an estimate. A lost request is charged that, unless a later one shows the true number.
        """
        lost: list[Reply] = []

        async def attempt() -> Reply:
            if lost:
                listener.note(f"A request to {self.endpoint.name} timed out or broke off, and is sent again.")
            while len(lost) > 1:  # only the latest waits for the true number
                listener.lost(lost.pop(0).completion(prompt_tokens))
            return await self._attempt(path, body, lost)

        try:
            reply = await self._retries.run(attempt, listener.note)
            completion = reply.completion(prompt_tokens)
            prompt_tokens = completion.prompt_tokens
            return Answer(reply, completion)
        finally:
            for each in lost:
                listener.lost(each.completion(prompt_tokens))

    def fault(self, refusal: Refusal) -> Fault:
        """Returns the error with which a refusal ends the run: its cause and remedy, and the server's own words."""
        endpoint = self.endpoint
        what = "refused the request"
        if refusal.is_about_the_key and endpoint.key_variable:
            what = f"refused the key; check {endpoint.key_variable}"
        elif refusal.is_about_the_key:
            what = f"wants a key; name its variable with --set model.per_model.{endpoint.model}.key_variable=NAME"
        elif refusal.status == 404:
            what = f"is unknown to its server; check its name, and the address {endpoint.url}"
        return model_fault(endpoint.name, what, str(refusal))

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()

    async def _attempt(self, path: str, body: dict[str, Any], lost: list[Reply]) -> Reply:
        try:
            reply = await self._exchange(path, body, lost)
            if reply.finished and not reply.error:
                return reply
            if reply.was_billed:
                lost.append(reply)
            if reply.error:
                raise Refusal(200, reply.error)
            ending = reply.body[-300:].decode(errors="replace")
            raise TransientError(f"its answer is not a whole completion: {ending}")
        except Refusal as refusal:
            if refusal.kind in (Kind.PASSING, Kind.LIMIT):
                raise TransientError(str(refusal), refusal.wait, is_limit=refusal.kind is Kind.LIMIT) from None
            raise

    async def _exchange(self, path: str, body: dict[str, Any], lost: list[Reply]) -> Reply:
        """Makes one request. The time limit is on all of it, also if a server sends a byte now and then."""
        import httpx2

        timeout, received = self.endpoint.settings.timeout, bytearray()
        http = self._idle.pop() if self._idle else self._new_connection()
        try:
            async with (
                asyncio.timeout(timeout),
                http.stream("POST", self.endpoint.url_of(path), json=body) as response,
            ):
                async for chunk in response.aiter_bytes():
                    received += chunk
                    if len(received) > _LARGEST_BODY:
                        break
        except asyncio.CancelledError:
            lost.append(Reply.read(bytes(received)))
            raise
        except TimeoutError:
            lost.append(Reply.read(bytes(received)))
            raise TransientError(f"it gave no whole reply within model.timeout, {timeout:g} s", wait=0) from None
        except (httpx2.RequestError, httpx2.InvalidURL) as error:
            if not received:
                raise TransientError(f"{self.endpoint.url}: {str(error) or type(error).__name__}") from None
        finally:
            self._idle.append(http)
        if response.status_code != 200:
            raise Refusal(response.status_code, received.decode(errors="replace"), response.headers)
        return Reply.read(bytes(received))
