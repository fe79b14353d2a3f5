"""`inbox:DIR`: prompts are files, and a person or another program answers them with files."""

import asyncio
import hashlib
from pathlib import Path

from evolve.config.settings import ModelSettings
from evolve.errors import UserError
from evolve.propose.llm.models.base import LLMInterface
from evolve.records import Completion, Prompt
from evolve.system.files import expand_home, read_text, write_atomically

_POLL_SECONDS = 0.25


class InboxModel(LLMInterface):
    """`NAME.prompt.md` is answered by `NAME.reply.md`, and both then move to `done/`.

    A name ends in the prompt's hash, so a reply that outlives its run can only ever answer the same prompt.
    """

    def __init__(self, name: str, settings: ModelSettings) -> None:
        super().__init__(name, settings)
        folder = name.partition(":")[2].strip()
        if not folder:
            raise UserError("--model inbox: needs a folder, as in inbox:prompts")
        self._folder = expand_home(folder)
        self._done = self._folder / "done"
        try:
            self._done.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"cannot make an inbox in {self._folder}: {error.strerror}") from None
        self._asked = len(list(self._done.glob("*.prompt.md")))

    async def complete(self, prompt: Prompt) -> Completion:
        self._asked += 1
        digest = hashlib.sha256(prompt.text.encode(errors="replace")).hexdigest()[:6]
        question = self._folder / f"{self._asked:04}-{digest}.prompt.md"
        write_atomically(question, prompt.text)
        try:
            reply = await self._wait(f"*-{digest}.reply.*")
            text = read_text(reply)
            for path in (reply, question):
                path.replace(self._done / path.name)
        finally:
            question.unlink(missing_ok=True)
        return Completion(text)

    async def _wait(self, pattern: str) -> Path:
        """Waits for a reply file that is not empty and has stopped growing, and returns its path."""
        sizes: dict[Path, int] = {}
        while True:
            for path in sorted(self._folder.glob(pattern)):
                if path.suffix in (".md", ".txt") and (size := path.stat().st_size):
                    if sizes.get(path) == size:
                        return path
                    sizes[path] = size
            await asyncio.sleep(_POLL_SECONDS)
