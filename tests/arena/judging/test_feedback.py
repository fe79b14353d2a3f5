"""What a model is told about a program's games."""

import re
from contextlib import closing
from dataclasses import replace

import pytest

from arena.games.othello.mistakes import describe_mistakes
from arena.games.othello.review import QUICK, opening_lead, review_game, review_move
from arena.judging import feedback
from arena.play.openings import choose_openings
from arena.play.players import make_contestant, resolve
from arena.play.sandboxed import SandboxedProgram
from arena.play.series import Conditions, NamedContestant, Tally, play_pairs
from othello.notation import parse_moves
from othello.position import Position
from tests.games import OTHELLO
from tests.helpers import FIRST, program


def play(first, second, pairs, sandbox, kind="balanced"):
    seats = [
        NamedContestant(
            "a player",
            make_contestant(OTHELLO, resolve(OTHELLO, each), sandbox, 2000) if isinstance(each, str) else each,
        )
        for each in (first, second)
    ]
    return Tally(list(play_pairs(*seats, choose_openings(OTHELLO, kind, pairs, 0), Conditions(clock_ms=2000))))


def feedback_on(source, sandbox):
    with closing(SandboxedProgram(OTHELLO, source, sandbox, 2000)) as candidate:
        tally = play(candidate, "greedy", 1, sandbox)
    return feedback.usage([("greedy", tally)], 2000, program=candidate)


def minimax(position):
    """Black's final margin under perfect play."""
    if not position.legal:
        return position.final_margin
    choose = min if position.player.value else max
    return choose(minimax(position.play(square)) for square in position.legal_squares())


def test_a_solved_move_loses_what_plain_minimax_says(sandbox):
    for game in play("random", "random", 4, sandbox).games:
        position = Position.after(parse_moves(game.moves)[:53])
        sign = -1 if position.player.value else 1
        for square in position.legal_squares():
            move = review_move(position, square, QUICK)
            assert move.exact
            assert move.played_value == sign * minimax(position.play(square))
            assert move.best_value == sign * minimax(position)


def test_a_player_that_solves_the_ending_is_not_corrected_there(sandbox):
    tally = play("master:7", "master:2", 1, sandbox)
    for colour, game in enumerate(tally.games):
        assert {move.loss for move in review_game(game, colour).values() if move.exact} == {0}
    assert "0.0 in moves 47 to 60" in "\n".join(describe_mistakes("it", tally))


def test_a_loss_is_shown_only_if_its_opening_had_not_decided_it(sandbox):
    tally = play("greedy", "master:2", 10, sandbox, "random")
    game = next(game for game in tally.games[::2] if opening_lead(game, 0) < -5 and game.margin < 0)
    text = "\n".join(describe_mistakes("it", Tally([game])))
    assert "the forced opening had left it behind" in text and "in place of" not in text

    colour, forced = re.search(r"as ([XO]).*\[(\w+)\]", "\n".join(describe_mistakes("it", tally))).groups()
    assert opening_lead(replace(game, opening=forced), "XO".index(colour)) >= -3


def test_the_end_of_what_a_program_prints_is_shown_without_a_flush(sandbox):
    source = program(f"print('x' * 500, '\\x1b depth 3')\n{FIRST}")
    printed = feedback_on(source, sandbox).partition("The end of what it printed:\n")[2]
    assert printed.endswith("x \\x1b depth 3") and len(printed) < 1000
    assert "It printed nothing" in feedback_on(program(), sandbox)


def test_time_is_split_by_phase(sandbox):
    source = program(f"if board.sum() == 40 or board.sum() == 41: time.sleep(0.2)\n{FIRST}", "import time")
    shares = [int(share) for share in re.findall(r"(\d+)% in moves", feedback_on(source, sandbox))]
    assert len(shares) == 3 and max(shares) == shares[1]


@pytest.mark.parametrize("when", ["True", "board.sum() in (20, 21)"], ids=["loading", "playing"])
def test_a_crash_in_compiled_code_names_its_line(sandbox, when):
    head = "import numba\n@numba.njit\ndef peek(table): return table[1 << 44]"
    text = feedback_on(program(f"if {when}:\n    print(peek(np.zeros(1)))\n{FIRST}", head), sandbox)
    assert "Segmentation fault\n  line 6, in ai: print(peek(np.zeros(1)))" in text
    assert "Fatal Python error" not in text
