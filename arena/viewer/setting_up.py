"""The view in which a person sets up a position, by clicks or from the clipboard."""

from collections.abc import Callable

from arena.rules.record import Record
from arena.rules.values import COLOURS, Square
from arena.viewer.status import Status
from arena.viewer.view import Action, Clock, GameView
from evolve.api import Fault, UserError

_NEXT_SYMBOL = {"-": "X", "X": "O", "O": "-"}
_FEWEST_DISCS = 4


class SettingUp(GameView):
    def __init__(self, shown: GameView, play_from: Callable[[Record], GameView]) -> None:
        """Begins with the position that another view shows. `play_from` makes the view of a game from a position."""
        super().__init__(shown.record.up_to(0))
        self.evaluating = False
        self._play_from = play_from
        self._turn = shown.side_to_move
        """The side that the person has given the move to, even if it has to pass."""
        self._show(self.game.position_text(shown.position))

    def actions(self) -> list[Action]:
        return [
            Action("Play", "return", self._play, not self.record.ending),
            Action("Turn", "t", self._change_the_turn),
            Action("Clear", "n", lambda: self._take(self.game.position_text(self.game.start(self.record.size)))),
            Action("Copy", "c", self._copy),
            Action("Paste", "i", self._paste),
            *self._analysis_actions()[:3],
            *self._saving_actions()[:2],
            *self._leaving_actions(),
        ]

    @property
    def takes_clicks(self) -> bool:
        return True

    def click(self, square: Square) -> None:
        rows = [list(row) for row in self.game.drawing(self.position).rows]
        symbol = _NEXT_SYMBOL[rows[square[0]][square[1]]]
        is_needed = sum(each != "-" for row in rows for each in row) <= _FEWEST_DISCS
        rows[square[0]][square[1]] = _NEXT_SYMBOL[symbol] if symbol == "-" and is_needed else symbol
        self._show_squares("".join(map("".join, rows)))

    def clock(self, side: int) -> Clock:
        return Clock()

    def _advance(self) -> bool:
        return False

    def _progress_text(self) -> str:
        passing = f"{COLOURS[self._turn].title()} has no move. " if self._turn != self.side_to_move else ""
        return f"{passing}A click makes a square black, then white, then empty. Paste takes an .obf line."

    def _change_the_turn(self) -> None:
        self._turn = 1 - self._turn
        self._show_squares("".join(self.game.drawing(self.position).rows))

    def _show_squares(self, squares: str) -> None:
        self._show(f"{squares} {self.game.emblem(self._turn)}")

    def _take(self, text: str) -> None:
        self._show(text)
        self._turn = self.side_to_move

    def _show(self, text: str) -> None:
        size = self.record.size
        try:
            record = Record.from_text(self.game, {"size": str(size), "position": text or "-"}, "")
            if record.size != size:
                raise ValueError(f"this board is {size}x{size}; for another, begin with --position")
            self.record = record
        except ValueError as error:
            self.notice = Status("That is no position", str(error), bad=True)
        self.go_to(0)

    def _copy(self) -> None:
        import pygame.scrap

        text = f"{self.game.position_text(self.position)};"
        pygame.scrap.put_text(text)
        self._tell(Status("Copied", text))

    def _paste(self) -> None:
        import pygame.scrap

        self._take(pygame.scrap.get_text())

    def _play(self) -> None:
        try:
            self.open(self._play_from(self.record))
        except (Fault, UserError) as error:
            self.notice = Status("That game cannot begin", str(error), bad=True)
