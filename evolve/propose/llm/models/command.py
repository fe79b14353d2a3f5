"""`command:CMD`: any program that reads a prompt on standard input and writes a reply."""

import asyncio
import os
import signal
from asyncio.subprocess import PIPE
from contextlib import suppress
from functools import partial

from evolve.config.settings import ModelSettings
from evolve.errors import UserError
from evolve.propose.llm.models.base import LLMInterface
from evolve.providers.retries import Retries, TransientError, model_fault
from evolve.records import Completion, Prompt

CANNOT_RUN = (126, 127)
"""A shell's exit statuses for a command that is not executable, or not there."""


class CommandModel(LLMInterface):
    """Runs the user's shell command for each prompt. The prompt is never part of the command line."""

    def __init__(self, name: str, settings: ModelSettings) -> None:
        super().__init__(name, settings)
        self._command = name.partition(":")[2].strip()
        if not self._command:
            raise UserError("--model command: needs a command, as in 'command:ollama run qwen3'")
        self._retries = Retries(name, settings.retries)

    async def complete(self, prompt: Prompt) -> Completion:
        return await self._retries.run(partial(self._attempt, prompt), self.listener.note)

    async def _attempt(self, prompt: Prompt) -> Completion:
        process = await asyncio.create_subprocess_shell(
            self._command, stdin=PIPE, stdout=PIPE, stderr=PIPE, start_new_session=True
        )
        try:
            async with asyncio.timeout(self.settings.timeout):
                reply, stderr = await process.communicate(prompt.text.encode(errors="replace"))
        except TimeoutError:
            raise TransientError(f"it gave no reply within model.timeout, {self.settings.timeout:g} s") from None
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
        if process.returncode:
            cause = f"it exited with status {process.returncode}: {stderr.decode(errors='replace')[-300:]}"
            if process.returncode in CANNOT_RUN:
                raise model_fault(self.name, "cannot be run", cause)
            raise TransientError(cause)
        return Completion(reply.decode("utf-8-sig", errors="replace"))
