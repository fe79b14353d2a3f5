"""Draws the column beside the board: players, status, evaluation, moves and buttons."""

from functools import partial

from pygame import Rect

from arena.viewer import shapes
from arena.viewer.board import height_of
from arena.viewer.canvas import Canvas
from arena.viewer.shapes import BAD, DIM, GOLD, GOOD, LINE, PANEL, TEXT, mix
from arena.viewer.table import Action, Table
from othello.notation import format_moves
from othello.types import Player

_GAP, _PAD = 8, 16
_COLUMNS, _ROW = 4, 26
_MOST_LINES = 8
_FAINT, _RAISED = mix(PANEL, DIM, 0.4), mix(PANEL, LINE, 0.7)
_KEY_CAPS = {"page up": "PgUp", "page down": "PgDn", "space": "Spc"}


def draw_panel(canvas: Canvas, rect: Rect, table: Table) -> None:
    rest, gap = rect.copy(), canvas.px(_GAP)

    def take(units: float) -> Rect:
        taken = Rect(rest.topleft, (rest.w, canvas.px(units)))
        rest.update(rest.x, taken.bottom + gap, rest.w, rest.h - taken.h - gap)
        return taken

    for side in Player:
        _player(canvas, take(62), table, side)
    status = table.notice or table.status()
    lines = canvas.wrap(status.detail, 13, rest.w - 2 * canvas.px(_PAD))[:_MOST_LINES]
    card, over = take(50 + 18 * len(lines)), table.record.ending and table.at_end
    colour = BAD if status.bad else GOOD if table.notice else GOLD if over else TEXT
    canvas.box(card, PANEL if colour == TEXT else mix(PANEL, colour, 0.1))
    left, width = card.x + canvas.px(_PAD), card.w - 2 * canvas.px(_PAD)
    canvas.text(status.headline, (left, card.y + canvas.px(23)), 18, colour, bold=True, width=width)
    for number, line in enumerate(lines):
        canvas.text(line, (left, card.y + canvas.px(47 + 18 * number)), 13, DIM if colour == TEXT else TEXT)
    if table.evaluating and rest.h > canvas.px(330):
        _evaluation(canvas, take(124 if rest.h > canvas.px(460) else 96), table)
    buttons = Rect(0, 0, rest.w, canvas.px(112)).move_to(bottomleft=rest.bottomleft)
    _moves(canvas, Rect(rest.topleft, (rest.w, buttons.top - gap - rest.top)), table)
    _buttons(canvas, buttons, table.actions())


def _player(canvas: Canvas, rect: Rect, table: Table, side: Player) -> None:
    px, position, ending = canvas.px, table.position, table.record.ending if table.at_end else None
    pointed = table.can_pick(side) and canvas.target(f"{side.name} player", rect, partial(table.pick, side))
    canvas.box(rect, _RAISED if pointed else PANEL)
    if side is (ending.winner if ending else position.player):
        canvas.box(rect, GOLD, stroke=1.5)
    centre = rect.x + px(34), rect.centery
    canvas.circle(centre, px(44) + 2, mix(LINE, DIM, 0.25))
    canvas.put(shapes.disc(side, px(44)), centre)
    count, ink = position.discs[side.value].bit_count(), TEXT if side is Player.BLACK else PANEL
    canvas.text(str(count), centre, 19 if count < 100 else 16, ink, "center", bold=True)
    clock, left, right = table.clock(side), rect.x + px(68), rect.right - px(_PAD)
    upper, lower = rect.y + px(22), rect.y + px(43)
    canvas.text(clock.figure, (right, upper), 18, BAD if clock.low else TEXT, "midright", bold=True)
    canvas.text(clock.caption, (right, lower), 12, DIM, "midright")
    name, colour = table.record.names[side.value], side.name.title()
    width = right - left - px(72 if clock.figure else 0)
    canvas.text(name or colour, (left, upper), 16 if len(name) < 22 else 14, bold=True, width=width)
    canvas.text(colour if name else "unnamed", (left, lower), 12, DIM)


def _heading(canvas: Canvas, rect: Rect, title: str) -> tuple[int, int]:
    """Draws a card, and returns the right end of its title's line."""
    canvas.box(rect, PANEL)
    level = rect.y + canvas.px(20)
    canvas.text(title, (rect.x + canvas.px(_PAD), level), 11, DIM, bold=True)
    return rect.right - canvas.px(_PAD), level


def _evaluation(canvas: Canvas, rect: Rect, table: Table) -> None:
    px, size, end = canvas.px, table.record.size, _heading(canvas, rect, "EVALUATION")
    if opinion := table.opinion(table.ply):
        lead = f"{abs(opinion.lead):.{0 if opinion.settled else 1}f}"
        words = f"{'Black' if opinion.lead > 0 else 'White'} +{lead}" if float(lead) else "Level"
        basis = canvas.text(opinion.basis, end, 12, DIM, "midright")
        canvas.text(words, (basis.left - px(8), end[1]), 13, TEXT, "midright", bold=True)
    plot = Rect(rect.x + px(_PAD + 14), rect.y + px(36), rect.w - px(2 * _PAD + 14), rect.h - px(46))
    canvas.surface.fill(LINE, (plot.x, plot.centery, plot.w, 1))
    for side, level in zip(Player, (plot.top + px(9), plot.bottom - px(9)), strict=True):
        _pip(canvas, (rect.x + px(_PAD + 4), level), side)
    points, height = [], 0.0
    for ply in range(len(table.record.positions)):
        height = height_of(known.lead, size) if (known := table.opinion(ply)) else height
        points.append((ply * (plot.w - 1) / (size * size - 4), plot.h / 2 - height * (plot.h / 2 - px(2))))
    canvas.put(shapes.graph(plot.size, tuple(points), 1.8 * canvas.unit), plot.topleft, "topleft")
    canvas.circle((plot.x + points[table.ply][0], plot.y + points[table.ply][1]), px(8), GOLD)


def _pip(canvas: Canvas, at: tuple[int, int], side: Player) -> None:
    canvas.circle(at, canvas.px(9), TEXT if side is Player.WHITE else shapes.INK)
    canvas.circle(at, canvas.px(9), TEXT if side is Player.WHITE else DIM, stroke=1, opacity=0.8)


def _moves(canvas: Canvas, rect: Rect, table: Table) -> None:
    """Black's moves and White's keep to their own columns, because a pass takes a place too."""
    px, record = canvas.px, table.record
    if rect.h < px(40):
        return
    right, level = _heading(canvas, rect, "MOVES")
    for place, action in enumerate(reversed(table.steps())):
        button = Rect(0, 0, px(30), px(26)).move_to(midright=(right + px(6) - place * px(32), level))
        if action.enabled and canvas.target(action.label, button, action.run):
            canvas.box(button, LINE, 6)
        canvas.put(shapes.icon(action.label, px(17), TEXT if action.enabled else _FAINT), button.center)
    entries = list[int | None]()
    for ply in range(1, len(record.positions)):
        entries += [ply, None] if record.passed(ply) else [ply]
    rows, width = (rect.h - px(44)) // px(_ROW), (rect.w - px(_PAD)) // _COLUMNS
    current = entries.index(table.ply) // _COLUMNS if table.ply else 0
    first = max(min(current - rows // 2, (len(entries) - 1) // _COLUMNS + 1 - rows), 0)
    for place, number in enumerate(entries[first * _COLUMNS : (first + rows) * _COLUMNS]):
        row, column = divmod(place, _COLUMNS)
        cell = Rect(rect.x + px(_PAD / 2) + column * width, rect.y + px(38) + row * px(_ROW), width, px(_ROW))
        shown = number == table.ply
        if number and (canvas.target(f"move {number}", cell, partial(table.go_to, number)) or shown):
            canvas.box(cell, mix(PANEL, GOLD, 0.16) if shown else _RAISED, 6)
        canvas.text(str(number or ""), (cell.x + px(26), cell.centery), 11, DIM, "midright")
        _pip(canvas, (cell.x + px(37), cell.centery), Player(column % 2))
        name = format_moves([record.moves[number - 1]]) if number else "pass"
        colour = GOLD if shown else TEXT if number and number < table.ply else DIM
        canvas.text(name, (cell.x + px(47), cell.centery), 14, colour, bold=shown)


def _buttons(canvas: Canvas, rect: Rect, actions: list[Action]) -> None:
    px, gap, half = canvas.px, canvas.px(_GAP), (len(actions) + 1) // 2
    height = (rect.h - gap) // 2
    for top, row in ((rect.top, actions[:half]), (rect.bottom - height, actions[half:])):
        edges = [rect.x + round(place * (rect.w + gap) / len(row)) for place in range(len(row) + 1)]
        for action, left, right in zip(row, edges, edges[1:], strict=False):
            button = Rect(left, top, right - left - gap, height)
            pointed = action.enabled and canvas.target(action.label, button, action.run)
            canvas.box(button, LINE if pointed else PANEL)
            colour = _FAINT if not action.enabled else GOLD if action.lit else TEXT
            canvas.put(shapes.icon(action.label, px(19), colour), (button.centerx, button.y + px(18)))
            canvas.text(action.label, (button.centerx, button.bottom - px(13)), 12, colour, "center")
            cap = _KEY_CAPS.get(action.key, action.key.title())
            canvas.text(cap, (button.right - px(7), button.y + px(11)), 9.5, mix(PANEL, DIM, 0.75), "midright")
