"""Draws a game as a PNG of its last position, or as an animated GIF. It needs no display."""

import io
import math
from contextlib import closing

import pygame
from PIL import Image
from pygame import Rect, Surface

from arena.rules.record import Record
from arena.rules.values import BLACK, SIDES
from arena.viewer import shapes
from arena.viewer.board import draw_board
from arena.viewer.canvas import Canvas
from arena.viewer.layout import Layout
from arena.viewer.panel import draw_player
from arena.viewer.view import Action, Clock, GameView

_WIDTH, _MARGIN, _CARD, _CAPTION = 560, 12, 62, 34
_FRAMES = ((0.1, 60), (0.2, 60), (0.3, 60), (math.inf, 520))
"""For each frame of a move, the seconds since the move was made, and the milliseconds for which it is shown."""
_LAST_FRAME_MS = 4000
_LONGEST_SMOOTH_GAME = 100
"""A longer game has one frame for each move."""


class _Still(GameView):
    def actions(self) -> list[Action]:
        return []

    def clock(self, side: int) -> Clock:
        return Clock()

    def _advance(self) -> bool:
        return False


def draw(record: Record, suffix: str) -> bytes:
    pygame.font.init()
    file = io.BytesIO()
    with closing(_Still(record)) as view:
        if suffix == ".png":
            _frame(view, math.inf, unit=2, numbered=True).save(file, "png")
            return file.getvalue()
        palette = _frame(view, math.inf).quantize(255, Image.Quantize.MAXCOVERAGE)
        steps = _FRAMES if len(record.moves) <= _LONGEST_SMOOTH_GAME else _FRAMES[-1:]
        frames, durations = [], []
        for ply in range(len(record.positions)):
            view.go_to(ply)
            for age, milliseconds in steps if ply else _FRAMES[-1:]:
                frames.append(_frame(view, age).quantize(palette=palette, dither=Image.Dither.NONE))
                durations.append(milliseconds)
    durations[-1] = _LAST_FRAME_MS
    frames[0].save(file, "gif", save_all=True, append_images=frames[1:], duration=durations, loop=0, optimize=False)
    return file.getvalue()


def _frame(view: GameView, age: float, unit: int = 1, numbered: bool = False) -> Image.Image:
    width, margin, card, caption = (unit * length for length in (_WIDTH, _MARGIN, _CARD, _CAPTION))
    side, rows = width - 2 * margin, view.game.drawing(view.position).rows
    canvas = Canvas(Surface((width, card + side + 2 * margin + caption)), unit, (-1, -1))
    layout = Layout.around(Rect(margin, card + 2 * margin, side, side), unit, len(rows), len(rows[0]))
    canvas.surface.fill(shapes.BACKGROUND)
    for player in SIDES:
        draw_player(
            canvas, Rect(margin + player * (side + margin) // 2, margin, (side - margin) // 2, card), view, player
        )
    draw_board(canvas, layout, view, age, plain=True)
    if numbered and not view.game.chequered:
        _move_numbers(canvas, layout, view)
    words = view.record.verdict if view.at_end else ""
    words = words or (
        f"Move {view.record.move_number(view.ply)}: {view.record.move_names[view.ply - 1]}" if view.ply else ""
    )
    canvas.text(words, (width / 2, layout.frame.bottom + caption / 2), 15, shapes.TEXT, "center", bold=True)
    return Image.frombytes("RGB", canvas.surface.size, pygame.image.tobytes(canvas.surface, "RGB"))


def _move_numbers(canvas: Canvas, layout: Layout, view: GameView) -> None:
    """Writes on each disc the number of the move that put it there."""
    game = view.game
    rows = game.drawing(view.position).rows
    for number, position in enumerate(view.record.positions[1:], 1):
        for row, column in game.drawing(position).last[-1:]:
            ink = shapes.TEXT if rows[row][column] == game.emblem(BLACK) else shapes.PANEL
            points = layout.square_size / canvas.unit / 3.2
            canvas.text(str(number), layout.square((row, column)).center, points, ink, "center", bold=True)
