"""The run's handle on one agent in its sandbox."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from evolve.sandbox import Died, Overtime, SandboxedProcess

_MICROS_FOR_AN_ANSWER = 20_000_000


class Report(BaseModel):
    """An answer of `runner`. Each kind of answer fills in only its own fields."""

    status: int | None = None
    request: str = ""
    source: str = ""
    problem: str = ""
    summary: str = ""
    transcript: str = ""


class AgentProcess:
    """Talks to the process in a thread of its own, so that an agent that blocks it cannot block the run.

    Closing it kills the agent. Every call raises `Died` once the process is gone.
    """

    def __init__(self, process: SandboxedProcess) -> None:
        self._process, self._thread = process, ThreadPoolExecutor(1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._thread.shutdown()
        self._process.close()

    async def ask(self, message: Any) -> Report:
        return await asyncio.wrap_future(self._thread.submit(self._ask, message))

    def ask_and_block(self, message: Any) -> Report:
        """Asks from a task that is being cancelled, and so cannot wait in the usual way."""
        return self._thread.submit(self._ask, message).result()

    def _ask(self, message: Any) -> Report:
        self._process.reset_clock()
        try:
            return Report.model_validate_json(self._process.ask(json.dumps(message).encode(), _MICROS_FOR_AN_ANSWER))
        except (Overtime, ValidationError):
            raise Died("it interfered with the process that watches it") from None
