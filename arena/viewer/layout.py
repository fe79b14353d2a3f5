"""Places the evaluation bar, the board and the panel in a window of a given size."""

from typing import NamedTuple

from pygame import Rect

from othello.types import T_SQUARE

USUAL, SMALLEST = (1200, 800), (720, 500)

_MARGIN, _GAP, _BAR, _PANEL, _SHORTEST_PANEL = 24, 20, 14, 372, 576


class Layout(NamedTuple):
    unit: float
    """The number of pixels in a unit of length. It is 1 in a window of the usual size."""
    bar: Rect
    frame: Rect
    board: Rect
    panel: Rect
    square_size: int

    @classmethod
    def of(cls, window: tuple[int, int], squares: int) -> "Layout":
        width, height = window
        unit = max(min(width / USUAL[0], height / USUAL[1]), 0.8)
        margin, gap, bar, panel = (round(length * unit) for length in (_MARGIN, _GAP, _BAR, _PANEL))
        beside = bar + gap * 2 // 3 + gap + panel
        side = max(min(height, width - beside) - 2 * margin, 150)
        square_size = int(side - 2 * min(30 * unit, side / 16)) // squares
        frame = Rect((width - beside - side) // 2 + bar + gap * 2 // 3, (height - side) // 2, side, side)
        board = Rect(0, 0, square_size * squares, square_size * squares).move_to(center=frame.center)
        tall = max(side, round(_SHORTEST_PANEL * unit))
        return cls(
            unit,
            Rect(frame.left - gap * 2 // 3 - bar, frame.top, bar, side),
            frame,
            board,
            Rect(frame.right + gap, (height - tall) // 2, panel, tall),
            square_size,
        )

    def square(self, square: T_SQUARE) -> Rect:
        row, col = square
        side = self.square_size
        return Rect(self.board.x + col * side, self.board.y + row * side, side, side)
