"""Hints and added programs on their way into a run.

Only the run's writer changes its database. Any other process leaves a file in the run's folder, which the writer takes.
"""

import json
import os
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from evolve.errors import UserError
from evolve.records import Program
from evolve.source.languages import Language
from evolve.state import detach
from evolve.storage.run import Run
from evolve.system.files import save

_FOLDER = "steering"


@dataclass(frozen=True)
class Message:
    hint: str | None = None
    text: str = ""
    """If there is no hint: the program to add, with any state."""
    parent_id: int | None = None
    reasoning: str = ""


def send(folder: Path, message: Message) -> None:
    save(folder / _FOLDER / f"{time.time_ns()}-{os.getpid()}.json", json.dumps(asdict(message)))


def take_messages(run: Run, language: Language, *, only_hints: bool = False) -> Iterator[Program | None]:
    """Stores each waiting message, and yields its program, which has no result yet, or None for a hint."""
    if not (run.path / _FOLDER).is_dir():
        return
    for path in sorted((run.path / _FOLDER).glob("[0-9]*.json")):
        try:
            message = Message(**json.loads(path.read_bytes()))
        except (TypeError, ValueError):
            raise UserError(f"{path} is damaged; delete it, and give the hint or the program again") from None
        if only_hints and message.hint is None:
            continue
        program = None
        with run.store.snapshot():
            is_new = run.store.add_steering(path.stem, message.hint)
            if is_new and message.hint is None:
                source, packed = detach(message.text)
                fingerprint, digest = language.fingerprint(source), run.store.add_state(packed)
                unstored = Program(
                    source, "user", message.reasoning, message.parent_id, fingerprint=fingerprint, state=digest
                )
                [program] = run.store.add([unstored], run.seconds)
        path.unlink()
        if is_new:
            yield program
