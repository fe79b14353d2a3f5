"""Draws the board, its pieces as they move or turn, and the evaluation bar."""

import math
from functools import partial
from itertools import product

import pygame
from pygame import Rect, Surface

from arena.rules.game import AnyGame
from arena.rules.values import BLACK, Drawing, Square
from arena.viewer import shapes
from arena.viewer.canvas import Canvas
from arena.viewer.layout import Layout
from arena.viewer.shapes import BAD, DIM, GOLD, GOOD, INK, LINE, MARK_COLOURS, PANEL, TEXT
from arena.viewer.view import GameView

MOVE_SECONDS = 0.55

# The timing of a move's animation, in seconds.
_LANDING = 0.12  # the new disc drops onto the board
_TURNING = 0.3  # one disc turns over
_SLIDING = 0.18  # a piece goes to its new square
_RIPPLE = 0.05  # the delay between one disc and the next in its line


_DISCS = "XO"


def height_of(lead: float, view: GameView) -> float:
    """Maps a lead to a height from -1 to 1. Small leads get most of the range."""
    return math.tanh(lead / view.game.large_lead(view.record.size))


def picture_of(game: AnyGame, symbol: str, square_size: int) -> Surface:
    if symbol in _DISCS:
        return shapes.disc(_DISCS.index(symbol), round(square_size * 0.82))
    return shapes.from_svg(game.piece_svg(symbol), square_size)


def draw_board(canvas: Canvas, layout: Layout, view: GameView, age: float, plain: bool = False) -> None:
    """Draws the board and its pieces. `age` is the seconds since the last move appeared. A plain one has no dots."""
    game = view.game
    drawing, before = game.drawing(view.position), game.drawing(view.record.positions[max(view.ply - 1, 0)])
    canvas.box(layout.frame, PANEL, 14)
    canvas.box(layout.frame, LINE, 14, stroke=1)
    canvas.put(shapes.empty_board(layout.board.size, layout.square_size, game.chequered), layout.board.center)
    _coordinates(canvas, layout, drawing, game.counts_rows_upwards)
    for square in (*(drawing.last if game.chequered else ()), *view.pointing.chosen):
        canvas.box(layout.square(square), GOLD, 0, opacity=0.5)
    for square in drawing.alert:
        canvas.circle(layout.square(square).center, layout.square_size * 0.96, BAD, opacity=0.85)
    for row, symbols in enumerate(drawing.rows):
        for column, symbol in enumerate(symbols):
            if symbol in _DISCS:
                _disc(canvas, layout, (row, column), drawing, before, age)
            elif symbol != "-":
                canvas.put(picture_of(game, symbol, layout.square_size), _centre(layout, (row, column), drawing, age))
    if plain:
        return
    for square in () if game.chequered else drawing.last:
        canvas.circle(layout.square(square).center, layout.square_size * 0.17, GOLD)
    _review(canvas, layout, view, drawing)
    if not (view.at_end and view.record.ending):
        _legal_moves(canvas, layout, view)
    for square in product(range(len(drawing.rows)), range(len(drawing.rows[0]))) if view.takes_clicks else ():
        canvas.target("square {} {}".format(*square), layout.square(square), partial(view.click, square))
    if len(view.pointing.alternatives) > 1:
        _alternatives(canvas, layout, view)


def draw_bar(canvas: Canvas, layout: Layout, height: float) -> None:
    """Draws the evaluation bar, with Black's share on top as in the graph."""
    bar, surface = layout.bar, canvas.surface
    canvas.box(bar, LINE, 7)
    surface.set_clip(bar.move(0, round(bar.h * (1 + height) / 2)))
    canvas.box(bar, TEXT, 7)
    surface.set_clip(None)
    surface.fill(GOLD, Rect(0, 0, bar.w + canvas.px(6), max(canvas.px(2), 1)).move_to(center=bar.center))


def _coordinates(canvas: Canvas, layout: Layout, drawing: Drawing, upwards: bool) -> None:
    board, height = layout.board, len(drawing.rows)
    points, margin = min(13, layout.square_size / canvas.unit / 2), (layout.frame.w - max(board.size)) / 4
    for column in range(len(drawing.rows[0])):
        for level in (board.top - margin, board.bottom + margin):
            at = layout.square((0, column)).centerx, level
            canvas.text(chr(ord("a") + column), at, points, DIM, "center", bold=True)
    for row in range(height):
        for edge in (board.left - margin, board.right + margin):
            number = height - row if upwards else row + 1
            canvas.text(str(number), (edge, layout.square((row, 0)).centery), points, DIM, "center", bold=True)


def _centre(layout: Layout, square: Square, drawing: Drawing, age: float) -> tuple[float, float]:
    """Returns where to draw a piece. One that has just moved is still on its way."""
    centre = pygame.Vector2(layout.square(square).center)
    if age < _SLIDING and square in drawing.last[-1:]:
        centre = centre.lerp(layout.square(drawing.last[0]).center, (1 - age / _SLIDING) ** 2)
    return centre.x, centre.y


def _disc(canvas: Canvas, layout: Layout, square: Square, drawing: Drawing, before: Drawing, age: float) -> None:
    """Draws one disc and its shadow. A disc that the last move placed or turned is drawn in mid-animation."""
    symbol, earlier = (each.rows[square[0]][square[1]] for each in (drawing, before))
    side = _DISCS.index(symbol)
    diameter = round(layout.square_size * 0.82)
    x, y = layout.square(square).center
    across = 1.0  # the share of its width that a turning disc shows
    lift = 0.0  # its height above the board, from 0 to 1
    if age < MOVE_SECONDS and symbol != earlier:
        last = drawing.last[-1] if drawing.last else square
        if square == last:
            lift = max(1 - age / _LANDING, 0)
        else:
            delay = min(_RIPPLE * max(abs(square[0] - last[0]), abs(square[1] - last[1])), MOVE_SECONDS - _TURNING)
            angle = math.pi * min(max((age - delay) / _TURNING, 0), 1)
            across = max(abs(math.cos(angle)), 0.08)
            lift = math.sin(angle)
            if angle <= math.pi / 2:  # the old colour is still on top
                side = 1 - side
    scale = 1 + 0.14 * lift
    for picture, drop in ((shapes.shadow(diameter), 0.05 + 0.07 * lift), (shapes.disc(side, diameter), -0.06 * lift)):
        if lift:
            picture = pygame.transform.smoothscale_by(picture, (across * scale, scale))
        canvas.put(picture, (x + max(drop, 0) * diameter / 2, y + drop * diameter))


def _legal_moves(canvas: Canvas, layout: Layout, view: GameView) -> None:
    """Marks the squares on which a click would complete a move, and those of the hint and the keyboard's choice."""
    pointing, size = view.pointing, layout.square_size
    last_squares = {squares[-1] for squares in pointing.clicks.values() if squares[:-1] == pointing.chosen}
    mover = view.game.emblem(view.side_to_move)
    for square in last_squares - _scores(canvas, layout, view):
        rect = layout.square(square)
        if mover in _DISCS and view.playable and rect.collidepoint(canvas.pointer):
            ghost = picture_of(view.game, mover, size).copy()
            ghost.set_alpha(130)
            canvas.put(ghost, rect.center)
        else:
            colour = INK if view.side_to_move == BLACK or view.game.chequered else TEXT
            canvas.circle(rect.center, size * 0.24, colour, opacity=0.3 if view.playable else 0.18)
    for move, colour in ((view.hint, GOLD), (pointing.cursor, TEXT)):
        for square in pointing.clicks.get(move, ()):
            canvas.circle(layout.square(square).center, size * 0.82, colour, opacity=0.16)
            canvas.circle(layout.square(square).center, size * 0.82, colour, stroke=max(size / 28, 1.5))


def _scores(canvas: Canvas, layout: Layout, view: GameView) -> set[Square]:
    """Writes on each square that could be clicked next the value of the best move through it. Returns those squares."""
    pointing, size = view.pointing, layout.square_size
    done, best = len(pointing.chosen), {}
    for move, found in sorted(view.scores.items(), key=lambda each: each[1].played_value):
        squares = pointing.clicks[move]
        if squares[:done] == pointing.chosen and squares[done:]:
            best[squares[done]] = found
    for square, found in best.items():
        figure = f"{round(found.played_value):+}" if found.exact else f"{found.played_value:+.1f}"
        centre = layout.square(square).center
        canvas.box(Rect(0, 0, size * 0.74, size * 0.38).move_to(center=centre), INK, 8, opacity=0.6)
        canvas.text(figure, centre, size / canvas.unit / 4.6, TEXT if found.loss else GOLD, "center", bold=True)
    return set(best)


def _review(canvas: Canvas, layout: Layout, view: GameView, drawing: Drawing) -> None:
    """Rings the last move if it was a mistake, and the squares of a better one."""
    row, better, size = view.review(view.ply), view.better_move, layout.square_size
    rings = dict.fromkeys(drawing.last[-1:], MARK_COLOURS[row.mark]) if row and row.mark else {}
    if better is not None:
        rings = dict.fromkeys(view.game.clicks(view.record.positions[view.ply - 1], better), GOOD) | rings
    for square, colour in rings.items():
        canvas.circle(layout.square(square).center, size * 0.92, colour, stroke=max(size / 16, 2))


def _alternatives(canvas: Canvas, layout: Layout, view: GameView) -> None:
    """Offers the moves that the same clicks make, each by the piece that it leaves, in a line into the board."""
    game, (row, column) = view.game, view.pointing.chosen[-1]
    canvas.box(layout.board, INK, 0, opacity=0.45)
    for place, move in enumerate(view.pointing.alternatives):
        rect = layout.square((row - place if row else place, column))
        pointed = canvas.target(game.move_name(view.position, move), rect, partial(view.make_move, move))
        canvas.box(rect.inflate(-4, -4), GOLD if pointed else TEXT)
        symbol = game.drawing(game.play(view.position, move)).rows[row][column]
        canvas.put(picture_of(game, symbol, layout.square_size), rect.center)
