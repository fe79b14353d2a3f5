"""The speed of the chess kernels, beside Stockfish and python-chess."""

import time

import chess

from arena import api
from engines.process import EngineProcess
from tests.games import STOCKFISH
from tests.perf.measure import Figure, skipped

KIWIPETE = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1"
REPEATS = 3


def chess_perft():
    """Takes the best of three tries on one core. All three count the last ply without playing it."""
    for name, fen, depth in (("the start", chess.STARTING_FEN, 6), ("Kiwipete", KIWIPETE, 5)):
        tries = [api.perft(depth, game="chess", fen=fen) for _ in range(REPEATS)]
        ours = max(each.leaves / each.seconds for each in tries)
        yield Figure(f"chess perft {depth} from {name}", f"{ours / 1e6:.0f}M leaves/s")
        if STOCKFISH:
            theirs = max(stockfish_speed(fen, depth) for _ in range(REPEATS))
            yield Figure("  to Stockfish", f"{ours / theirs:.2f}x its {theirs / 1e6:.0f}M", "1x", ours >= theirs)
        else:
            yield skipped("  to Stockfish", "install it")
        began = time.perf_counter()
        slow = python_perft(chess.Board(fen), depth - 2) / (time.perf_counter() - began)
        yield Figure("  to python-chess", f"{ours / slow:.0f}x its {slow / 1e6:.1f}M", "100x", ours >= 100 * slow)


def stockfish_speed(fen, depth):
    """Its start-up is not counted."""
    process, deadline = EngineProcess("Stockfish", [STOCKFISH], "."), time.monotonic() + 120
    process.send(f"position fen {fen}", "isready")
    while process.read_line(deadline) != "readyok":
        pass
    began = time.perf_counter()
    process.send(f"go perft {depth}")
    while not (line := process.read_line(deadline)).startswith("Nodes searched"):
        pass
    seconds = time.perf_counter() - began
    process.quit("quit")
    return int(line.split()[-1]) / seconds


def python_perft(board, depth):
    if depth == 1:
        return board.legal_moves.count()
    leaves = 0
    for move in board.legal_moves:
        board.push(move)
        leaves += python_perft(board, depth - 1)
        board.pop()
    return leaves
