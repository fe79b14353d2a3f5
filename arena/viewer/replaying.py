"""The view that steps through stored games."""

import time

from arena.play.players import resolve
from arena.play.referee import CLOCK_MS
from arena.play.sources import StoredGames
from arena.rules.record import Record
from arena.rules.values import SIDES
from arena.viewer.playing import GameOptions, Playing
from arena.viewer.roster import default_player
from arena.viewer.setting_up import SettingUp
from arena.viewer.status import Status
from arena.viewer.view import Action, Clock, GameView, duration
from evolve.api import Fault, UserError
from evolve.sandbox import Sandbox

_COUNTING_SECONDS = 0.01
"""The time in each frame that goes to counting the games of a large file."""


class Replaying(GameView):
    def __init__(self, games: StoredGames, index: int) -> None:
        super().__init__(games[index]())
        self._games = games
        self._index = index
        self.paused = True
        self.go_to(0)

    def actions(self) -> list[Action]:
        return [
            Action("Previous", "page up", lambda: self._open(self._index - 1), self._index > 0),
            Action("Play" if self.paused else "Pause", "space", self._play_or_pause, bool(self.record.moves)),
            Action("Next", "page down", lambda: self._open(self._index + 1), self._games.has(self._index + 1)),
            Action("Play on", "c", self._play_on, bool(self.pointing.clicks)),
            *self._analysis_actions(),
            *self._saving_actions(),
            Action("Set up", "b", lambda: self.open(SettingUp(self, _play_from)), self.game.can_set_up_discs),
        ]

    def clock(self, side: int) -> Clock:
        return Clock(duration(self.record.micros[side]), "in all") if self.record.micros else Clock()

    def _advance(self) -> bool:
        counted = self._count_more_games()
        if not self._next_move_is_due():
            return counted
        self.go_to(self.ply + 1)
        self.paused = self.at_end
        return True

    def _count_more_games(self) -> bool:
        games, until = self._games, time.monotonic() + _COUNTING_SECONDS
        was_counted = games.is_counted
        while not games.is_counted and time.monotonic() < until:
            games.has(games.count)
        return not was_counted

    def _progress_text(self) -> str:
        shown, last = map(self.record.move_number, (self.ply, len(self.record.moves)))
        count = f"{self._games.count:,}{'' if self._games.is_counted else ' or more'}"
        forced = " The opening was forced." if 0 < self.ply <= self.record.forced else ""
        event = ", ".join(value for tag in ("Event", "Date") if (value := self.record.tags.get(tag, "")).strip("?."))
        return f"Game {self._index + 1:,} of {count}, after move {shown} of {last}.{forced} {event}".strip()

    def _play_or_pause(self) -> None:
        self.paused = not self.paused
        if self.at_end and not self.paused:
            self.go_to(0)

    def _play_on(self) -> None:
        try:
            self.open(_play_from(self.record.up_to(self.ply)))
        except (Fault, UserError) as error:
            self.notice = Status("That game cannot go on", str(error), bad=True)

    def _open(self, index: int) -> None:
        self._index = index
        self.paused = True
        try:
            self.record = self._games[index]()
        except UserError as error:
            self.record = Record(self.game, ("", ""), self.record.size, ())
            self.notice = Status("That game is damaged", str(error), bad=True)
        self.go_to(0)


def _play_from(start: Record) -> Playing:
    """Returns a game in which the person has the side to move, against the opponent that `arena play` would choose."""
    game = start.game
    opponent = resolve(game, default_player(game, start.size), start.size)
    entrants = [None if side == game.turn(start.positions[-1]) else opponent for side in SIDES]
    return Playing(entrants, GameOptions(start, CLOCK_MS, None, Sandbox("auto").name))
