"""The kernels against two references: python-chess, and Stockfish's perft."""

import random
import re
import subprocess

import chess
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bitchess import attacks
from bitchess.board import MOST_MOVES, forcing_moves, in_check, key_of, legal_moves, perft, piece_on, play
from bitchess.convert import pack, pack_move, unpack_move
from tests.games import STOCKFISH, needs_stockfish

STANDARD = {
    chess.STARTING_FEN: (5, 4_865_609),
    "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1": (4, 4_085_603),
    "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1": (6, 11_030_083),
    "r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1": (5, 15_833_292),
    "rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ - 1 8": (4, 2_103_487),
    "r4rk1/1pp1qppp/p1np1n2/2b1p1B1/2B1P1b1/P1NP1N2/1PP1QPPP/R4RK1 w - - 0 10": (4, 3_894_594),
}
"""The six usual test positions, each with a depth and its published count."""


def random_board(seed, most_plies=120):
    rng = random.Random(seed)
    board = chess.Board(rng.choice(list(STANDARD)))
    for _ in range(rng.randrange(most_plies)):
        if moves := list(board.legal_moves):
            board.push(rng.choice(moves))
    return board


def generated(generate, board):
    moves = np.empty(MOST_MOVES, np.int64)
    return sorted(str(unpack_move(int(move), board.turn)) for move in moves[: generate(pack(board), moves)])


@pytest.mark.parametrize("fen", STANDARD)
def test_perft_gives_the_published_counts_for_both_colours(fen):
    depth, leaves = STANDARD[fen]
    assert perft(pack(chess.Board(fen)), depth) == perft(pack(chess.Board(fen).mirror()), depth) == leaves


@needs_stockfish
def test_perft_matches_stockfish():
    cases = [(chess.Board(fen), depth) for fen, (depth, _) in STANDARD.items()]
    cases += [(random_board(seed), 4 if seed % 10 == 0 else 3) for seed in range(400)]
    script = "".join(f"position fen {board.fen()}\ngo perft {depth}\n" for board, depth in cases)
    said = subprocess.run([STOCKFISH], input=f"{script}quit\n", capture_output=True, text=True, timeout=200).stdout
    assert [perft(pack(board), depth) for board, depth in cases] == [*map(int, re.findall(r"searched: (\d+)", said))]


@given(st.integers(0, 10**9), st.sampled_from([4, 20, 160]))
def test_moves_checks_and_keys_agree_with_python_chess(seed, plies):
    board = random_board(seed, plies)
    packed, legal = pack(board), list(board.legal_moves)
    assert generated(legal_moves, board) == sorted(map(str, legal))
    assert generated(forcing_moves, board) == sorted(str(m) for m in legal if board.is_capture(m) or m.promotion)
    assert in_check(packed) == board.is_check()
    keys = {key_of(packed)}
    for move in legal:
        assert piece_on(packed, pack_move(move, board.turn) & 63) == board.piece_type_at(move.from_square)
        after = play(packed, pack_move(move, board.turn))
        board.push(move)
        assert after == pack(board)
        keys.add(key_of(after))
        board.pop()
    assert len(keys) == 1 + len(legal)


@given(st.integers(0, 10**9))
def test_attacks_agree_with_python_chess(seed):
    board = random_board(seed)
    for square, piece in board.piece_map().items():
        diagonal, straight = (each(square, board.occupied) for each in (attacks.bishop_attacks, attacks.rook_attacks))
        ours = {"n": attacks.knight_attacks(square), "k": attacks.king_attacks(square), "b": diagonal, "r": straight}
        ours["q"] = diagonal | straight
        assert piece.piece_type == chess.PAWN or ours[piece.symbol().lower()] == board.attacks_mask(square)
