"""`arena gtp`: serves any of our players over GTP, so that other GUIs and match runners can use it."""

from collections.abc import Callable, Iterable, Iterator
from importlib.metadata import version

from arena.play.players import make_contestant, resolve
from arena.play.referee import ask_for_a_move
from arena.play.registry import load_game
from arena.rules.contestants import ContestantFault
from evolve.api import UserError
from evolve.sandbox import Sandbox
from othello.notation import format_moves, parse_moves
from othello.position import IllegalMove, Position
from othello.rules import SIZES
from othello.types import Player

_COLOURS = {"b": Player.BLACK, "black": Player.BLACK, "w": Player.WHITE, "white": Player.WHITE}


class GtpError(Exception):
    """A command failed. The client gets the message in a failure response, which starts with a question mark."""


class GtpServer:
    """A GTP engine whose method `do_NAME` handles the command NAME.

    When a side has no move, the client may send its pass, ask for it with `genmove`, or leave it out.
    """

    def __init__(self, player: str, sandbox: Sandbox, clock_ms: int) -> None:
        self._player = player
        self._clock_ms = clock_ms
        self._sandbox, self._game = sandbox, load_game("othello")
        self._entrant = resolve(self._game, player)
        self._contestant = make_contestant(self._game, self._entrant, sandbox, clock_ms)
        self._position = Position.after()
        self._games = 0
        self.do_clear_board()

    def serve(self, lines: Iterable[str]) -> Iterator[str]:
        """Yields the response to each command, until `quit` or the end of `lines`."""
        try:
            for line in lines:
                words = line.partition("#")[0].lower().split()
                if not words:
                    continue
                number = words.pop(0) if words[0].isdecimal() else ""
                command = words.pop(0) if words else ""
                try:
                    answer = self._dispatch(command, *words) or ""
                    yield f"={number} {answer}".rstrip(" ") + "\n\n"
                except (GtpError, UserError, ContestantFault) as error:
                    yield f"?{number} {' '.join(str(error).split())}\n\n"
                if command == "quit":
                    return
        finally:
            self._contestant.close()

    def _dispatch(self, command: str, *arguments: str) -> str | None:
        handler: Callable[..., str | None] | None = getattr(self, f"do_{command}", None)
        if handler is None:
            raise GtpError("unknown command")
        try:
            return handler(*arguments)
        except IllegalMove:
            raise GtpError("illegal move") from None
        except UserError:
            raise
        except (TypeError, ValueError, KeyError, OverflowError):
            raise GtpError("syntax error") from None

    def do_protocol_version(self) -> str:
        return "2"

    def do_name(self) -> str:
        return f"othello-arena {' '.join(self._entrant.name.split())}"

    def do_version(self) -> str:
        return version("othello-arena")

    def do_list_commands(self) -> str:
        return "\n".join(name.removeprefix("do_") for name in dir(self) if name.startswith("do_"))

    def do_known_command(self, name: str) -> str:
        return str(hasattr(self, f"do_{name}")).lower()

    def do_list_games(self) -> str:
        return "Othello"

    def do_set_game(self, game: str) -> None:
        if game not in ("othello", "reversi"):
            raise GtpError("unsupported game")

    def do_komi(self, komi: str) -> None:
        """Ignores the komi, which GUIs made for Go always send."""

    def do_quit(self) -> None:
        """Does nothing: `serve` returns once it has sent the response."""

    def do_boardsize(self, size: str) -> None:
        if int(size) not in SIZES:
            raise GtpError("unacceptable size")
        if int(size) != self._position.rules.size:
            entrant = resolve(self._game, self._player, int(size))
            self._contestant.close()
            self._contestant = make_contestant(self._game, entrant, self._sandbox, self._clock_ms, int(size))
        self._position = Position.after(size=int(size))
        self.do_clear_board()

    def do_clear_board(self) -> None:
        self._position = Position.after(size=self._position.rules.size)
        self._games += 1
        self._micros = [self._clock_ms * 1000] * 2
        self._contestant.start(self._position, self._games)

    def do_time_settings(self, main: str, *byo_yomi: str) -> None:
        self._clock_ms = int(float(main) * 1000) or self._clock_ms
        self._micros = [self._clock_ms * 1000] * 2

    def do_time_left(self, colour: str, seconds: str, stones: str = "0") -> None:
        # Clients round down to whole seconds, so 0 is taken as half a second.
        self._micros[_COLOURS[colour].value] = int(float(seconds) * 1e6) or 500_000

    def do_play(self, colour: str, vertex: str) -> None:
        if vertex == "pass":
            if self._to_move(colour):
                raise GtpError("illegal move")
            return
        if not self._to_move(colour):
            raise GtpError("illegal move")
        [square] = parse_moves(vertex)
        self._position = self._position.play(square)

    def do_genmove(self, colour: str) -> str:
        position = self._position
        side = _COLOURS[colour].value
        if not self._to_move(colour):
            if position.legal and position.rules.legal_moves(position.opp, position.me):
                raise GtpError("it is the other side's turn")
            return "pass"
        square, micros, _ = ask_for_a_move(self._game, self._contestant, position, (self._micros[0], self._micros[1]))
        self._micros[side] = max(self._micros[side] - micros, 0)
        if square is None:
            return "resign"
        self._position = position.play(square)
        return format_moves([square])

    def do_undo(self) -> None:
        if not self._position.moves:
            raise GtpError("cannot undo")
        self._position = Position.after(self._position.moves[:-1], self._position.rules.size)

    def do_showboard(self) -> str:
        return "\n" + self._position.diagram()

    def do_final_score(self) -> str:
        if self._position.legal:
            raise GtpError("cannot score")
        margin = self._position.final_margin
        return f"{'B' if margin > 0 else 'W'}+{abs(margin)}" if margin else "0"

    def _to_move(self, colour: str) -> bool:
        return self._position.player is _COLOURS[colour] and bool(self._position.legal)
