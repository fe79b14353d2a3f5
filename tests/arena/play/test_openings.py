from itertools import islice

import pytest

from arena import api
from arena.play import balance
from arena.play.openings import choose_openings, random_openings
from evolve.api import UserError
from othello.notation import format_moves, parse_moves
from othello.openings import fingerprint
from othello.position import Position
from tests.games import OTHELLO

WIPEOUT = "d3c3b3d2e1d6d7e3f4"
SHIPPED = OTHELLO.balanced_openings.read_text().split()


def named(lines):
    return [format_moves(line) for line in lines]


def test_random_openings_are_those_of_the_rules_package():
    assert choose_openings(OTHELLO, "random", 9, 3, size=6, plies=5, fresh=False) == random_openings(
        OTHELLO, 9, 3, size=6, plies=5, fresh=False
    )


@pytest.mark.parametrize("fresh", [False, True])
def test_balanced_openings_are_distinct_and_keep_to_their_half(fresh):
    lines = choose_openings(OTHELLO, "balanced", 2001, 0, fresh=fresh)
    keys = {fingerprint(Position.after(line)) for line in lines}
    assert len(keys) == 2000 and lines[-1] == lines[0]
    assert {key[0] % 2 for key in keys} == {fresh}
    assert {len(line) for line in lines} == {8}


def test_the_seed_picks_the_balanced_openings():
    assert (
        choose_openings(OTHELLO, "balanced", 20, 1)
        == choose_openings(OTHELLO, "balanced", 20, 1)
        != choose_openings(OTHELLO, "balanced", 20, 2)
    )


def test_the_shipped_file_is_what_the_command_makes():
    assert named(islice(balance.level_openings(OTHELLO, fresh=False), 5)) == SHIPPED[:5]
    assert named(islice(balance.level_openings(OTHELLO, fresh=True), 5)) == SHIPPED[2000:2005]
    assert all(OTHELLO.is_level(Position.after(parse_moves(line))) for line in SHIPPED[399::400])


@pytest.mark.parametrize(
    ("kind", "options", "cause"),
    [
        ("balanced", {"size": 6}, "8x8 board, not 6x6"),
        ("balanced", {"plies": 4}, "8 plies, not 4"),
        (OTHELLO.balanced_openings, {"plies": 4}, "their own lengths"),
        ("balance", {}, "random, balanced or a file"),
    ],
)
def test_openings_that_cannot_be_had_are_refused(kind, options, cause):
    with pytest.raises(UserError, match=cause):
        choose_openings(OTHELLO, kind, 1, 0, **options)


def test_a_file_is_read_as_people_save_it(tmp_path):
    path = tmp_path / "mine.txt"
    path.write_bytes('\ufeff# mine\r\nF5 D6 C3 \r\n\r\n\t1. f5 f6 2. e6 # diagonal\r\n"f5,f4"'.encode())
    assert named(choose_openings(OTHELLO, path, 4, 0)) == ["f5d6c3", "f5f6e6", "f5f4", "f5d6c3"]
    assert len({choose_openings(OTHELLO, str(path), 1, seed) for seed in range(20)}) == 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("f5\n\n# c\nf5a1\n", "line 4: move 2, a1, is not legal"),
        ("f5\nopening\n", "line 2: move 1, 'opening', is not a square"),
        ("f5\n12\n", "line 2: '12' is not a move string"),
        (WIPEOUT, "line 1: the game is over"),
        ("# nothing\n", "holds no opening"),
    ],
)
def test_a_bad_file_is_refused_by_its_line(tmp_path, text, cause):
    (tmp_path / "bad.txt").write_text(text)
    with pytest.raises(UserError, match=cause):
        choose_openings(OTHELLO, tmp_path / "bad.txt", 1, 0)


def test_a_match_repeats_a_short_file_and_says_so(tmp_path, capsys):
    path = tmp_path / "mine.txt"
    path.write_text("c2\nc2b2\n")
    games = []
    api.match("random", "greedy", games=6, size=6, openings=path, workers=1, on_games=games.extend)
    assert [game.opening for game in games] == ["c2", "c2", "c2b2", "c2b2", "c2", "c2"]
    assert "only 2 distinct openings" in capsys.readouterr().err


def test_a_tournament_plays_held_out_balanced_openings():
    games = []
    api.tournament(["random", "greedy"], games=4, openings="balanced", workers=1, on_games=games.extend)
    assert len({game.opening for game in games} & set(SHIPPED[2000:])) == 2
