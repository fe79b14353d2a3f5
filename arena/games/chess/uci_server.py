"""`arena uci`: serves any of our chess players over UCI, so that GUIs and match runners can use it."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from arena.games.chess.position import Position
from arena.play.players import make_contestant, resolve
from arena.play.referee import ask_for_a_move
from arena.play.registry import load_game
from arena.rules.contestants import ContestantFault
from evolve.sandbox import Sandbox

_NO_MOVE = "bestmove 0000"
_MOVES_PER_CLOCK = 20
"""A program is only ever told its clock, so `go movetime` gives it a clock of so many times that."""


class UciServer:
    """Commands are not read while the player thinks. UCI has no error replies, so a failure is an `info string`."""

    def __init__(self, player: str, sandbox: Sandbox, clock_ms: int) -> None:
        self._game, self._clock_ms = load_game("chess"), clock_ms
        entrant = resolve(self._game, player)
        self._name = " ".join(["othello-arena", *entrant.name.split()])
        self._contestant = make_contestant(self._game, entrant, sandbox, clock_ms)
        self._position: Position | None = self._game.after(())
        """None after a position that could not be read, so that no move is given for the wrong one."""
        self._games, self._has_begun = 0, False
        self._held_back: list[str] = []
        """The answer to `go infinite` or `go ponder`, which may be given only when the client asks."""

    def serve(self, lines: Iterable[str]) -> Iterator[str]:
        """Yields each line of output, until `quit` or the end of `lines`."""
        try:
            for words in filter(None, map(str.split, lines)):
                if words[0] == "quit":
                    return
                yield from self._answer(words)
        finally:
            self._contestant.close()

    def _answer(self, words: list[str]) -> list[str]:
        try:
            match words:
                case ["uci"]:
                    return [f"id name {self._name}", "id author othello-arena", "uciok"]
                case ["isready"]:
                    self._begin()
                    return ["readyok"]
                case ["ucinewgame"]:
                    self._has_begun = False
                case ["position", *description]:
                    self._position = None
                    self._position = self._read_position(description)
                case ["go", *limits] if {"infinite", "ponder"} & set(limits):
                    self._held_back = self._choose(limits)
                case ["go", *limits]:
                    return self._choose(limits)
                case ["stop" | "ponderhit"]:
                    answer, self._held_back = self._held_back, []
                    return answer
        except (ValueError, ContestantFault) as error:
            ending = {"go": [_NO_MOVE], "isready": ["readyok"]}.get(words[0], [])
            return [f"info string {words[0]} failed: {' '.join(str(error).split())}", *ending]
        return []

    def _begin(self) -> None:
        """Loads the player if need be, which must not happen on the client's clock."""
        if not self._has_begun:
            self._games, self._has_begun = self._games + 1, True
            self._contestant.start(self._game.after(()), self._games)

    def _read_position(self, words: list[str]) -> Position:
        start, _, moves = " ".join(words).partition("moves")
        position = self._game.after(()) if start.strip() == "startpos" else Position.set_up(start.removeprefix("fen"))
        for word in moves.split():
            position = position.play(position.move_named(word))
        return position

    def _choose(self, words: list[str]) -> list[str]:
        if self._position is None or not self._game.legal_moves(self._position):
            raise ValueError("there is no position with a legal move")
        limits = {name: int(value) for name, value in pairwise(words) if value.lstrip("-").isdecimal()}
        usual = _MOVES_PER_CLOCK * limits.get("movetime", 0) or self._clock_ms
        black, white = (1000 * max(limits.get(name, usual), 1) for name in ("btime", "wtime"))
        self._begin()
        self._contestant.increment_ms = limits.get("winc" if self._position.board.turn else "binc", 0)
        move, micros, detail = ask_for_a_move(self._game, self._contestant, self._position, (black, white))
        if move is None:
            self._has_begun = False
            raise ContestantFault(f"the player gave no legal move: {detail}")
        return [f"info time {micros // 1000}", f"bestmove {move}"]
