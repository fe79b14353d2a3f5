"""`command:CMD`: any program that reads a prompt on standard input and writes a reply."""

import asyncio
import os
import signal
from asyncio.subprocess import PIPE
from contextlib import suppress

from evolve.config.settings import ModelSettings
from evolve.errors import UserError
from evolve.propose.llm.models.base import Retrying, TransientError
from evolve.records import Completion, Prompt

_CANNOT_RUN = (126, 127)


class CommandModel(Retrying):
    """Runs the user's shell command for each prompt. The prompt is never part of the command line."""

    def __init__(self, name: str, settings: ModelSettings) -> None:
        super().__init__(name, settings)
        self._command = name.partition(":")[2].strip()
        if not self._command:
            raise UserError("--model command: needs a command, as in 'command:ollama run qwen3'")

    async def attempt(self, prompt: Prompt) -> Completion:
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
            if process.returncode in _CANNOT_RUN:
                raise self.fault("cannot be run", cause)
            raise TransientError(cause)
        return Completion(reply.decode("utf-8-sig", errors="replace"))
