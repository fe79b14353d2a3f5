"""A search on the clock, over features whose weights it learns by playing itself. With none, it sees only mates."""

import math
import time

import chess
import numpy as np

from engines.chess import Evaluation, Positions, Search, State
from evolve.state import load

FEATURES: list[str] = [
    # TERMS-START
    # TERMS-END
]

RATE = 0.07  # tune 0.03..0.12: a weight's first step in learning
HINDSIGHT = 0.7  # tune 0.5..0.9: how far a position's label goes by what happened next
MARGIN = 0.6  # tune 0.3..1.2: how far above the window a value must be, for each ply left, to go unsearched
MOVES_LEFT = 30  # tune 20..45: the share of its clock that a move aims at is one in so many

STATE = load(__file__)
EVALUATION = Evaluation(FEATURES, STATE)
SEARCH = Search(EVALUATION, MARGIN)


def learn(state: State, seconds: float, others: list[State]) -> State:
    """It first fits the positions that its parent and other recent versions played, and then plays its own."""
    began, practised = time.process_time(), float(state.get("practised", 0)) + seconds * len(others)
    rate = RATE * 0.85 ** np.clip(math.log2((practised + 1) / 20), 0, 5)
    earlier = [Positions(each["boards"], each["labels"]) for each in (state, *others) if "boards" in each]
    played = [SEARCH.self_play(1, 2, HINDSIGHT)]
    EVALUATION.fit(Positions.joined(earlier + played), rate)
    while FEATURES and time.process_time() - began < seconds:
        played.append(SEARCH.self_play(10, 2, HINDSIGHT))
        EVALUATION.fit(played[-1], rate)
    kept = Positions.joined(played).sample(12_000)
    EVALUATION.fit(Positions.joined([*earlier, kept]), rate / 4)
    return EVALUATION.state() | kept._asdict() | {"practised": np.array(practised + seconds)}


def ai(board: chess.Board, player: chess.Color, clock: tuple[int, int]) -> chess.Move:
    reserve_ms = 2 + 0.15 * max(150 - board.fullmove_number, 0)  # for the calls themselves, in the longest game
    seconds = max(clock[player] - reserve_ms, 0) / 1000 / MOVES_LEFT
    return SEARCH.best(board, seconds * 0.6, seconds * 2.5 + 2e-5).move
