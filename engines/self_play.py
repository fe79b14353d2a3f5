"""Self-play in compiled code, which labels positions with what the search and the rest of the game say of them."""

import numpy as np
from numba import from_dtype, types

from engines import memory as mem
from engines.endgame import final_margin, move_on
from engines.memory import DISC, INFINITY
from engines.native import Array, words_at
from engines.searcher import TreeSearch
from engines.style import in_sixteenths
from engines.tree import search_root
from othello.bitboard import count, legal_moves, lowest, play
from othello.features import unsigned
from othello.position import Position
from othello.simd import kernel

POSITION = np.dtype([("me", np.uint64), ("opp", np.uint64), ("margin", np.float32)])

POSITIONS = from_dtype(POSITION)[::1]
_START = Position.after()
_ME, _OPP = unsigned(_START.me), unsigned(_START.opp)
_RANDOM_MOVE_RATE = 0.05
"""The share of moves that are random. They are needed because a search mostly meets positions that good play avoids."""
HINDSIGHT = 0.7
"""Temporal difference's lambda: the share of a label that comes from the next position's, and not from the search."""


def play_games(
    search: TreeSearch,
    games: int,
    depth: float,
    exact: int,
    seed: int,
    hindsight: float = HINDSIGHT,
    selective: bool = False,
) -> Array:
    """Returns labelled positions from games that solve from `exact` empty squares.

    `depth` is the mean of the plies searched before that, in steps of a half: 1.5 mixes searches of 1 and 2 plies.
    Only if `selective` do the searches prune as their style says.
    """
    search.memory[mem.CONFIDENCE] = in_sixteenths(search.style.confidence) if selective else mem.EXACT
    positions = np.zeros(60 * games, POSITION)
    return positions[: _play_games(positions, search.address, games, round(2 * depth), exact, seed, hindsight)]


@kernel(types.int64(POSITIONS, *[types.int64] * 5, types.float64))
def _play_games(
    positions: Array, address: int, games: int, half_plies: int, exact: int, seed: int, hindsight: float
) -> int:
    """Fills `positions` from self-play with the search memory at `address`, and returns how many it wrote."""
    np.random.seed(seed)
    memory = words_at(address)
    total = 0
    # For each position of a game: -1 if the next is the opponent's, 1 after a pass, and 0 if the move was random.
    signs = np.zeros(60, np.int64)
    for _ in range(games):
        me, opp, first = _ME, _OPP, total
        opening = np.random.randint(1, 13) if np.random.random() < 0.9 else np.random.randint(13, 50)
        memory[mem.AGE] += 1
        while legal_moves(me, opp):
            legal = legal_moves(me, opp)
            empties = count(~(me | opp))
            ply = total - first
            if 61 - empties > opening:
                plies = empties if empties <= exact else (half_plies + np.random.randint(2)) // 2
                positions[total].me, positions[total].opp = me, opp
                positions[total].margin = search_root(address, me, opp, plies, -INFINITY, INFINITY) / DISC
                total += 1
            move = move_on(memory[mem.BEST])
            signs[ply] = -1
            if 61 - empties <= opening or np.random.random() < _RANDOM_MOVE_RATE:
                for _ in range(np.random.randint(count(legal))):
                    legal ^= lowest(legal)
                move = lowest(legal)
                signs[ply] = 0
            me, opp = play(me, opp, move)
            if not legal_moves(me, opp):
                me, opp = opp, me
                signs[ply] = -signs[ply]
        following = float(final_margin(me, opp))
        for index in range(total - 1, first - 1, -1):
            sign = signs[index - first]
            if sign:
                positions[index].margin += hindsight * (sign * following - positions[index].margin)
            following = positions[index].margin
    return total
