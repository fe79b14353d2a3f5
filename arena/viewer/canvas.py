"""Draws one frame's text and shapes, in a unit that scales with the window, and records what can be clicked."""

import warnings
from collections.abc import Callable
from functools import cache, lru_cache

import pygame
from pygame import Rect, Surface
from pygame.font import Font

from arena.play.sources import one_line
from arena.viewer import shapes
from arena.viewer.shapes import TEXT, Colour

Point = tuple[float, float]

_FAMILIES = "inter,notosans,cantarell,roboto,opensans,ubuntu,liberationsans,dejavusans"
_LONGEST_TEXT = 600
_FALLBACK_SCALE = 0.6875
"""pygame shrinks its built-in font by this factor."""
_OVERSAMPLING = 3
"""Text is drawn this many times too large and then shrunk, so that small letters are spaced evenly."""


@cache
def _font_file(bold: bool) -> str | None:
    with warnings.catch_warnings(action="ignore"):
        return pygame.font.match_font(_FAMILIES, bold)


@lru_cache(64)
def _font(pixels: int, bold: bool) -> Font:
    file = _font_file(bold)
    return Font(file, round(_OVERSAMPLING * pixels / (1 if file else _FALLBACK_SCALE)))


@lru_cache(1024)
def _rendered(text: str, pixels: int, bold: bool, colour: Colour, width: int) -> Surface:
    """Returns a picture of the text. If it is too wide its middle is cut, since programs' names differ at the end."""
    font = _font(pixels, bold)
    shown = text = one_line(text)
    kept = min(len(text), _LONGEST_TEXT) // 2
    while kept and (len(shown) > _LONGEST_TEXT or font.size(shown)[0] > _OVERSAMPLING * width):
        shown = f"{text[:kept]}\N{HORIZONTAL ELLIPSIS}{text[-kept:]}"
        kept -= 1
    large = font.render(shown if font.size(shown)[0] else " ", True, colour)
    # The height is the font's, whatever the text, so that baselines line up.
    size = large.width // _OVERSAMPLING + 1, font.get_height() // _OVERSAMPLING + 1
    padded = Surface((size[0] * _OVERSAMPLING, size[1] * _OVERSAMPLING), pygame.SRCALPHA)
    padded.fill((*colour, 0))
    padded.blit(large)
    return pygame.transform.smoothscale(padded, size)


@lru_cache(8)
def _wrapped(text: str, pixels: int, width: int) -> list[str]:
    """Breaks text into lines of at most `width` pixels, at spaces where it can."""
    font = _font(pixels, False)
    lines = [""]
    for letter in one_line(text)[:_LONGEST_TEXT]:
        lines[-1] += letter
        if font.size(lines[-1].rstrip())[0] > _OVERSAMPLING * width:
            line, _, rest = lines[-1].rpartition(" ")
            lines[-1:] = [line, rest] if line else [rest[:-1], letter]
    return lines


def forget_fonts() -> None:
    """Clears the cache of fonts, which `pygame.quit` makes invalid."""
    _font.cache_clear()


class Canvas:
    """The surface of one frame. Positions are in pixels; the sizes of text, corners and strokes are in units."""

    def __init__(self, surface: Surface, unit: float, pointer: Point) -> None:
        self.surface = surface
        self.unit = unit
        self.pointer = pointer
        self.targets: dict[str, tuple[Rect, Callable[[], object]]] = {}

    def px(self, units: float) -> int:
        return round(units * self.unit)

    def target(self, name: str, rect: Rect, run: Callable[[], object]) -> bool:
        """Makes a rectangle clickable, on top of the earlier ones. Returns whether the pointer is on it."""
        self.targets[name] = rect, run
        return rect.collidepoint(self.pointer)

    def pointed_at(self) -> str | None:
        """Returns the name of the topmost target under the pointer, if there is one."""
        for name, (rect, _) in reversed(self.targets.items()):
            if rect.collidepoint(self.pointer):
                return name
        return None

    def put(self, picture: Surface, at: Point, anchor: str = "center") -> Rect:
        rect = picture.get_rect(**{anchor: (round(at[0]), round(at[1]))})
        self.surface.blit(picture, rect)
        return rect

    def box(self, rect: Rect, colour: Colour, radius: float = 10, stroke: float = 0, opacity: float = 1) -> None:
        if rect.w > 0 and rect.h > 0:
            self.surface.blit(shapes.rounded(rect.size, radius * self.unit, colour, stroke * self.unit, opacity), rect)

    def circle(self, at: Point, diameter: float, colour: Colour, stroke: float = 0, opacity: float = 1) -> None:
        """Draws a circle. Its diameter and its stroke are in pixels, not in units."""
        side = max(round(diameter), 1)
        self.put(shapes.rounded((side, side), side, colour, stroke, opacity), at)

    def text(
        self,
        text: str,
        at: Point,
        size: float,
        colour: Colour = TEXT,
        anchor: str = "midleft",
        *,
        bold: bool = False,
        width: int = 4000,
    ) -> Rect:
        return self.put(_rendered(text, self.px(size), bold, colour, width), at, anchor)

    def wrap(self, text: str, size: float, width: int) -> list[str]:
        return _wrapped(text, self.px(size), width)
