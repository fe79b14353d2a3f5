"""A search on the clock, over tables that it learns by playing itself. Until it has learned, it moves at random."""

import math
import random
import time

import numpy as np

from engines.tables import State, Style, Tables, TreeSearch, allow, score
from evolve.state import load
from othello.bitboard import count, legal_moves, pack, square_of
from othello.state import get_legal_squares
from othello.types import T_BOARD, T_CLOCK, T_SQUARE, Player

NAMES: list[str] = [
    # TABLES-START
    # TABLES-END
]

RATE = 0.45  # tune 0.3..0.6: a weight's first step in learning
SLOWEST = 0.02  # tune 0.01..0.04: the share of that step that a much used weight keeps
PRACTICE_DEPTH = 2.0  # tune 1.8..2.7: plies searched in self-play, at first
CONFIDENCE = 1.2  # tune 0.8..2.0: how far outside the window a shallow value must lie to prune

TABLES = Tables(NAMES, load(__file__))
HAS_LEARNED = TABLES.has_learned
SEARCH = TreeSearch(score, TABLES.weights, Style(confidence=CONFIDENCE, standing_plies=2), megabytes=4)


def learn(state: State, seconds: float, others: list[State]) -> State:
    """Each time the seconds of practice double, self-play searches half a ply deeper and the steps get smaller."""
    began = time.process_time()
    practised = float(state.get("practised", 0)) + seconds * len(others)
    while (spent := time.process_time() - began) < seconds:
        doublings = np.clip(math.log2((practised + spent + 1) / 40), 0, 6)
        positions = TABLES.self_play(300, PRACTICE_DEPTH + doublings / 2, solved=8)
        TABLES.add_changes(others, positions)
        others = []
        TABLES.fit(positions, RATE * 0.8**doublings, SLOWEST)
    return TABLES.state() | {"practised": np.array(practised + spent)}


def ai(board: T_BOARD, player: Player, clock: T_CLOCK) -> T_SQUARE:
    if not HAS_LEARNED:
        return random.choice(get_legal_squares(board, player))
    me, opp = pack(board, player.value)
    moves = legal_moves(me, opp)
    if count(moves) == 1:
        return square_of(moves)
    empties, left_ms = 64 - count(me | opp), clock[player.value]
    solved_from = 16 + math.log2(max(left_ms, 1) / 100)
    allowance = allow(left_ms, empties, 0.7 / (max(empties - solved_from, 0) / 2 + 2), 2.5)
    began = time.thread_time()
    for line in SEARCH.deepen(me, opp, allowance.hard):
        if line.depth and time.thread_time() - began > allowance.soft:
            break
    return line.square
