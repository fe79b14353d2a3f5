"""The view that steps through stored games."""

from arena.play.sources import GameLoader
from arena.rules.record import Record
from arena.viewer.view import Action, Clock, GameView, Status, duration
from evolve.api import UserError


class Replaying(GameView):
    def __init__(self, games: list[GameLoader], index: int) -> None:
        super().__init__(games[index]())
        self._games = games
        self._index = index
        self.paused = True
        self.go_to(0)

    def actions(self) -> list[Action]:
        return [
            Action("Previous", "page up", lambda: self._open(self._index - 1), self._index > 0),
            Action("Play" if self.paused else "Pause", "space", self._play_or_pause, bool(self.record.moves)),
            Action("Next", "page down", lambda: self._open(self._index + 1), self._index + 1 < len(self._games)),
            *self._common_actions(),
        ]

    def clock(self, side: int) -> Clock:
        return Clock(duration(self.record.micros[side]), "in all") if self.record.micros else Clock()

    def _advance(self) -> bool:
        if not self._next_move_is_due():
            return False
        self.go_to(self.ply + 1)
        self.paused = self.at_end
        return True

    def _progress_text(self) -> str:
        shown, last = map(self.game.move_number, (self.ply, len(self.record.moves)))
        return f"Game {self._index + 1} of {len(self._games)}, after move {shown} of {last}."

    def _play_or_pause(self) -> None:
        self.paused = not self.paused
        if self.at_end and not self.paused:
            self.go_to(0)

    def _open(self, index: int) -> None:
        self._index = index
        self.paused = True
        try:
            self.record = self._games[index]()
        except UserError as error:
            self.record = Record(self.game, ("", ""), self.record.size, ())
            self.notice = Status("That game is damaged", str(error), bad=True)
        self.go_to(0)
