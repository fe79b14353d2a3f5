"""Places the evaluation bar, the board and the panel in a window of a given size."""

from typing import NamedTuple

from pygame import Rect

from arena.rules.values import Square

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
    upside_down: bool

    @classmethod
    def of(cls, window: tuple[int, int], rows: int, columns: int, upside_down: bool = False) -> "Layout":
        width, height = window
        unit = max(min(width / USUAL[0], height / USUAL[1]), 0.8)
        margin, gap, bar, panel = (round(length * unit) for length in (_MARGIN, _GAP, _BAR, _PANEL))
        beside = bar + gap * 2 // 3 + gap + panel
        side = max(min(height, width - beside) - 2 * margin, 150)
        frame = Rect((width - beside - side) // 2 + bar + gap * 2 // 3, (height - side) // 2, side, side)
        tall = max(side, round(_SHORTEST_PANEL * unit))
        return cls.around(frame, unit, rows, columns)._replace(
            bar=Rect(frame.left - gap * 2 // 3 - bar, frame.top, bar, side),
            panel=Rect(frame.right + gap, (height - tall) // 2, panel, tall),
            upside_down=upside_down,
        )

    @classmethod
    def around(cls, frame: Rect, unit: float, rows: int, columns: int) -> "Layout":
        """Returns the layout of a board alone, in a square frame."""
        square_size = int(frame.w - 2 * min(30 * unit, frame.w / 16)) // max(rows, columns)
        board = Rect(0, 0, square_size * columns, square_size * rows).move_to(center=frame.center)
        return cls(unit, Rect(), frame, board, Rect(), square_size, False)

    def square(self, square: Square) -> Rect:
        row, col = square
        side = self.square_size
        if self.upside_down:
            return Rect(self.board.right - (col + 1) * side, self.board.bottom - (row + 1) * side, side, side)
        return Rect(self.board.x + col * side, self.board.y + row * side, side, side)
