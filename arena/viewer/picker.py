"""The picker: a list of players to choose from, drawn over the window."""

from functools import partial

import pygame
from pygame import Rect

from arena.rules.values import COLOURS
from arena.viewer.canvas import Canvas
from arena.viewer.playing import Playing
from arena.viewer.roster import Choice
from arena.viewer.shapes import BACKGROUND, DIM, GOLD, GOOD, LINE, PANEL, TEXT, mix

_WIDTH, _TITLE, _ROW, _FOOT, _PAD = 640, 64, 34, 44, 24


class Picker:
    def __init__(self, view: Playing, side: int) -> None:
        self._view = view
        self._side = side
        self._selected = 0
        self._first = 0  # the first line that is scrolled into view

    def press(self, key: str) -> None:
        choices, _ = self._view.choices()
        steps = {"up": -1, "down": 1, "page up": -10, "page down": 10, "home": -len(choices), "end": len(choices)}
        self._selected = min(max(self._selected + steps.get(key, 0), 0), len(choices) - 1)
        if key in ("return", "enter"):
            self._choose(choices[self._selected])
        elif key == "escape":
            self._dismiss()

    def draw(self, canvas: Canvas) -> None:
        px, window = canvas.px, canvas.surface.get_rect()
        choices, more = self._view.choices()
        lines: list[str | int] = []  # a group's heading, or a choice's index
        for index, choice in enumerate(choices):
            if index == 0 or choice.group != choices[index - 1].group:
                lines.append(choice.group)
            lines.append(index)
        rows = max(min(len(lines), (window.h - px(_TITLE + _FOOT + 48)) // px(_ROW)), 2)
        at = lines.index(self._selected)
        self._first = min(max(min(self._first, at - 1), at - rows + 1), len(lines) - rows)
        card = Rect(0, 0, px(_WIDTH), px(_TITLE + _FOOT) + rows * px(_ROW)).move_to(center=window.center)

        canvas.surface.fill((80, 80, 80), special_flags=pygame.BLEND_RGB_MULT)
        canvas.targets.clear()
        canvas.target("backdrop", window, self._dismiss)
        canvas.target("picker", card, lambda: None)
        canvas.box(card, PANEL, 14)
        canvas.box(card, LINE, 14, stroke=1)
        left, right, foot = card.x + px(_PAD), card.right - px(_PAD), card.bottom - px(_FOOT / 2)
        canvas.text(f"Who plays {COLOURS[self._side].title()}?", (left, card.y + px(36)), 20, bold=True)
        canvas.text("Arrows and Enter, or a click. Esc closes.", (left, foot), 12, DIM)
        if more:
            canvas.text("Reading the runs", (right, foot), 12, GOLD, "midright")
        elif any(choice.rating is not None for choice in choices):
            canvas.text("TrueSkill, mu less 3 sigma", (right, foot), 12, DIM, "midright")
        for place, line in enumerate(lines[self._first : self._first + rows]):
            row = Rect(left, card.y + px(_TITLE) + place * px(_ROW), right - left, px(_ROW))
            if isinstance(line, str):
                canvas.text(line.upper(), (left, row.centery + px(4)), 11, DIM, bold=True)
            else:
                self._row(canvas, row, choices, line)
        if rows < len(lines):
            track = rows * px(_ROW) / len(lines)
            thumb = Rect(card.right - px(9), card.y + px(_TITLE) + self._first * track, px(4), rows * track)
            canvas.box(thumb, mix(LINE, DIM, 0.4))

    def _row(self, canvas: Canvas, row: Rect, choices: list[Choice], index: int) -> None:
        px = canvas.px
        choice = choices[index]
        reach = row.inflate(px(20), 0)
        if canvas.target(f"{choice.group}: {choice.name}", reach, partial(self._choose, choice)):
            canvas.box(reach, mix(PANEL, LINE, 0.6), 8)
        if index == self._selected:
            canvas.box(reach, LINE, 8)
        current = choice.name == self._view.record.names[self._side].partition(" (level")[0]
        canvas.text(choice.name, row.midleft, 14, GOLD if current else TEXT, bold=True, width=px(240))
        canvas.text(choice.note, (row.x + px(252), row.centery), 12, DIM, width=px(190))
        if choice.rating is not None:
            best = max(other.rating or 0 for other in choices if other.group == choice.group)
            bar = Rect(row.right - px(140), row.centery - px(3), px(96), px(6))
            canvas.box(bar, BACKGROUND)
            canvas.box(bar.move_to(w=round(bar.w * max(choice.rating, 0) / max(best, 1))), GOOD)
            canvas.text(f"{choice.rating:.1f}", row.midright, 14, TEXT, "midright")

    def _choose(self, choice: Choice) -> None:
        self._dismiss()
        self._view.replace(self._side, choice.player)

    def _dismiss(self) -> None:
        self._view.picking = None
