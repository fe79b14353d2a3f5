"""`arena nboard`: serves any of our players over the NBoard protocol, so that the NBoard GUI can load it."""

import time
from collections.abc import Iterable, Iterator
from functools import cached_property

from arena.play.players import make_contestant, resolve
from arena.play.referee import ask_for_a_move
from arena.play.registry import load_game
from arena.rules.contestants import ContestantFault
from engines.memory import DISC
from engines.network import shipped_search
from engines.searcher import Line, TreeSearch
from evolve.api import UserError
from evolve.sandbox import Sandbox
from othello import ggf
from othello.notation import format_moves
from othello.position import Position
from othello.types import T_SQUARE

_HINT_SECONDS = 1.0
"""Commands are not read during a hint, so this is also the longest that the GUI waits for it to stop."""


class NBoardServer:
    """An NBoard engine. The player makes the moves. It gives no values, so `master`'s search gives the hints.

    The protocol has no error replies. An unknown command is ignored, and the cause of a failure is shown as the status.
    """

    def __init__(self, player: str, sandbox: Sandbox, clock_ms: int) -> None:
        self._rules = load_game("othello")
        entrant = resolve(self._rules, player)
        self._name = "_".join(["othello-arena", *entrant.name.split()])
        self._clock_ms = clock_ms
        self._contestant = make_contestant(self._rules, entrant, sandbox, clock_ms)
        self._game: ggf.GgfGame | None = ggf.GgfGame((Position.after(),))
        """None after a game or a move that could not be read, so that no move is given for the wrong position."""
        self._micros_spent: dict[Position, int] = {}
        """The time that the player took for each of its moves in the present game."""
        self._hint_depth = 60
        self._games_started = 0

    def serve(self, lines: Iterable[str]) -> Iterator[str]:
        """Yields each line of output, until `quit` or the end of `lines`."""
        try:
            for line in lines:
                if (words := line.split()) == ["quit"]:
                    return
                try:
                    yield from self._answer(words)
                except (ValueError, UserError, ContestantFault) as error:
                    yield f"status {words[0]} failed: {' '.join(str(error).split())}"
        finally:
            self._contestant.close()

    def _answer(self, words: list[str]) -> Iterator[str]:
        match words:
            case ["nboard", *_]:
                yield f"set myname {self._name}"
            case ["ping", *number]:
                yield " ".join(["pong", *number])
            case ["learn"]:
                yield "learned"
            case ["set", "depth", depth]:
                self._hint_depth = int(depth)
            case ["set", "game", *text]:
                self._game = None
                self._game = ggf.read_game(" ".join(text))
            case ["move", move, *_]:
                game, self._game = self._known_game(), None
                self._game = game.after(move)
            case ["go"]:
                yield f"=== {self._choose(self._known_game())}"
            case ["hint", count]:
                yield from self._hints(self._known_game(), max(int(count), 1))
                yield "status"

    def _known_game(self) -> ggf.GgfGame:
        if self._game is None:
            raise ValueError("the position is not known; send it with `set game`")
        return self._game

    def _choose(self, game: ggf.GgfGame) -> str:
        """Returns the player's move and the seconds that it took."""
        position = game.position
        if game.owes_pass or not position.legal:
            return ggf.PASS
        in_this_game = {each: self._micros_spent[each] for each in game.positions[:-1] if each in self._micros_spent}
        if not in_this_game or in_this_game != self._micros_spent:  # a new game, or moves were taken back
            self._micros_spent = in_this_game
            self._games_started += 1
            self._contestant.start(position, self._games_started)
        clock_ms = min(self._clock_ms, 1000 * game.clock_seconds) if game.clock_seconds else self._clock_ms
        left = [round(1000 * clock_ms)] * 2
        for earlier, micros in self._micros_spent.items():
            left[earlier.player.value] -= micros
        square, spent, detail = ask_for_a_move(self._rules, self._contestant, position, (left[0], left[1]))
        if square is None:
            self._micros_spent = {}
            raise ContestantFault(f"the player gave no legal move: {detail}")
        self._micros_spent[position] = spent
        return f"{_name(square)}//{spent / 1e6:.3f}"

    @cached_property
    def _searcher(self) -> TreeSearch:
        return shipped_search()

    def _hints(self, game: ggf.GgfGame, count: int) -> Iterator[str]:
        """Values every move one ply deeper in turn, and yields the best `count` at each depth."""
        position = game.position
        if game.owes_pass or not position.legal:
            return
        deadline = time.thread_time() + _HINT_SECONDS
        for depth in range(1, max(self._hint_depth, 2)):
            lines = [self._value(position, square, depth, deadline) for square in position.legal_squares()]
            if depth > 1 and time.thread_time() > deadline:
                return
            for line in sorted(lines, key=lambda line: -line.value)[:count]:
                yield f"search {_name(line.square)} {line.value / DISC:.2f} 0 {'100%' if line.exact else depth + 1}"
            if all(line.exact for line in lines):
                return

    def _value(self, position: Position, square: T_SQUARE, depth: int, deadline: float) -> Line:
        """Returns a move's value for the side that makes it, by a search of `depth` plies after it."""
        after = position.play(square)
        if not after.legal:
            return Line(square, DISC * after.final_margin * (-1 if position.player.value else 1), depth, True)
        *_, line = self._searcher.deepen(after.me, after.opp, max(deadline - time.thread_time(), 0.001), depth)
        return line._replace(square=square, value=line.value if after.player is position.player else -line.value)


def _name(square: T_SQUARE) -> str:
    return format_moves([square]).upper()
