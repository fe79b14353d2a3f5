"""The chess players besides the baselines: our search at a fixed depth, Stockfish, and any UCI engine."""

import atexit
from functools import cache

import chess

from arena.games.chess.position import Position
from arena.play.registry import load_game
from arena.play.yardsticks import Builtin, Outside, check_engine, find, read_level, require, split_command
from arena.rules.contestants import Contestant, Entrant
from arena.rules.game import AnyGame
from engines.uci import STOCKFISH, Uci
from evolve.api import Check

_ELOS = range(1350, 2851)
_DEPTHS = range(1, 13)
_EXAMPLE = "/usr/games/stockfish"


def named(text: str) -> Entrant | None:
    kind, colon, rest = text.strip().partition(":")
    kind = kind.lower()
    if kind == "uci" and colon:
        split_command(kind, rest, _EXAMPLE)
        return Entrant(f"uci:{rest}", kind, source=rest)
    if kind == "stockfish":
        level = read_level(text, _ELOS, example=1800)
        require(STOCKFISH, text)
    elif kind == "search":
        level = read_level(text, _DEPTHS, example=4)
    else:
        return None
    return Entrant(f"{kind}:{level}", kind, level)


def stockfish_levels() -> list[str]:
    """Returns Stockfish at rising strengths, or nothing if it is not installed."""
    return [f"stockfish:{elo}" for elo in (1350, 1600, 1800, 2000, 2200, 2500)] if find(STOCKFISH) else []


def contestant_for(game: AnyGame, entrant: Entrant) -> Contestant:
    if entrant.kind == "search":
        assert game.baselines  # reading them compiles the search
        from engines.chess.classical import FixedDepth

        return Builtin(game, FixedDepth(entrant.level))
    return _UciContestant(_shared_engine(entrant.name.partition("#")[0], entrant.level, entrant.source))


def check() -> Check:
    weakest = _ELOS[0]
    return check_engine("stockfish", STOCKFISH, load_game("chess"), lambda: _UciContestant(_open("stockfish", weakest)))


class _UciContestant(Outside):
    """It plays on the same clock as its opponent, but cannot lose on time."""

    def __init__(self, engine: Uci) -> None:
        super().__init__(engine, self._ask)
        self._uci = engine

    def _ask(self, position: Position, micros_left: tuple[int, int]) -> chess.Move:
        clock_ms, moves = (micros_left[0] // 1000, micros_left[1] // 1000), " ".join(map(str, position.moves))
        answer = self._uci.best_move(position.origin, moves, clock_ms, self.increment_ms)
        try:
            return position.move_named(answer)
        except ValueError:
            raise self._uci.process.fault(f"answered {answer[:40]!r}, which is no legal move") from None


def _open(name: str, elo: int, command: str = "") -> Uci:
    if command:
        return Uci(name, split_command("uci", command, _EXAMPLE))
    return Uci(name, [str(require(STOCKFISH, name))], {"UCI_LimitStrength": "true", "UCI_Elo": elo})


@cache
def _shared_engine(name: str, elo: int, command: str) -> Uci:
    """Returns an engine that all the games in this process share, and that is closed when the process exits."""
    engine = _open(name, elo, command)
    atexit.register(engine.close)
    return engine
