"""Draws the board, its discs as they turn, and the evaluation bar."""

import math
from functools import partial

import pygame
from pygame import Rect

from arena.viewer import shapes
from arena.viewer.canvas import Canvas
from arena.viewer.layout import Layout
from arena.viewer.shapes import DIM, GOLD, INK, LINE, PANEL, TEXT
from arena.viewer.table import Table
from othello.notation import format_moves
from othello.position import Position
from othello.types import T_SQUARE, Player

MOVE_SECONDS = 0.55

_LANDING, _TURNING, _RIPPLE = 0.12, 0.3, 0.05
"""Seconds for a disc to land, for one to turn, and between a disc and the next in its line."""


def height_of(lead: float, size: int) -> float:
    """A lead in discs, from -1 to 1. Small leads get most of the room."""
    return math.tanh(lead / (size * size / 3.5))


def draw_board(canvas: Canvas, layout: Layout, table: Table, age: float) -> None:
    """`age` is the seconds since the last move appeared."""
    position, size = table.position, table.record.size
    canvas.box(layout.frame, PANEL, 14)
    canvas.box(layout.frame, LINE, 14, stroke=1)
    canvas.put(shapes.felt(layout.board.w, size), layout.board.center)
    _coordinates(canvas, layout, size)
    before = table.record.positions[max(table.ply - 1, 0)]
    for side in Player:
        for square in position.rules.squares(position.discs[side.value]):
            _disc(canvas, layout, square, side, position, before, age)
    if position.moves:
        canvas.circle(layout.square(position.moves[-1]).center, layout.cell * 0.17, GOLD)
    if not (table.at_end and table.record.ending):
        _legal_moves(canvas, layout, table)


def draw_bar(canvas: Canvas, layout: Layout, height: float) -> None:
    """Black's share is the upper one, as in the graph."""
    bar, surface = layout.bar, canvas.surface
    canvas.box(bar, LINE, 7)
    surface.set_clip(bar.move(0, round(bar.h * (1 + height) / 2)))
    canvas.box(bar, TEXT, 7)
    surface.set_clip(None)
    surface.fill(GOLD, Rect(0, 0, bar.w + canvas.px(6), max(canvas.px(2), 1)).move_to(center=bar.center))


def _coordinates(canvas: Canvas, layout: Layout, size: int) -> None:
    frame, board = layout.frame, layout.board
    points = min(13, layout.cell / canvas.unit / 2)
    for line in range(size):
        x, y = layout.square((line, line)).center
        for level in ((frame.top + board.top) / 2, (frame.bottom + board.bottom) / 2):
            canvas.text(chr(ord("a") + line), (x, level), points, DIM, "center", bold=True)
        for edge in ((frame.left + board.left) / 2, (frame.right + board.right) / 2):
            canvas.text(str(line + 1), (edge, y), points, DIM, "center", bold=True)


def _disc(
    canvas: Canvas, layout: Layout, square: T_SQUARE, side: Player, position: Position, before: Position, age: float
) -> None:
    diameter, (x, y) = round(layout.cell * 0.82), layout.square(square).center
    across, scale, lift = 1.0, 1.0, 0.0
    if age < MOVE_SECONDS and not before.discs[side.value] & position.rules.bits[square]:
        last = position.moves[-1]
        if square == last:
            lift = max(1 - age / _LANDING, 0)
        else:
            delay = min(_RIPPLE * max(abs(square[0] - last[0]), abs(square[1] - last[1])), MOVE_SECONDS - _TURNING)
            angle = math.pi * min(max((age - delay) / _TURNING, 0), 1)
            across, lift, side = (
                max(abs(math.cos(angle)), 0.08),
                math.sin(angle),
                side if angle > math.pi / 2 else ~side,
            )
        scale += 0.14 * lift
    for picture, drop in ((shapes.shadow(diameter), 0.05 + 0.07 * lift), (shapes.disc(side, diameter), -0.06 * lift)):
        if lift:
            picture = pygame.transform.smoothscale_by(picture, (across * scale, scale))
        canvas.put(picture, (x + max(drop, 0) * diameter / 2, y + drop * diameter))


def _legal_moves(canvas: Canvas, layout: Layout, table: Table) -> None:
    position, cell = table.position, layout.cell
    for square in position.legal_squares():
        rect = layout.square(square)
        pointed = table.playable and canvas.target(format_moves([square]), rect, partial(table.click, square))
        if pointed or square == table.aim:
            ghost = shapes.disc(position.player, round(cell * 0.82)).copy()
            ghost.set_alpha(130)
            canvas.put(ghost, rect.center)
        else:
            colour = INK if position.player is Player.BLACK else TEXT
            canvas.circle(rect.center, cell * 0.24, colour, opacity=0.3 if table.playable else 0.18)
        if square == table.hint:
            canvas.circle(rect.center, cell * 0.82, GOLD, opacity=0.16)
            canvas.circle(rect.center, cell * 0.82, GOLD, stroke=max(cell / 28, 1.5))
