"""A game in play, between a person and an AI or between two AIs."""

import time
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass

from arena.play.players import Entrant, resolve
from arena.play.series import Conditions
from arena.viewer import roster
from arena.viewer.background import Lane
from arena.viewer.game import Scoresheet
from arena.viewer.table import Action, Clock, Status, Table, duration
from arena.viewer.thinker import Thinker
from evolve.api import Fault, UserError
from othello.position import Position
from othello.referee import Answer
from othello.types import T_SQUARE, Player


@dataclass(frozen=True)
class Terms:
    start: Position
    clock_ms: int
    my_clock_ms: int | None
    sandbox: str


class Playing(Table):
    def __init__(self, entrants: Sequence[Entrant | None], terms: Terms) -> None:
        """Black and White. None is the person at the window."""
        self._terms, self._sheet = terms, Scoresheet(terms.start, terms.clock_ms)
        super().__init__(self._sheet.record)
        self._thought: Future[Answer] | None = None
        self._roster: Future[list[roster.Choice]] | None = None
        self._loading: list[Thinker] = []
        self._trouble: Status | None = None
        self._listed = False
        self.picking: Player | None = None
        """The side for which the picker is open."""
        try:
            self._seats = [self._seat(entrant) if entrant else None for entrant in entrants]
        except BaseException:
            self.close()
            raise
        self._begin(terms.start)

    def actions(self) -> list[Action]:
        new, swap = Action("New game", "n", self._new_game), Action("Swap sides", "w", self._swap)
        if all(self._seats):
            pause = Action(
                "Play" if self.paused else "Pause", "space", lambda: setattr(self, "paused", not self.paused)
            )
            picks = [
                Action("Black", "1", lambda: self.pick(Player.BLACK)),
                Action("White", "2", lambda: self.pick(Player.WHITE)),
            ]
            return [pause, *self._common_actions(), new, swap, *picks]
        undo = Action("Undo", "u", self._undo, self._last_own_turn() is not None)
        opponent = Action("Opponent", "o", lambda: self.pick(Player(bool(self._seats[1]))))
        return [undo, *self._common_actions(), new, swap, opponent]

    @property
    def playable(self) -> bool:
        return self.at_end and not self.record.ending and not self._mover

    def click(self, square: T_SQUARE) -> None:
        if self.playable and square in self.position.legal_squares():
            self._hear(Answer(square, self._elapsed()))

    def clock(self, side: Player) -> Clock:
        limit, used = self._sheet.limits[side.value], self._sheet.used[side.value]
        if not (limit or self._seats[side.value]):
            return Clock("", "no clock")
        if side is self._sheet.position.player and self._running():
            used += self._elapsed() // 100_000 * 100_000
        if not limit:
            return Clock(duration(used), "used")
        left = max(limit * 1000 - used, 0)
        return Clock(duration(left), "left", low=left < limit * 100)

    def status(self) -> Status:
        return self._trouble or super().status()

    def update(self) -> bool:
        listed, self._listed = self._listed, bool(self._roster and self._roster.done())
        return super().update() or listed != self._listed

    def can_pick(self, side: Player) -> bool:
        return self._seats[side.value] is not None

    def pick(self, side: Player) -> None:
        self.picking = side
        if not self._roster:
            self.lanes.append(lane := Lane())
            self._roster = lane.submit(roster.everyone, self.record.size)
            self._roster.add_done_callback(lambda _: lane.stop())

    def choices(self) -> tuple[list[roster.Choice], bool]:
        """Who can be picked, and whether more are to come."""
        if self._roster and self._listed and not self._roster.exception():
            return self._roster.result(), False
        return roster.built_in(self.record.size), not self._listed

    def replace(self, side: Player, player: str) -> None:
        try:
            thinker = self._seat(resolve(player, self.record.size))
        except (UserError, Fault) as error:
            self.notice = Status("That player cannot play", str(error), bad=True)
            return
        leaving, self._seats[side.value] = self._seats[side.value], thinker
        self._go_on()
        if leaving:
            leaving.lane.stop()

    @property
    def _mover(self) -> Thinker | None:
        return self._seats[self._sheet.position.player.value]

    def _seat(self, entrant: Entrant) -> Thinker:
        thinker = Thinker(entrant, Conditions(self.record.size, self._terms.clock_ms), self._terms.sandbox)
        self.lanes.append(thinker.lane)
        return thinker

    def _new_game(self) -> None:
        self._begin(self._terms.start)

    def _swap(self) -> None:
        self._seats.reverse()
        self._go_on()

    def _go_on(self) -> None:
        """With other players, and so with fresh clocks: the same game, unless it is over."""
        self._begin(self._terms.start if self.record.ending else self._sheet.position)

    def _begin(self, position: Position) -> None:
        terms = self._terms
        names = [seat.entrant.name if seat else "You" for seat in self._seats]
        limits = [(terms.clock_ms if seat.timed else None) if seat else terms.my_clock_ms for seat in self._seats]
        self._sheet = Scoresheet(position, terms.clock_ms, names, limits)
        self._resume()

    def _last_own_turn(self) -> int | None:
        turns = [ply for ply, before in enumerate(self.record.positions[:-1]) if not self._seats[before.player.value]]
        return max(turns, default=None)

    def _undo(self) -> None:
        self._sheet.rewind(self._last_own_turn() or 0)
        self._resume()

    def _resume(self) -> None:
        """Go on from the scoresheet, whatever was being thought about."""
        if self._thought:
            self._thought.cancel()
        self._thought, self._loading = None, [seat for seat in self._seats if seat]
        self._trouble = None
        for thinker in self._loading:
            thinker.reset()
        self.record, self._asked_at = self._sheet.record, time.monotonic()
        self.go_to(len(self.record.moves))

    def _hear(self, answer: Answer) -> None:
        following = self.at_end
        self._sheet.answer(answer)
        self.record, self._thought, self._asked_at = self._sheet.record, None, time.monotonic()
        if self.record.ending:
            self.notice = None
        if following or self.record.ending:
            self.go_to(len(self.record.moves))

    def _elapsed(self) -> int:
        return int((time.monotonic() - self._asked_at) * 1e6)

    def _running(self) -> bool:
        thinking = self._thought is not None and not self._thought.done()
        return not (self.record.ending or self._trouble) and (thinking or not self._mover)

    def _advance(self) -> bool:
        if self.record.ending or self._trouble:
            return False
        try:
            return self._greet() or (self._consult(self._mover) if self._mover else self._watch_flag())
        except (Fault, UserError) as error:
            self._trouble = Status("A player broke down", str(error), bad=True)
            return True

    def _greet(self) -> bool:
        """A program that cannot be loaded will forfeit at its turn, but the cause is shown at once."""
        loaded = [thinker for thinker in self._loading if thinker.ready.done()]
        for thinker in loaded:
            self._loading.remove(thinker)
            if failure := thinker.ready.result():
                self.notice = Status(f"{thinker.entrant.name} did not load", failure, bad=True)
        return bool(loaded)

    def _consult(self, thinker: Thinker) -> bool:
        if not self._thought and thinker not in self._loading:
            self._thought, self._asked_at = thinker.ask(self._sheet.position, self._sheet.micros_left), time.monotonic()
        elif self._thought and self._thought.done() and self._rested():
            self._hear(self._thought.result())
            return True
        return False

    def _watch_flag(self) -> bool:
        side, elapsed = self._sheet.position.player.value, self._elapsed()
        if fallen := bool(self._sheet.limits[side]) and elapsed >= self._sheet.micros_left[side]:
            self._hear(Answer(None, elapsed, f"the clock gave {duration((self._sheet.limits[side] or 0) * 1000)}"))
        return fallen

    def _turn(self) -> str:
        if not self.at_end:
            return super()._turn()
        if not (mover := self._mover):
            return "Your move"
        doing = "loading" if mover in self._loading else "thinking"
        return "Paused" if self.paused else f"{self.position.player.name.title()} is {doing}"
