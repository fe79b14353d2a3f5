"""The palette, and anti-aliased shapes to blit. Each shape is cached for its size."""

import io
import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, pairwise, product

import numpy as np
import numpy.typing as npt
import pygame
from pygame import Surface

from arena.rules.values import BLACK, WHITE

Colour = tuple[int, int, int]
Field = npt.NDArray[np.floating]

BACKGROUND, PANEL, LINE = (0x0F, 0x14, 0x19), (0x17, 0x1E, 0x26), (0x2A, 0x34, 0x41)
TEXT, DIM = (0xE6, 0xED, 0xF3), (0x8B, 0x98, 0xA5)
GOLD, GOOD, BAD, GREEN = (0xF5, 0xB9, 0x42), (0x4C, 0xC3, 0x8A), (0xF0, 0x61, 0x6D), (0x1F, 0x7A, 0x55)
INK = (0, 0, 0)
MARK_COLOURS = {"mistake": (0xF0, 0x8A, 0x3C), "blunder": BAD}

_LIGHT_SQUARE, _DARK_SQUARE = (0xDF, 0xE3, 0xC8), (0x5F, 0x92, 0x70)
_SHADES = {BLACK: ((10, 12, 16), (70, 77, 88)), WHITE: ((190, 198, 206), (255, 255, 255))}


def mix(a: Colour, b: Colour, share: float) -> Colour:
    red, green, blue = (round(first + (second - first) * share) for first, second in zip(a, b, strict=True))
    return red, green, blue


def _grid(width: int, height: int) -> tuple[Field, Field]:
    """Returns each pixel's horizontal and vertical offset from the centre."""
    return np.arange(width)[:, None] - (width - 1) / 2, np.arange(height)[None, :] - (height - 1) / 2


def _surface(colour: Colour | Field, cover: Field) -> Surface:
    surface = Surface(cover.shape, pygame.SRCALPHA)
    pygame.surfarray.pixels3d(surface)[...] = np.clip(colour, 0, 255)
    pygame.surfarray.pixels_alpha(surface)[...] = 255 * np.clip(cover, 0, 1)
    return surface


def _outside(width: int, height: int, radius: float) -> Field:
    """Returns how far each pixel lies outside a rounded rectangle. The distance is negative inside it."""
    across, down = _grid(width, height)
    radius = min(radius, width / 2, height / 2)
    x, y = abs(across) - width / 2 + radius, abs(down) - height / 2 + radius
    distance: Field = np.hypot(np.maximum(x, 0), np.maximum(y, 0)) + np.minimum(np.maximum(x, y), 0) - radius
    return distance


@lru_cache(128)
def rounded(size: tuple[int, int], radius: float, colour: Colour, stroke: float = 0, opacity: float = 1) -> Surface:
    """Returns a rounded rectangle, filled or, given `stroke`, outlined. A radius of half the size makes a circle."""
    outside = _outside(*size, radius)
    cover = np.clip(0.5 - outside, 0, 1) * (np.clip(outside + stroke + 0.5, 0, 1) if stroke else 1)
    return _surface(colour, cover * opacity)


@lru_cache(2)
def empty_board(size: tuple[int, int], square_size: int, chequered: bool) -> Surface:
    """Returns the empty board, lit from above. It has light and dark squares, or else lines and four dots."""
    across, down = _grid(*size)
    side, width = max(size), max(round(max(size) / 480), 1)
    cover = 0.5 - _outside(*size, side / 110)
    light = 1.1 - 0.52 * (np.hypot(across + 0.08 * side, down + 0.14 * side) / side) ** 2
    if chequered:
        is_dark = np.add.outer(*(np.arange(length) // square_size for length in size)) % 2
        return _surface(np.array([_LIGHT_SQUARE, _DARK_SQUARE])[is_dark] * (0.7 + 0.3 * light[..., None]), cover)
    ruled = np.zeros(light.shape)
    for start in range(square_size - width // 2, side - square_size // 2, square_size):
        ruled[start : min(start + width, size[0] - width)] = ruled[:, start : min(start + width, size[1] - width)] = 1
    if min(size) >= 8 * square_size:
        spots = [line - width // 2 + (width - side) / 2 for line in (2 * square_size, side - 2 * square_size)]
        for x, y in product(spots, spots):
            ruled = np.maximum(ruled, np.clip(0.06 * square_size + 0.5 - np.hypot(across - x, down - y), 0, 1))
    return _surface((light * (1 - 0.42 * ruled))[..., None] * GREEN, cover)


@lru_cache(64)
def from_svg(svg: str, side: int) -> Surface:
    return pygame.image.load_sized_svg(io.BytesIO(svg.encode()), (side, side))


@lru_cache(32)
def disc(side: int, diameter: int) -> Surface:
    """Returns a disc: a nearly flat face with a rounded rim, lit from the upper left."""
    x, y = (axis / (diameter / 2) for axis in _grid(diameter, diameter))
    radius = np.hypot(x, y)
    facing = -0.55 * x - 0.83 * y
    rim = np.clip((radius - 0.8) / 0.2, 0, 1) ** 2
    glow = np.exp(-((x + 0.32) ** 2 + (y + 0.42) ** 2) / 0.55)
    light = (0.55 if side == WHITE else 0.16) + 0.12 * facing + 0.42 * glow + rim * (0.62 * facing - 0.08)
    dark, bright = map(np.array, _SHADES[side])
    return _surface(dark + light[..., None] * (bright - dark), (1 - radius) * diameter / 2 + 0.4)


@lru_cache(8)
def shadow(diameter: int) -> Surface:
    reach = round(diameter * 1.25)
    fade = np.clip((1.14 - np.hypot(*_grid(reach, reach)) / (diameter / 2)) / 0.3, 0, 1)
    return _surface(INK, 0.5 * fade**2 * (3 - 2 * fade))


def _arc(x: float, y: float, radius: float, first: int, last: int) -> list[float]:
    angles = np.linspace(math.radians(first), math.radians(last), 17)
    return [value for angle in angles for value in (x + radius * math.cos(angle), y + radius * math.sin(angle))]


# Each action's icon, by the action's label. A stroke is a list x, y, x, y, ... of points on a grid of 20 by 20.
_ICONS: dict[str, list[list[float]]] = {
    "Undo": [[7, 3, 3, 7, 7, 11], [3, 7, *_arc(12, 12, 5, -90, 90), 7, 17]],
    "Hint": [[7.5, 14, *_arc(10, 7.5, 5.5, 130, 410), 12.5, 14, 7.5, 14], [8.3, 17.5, 11.7, 17.5]],
    "Evaluation": [[2, 14, 7, 8, 11, 12, 18, 4], [2, 18, 18, 18]],
    "Save": [[10, 2.5, 10, 12.5], [6, 9, 10, 13, 14, 9], [3, 14, 3, 17.5, 17, 17.5, 17, 14]],
    "Scores": [[2, 10, 9, 10], [5.5, 6.5, 5.5, 13.5], [12, 6, 15, 3.5, 15, 16.5]],
    "Review": [_arc(8.5, 8.5, 5.5, 0, 360), [12.6, 12.6, 17.5, 17.5]],
    "Picture": [[2, 4, 18, 4, 18, 16, 2, 16, 2, 4], [2, 14, 7, 9, 11, 13, 14, 10, 18, 14]],
    "GIF": [[2, 4, 18, 4, 18, 16, 2, 16, 2, 4], [8, 7, 13, 10, 8, 13, 8, 7]],
    "Set up": [[3, 17, 4, 13, 14, 3, 17, 6, 7, 16, 3, 17]],
    "Play on": [[5, 3, 5, 17], [5, 7, 12, 7, 12, 14], [9, 11, 12, 14, 15, 11]],
    "Level": [[4, 16, 4, 13], [10, 16, 10, 9], [16, 16, 16, 4]],
    "Return": [[8, 4, 3, 10, 8, 16], [3, 10, 17, 10]],
    "Turn": [_arc(10, 10, 7, 0, 360), [10, 3, 10, 17]],
    "Clear": [[4, 4, 16, 16], [16, 4, 4, 16]],
    "Copy": [[7, 7, 17, 7, 17, 17, 7, 17, 7, 7], [3, 13, 3, 3, 13, 3]],
    "Paste": [[7, 4, 4, 4, 4, 17, 16, 17, 16, 4, 13, 4], [7, 2.5, 13, 2.5, 13, 6, 7, 6, 7, 2.5]],
    "New game": [[10, 3.5, 10, 16.5], [3.5, 10, 16.5, 10]],
    "Swap sides": [[3, 6, 17, 6], [14, 3, 17, 6, 14, 9], [17, 14, 3, 14], [6, 11, 3, 14, 6, 17]],
    **{label: [_arc(10, 6, 3.6, 0, 360), _arc(10, 19.5, 7, 195, 345)] for label in ("Opponent", "Black", "White")},
    "Play": [[6, 3.5, 16, 10, 6, 16.5, 6, 3.5]],
    "Pause": [[7, 4, 7, 16], [13, 4, 13, 16]],
    "Previous": [[9, 5, 4, 10, 9, 15], [16, 5, 11, 10, 16, 15]],
    "Next": [[11, 5, 16, 10, 11, 15], [4, 5, 9, 10, 4, 15]],
    "Start": [[14, 5, 9, 10, 14, 15], [5, 5, 5, 15]],
    "Back": [[12, 5, 7, 10, 12, 15]],
    "Forward": [[8, 5, 13, 10, 8, 15]],
    "End": [[6, 5, 11, 10, 6, 15], [15, 5, 15, 15]],
}


def _traced(size: tuple[int, int], strokes: Iterable[Sequence[float]], width: float) -> Field:
    """Returns how much of each pixel is covered when a round pen draws the strokes."""
    cover = np.zeros(size)
    reach = width + 1
    for stroke in strokes:
        for (x0, y0), (x1, y1) in pairwise(zip(stroke[::2], stroke[1::2], strict=True)):
            near = slice(max(int(min(x0, x1) - reach), 0), int(max(x0, x1) + reach))
            x, y = np.arange(size[0])[near, None] + 0.5 - x0, np.arange(size[1]) + 0.5 - y0
            along = np.clip((x * (x1 - x0) + y * (y1 - y0)) / math.dist((x0, y0), (x1, y1)) ** 2, 0, 1)
            distance = np.hypot(x - along * (x1 - x0), y - along * (y1 - y0))
            cover[near] = np.maximum(cover[near], width / 2 + 0.5 - distance)
    return cover


@lru_cache(128)
def icon(label: str, side: int, colour: Colour) -> Surface:
    strokes = ([value * side / 20 for value in stroke] for stroke in _ICONS[label.rstrip("0123456789 ")])
    return _surface(colour, _traced((side, side), strokes, side / 12))


@lru_cache(2)
def graph(size: tuple[int, int], points: tuple[tuple[float, float], ...], width: float) -> Surface:
    """Returns a line through `points`, with the area between it and the horizontal centre line shaded."""
    down = _grid(*size)[1]
    across, levels = zip(*points, strict=True)
    line = np.interp(np.arange(size[0]) + 0.5, across, levels, right=size[1] / 2)[:, None] - size[1] / 2
    shaded = (down * line > 0) & (abs(down) < abs(line))
    return _surface(GOLD, np.maximum(_traced(size, [list(chain(*points))], width), 0.16 * shaded))
