"""The state that a window shows and the actions that it offers, shared by play and replay. It uses no pygame."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from arena.play.review import MoveReview, describe, summary
from arena.rules.game import AnyGame
from arena.rules.record import Record
from arena.rules.values import COLOURS, Assessment, ReviewedMove, Square
from arena.viewer.analysis import DEEP_SECONDS, QUICK_SECONDS, Analyser, Question
from arena.viewer.pointing import Pointing
from arena.viewer.saving import Saver
from arena.viewer.status import Status
from evolve.api import Fault

PACE = 0.6
"""The shortest time between automatic moves, in seconds, so that a person can follow each."""
_NOTICE_SECONDS = 8
"""How long the notice of a saved game is shown. The notice of a failure stays until the next action."""


class Action(NamedTuple):
    label: str
    key: str
    run: Callable[[], object]
    enabled: bool = True
    active: bool = False


class Clock(NamedTuple):
    figure: str = ""
    caption: str = ""
    low: bool = False
    waited: float | None = None
    """The seconds for which the player has been loading, if it is."""


def duration(micros: int) -> str:
    """Formats a time for a clock. It is rounded down, so that a clock never shows more time than there is."""
    minutes, seconds = divmod(micros // 1_000_000, 60)
    if minutes:
        return f"{minutes}:{seconds:02}"
    if seconds >= 10:
        decimals = 1
    elif seconds >= 1:
        decimals = 2
    else:
        decimals = 3
    fraction = f"{micros % 1_000_000:06}"[:decimals]
    return f"{seconds}.{fraction} s"


class GameView(ABC):
    """A game as the window sees it: its record, the move being shown, and which analysis is asked for."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.ply = len(record.moves)
        """The number of moves played in the position that is shown."""
        self.notice: Status | None = None
        """A message about the last action, which is shown until the next action."""
        self.evaluating = record.game.can_assess
        self.hinting = self.scoring = self.reviewing = False
        self.paused = False
        self.parent: GameView | None = None
        self.child: GameView | None = None
        """A view that was opened from this one, and that the window shows until it is left."""
        self._saver = Saver()
        self.pointing = Pointing(record.game, self.position)
        self._analyser = Analyser()
        self.workers = [self._analyser.worker]
        self._opened_at = self._moved_at = self._saved_at = time.monotonic()

    @abstractmethod
    def actions(self) -> list[Action]:
        """Returns the actions that have a button, in the order of the buttons."""

    @abstractmethod
    def clock(self, side: int) -> Clock: ...

    @abstractmethod
    def _advance(self) -> bool:
        """Moves the game forward if it can, and returns whether anything changed."""

    def make_move(self, move: Any) -> None:  # noqa: B027 (only a game in play takes moves)
        """Handles a legal move that the person has chosen."""

    def click(self, square: Square) -> None:
        if self.playable and (move := self.pointing.click(square)) is not None:
            self.make_move(move)

    def returned_after(self, seconds: float) -> None:  # noqa: B027
        """Is told for how long another view was shown in its place."""

    def can_pick(self, side: int) -> bool:
        return False

    def pick(self, side: int) -> None:  # noqa: B027
        """Handles a click on a player's card."""

    @property
    def playable(self) -> bool:
        """Returns whether a click on a legal square would play it."""
        return False

    @property
    def takes_clicks(self) -> bool:
        return self.playable

    @property
    def upside_down(self) -> bool:
        return False

    @property
    def game(self) -> AnyGame:
        return self.record.game

    @property
    def position(self) -> Any:
        return self.record.positions[self.ply]

    @property
    def side_to_move(self) -> int:
        return self.game.turn(self.position)

    @property
    def at_end(self) -> bool:
        return self.ply == len(self.record.moves)

    @property
    def hint(self) -> Any:
        evaluation = self.evaluation(self.ply)
        return evaluation.move if self.hinting and evaluation else None

    def evaluation(self, ply: int) -> Assessment | None:
        return self._analyser.assessment(self.record, ply)

    def review(self, ply: int) -> MoveReview | None:
        """Returns the review of the move that led to `ply`, if that is asked for and known."""
        found = self._reviewed(ply)
        return found and describe(self.record, ply - 1, found)

    @property
    def better_move(self) -> Any:
        """What should have been played in place of the last move shown."""
        found = self._reviewed(self.ply)
        return found.best if found and found.loss else None

    def review_summary(self, side: int) -> str:
        rows = filter(None, map(self.review, range(1, len(self.record.positions))))
        return summary(rows, COLOURS[side], self.game.unit) if self.reviewing else ""

    @property
    def scores(self) -> dict[Any, ReviewedMove]:
        """What each legal move is worth, as far as that is asked for and known."""
        found = {move: self._analyser.review(self.record, self.ply, move) for move in self.pointing.clicks}
        return {move: each for move, each in found.items() if each and self.scoring}

    @property
    def is_analysing(self) -> bool:
        return self._analyser.is_busy

    def status(self) -> Status:
        ending = self.record.ending
        if ending and self.at_end:
            return Status(self.record.verdict, self.record.cause, ending.forfeit)
        passed = self.record.passed(self.ply)
        details = [] if passed is None else [f"{COLOURS[passed].title()} has no move, and passes."]
        if self.hinting:
            found = self.evaluation(self.ply)
            hint = found and f"Hint: {self.game.move_name(self.position, found.move)}, from {found.source}."
            details.append(hint or "Looking for a hint.")
        if row := self.review(self.ply):
            details.append(_in_words(row, self.game.unit))
        return Status(self._turn_text(), " ".join(details) or self._progress_text())

    def update(self) -> bool:
        """Returns whether there is anything new to show."""
        changed = self._advance() | self._tell(self._saver.finished_picture())
        if self.notice and not self.notice.bad and time.monotonic() - self._saved_at > _NOTICE_SECONDS:
            self.notice = None
            changed = True
        try:
            changed |= self._analyser.advance(self.record, self._questions())
        except Fault as fault:
            self.evaluating = self.hinting = self.scoring = self.reviewing = False
            self.notice = Status("There is no evaluation", str(fault), bad=True)
            return True
        return changed

    def go_to(self, ply: int) -> None:
        self.ply = min(max(ply, 0), len(self.record.moves))
        self._moved_at = time.monotonic()
        self.hinting = False
        if not self.game.can_review(self.record.size):  # a file's games may be on different boards
            self.scoring = self.reviewing = False
        self.pointing = Pointing(self.game, self.position)

    def navigation_actions(self) -> list[Action]:
        return [
            Action("Start", "home", lambda: self.go_to(0), self.ply > 0),
            Action("Back", "left", lambda: self.go_to(self.ply - 1), self.ply > 0),
            Action("Forward", "right", lambda: self.go_to(self.ply + 1), not self.at_end),
            Action("End", "end", lambda: self.go_to(len(self.record.moves)), not self.at_end),
        ]

    def key_actions(self) -> list[Action]:
        """Returns the actions that have no button."""
        pointing = self.pointing
        chosen = self.hint if pointing.cursor is None else pointing.cursor
        return [
            Action("Previous move", "up", lambda: pointing.move_cursor(-1), self.playable),
            Action("Next move", "down", lambda: pointing.move_cursor(1), self.playable),
            Action("Play the move", "return", lambda: self.make_move(chosen), self.playable and chosen is not None),
            Action("Next mistake", "m", self._go_to_the_next_mistake, self.reviewing),
        ]

    def open(self, child: "GameView") -> None:
        self.child, child.parent = child, self

    def close(self) -> None:
        if self.child:
            self.child.close()
        self._saver.close()
        for worker in self.workers:
            worker.stop()
        for worker in self.workers:
            worker.join()

    def _analysis_actions(self) -> list[Action]:
        def switch(label: str, key: str, name: str, enabled: bool) -> Action:
            is_on = getattr(self, name)
            return Action(label, key, lambda: setattr(self, name, not is_on), enabled, is_on)

        can_review = self.game.can_review(self.record.size)
        return [
            switch("Hint", "h", "hinting", self.game.can_assess and bool(self.pointing.clicks)),
            switch("Evaluation", "e", "evaluating", self.game.can_assess),
            switch("Scores", "v", "scoring", can_review),
            switch("Review", "r", "reviewing", can_review),
        ]

    def _saving_actions(self) -> list[Action]:
        return [
            Action("Save", "s", self._save),
            Action("Picture", "p", lambda: self._save_picture(".png"), not self._saver.is_drawing),
            Action("GIF", "g", lambda: self._save_picture(".gif"), not self._saver.is_drawing),
        ]

    def _leaving_actions(self) -> list[Action]:
        return [Action("Return", "escape", self._leave)] if self.parent else []

    def _leave(self) -> None:
        assert self.parent
        self.parent.child = None
        self.parent.returned_after(time.monotonic() - self._opened_at)
        self.close()

    def _questions(self) -> Iterator[Question]:
        """Yields what the analysis should know, the most urgent first."""
        moves, shown = self.record.moves, self.record.moves[: self.ply]
        if self.evaluating or self.hinting:
            yield Question(shown, QUICK_SECONDS)
        if self.scoring:
            yield from (Question((*shown, move)) for move in self.pointing.clicks)
        if self.reviewing and shown:
            yield Question(shown)
        if self.evaluating:
            yield from (Question(moves[:ply], QUICK_SECONDS) for ply in range(len(moves), -1, -1))
        if self.reviewing:
            yield from (Question(moves[:ply]) for ply in range(1, len(moves) + 1))
        if (self.evaluating or self.hinting) and (known := self.evaluation(self.ply)) and not known.settled:
            yield Question(shown, DEEP_SECONDS)

    def _reviewed(self, ply: int) -> ReviewedMove | None:
        is_wanted = self.reviewing and ply > 0
        return self._analyser.review(self.record, ply - 1, self.record.moves[ply - 1]) if is_wanted else None

    def _go_to_the_next_mistake(self) -> None:
        marked = [ply for ply in range(1, len(self.record.positions)) if (row := self.review(ply)) and row.mark]
        self.go_to(min(marked, key=lambda ply: (ply <= self.ply, ply), default=self.ply))

    def _turn_text(self) -> str:
        return f"{COLOURS[self.side_to_move].title()} to move"

    def _progress_text(self) -> str:
        number = self.record.move_number
        if not self.at_end:
            return f"After move {number(self.ply)} of {number(len(self.record.moves))}."
        return f"Move {number(self.ply + 1)}, with {len(self.pointing.clicks)} to choose from."

    def _next_move_is_due(self) -> bool:
        return not self.paused and time.monotonic() - self._moved_at >= PACE

    def _save(self) -> None:
        self._tell(self._saver.save_moves(self.record))

    def _save_picture(self, suffix: str) -> None:
        """Saves the position that is shown, or a GIF of the whole game."""
        is_whole = suffix == ".gif" or self.at_end
        self._tell(self._saver.begin_picture(self.record if is_whole else self.record.up_to(self.ply), suffix))

    def _tell(self, notice: Status | None) -> bool:
        if notice:
            self.notice, self._saved_at = notice, time.monotonic()
        return bool(notice)


def _in_words(row: MoveReview, unit: str) -> str:
    move = f"Move {row.number}, {row.move},"
    if not row.lost:
        return f"{move} was the best{', exactly' if row.exact else ' found'}."
    verb = "was forced, and lost" if row.forced else f"was a {row.mark}, and lost" if row.mark else "lost"
    return f"{move} {verb} {'exactly' if row.exact else 'about'} {row.figure(row.lost)} {unit}. {row.best} was better."
