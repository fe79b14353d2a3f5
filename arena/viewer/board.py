"""Draws the board, its discs as they turn, and the evaluation bar."""

import math
from functools import partial

import pygame
from pygame import Rect

from arena.viewer import shapes
from arena.viewer.canvas import Canvas
from arena.viewer.layout import Layout
from arena.viewer.shapes import DIM, GOLD, INK, LINE, PANEL, TEXT
from arena.viewer.view import GameView
from othello.notation import format_moves
from othello.position import Position
from othello.types import T_SQUARE, Player

MOVE_SECONDS = 0.55

# The timing of a move's animation, in seconds.
_LANDING = 0.12  # the new disc drops onto the board
_TURNING = 0.3  # one disc turns over
_RIPPLE = 0.05  # the delay between one disc and the next in its line


def height_of(lead: float, size: int) -> float:
    """Maps a lead in discs to a height from -1 to 1. Small leads get most of the range."""
    return math.tanh(lead / (size * size / 3.5))


def draw_board(canvas: Canvas, layout: Layout, view: GameView, age: float) -> None:
    """Draws the board and its discs. `age` is the number of seconds since the last move appeared."""
    position, size = view.position, view.record.size
    canvas.box(layout.frame, PANEL, 14)
    canvas.box(layout.frame, LINE, 14, stroke=1)
    canvas.put(shapes.empty_board(layout.board.w, size), layout.board.center)
    _coordinates(canvas, layout, size)
    before = view.record.positions[max(view.ply - 1, 0)]
    for side in Player:
        for square in position.rules.squares(position.discs[side.value]):
            _disc(canvas, layout, square, side, position, before, age)
    if position.moves:
        canvas.circle(layout.square(position.moves[-1]).center, layout.square_size * 0.17, GOLD)
    if not (view.at_end and view.record.ending):
        _legal_moves(canvas, layout, view)


def draw_bar(canvas: Canvas, layout: Layout, height: float) -> None:
    """Draws the evaluation bar, with Black's share on top as in the graph."""
    bar, surface = layout.bar, canvas.surface
    canvas.box(bar, LINE, 7)
    surface.set_clip(bar.move(0, round(bar.h * (1 + height) / 2)))
    canvas.box(bar, TEXT, 7)
    surface.set_clip(None)
    surface.fill(GOLD, Rect(0, 0, bar.w + canvas.px(6), max(canvas.px(2), 1)).move_to(center=bar.center))


def _coordinates(canvas: Canvas, layout: Layout, size: int) -> None:
    frame, board = layout.frame, layout.board
    points = min(13, layout.square_size / canvas.unit / 2)
    for line in range(size):
        x, y = layout.square((line, line)).center
        for level in ((frame.top + board.top) / 2, (frame.bottom + board.bottom) / 2):
            canvas.text(chr(ord("a") + line), (x, level), points, DIM, "center", bold=True)
        for edge in ((frame.left + board.left) / 2, (frame.right + board.right) / 2):
            canvas.text(str(line + 1), (edge, y), points, DIM, "center", bold=True)


def _disc(
    canvas: Canvas, layout: Layout, square: T_SQUARE, side: Player, position: Position, before: Position, age: float
) -> None:
    """Draws one disc and its shadow. A disc that the last move placed or turned is drawn in mid-animation."""
    diameter = round(layout.square_size * 0.82)
    x, y = layout.square(square).center
    across = 1.0  # the share of its width that a turning disc shows
    lift = 0.0  # its height above the board, from 0 to 1
    if age < MOVE_SECONDS and not before.discs[side.value] & position.rules.bits[square]:
        last = position.moves[-1]
        if square == last:
            lift = max(1 - age / _LANDING, 0)
        else:
            delay = min(_RIPPLE * max(abs(square[0] - last[0]), abs(square[1] - last[1])), MOVE_SECONDS - _TURNING)
            angle = math.pi * min(max((age - delay) / _TURNING, 0), 1)
            across = max(abs(math.cos(angle)), 0.08)
            lift = math.sin(angle)
            if angle <= math.pi / 2:  # the old colour is still on top
                side = ~side
    scale = 1 + 0.14 * lift
    for picture, drop in ((shapes.shadow(diameter), 0.05 + 0.07 * lift), (shapes.disc(side, diameter), -0.06 * lift)):
        if lift:
            picture = pygame.transform.smoothscale_by(picture, (across * scale, scale))
        canvas.put(picture, (x + max(drop, 0) * diameter / 2, y + drop * diameter))


def _legal_moves(canvas: Canvas, layout: Layout, view: GameView) -> None:
    position, square_size = view.position, layout.square_size
    for square in position.legal_squares():
        rect = layout.square(square)
        pointed = view.playable and canvas.target(format_moves([square]), rect, partial(view.click, square))
        if pointed or square == view.cursor:
            ghost = shapes.disc(position.player, round(square_size * 0.82)).copy()
            ghost.set_alpha(130)
            canvas.put(ghost, rect.center)
        else:
            colour = INK if position.player is Player.BLACK else TEXT
            canvas.circle(rect.center, square_size * 0.24, colour, opacity=0.3 if view.playable else 0.18)
        if square == view.hint:
            canvas.circle(rect.center, square_size * 0.82, GOLD, opacity=0.16)
            canvas.circle(rect.center, square_size * 0.82, GOLD, stroke=max(square_size / 28, 1.5))
