"""The chess search, its features, and their learning."""

import random
from itertools import product

import chess
import numpy as np
import pytest

from arena.games.chess.piece_values import piece_values
from arena.games.chess.task import VOCABULARY
from arena.runner.seeding import seed_generators
from engines.chess import Evaluation, Search
from engines.chess.classical import classical_search
from engines.chess.features import CONDITIONS, KINDS, PROPERTIES, Feature
from tests.bitchess.test_board import random_board


def with_weights(name, entries):
    weights = np.zeros((1 + Feature.named(name).size, 2, 2))
    weights[1:, :, 0] = np.reshape(entries, (-1, 1))
    return Evaluation([name], {name: weights})


@pytest.mark.parametrize(
    ("name", "entries", "fen", "value"),
    [
        ("passed pawns", 1, "4k3/p7/8/1P4P1/8/8/7P/4K3 w - -", 2),
        ("isolated pawns", 1, "4k3/8/8/1P4P1/8/8/7P/4K3 b - -", -1),
        ("open rooks", 1, "4k3/8/8/8/8/8/P7/R3K2R w - -", 1),
        ("guarded knights", 1, "4k3/8/8/3N4/4P3/8/8/N3K3 w - -", 1),
        ("threatened knights", 1, "4k3/8/4p3/3N4/8/8/8/N3K3 w - -", 1),
        ("blocked pawns", 1, "4k3/8/8/8/8/N7/PP6/4K3 w - -", 1),
        ("sheltering pawns", 1, "4k3/8/8/8/7P/6P1/P4P2/6K1 w - -", 2),
        ("pawns by rank", range(8), "4k3/p7/8/1P6/8/8/8/4K3 w - -", 4 - 1),
        ("bishops by number", range(11), "4k3/8/8/8/8/8/8/2B1KB2 w - -", 2 * 2),
        ("rooks by moves", range(28), "4k3/8/8/8/8/8/8/R3K3 w - -", 7 + 3),
        ("queens by distance to their king", range(8), "4k3/8/8/1Q6/8/8/8/4K3 b - -", -3),
    ],
)
def test_a_feature_counts_what_its_name_says(name, entries, fen, value):
    assert with_weights(name, entries).value(chess.Board(fen)) == value


def test_every_feature_stays_within_its_weights_and_treats_the_colours_alike():
    boards = [random_board(seed) for seed in range(6)]
    for kind, by in product(KINDS, PROPERTIES):
        name = f"{kind} by {by}" if by else kind
        ones, rising = with_weights(name, 1), with_weights(name, range(PROPERTIES[by]))
        for board in boards:
            ours, theirs = (len(board.pieces(KINDS[kind], side)) for side in (board.turn, not board.turn))
            assert ones.value(board) == ours - theirs and rising.value(board) == rising.value(board.mirror())


def test_the_vocabulary_writes_all_the_features_and_only_those():
    rng = random.Random(0)
    grown = [Feature.named(VOCABULARY.grow(rng).code.strip('",')) for _ in range(1000)]
    assert [len(set(part)) for part in zip(*grown, strict=True)][:3] == [len(KINDS), len(CONDITIONS), len(PROPERTIES)]
    with pytest.raises(ValueError, match="not a feature"):
        Evaluation(["pawns by colour"], {})


def test_a_search_that_knows_nothing_finds_a_mate_in_three_and_nothing_else():
    search = Search(Evaluation([], {}))
    line = search.best(chess.Board("r5rk/5p1p/5R2/4B3/8/8/7P/7K w - -"), depth=8)
    assert str(line.move) == "f6a6" and line.value > 100
    assert search.best(chess.Board("rnb1kbnr/pppp1ppp/8/4p1q1/3PP3/8/PPP2PPP/RNBQKBNR w KQkq -"), depth=4).value == 0


def test_a_side_that_is_behind_repeats_the_position():
    search, board = classical_search(), chess.Board("6k1/8/8/8/8/8/q7/6KN w - - 0 40")
    for own, reply in (("h1g3", "a2b2"), ("g3h1", "b2a2")):
        first = search.best(board, depth=3)
        board.push_uci(own)
        board.push_uci(reply)
    for line in (search.best(board, depth=3), classical_search().best(board, depth=3)):
        assert first.value < -1 and (str(line.move), line.value) == ("h1g3", 0)


def test_a_mate_comes_before_the_fifty_moves():
    assert str(classical_search().best(chess.Board("7k/8/6K1/8/8/8/8/R7 w - - 99 80"), depth=2).move) == "a1a8"


@pytest.mark.slow
def test_self_play_learns_that_pieces_are_worth_more_than_pawns_and_a_child_inherits_that():
    seed_generators(0)
    evaluation = Evaluation(["pawns", "knights", "bishops", "rooks", "queens"], {})
    search = Search(evaluation)
    for _ in range(25):
        evaluation.fit(search.self_play(10, 2, 0.7), 0.07)
    values = piece_values(Evaluation(["kings by square", *evaluation.state()], evaluation.state()).state())
    assert values["queen"] > values["rook"] > values["pawn"] > 0 and values["queen"] > values["knight"] > values["pawn"]
