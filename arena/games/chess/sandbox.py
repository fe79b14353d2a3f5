"""The entry points of the fork servers in which chess programs play and learn."""

from numba import int64, njit

import engines.chess  # noqa: F401 (programs may use it, and could not read it by themselves)
from arena.games.chess.game import PRESENT
from arena.runner import program
from bitchess.board import BOARD, Board, in_check, play
from evolve.sandbox import Channel


def learn(channel: Channel) -> None:
    program.learn(channel, PRESENT)


def warm_up() -> None:
    """Compile a sample, since numba loads its tables at its first compilation, and no candidate should pay for that."""

    def gives_check(board: Board, move: int) -> bool:
        return move > 0 and in_check(play(board, move))

    njit((BOARD, int64))(gives_check)
