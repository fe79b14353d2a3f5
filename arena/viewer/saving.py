"""Saves the viewer's game as text or as a picture, and says how that went."""

import os
from concurrent.futures import Future, wait
from dataclasses import fields
from typing import Any

from arena.play import sources
from arena.play.registry import load_game
from arena.rules.record import Record
from arena.viewer.background import BackgroundWorker
from arena.viewer.status import Status
from evolve.api import Fault
from evolve.sandbox import Sandbox
from evolve.ui import say, show


class Saver:
    def __init__(self) -> None:
        self._worker: BackgroundWorker | None = None
        self._picture: Future[bytes] | None = None
        self._suffix = ""

    @property
    def is_drawing(self) -> bool:
        return self._picture is not None

    def save_moves(self, record: Record) -> Status:
        """The moves are printed too, so that a full disk loses nothing."""
        show(f"{record.origin} {record.game.format_moves(record.moves)}".strip())
        try:
            return _said(Status("Saved", str(sources.save(record))))
        except OSError as error:
            cause = f"{sources.SAVED}: {error.strerror}. The moves are printed in the terminal."
            return _said(Status("Not saved", cause, bad=True))

    def begin_picture(self, record: Record, suffix: str) -> Status:
        self._worker = self._worker or BackgroundWorker()
        plain = {each.name: getattr(record, each.name) for each in fields(record) if each.name != "game"}
        self._picture, self._suffix = self._worker.submit(_draw, record.game.name, plain, suffix), suffix
        return Status("Drawing the picture")

    def finished_picture(self) -> Status | None:
        """Writes the picture to a file, if the worker has drawn it since the last call."""
        if not (self._picture and self._picture.done()):
            return None
        picture, self._picture = self._picture, None
        try:
            content, path = picture.result(), sources.new_file(self._suffix)
            path.write_bytes(content)
        except (Fault, OSError) as error:
            return _said(Status("Not saved", str(error), bad=True))
        return _said(Status("Saved", str(path)))

    def close(self) -> None:
        """Waits for a picture that was asked for, so that it is not lost."""
        wait(filter(None, [self._picture]))
        self.finished_picture()
        if self._worker:
            self._worker.stop()
            self._worker.join()


def _said(status: Status) -> Status:
    say(f"{status.headline}: {status.detail}")
    return status


def _draw(sandbox: Sandbox, game_name: str, plain: dict[str, Any], suffix: str) -> bytes:
    os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
    from arena.viewer.pictures import draw

    return draw(Record(load_game(game_name), **plain), suffix)
