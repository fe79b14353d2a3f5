"""Draws the column beside the board: players, status, evaluation, moves and buttons."""

import math
from functools import partial
from itertools import pairwise

from pygame import Rect

from arena.rules.values import BLACK, COLOURS, SIDES, WHITE
from arena.viewer import shapes
from arena.viewer.board import height_of, picture_of
from arena.viewer.canvas import Canvas
from arena.viewer.shapes import BAD, DIM, GOLD, GOOD, LINE, MARK_COLOURS, PANEL, TEXT, Colour, mix
from arena.viewer.status import Status
from arena.viewer.view import Action, GameView

_GAP, _PAD = 8, 16
_COLUMNS, _ROW = 4, 26
_MOST_LINES = 8
_FAINT, _RAISED = mix(PANEL, DIM, 0.4), mix(PANEL, LINE, 0.7)
_KEY_CAPS = {"page up": "PgUp", "page down": "PgDn", "space": "Spc", "escape": "Esc", "return": "Ent"}
_BUTTON, _BUTTON_ROWS = 48, 3


def draw_panel(canvas: Canvas, rect: Rect, view: GameView) -> None:
    rest = rect.copy()
    gap = canvas.px(_GAP)

    def take(units: float) -> Rect:
        """Returns a card of that height from the top of the space that is left."""
        taken = Rect(rest.topleft, (rest.w, canvas.px(units)))
        rest.update(rest.x, taken.bottom + gap, rest.w, rest.h - taken.h - gap)
        return taken

    for side in SIDES[:: -1 if view.upside_down else 1]:
        draw_player(canvas, take(62), view, side)
    status = view.notice or view.status()
    lines = canvas.wrap(status.detail, 13, rest.w - 2 * canvas.px(_PAD))[:_MOST_LINES]
    card = take(50 + 18 * len(lines))
    colour = _status_colour(view, status)
    canvas.box(card, PANEL if colour == TEXT else mix(PANEL, colour, 0.1))
    left, width = card.x + canvas.px(_PAD), card.w - 2 * canvas.px(_PAD)
    canvas.text(status.headline, (left, card.y + canvas.px(23)), 18, colour, bold=True, width=width)
    for number, line in enumerate(lines):
        canvas.text(line, (left, card.y + canvas.px(47 + 18 * number)), 13, DIM if colour == TEXT else TEXT)
    if view.evaluating and rest.h > canvas.px(300):
        _evaluation(canvas, take(124 if rest.h > canvas.px(460) else 96), view)
    buttons = Rect(0, 0, rest.w, canvas.px(_BUTTON * _BUTTON_ROWS) + gap * (_BUTTON_ROWS - 1))
    buttons.bottomleft = rest.bottomleft
    _moves(canvas, Rect(rest.topleft, (rest.w, buttons.top - gap - rest.top)), view)
    _buttons(canvas, buttons, view.actions())


def _status_colour(view: GameView, status: Status) -> Colour:
    if status.bad:
        return BAD
    if view.notice:
        return GOOD
    if view.record.ending and view.at_end:
        return GOLD
    return TEXT


def draw_player(canvas: Canvas, rect: Rect, view: GameView, side: int) -> None:
    px, game = canvas.px, view.game
    ending = view.record.ending if view.at_end else None
    pointed = view.can_pick(side) and canvas.target(f"{COLOURS[side]} player", rect, partial(view.pick, side))
    canvas.box(rect, _RAISED if pointed else PANEL)
    if side == (ending.winner if ending else view.side_to_move):
        canvas.box(rect, GOLD, stroke=1.5)
    centre = rect.x + px(34), rect.centery
    canvas.circle(centre, px(44) + 2, mix(LINE, DIM, 0.9 if game.chequered else 0.25))
    canvas.put(picture_of(game, game.emblem(side), px(40 if game.chequered else 54)), centre)
    if counts := game.drawing(view.position).counts:
        ink = TEXT if side == BLACK else PANEL
        canvas.text(str(counts[side]), centre, 19 if counts[side] < 100 else 16, ink, "center", bold=True)
    clock = view.clock(side)
    left, right = rect.x + px(68), rect.right - px(_PAD)
    upper, lower = rect.y + px(22), rect.y + px(43)
    canvas.text(clock.figure, (right, upper), 18, BAD if clock.low else TEXT, "midright", bold=True)
    canvas.text(clock.caption, (right, lower), 12, DIM, "midright")
    name, colour = view.record.names[side], COLOURS[side].title()
    width = right - left - px(72 if clock.figure else 0)
    canvas.text(name or colour, (left, upper), 16 if len(name) < 22 else 14, bold=True, width=width)
    canvas.text(view.review_summary(side) or (colour if name else "unnamed"), (left, lower), 12, DIM)
    if clock.waited is not None:  # how long a load takes is not known, so the bar only shows that it goes on
        track = Rect(left, rect.bottom - px(9), right - left, px(3))
        canvas.box(track, LINE)
        canvas.box(track.move_to(w=track.w // 4).move(track.w * 0.75 * abs(clock.waited % 2 - 1), 0), GOLD)


def _heading(canvas: Canvas, rect: Rect, title: str) -> tuple[int, int]:
    """Draws a card, and returns the right end of its title's line."""
    canvas.box(rect, PANEL)
    level = rect.y + canvas.px(20)
    canvas.text(title, (rect.x + canvas.px(_PAD), level), 11, DIM, bold=True)
    return rect.right - canvas.px(_PAD), level


def _evaluation(canvas: Canvas, rect: Rect, view: GameView) -> None:
    px, size = canvas.px, view.record.size
    end = _heading(canvas, rect, f"LEAD IN {view.game.unit.upper()}")
    if evaluation := view.evaluation(view.ply):
        decimals = 0 if evaluation.settled else 1
        lead = f"{abs(evaluation.lead):.{decimals}f}"
        words = f"{'Black' if evaluation.lead > 0 else 'White'} +{lead}" if float(lead) else "Level"
        basis = canvas.text(evaluation.basis, end, 12, DIM, "midright")
        canvas.text(words, (basis.left - px(8), end[1]), 13, TEXT, "midright", bold=True)
    plot = Rect(rect.x + px(_PAD + 34), rect.y + px(36), rect.w - px(2 * _PAD + 34), rect.h - px(46))
    large = view.game.large_lead(size)
    for lead_of_black in (large, 0, -large):
        level = round(plot.centery - height_of(lead_of_black, view) * (plot.h / 2 - px(2)))
        canvas.surface.fill(LINE, (plot.x, level, plot.w, 1))
        canvas.text(f"{abs(lead_of_black):g}", (plot.x - px(6), level), 10, DIM, "midright")
        if lead_of_black:
            _pip(canvas, (rect.x + px(_PAD + 4), level), BLACK if lead_of_black > 0 else WHITE)
    points = []
    height = 0.0
    for ply in range(len(view.record.positions)):
        if known := view.evaluation(ply):  # a position that is not evaluated yet keeps the height of the one before
            height = height_of(known.lead, view)
        points.append(
            (
                ply * (plot.w - 1) / max(size * size - 4, len(view.record.moves)),
                plot.h / 2 - height * (plot.h / 2 - px(2)),
            )
        )
    canvas.put(shapes.graph(plot.size, tuple(points), 1.8 * canvas.unit), plot.topleft, "topleft")
    for ply, (x, y) in enumerate(points):
        if (row := view.review(ply)) and row.mark:
            canvas.circle((plot.x + x, plot.y + y), px(7), MARK_COLOURS[row.mark])
    canvas.circle((plot.x + points[view.ply][0], plot.y + points[view.ply][1]), px(8), TEXT)


def _pip(canvas: Canvas, at: tuple[int, int], side: int) -> None:
    canvas.circle(at, canvas.px(9), TEXT if side == WHITE else shapes.INK)
    canvas.circle(at, canvas.px(9), TEXT if side == WHITE else DIM, stroke=1, opacity=0.8)


def _moves(canvas: Canvas, rect: Rect, view: GameView) -> None:
    """Draws the list of moves. A pass takes an entry too, so each side's moves stay in their own columns."""
    px, record = canvas.px, view.record
    if rect.h < px(40):
        return
    right, level = _heading(canvas, rect, "MOVES")
    for place, action in enumerate(reversed(view.navigation_actions())):
        button = Rect(0, 0, px(30), px(26)).move_to(midright=(right + px(6) - place * px(32), level))
        if action.enabled and canvas.target(action.label, button, action.run):
            canvas.box(button, LINE, 6)
        canvas.put(shapes.icon(action.label, px(17), TEXT if action.enabled else _FAINT), button.center)
    entries = list[int | None]()
    for ply in range(1, len(record.positions)):
        entries += [ply, None] if record.passed(ply) else [ply]
    rows = (rect.h - px(44)) // px(_ROW)
    width = (rect.w - px(_PAD)) // _COLUMNS
    current = entries.index(view.ply) // _COLUMNS if view.ply else 0
    first = max(min(current - rows // 2, (len(entries) - 1) // _COLUMNS + 1 - rows), 0)
    for place, number in enumerate(entries[first * _COLUMNS : (first + rows) * _COLUMNS]):
        row, column = divmod(place, _COLUMNS)
        entry = Rect(rect.x + px(_PAD / 2) + column * width, rect.y + px(38) + row * px(_ROW), width, px(_ROW))
        shown = number == view.ply
        if number and (canvas.target(f"move {number}", entry, partial(view.go_to, number)) or shown):
            canvas.box(entry, mix(PANEL, GOLD, 0.16) if shown else _RAISED, 6)
        repeats = number and number > 1 and view.record.move_number(number) == view.record.move_number(number - 1)
        label = str(view.record.move_number(number)) if number and not repeats else ""
        canvas.text(label, (entry.x + px(21), entry.centery), 11, DIM, "midright")
        _pip(canvas, (entry.x + px(30), entry.centery), (view.game.turn(record.positions[0]) + column) % 2)
        name = record.move_names[number - 1] if number else "pass"
        colour = TEXT if number and number < view.ply else DIM
        if number and (reviewed := view.review(number)) and reviewed.mark:
            colour = MARK_COLOURS[reviewed.mark]
            if len(name) < 4:
                canvas.text(
                    f"\N{MINUS SIGN}{reviewed.lost:.0f}", (entry.right - px(3), entry.centery), 11, colour, "midright"
                )
        canvas.text(
            name, (entry.x + px(39), entry.centery), 14 if len(name) < 6 else 11, GOLD if shown else colour, bold=shown
        )


def _buttons(canvas: Canvas, rect: Rect, actions: list[Action]) -> None:
    px = canvas.px
    gap, height = px(_GAP), px(_BUTTON)
    ends = [math.ceil(len(actions) * number / _BUTTON_ROWS) for number in range(_BUTTON_ROWS + 1)]
    for number, (first, last) in enumerate(pairwise(ends)):
        top, row = rect.top + number * (height + gap), actions[first:last]
        edges = [rect.x + round(place * (rect.w + gap) / len(row)) for place in range(len(row) + 1)]
        for action, left, right in zip(row, edges, edges[1:], strict=False):
            button = Rect(left, top, right - left - gap, height)
            pointed = action.enabled and canvas.target(action.label, button, action.run)
            canvas.box(button, LINE if pointed else PANEL)
            colour = GOLD if action.active else TEXT
            if not action.enabled:
                colour = _FAINT
            canvas.put(shapes.icon(action.label, px(17), colour), (button.centerx, button.y + px(17)))
            canvas.text(action.label, (button.centerx, button.bottom - px(12)), 11.5, colour, "center")
            cap = _KEY_CAPS.get(action.key, action.key.title())
            canvas.text(cap, (button.right - px(5), button.y + px(10)), 9, mix(PANEL, DIM, 0.75), "midright")
