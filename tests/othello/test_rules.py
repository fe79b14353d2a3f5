import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.api import perft
from arena.play.openings import random_openings
from othello import bitboard, features
from othello.notation import format_moves, parse_moves
from othello.openings import fingerprint, random_position
from othello.position import IllegalMove, Position
from othello.rules import SIZES, Rules
from othello.state import get_flips, get_legal_squares, get_size, is_empty, is_legal_square
from othello.types import Player
from tests import reference
from tests.games import OTHELLO

PERFT = [1, 4, 12, 56, 244, 1396, 8200, 55092, 390216, 3005288, 24571284, 212258800, 1939886636]
WORDS = st.integers(0, 2**64 - 1)


def as_board(discs, size):
    board = np.zeros((size, size, 2), bool)
    for square, colour in discs.items():
        board[square][colour] = True
    return board


def test_perft_matches_the_published_counts():
    assert [perft(depth).leaves for depth in range(len(PERFT))] == PERFT


@pytest.mark.parametrize(("size", "depth"), [(4, 9), (5, 5), (6, 5), (9, 4), (16, 3)])
def test_perft_on_other_sizes(size, depth):
    assert perft(depth, size).leaves == reference.perft(reference.start(size), 0, size, depth)


def test_compiled_perft_through_passes_and_endings():
    for seed in range(20):
        position = random_position(random.Random(seed), 54, 8)
        assert bitboard.perft(position.me, position.opp, 8) == Rules(8).perft(position.me, position.opp, 8)


@pytest.mark.parametrize("size", SIZES)
@settings(max_examples=12)
@given(seed=st.integers(0, 2**32), weights=st.tuples(st.integers(1, 4), st.integers(1, 12), st.integers(1, 12)))
def test_helpers_agree_with_the_reference_on_any_board(size, seed, weights):
    rng, squares = random.Random(seed), [(row, col) for row in range(size) for col in range(size)]
    discs = {square: colour for square in squares if (colour := rng.choices([None, 0, 1], weights)[0]) is not None}
    board = as_board(discs, size)
    assert get_size(board) == size
    for player in Player:
        assert get_legal_squares(board, player) == reference.legal(discs, player.value, size)
        for square in squares:
            expected = reference.flips(discs, player.value, square)
            assert get_flips(board, player, square) == expected
            assert is_legal_square(board, player, square) is bool(expected)
            assert is_empty(board, square) is (square not in discs)


@pytest.mark.parametrize("size", SIZES)
@settings(max_examples=3)
@given(seed=st.integers(0, 2**32))
def test_whole_games_agree_with_the_reference(size, seed):
    rng, position, discs, colour = random.Random(seed), Position.after(size=size), reference.start(size), 0
    while True:
        assert np.array_equal(position.board(), as_board(discs, size))
        if not (moves := reference.legal(discs, colour, size)):
            colour = 1 - colour
            moves = reference.legal(discs, colour, size)
        assert position.legal_squares() == moves
        if not moves:
            break
        assert position.player.value == colour
        move = rng.choice(moves)
        position, discs, colour = position.play(move), reference.play(discs, colour, move), 1 - colour
    assert parse_moves(format_moves(position.moves).upper()) == position.moves


@pytest.mark.parametrize("size", [4, 8, 16])
def test_the_longest_runs_turn_in_every_direction(size):
    for down, right in reference.DIRECTIONS:
        origin = (0 if down >= 0 else size - 1, 0 if right >= 0 else size - 1)
        line = [(origin[0] + down * step, origin[1] + right * step) for step in range(size)]
        board = as_board(dict.fromkeys(line[1:-1], 1) | {line[-1]: 0}, size)
        assert get_legal_squares(board, Player.BLACK) == [origin]
        assert get_flips(board, Player.BLACK, origin) == line[1:-1]


@pytest.mark.parametrize("size", [6, 8])
@pytest.mark.parametrize(
    "convert",
    [
        lambda board: board.astype(np.int8),
        lambda board: board * 2.0,
        np.asfortranarray,
        lambda board: np.frombuffer(board.tobytes(), bool).reshape(board.shape),
        np.ndarray.tolist,
    ],
)
def test_helpers_take_a_programs_own_boards_and_squares(size, convert):
    position = random_position(random.Random(1), 12, size)
    board, square = convert(position.board()), position.legal_squares()[0]
    assert get_legal_squares(board, position.player) == position.legal_squares()
    for spelled in (list(square), np.array(square), (np.int64(square[0]), np.uint8(square[1]))):
        assert get_flips(board, position.player, spelled) == get_flips(position.board(), position.player, square)
        assert is_empty(board, spelled)


def test_helpers_name_what_is_wrong():
    board = Position.after().board()
    assert get_flips(board, Player.BLACK, (-1, 3)) == get_flips(board, Player.BLACK, (8, 8)) == []
    with pytest.raises(ValueError, match=r"not \(8, 8\)"):
        get_legal_squares(board[..., 0], Player.BLACK)
    with pytest.raises(TypeError, match="not 0"):
        get_legal_squares(board, 0)
    with pytest.raises(IllegalMove, match=r"a1.* for white after 1 moves"):
        Position.after(parse_moves("f5 a1"))
    with pytest.raises(ValueError, match="'z9'"):
        parse_moves("f5z9")


@given(WORDS)
def test_features_by_their_definitions(bits):
    rules = Rules(8)
    members = rules.squares(bits)
    touching = {(row + down, col + right) for row, col in members for down, right in reference.DIRECTIONS}
    assert set(rules.squares(features.around(bits))) == touching & set(rules.bits)
    quadrants = [(row // 4, col // 4) for row, col in members]
    odd = [(row, col) for row, col in rules.bits if quadrants.count((row // 4, col // 4)) % 2]
    assert rules.squares(features.odd_quadrants(bits)) == odd
    assert bitboard.count(bits) == len(members)
    assert not members or bitboard.square_of(bitboard.lowest(bits)) == members[0]


def test_regions_partition_the_board():
    regions = [features.CORNERS, features.X_SQUARES, features.C_SQUARES, features.EDGES, features.RING, features.CENTRE]
    assert [int(region).bit_count() for region in regions] == [4, 4, 8, 16, 16, 16]
    assert sum(map(int, regions)) == 2**64 - 1


def test_stable_discs_never_turn():
    most = 0
    for seed in range(200):
        rng, position, safe = random.Random(seed), Position.after(), [0, 0]
        while position.legal:
            position = position.play(rng.choice(position.legal_squares()))
            assert all(known & discs == known for known, discs in zip(safe, position.discs, strict=True))
            safe = [features.stable(discs) for discs in position.discs]
            most = max(most, safe[0].bit_count())
    assert most > 28  # more than the rim


def test_openings_are_seeded_distinct_and_split_for_good():
    def positions(seed, fresh):
        return {fingerprint(Position.after(line)) for line in random_openings(OTHELLO, 400, seed, plies=6, fresh=fresh)}

    assert (
        random_openings(OTHELLO, 50, 1)
        == random_openings.__wrapped__(OTHELLO, 50, 1)
        != random_openings(OTHELLO, 50, 2)
    )
    assert len(positions(1, True)) == 400
    assert positions(1, True) & positions(2, True)
    assert not positions(1, True) & (positions(1, False) | positions(2, False))
    assert len({fingerprint(Position.after(parse_moves(first))) for first in ("f5", "e6", "d3", "c4")}) == 1


@pytest.mark.parametrize("size", SIZES)
def test_every_size_has_playable_openings(size):
    lines = random_openings(OTHELLO, 50, 0, size=size)
    assert len(lines) == 50
    assert len(set(lines)) >= 10
    assert all(Position.after(line, size).legal for line in lines)
