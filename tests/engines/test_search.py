"""The search, the solver, the evaluation, the book and their training, against plain references."""

import math
import random
from functools import cache

import numpy as np
import pytest
from numba import njit

from arena import api
from engines import book, learning, patterns
from engines.clock import allow
from engines.memory import DISC
from engines.native import shorts_at
from engines.search import Line, Searcher, Style, scorer
from evolve.errors import UserError
from othello.bitboard import count, legal_moves, play
from othello.notation import parse_moves
from othello.openings import random_position
from othello.position import Position
from tests.helpers import command, command_json


@njit("int64(int64, uint64, uint64)")
def evaluate_at(address, me, opp):
    return patterns.evaluate(shorts_at(address), me, opp)


def evaluate(me, opp):
    return evaluate_at(patterns.load().ctypes.data, me, opp) if me else -64 * DISC


@cache
def minimax(me, opp, depth=64):
    """Returns the position's minimax value, with no pruning at all."""
    if depth == 0 and count(me | opp) < 64:
        return max(min(evaluate(me, opp), 64 * DISC - 1), -64 * DISC + bool(me))
    if legal := legal_moves(me, opp):
        return max(-minimax(*play(me, opp, 1 << at), depth - 1) for at in range(64) if legal >> at & 1)
    if legal_moves(opp, me):
        return -minimax(opp, me, depth)
    lead = count(me) - count(opp)
    return DISC * (lead + (64 - count(me | opp)) * ((lead > 0) - (lead < 0)))


def positions(number, plies):
    found = (random_position(random.Random(seed), plies, 8) for seed in range(number))
    return [position for position in found if position.legal]


def value_after(position, square, search):
    after = position.play(square)
    return search(after) if after.player is position.player else -search(after)


@pytest.fixture(scope="module")
def searcher():
    return Searcher(megabytes=1)


@pytest.mark.parametrize("empties", range(1, 11))
def test_the_solver_is_exact(searcher, empties):
    for position in positions(60 if empties < 9 else 5, 60 - empties):
        line = searcher.solve(position.me, position.opp)
        reached = value_after(position, line.square, lambda after: minimax(after.me, after.opp))
        assert (line.value, reached, line.exact) == (minimax(position.me, position.opp), line.value, True)


def test_deep_solutions_agree_with_those_of_their_children_even_in_a_tiny_table(searcher):
    cramped = Searcher(megabytes=0.001)
    for position in positions(6, 44):
        solved = [
            value_after(position, square, lambda after: searcher.solve(after.me, after.opp).value)
            for square in position.legal_squares()
        ]
        assert cramped.solve(position.me, position.opp).value == max(solved)


@pytest.mark.parametrize(("plies", "depth"), [(10, 1), (10, 4), (30, 3), (46, 5), (50, 6)])
def test_a_fixed_depth_is_plain_minimax(searcher, plies, depth):
    for position in positions(8, plies):
        assert searcher.fixed(position.me, position.opp, depth).value == minimax(position.me, position.opp, depth)


def test_probcut_saves_most_nodes_and_stays_near_the_value(searcher):
    full = pruned = error = 0
    for position in positions(10, 20):
        before = searcher.nodes
        exact = searcher.fixed(position.me, position.opp, 10)
        middle = searcher.nodes
        searcher.forget()
        *_, line = searcher.deepen(position.me, position.opp, depth=10)
        full += middle - before
        pruned += searcher.nodes - middle
        error += abs(line.value - exact.value)
    assert pruned < full / 2
    assert error / 10 < 2 * DISC


def test_a_search_with_no_time_still_has_a_legal_move(searcher):
    for position in positions(10, 20):
        *_, line = searcher.deepen(position.me, position.opp, 0)
        assert line.square in position.legal_squares() and line.depth == 0


def test_a_programs_own_scoring_drives_the_search():
    def fewest(weights, me, opp):
        return count(opp) - count(me)

    for position in positions(5, 20):
        square = Searcher(scorer(fewest), megabytes=0.1).fixed(position.me, position.opp, 1).square
        flips = {move: count(position.opp) - count(position.play(move).me) for move in position.legal_squares()}
        assert flips[square] == min(flips.values())


def test_the_evaluation_is_symmetric_and_foresees_the_result(searcher):
    errors, margins = [], []
    for position in positions(60, 46):
        assert evaluate(*book.canonical(position.me, position.opp)) == evaluate(position.me, position.opp)
        margins.append(searcher.solve(position.me, position.opp).value)
        errors.append(margins[-1] - evaluate(position.me, position.opp))
    assert np.std(errors) < 0.45 * np.std(margins)


@pytest.mark.parametrize("clock_ms", [100, 200, 9999, 3_600_000])
def test_the_greediest_use_of_an_allowance_leaves_time(clock_ms):
    left = clock_ms
    for empties in range(60, 0, -2):
        allowance = allow(left, empties, share=1, stretch=6)
        left -= 1000 * allowance.hard + 0.3
    assert left > 5


@pytest.mark.parametrize("guess", [{"standing_plies": 6}, {"reduction": 0.5, "reduction_behind": 0.5}], ids=str)
def test_pruning_on_a_guess_saves_work_and_never_touches_an_exact_search(guess):
    plain, guessing = Searcher(), Searcher(style=Style(**guess))
    errors = []
    for position in positions(10, 20):
        one, other = (list(each.deepen(position.me, position.opp, depth=9))[-1] for each in (plain, guessing))
        errors.append(abs(one.value - other.value))
    assert guessing.nodes < 0.9 * plain.nodes and np.mean(errors) < 2 * DISC
    for position in positions(5, 44):
        for depth in (5, 16):
            assert len({each.fixed(position.me, position.opp, depth).value for each in (plain, guessing)}) == 1


def test_a_subclass_of_style_replaces_rules_and_cannot_make_a_search_endless():
    class Careful(Style):
        def probcut_depth(self, depth, empties):
            return None

    class Careless(Style):
        def probcut_depth(self, depth, empties):
            return 99

        def ordering_depth(self, depth, empties):
            return 99

    careful, careless = (Searcher(style=style(), megabytes=1) for style in (Careful, Careless))
    for position in positions(3, 20):
        me, opp = position.me, position.opp
        assert list(careful.deepen(me, opp, depth=4))[-1].value == minimax(me, opp, 4)
        assert list(careless.deepen(me, opp, depth=4))[-1].depth == 4


@pytest.mark.slow
def test_a_probe_with_a_narrow_window_tells_wins_from_losses(searcher):
    for position in positions(12, 51):
        searcher.begin(None)
        line = searcher.probe(position.me, position.opp, 60, math.inf, -1, 1, Line((0, 0), 0, 0))
        assert line.exact and np.sign(line.value) == np.sign(minimax(position.me, position.opp))


def test_the_book_knows_every_mirror_image_of_its_lines():
    images = [Position.after(parse_moves(line)) for line in ("f5d6", "e6f4", "d3c5", "c4e3")]
    replies = [position.play(book.load().choose(position.me, position.opp)) for position in images]
    assert len({book.canonical(after.me, after.opp) for after in replies}) == 1
    assert not any(book.load().choose(position.me, position.opp) for position in positions(5, 20))


@pytest.mark.slow
def test_training_learns_and_gives_the_same_files_however_it_is_interrupted(tmp_path):
    recipe = {"generations": 4, "games": 300, "depth": 1, "book_positions": 5, "book_depth": 2}

    def interrupt(phase, done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        api.train(tmp_path / "a", workers=1, on_progress=interrupt, **recipe)
    assert api.train(tmp_path / "a", workers=1, **recipe) == api.train(tmp_path / "b", workers=2, **recipe)
    for name in ("weights.npz", "book.npz"):
        first, second = (np.load(tmp_path / folder / name) for folder in "ab")
        assert all(np.array_equal(first[key], second[key]) for key in first)
    endings = learning.self_play(np.load(patterns.SHIPPED / "weights.npz")["knots"], 100, 1, 8, 0)
    endings = endings[[count(me | opp) > 54 for me, opp, _ in endings]]
    model = np.load(tmp_path / "a/checkpoint.npz")["model"]
    assert learning.fit(model, endings, 0, 0) < 0.8 * learning.fit(learning.blank(), endings, 0, 0)
    with pytest.raises(UserError, match="was begun with --seed 0"):
        api.train(tmp_path / "a", **recipe | {"seed": 1})


@pytest.mark.slow
def test_solving_a_file_as_people_save_it(tmp_path):
    [position] = positions(1, 52)
    must_pass, over = "XO" + "-" * 30 + "X" * 32 + " O", "X" * 60 + "---- O"
    lines = ["% a comment", position.text().lower() + "; A1:+0;", "", must_pass, over]
    (path := tmp_path / "my problems.obf").write_bytes(b"\xef\xbb\xbf" + "\r\n".join(lines).encode())
    rows = command_json("arena", "solve", path)
    assert [row["score"] for row in rows] == [minimax(position.me, position.opp) // DISC, -64, -64]
    assert [row["move"] for row in rows[1:]] == ["pass", None]
    for line, cause in (("XO X", "line 1, must be 64 squares"), (Position.after().text(), "60 empty squares")):
        path.write_text(line)
        assert cause in command("arena", "solve", path, status=2).stderr
