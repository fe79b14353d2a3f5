from contextlib import ExitStack, closing

import pygame
import pytest

from arena.viewer import view
from arena.viewer.layout import Layout
from arena.viewer.window import Window
from tests.helpers import eventually


class User:
    def __init__(self, window):
        self.window = window
        window.step()

    @property
    def view(self):
        return self.window.view

    def post(self, *kinds, **fields):
        for kind in kinds:
            pygame.event.post(pygame.Event(kind, **fields))
        self.window.step()

    def click(self, where):
        """Clicks a square, or the button with this label."""
        rows = self.view.game.drawing(self.view.position).rows
        layout = Layout.of(self.window.canvas.surface.size, len(rows), len(rows[0]), self.view.upside_down)
        rect = self.window.canvas.targets[where][0] if isinstance(where, str) else layout.square(where)
        self.post(pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP, pos=rect.center, button=1)

    def press(self, *keys):
        for key in keys:
            self.post(pygame.KEYDOWN, pygame.KEYUP, key=pygame.key.key_code(key))

    def wait(self, condition):
        return eventually(lambda: self.window.step() or condition())


@pytest.fixture
def open_window(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr(view, "PACE", 0)
    with ExitStack() as stack:

        def open_on(shown, evaluating=False):
            shown.evaluating &= evaluating
            return User(stack.enter_context(closing(Window(stack.enter_context(closing(shown))))))

        yield open_on
