"""The view of a game in progress, between a person and an AI or between two AIs."""

import random
import time
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any

from arena.play.live import LiveGame
from arena.play.players import resolve
from arena.play.series import Conditions
from arena.rules.contestants import Answer, Entrant
from arena.rules.record import Record
from arena.rules.values import BLACK, COLOURS, WHITE
from arena.viewer import roster
from arena.viewer.ai_player import AiPlayer
from arena.viewer.background import BackgroundWorker
from arena.viewer.levels import FULL_STRENGTH, slip
from arena.viewer.setting_up import SettingUp
from arena.viewer.status import Status
from arena.viewer.view import Action, Clock, GameView, duration
from evolve.api import Fault, UserError


@dataclass(frozen=True)
class GameOptions:
    start: Record
    clock_ms: int
    my_clock_ms: int | None
    sandbox: str
    level: int = FULL_STRENGTH


class Playing(GameView):
    def __init__(self, entrants: Sequence[Entrant | None], options: GameOptions) -> None:
        """`entrants` are Black and White, where None stands for the person at the window."""
        self._options = options
        self._live = LiveGame(options.start, options.clock_ms)
        super().__init__(self._live.record)
        self.evaluating &= all(entrants)
        self._level = options.level
        self._given = {entrant.name: entrant for entrant in entrants if entrant}
        """The players that the game began with, which the picker offers wherever they came from."""
        self._pending_move: Future[Answer] | None = None
        self._roster: Future[list[roster.Choice]] | None = None
        self._loading: list[AiPlayer] = []
        self._failure: Status | None = None
        self._listed = False
        self.picking: int | None = None
        """The side for which the picker is open."""
        try:
            self._players = [self._start_ai(entrant) if entrant else None for entrant in entrants]
        except BaseException:
            self.close()
            raise
        self._begin(options.start)

    def actions(self) -> list[Action]:
        new = Action("New game", "n", self._new_game)
        swap = Action("Swap sides", "w", self._swap)
        set_up = Action("Set up", "b", self._set_up, self.game.can_set_up_discs)
        others = [*self._analysis_actions(), *self._saving_actions(), set_up, *self._leaving_actions()]
        if all(self._players):
            pause = Action("Play" if self.paused else "Pause", "space", self._toggle_pause)
            picks = [
                Action("Black", "1", lambda: self.pick(BLACK)),
                Action("White", "2", lambda: self.pick(WHITE)),
            ]
            return [pause, new, swap, *picks, *others]
        undo = Action("Undo", "u", self._undo, self._last_own_turn() is not None)
        ai_side = WHITE if self._players[WHITE] else BLACK
        opponent = Action("Opponent", "o", lambda: self.pick(ai_side))
        return [undo, new, swap, opponent, Action(f"Level {self._level}", "l", self._next_level), *others]

    @property
    def playable(self) -> bool:
        return self.at_end and not self.record.ending and not self._mover

    @property
    def upside_down(self) -> bool:
        return self.game.turns_to_the_player and not self._players[BLACK]

    def make_move(self, move: Any) -> None:
        self._record_answer(Answer(move, self._elapsed()))

    def clock(self, side: int) -> Clock:
        limit, used = self._live.limits[side], self._live.used[side]
        if not (limit or self._players[side]):
            return Clock("", "no clock")
        if (ai := self._players[side]) and ai in self._loading and not self._failure:
            waited = round(time.monotonic() - ai.loading_since, 1)
            return Clock(f"{waited:.0f} s", "loading", waited=waited)
        if side == self._turn and self._clock_is_running():
            used += self._elapsed() // 100_000 * 100_000  # in tenths of a second, to spare redrawing
        if not limit:
            return Clock(duration(used), "used")
        left = max(limit * 1000 - used, 0)
        return Clock(duration(left), "left", low=left < limit * 100)

    def status(self) -> Status:
        return self._failure or super().status()

    def update(self) -> bool:
        was_listed = self._listed
        self._listed = bool(self._roster and self._roster.done())
        return super().update() or was_listed != self._listed

    def returned_after(self, seconds: float) -> None:
        self._asked_at += seconds

    def can_pick(self, side: int) -> bool:
        return self._players[side] is not None

    def pick(self, side: int) -> None:
        self.picking = side
        if not self._roster:
            worker = BackgroundWorker()
            self.workers.append(worker)
            self._roster = worker.submit(roster.all_choices, self.game.name, self.record.size)
            self._roster.add_done_callback(lambda _: worker.stop())

    def choices(self) -> tuple[list[roster.Choice], bool]:
        """Returns the players that can be picked, and whether more are still being looked up."""
        listed, more = roster.built_in(self.game, self.record.size), not self._listed
        if self._roster and self._listed and not self._roster.exception():
            listed = self._roster.result()
        names = {choice.name for choice in listed}
        return [
            *listed,
            *(roster.Choice("Also given", name, name, "") for name in self._given if name not in names),
        ], more

    def replace(self, side: int, player: str) -> None:
        try:
            ai = self._start_ai(self._given.get(player) or resolve(self.game, player, self.record.size))
        except (UserError, Fault) as error:
            self.notice = Status("That player cannot play", str(error), bad=True)
            return
        leaving = self._players[side]
        self._players[side] = ai
        self._restart_with_new_players()
        if leaving:
            leaving.worker.stop()

    @property
    def _turn(self) -> int:
        """The side to move in the game itself, whichever position is shown."""
        return self.game.turn(self._live.position)

    @property
    def _mover(self) -> AiPlayer | None:
        """Returns the AI that is to move, or None if it is the person's turn."""
        return self._players[self._turn]

    def _start_ai(self, entrant: Entrant) -> AiPlayer:
        conditions = Conditions(self.record.size, self._options.clock_ms, game=self.game.name)
        ai = AiPlayer(entrant, conditions, self.record.origin, self._options.sandbox)
        self.workers.append(ai.worker)
        return ai

    def _toggle_pause(self) -> None:
        self.paused = not self.paused

    def _next_level(self) -> None:
        self._level = self._level % FULL_STRENGTH + 1
        self._restart_with_new_players()

    def _set_up(self) -> None:
        entrants = [ai.entrant if ai else None for ai in self._players]
        options = replace(self._options, level=self._level)
        self.open(SettingUp(self, lambda start: Playing(entrants, replace(options, start=start))))

    def _new_game(self) -> None:
        self._begin(self._options.start)

    def _swap(self) -> None:
        self._players.reverse()
        self._restart_with_new_players()

    def _restart_with_new_players(self) -> None:
        """Continues from the current position with fresh clocks, or starts a new game if this one is over."""
        self._begin(self._options.start if self.record.ending else self.record)

    def _begin(self, start: Record) -> None:
        level = f" (level {self._level})" if self._level < FULL_STRENGTH else ""
        names = [ai.entrant.name + level if ai else "You" for ai in self._players]
        limits = [self._time_limit(ai) for ai in self._players]
        self._live = LiveGame(start, self._options.clock_ms, names, limits)
        self._resume()

    def _time_limit(self, ai: AiPlayer | None) -> int | None:
        """Returns a side's milliseconds for the game, or None if it has no clock."""
        if ai is None:
            return self._options.my_clock_ms
        return self._options.clock_ms if ai.timed else None

    def _last_own_turn(self) -> int | None:
        sides = map(self.game.turn, self.record.positions[:-1])
        turns = [ply for ply, side in enumerate(sides) if not self._players[side]]
        return max(turns, default=None)

    def _undo(self) -> None:
        self._live.rewind(self._last_own_turn() or 0)
        self._resume()

    def _resume(self) -> None:
        """Cancels any pending move, and continues from the game's last position."""
        if self._pending_move:
            self._pending_move.cancel()
        self._failure = None
        self._loading = [ai for ai in self._players if ai]
        for ai in self._loading:
            ai.reset()
        self._start_turn()
        self.go_to(len(self.record.moves))

    def _start_turn(self) -> None:
        self.record = self._live.record
        self._pending_move = None
        self._asked_at = time.monotonic()

    def _record_answer(self, answer: Answer) -> None:
        was_at_end = self.at_end
        self._live.answer(answer)
        self._start_turn()
        if self.record.ending:
            self.notice = None
        if was_at_end or self.record.ending:
            self.go_to(len(self.record.moves))

    def _elapsed(self) -> int:
        """Returns the microseconds since the side to move was asked for its move."""
        return int((time.monotonic() - self._asked_at) * 1e6)

    def _clock_is_running(self) -> bool:
        if self.record.ending or self._failure:
            return False
        thinking = self._pending_move is not None and not self._pending_move.done()
        return thinking or not self._mover

    def _advance(self) -> bool:
        if self.record.ending or self._failure:
            return False
        try:
            if self._check_loading():
                return True
            return self._poll_ai(self._mover) if self._mover else self._check_human_clock()
        except (Fault, UserError) as error:
            self._failure = Status("A player broke down", str(error), bad=True)
            return True

    def _check_loading(self) -> bool:
        """Returns whether an AI has just finished loading.

        A program that failed to load will forfeit at its turn, but the cause is shown at once.
        """
        loaded = [ai for ai in self._loading if ai.ready.done()]
        for ai in loaded:
            self._loading.remove(ai)
            if failure := ai.ready.result():
                self.notice = Status(f"{ai.entrant.name} did not load", failure, bad=True)
        return bool(loaded)

    def _poll_ai(self, ai: AiPlayer) -> bool:
        """Asks the AI for its move, or plays the move if it has come. Returns whether it played one."""
        if not self._pending_move and ai not in self._loading:
            self._pending_move = self._ask(ai)
            self._asked_at = time.monotonic()
        elif self._pending_move and self._pending_move.done() and self._next_move_is_due():
            self._record_answer(self._pending_move.result())
            return True
        return False

    def _ask(self, ai: AiPlayer) -> Future[Answer]:
        move = slip(self.game, self._live.position, self._level, random.SystemRandom())
        if move is None:
            return ai.ask(self.record.moves, self._live.micros_left)
        answered = Future[Answer]()
        answered.set_result(Answer(move, 0))
        return answered

    def _check_human_clock(self) -> bool:
        """Ends the game if the person has run out of time, and returns whether it did."""
        side = self._turn
        limit = self._live.limits[side]
        elapsed = self._elapsed()
        if not limit or elapsed < self._live.micros_left[side]:
            return False
        self._record_answer(Answer(None, elapsed, f"the clock gave {duration(limit * 1000)}"))
        return True

    def _turn_text(self) -> str:
        if not self.at_end:
            return super()._turn_text()
        if not self._mover:
            return "Your move"
        if self.paused:
            return "Paused"
        activity = "loading" if self._mover in self._loading else "thinking"
        return f"{COLOURS[self._turn].title()} is {activity}"
