"""The event loop. A frame is drawn only when something has changed."""

import math
import time
from collections.abc import Callable

import pygame

from arena.rules.values import SIDES, WHITE
from arena.viewer import shapes
from arena.viewer.board import MOVE_SECONDS, draw_bar, draw_board, height_of
from arena.viewer.canvas import Canvas, forget_fonts
from arena.viewer.layout import SMALLEST, USUAL, Layout
from arena.viewer.panel import draw_panel
from arena.viewer.picker import Picker
from arena.viewer.playing import Playing
from arena.viewer.view import Clock, GameView
from evolve.api import Fault

_BUSY_RATE, _IDLE_RATE = 60, 30
_NOWHERE = (-1, -1)
_REPEATING = ("left", "right", "up", "down")


class Window:
    def __init__(self, view: GameView) -> None:
        try:
            pygame.display.init()
            desktop = pygame.display.get_desktop_sizes()[0]
            scale = min(0.9 * desktop[0] / USUAL[0], 0.85 * desktop[1] / USUAL[1], max(desktop[1] / 1200, 1))
            size = [max(round(usual * scale), least) for usual, least in zip(USUAL, SMALLEST, strict=True)]
            self._window = pygame.Window(f"{view.game.title} Arena", size, resizable=True)
            self.canvas = Canvas(self._window.get_surface(), 1, _NOWHERE)
        except pygame.error as error:
            pygame.quit()
            raise Fault(f"there is no display to open a window on ({error}); check DISPLAY") from None
        self._window.minimum_size = SMALLEST
        self._window.set_icon(shapes.disc(WHITE, 64))
        pygame.font.init()
        pygame.key.set_repeat(300, 60)
        self._first_view = view
        self.open = True
        self._picker: Picker | None = None
        self._held = set[str]()
        self._shown = view.position.moves
        self._moved_at = -math.inf
        self._bar = self._bar_goal = 0.0
        self._clocks: list[Clock] = []
        self._stale = self._animating = True

    @property
    def view(self) -> GameView:
        view = self._first_view
        while view.child:
            view = view.child
        return view

    def run(self) -> None:
        clock = pygame.Clock()
        while self.open:
            self.step()
            clock.tick(_BUSY_RATE if self._animating or self.view.is_analysing else _IDLE_RATE)

    def step(self) -> None:
        self._stale |= self.view.update()
        for event in pygame.event.get():
            self._handle(event)
        clocks = [self.view.clock(side) for side in SIDES]
        if self._stale or self._animating or clocks != self._clocks:
            self._clocks = clocks
            self._draw()

    def close(self) -> None:
        self._window.destroy()
        forget_fonts()
        pygame.quit()

    def _handle(self, event: pygame.Event) -> None:
        match event.type:
            case pygame.QUIT | pygame.WINDOWCLOSE:
                self.open = False
            case pygame.MOUSEMOTION | pygame.WINDOWLEAVE:
                before = self.canvas.pointed_at()
                self.canvas.pointer = getattr(event, "pos", _NOWHERE)
                self._stale |= self.canvas.pointed_at() != before
            case pygame.MOUSEBUTTONDOWN if event.button == pygame.BUTTON_LEFT:
                self.canvas.pointer = event.pos
                if self._stale:  # what can be clicked is known from the last frame
                    self._draw()
                if name := self.canvas.pointed_at():
                    self._act(self.canvas.targets[name][1])
            case pygame.MOUSEWHEEL if event.y:
                back, forward = ("up", "down") if self._picker else ("left", "right")
                self._press(forward if event.y < 0 else back)
            case pygame.KEYDOWN:
                key = pygame.key.name(event.key)
                if key in _REPEATING or key not in self._held:
                    self._held.add(key)
                    self._press(key)
            case pygame.KEYUP:
                self._held.discard(pygame.key.name(event.key))
            case pygame.WINDOWSIZECHANGED | pygame.WINDOWEXPOSED:
                self._stale = True

    def _press(self, key: str) -> None:
        if picker := self._picker:
            self._act(lambda: picker.press(key))
        elif key == "q":
            self.open = False
        else:
            for action in (*self.view.actions(), *self.view.navigation_actions(), *self.view.key_actions()):
                if action.key == key and action.enabled:
                    self._act(action.run)
                    break

    def _act(self, action: Callable[[], object]) -> None:
        """Runs an action, and then opens or closes the picker as the view asks."""
        view = self.view
        self._stale = True
        view.notice = None
        action()
        if not (isinstance(view, Playing) and view.picking is not None):
            self._picker = None
        elif not self._picker:
            self._picker = Picker(view, view.picking)

    def _draw(self) -> None:
        view, surface = self.view, self._window.get_surface()
        rows = view.game.drawing(view.position).rows
        layout = Layout.of(surface.size, len(rows), len(rows[0]), view.upside_down)
        pointer = self.canvas.pointer
        self.canvas = canvas = Canvas(surface, layout.unit, pointer)
        if self._picker:
            canvas.pointer = _NOWHERE
        if view.position.moves != self._shown:
            forward = view.position.moves[:-1] == self._shown
            self._shown = view.position.moves
            self._moved_at = time.monotonic() if forward else -math.inf  # only a step forward is animated
        if evaluation := view.evaluation(view.ply):
            self._bar_goal = height_of(evaluation.lead, view)
        self._bar += (self._bar_goal - self._bar) / 4
        age = time.monotonic() - self._moved_at
        self._stale = False
        self._animating = age < MOVE_SECONDS or abs(self._bar_goal - self._bar) > 0.002

        surface.fill(shapes.BACKGROUND)
        if view.evaluating:
            draw_bar(canvas, layout, self._bar)
        draw_board(canvas, layout, view, age)
        draw_panel(canvas, layout.panel, view)
        if self._picker:
            canvas.pointer = pointer
            self._picker.draw(canvas)
        self._window.flip()
