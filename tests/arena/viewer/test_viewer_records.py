"""Tests of typed move strings, saved games, and the sources of a replay."""

import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena import api
from arena.play.live import LiveGame
from arena.play.records import read_games
from arena.play.sources import save, stored_games, typed_game
from arena.rules.contestants import Answer
from arena.viewer import launch
from evolve.errors import UserError
from othello.move_strings import read_moves
from othello.notation import format_moves, parse_moves, parse_typed
from othello.openings import random_position
from tests.games import OTHELLO

WIPEOUT = "e6f4e3f6g5d6e7f5c5"
BLACK_MUST_PASS = "d3c3b3b2f5a3a1c1"


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def records(source, size=8):
    return [stored() for stored in stored_games(str(source), size)]


@pytest.mark.parametrize(
    "text",
    [
        "F5D6c3",
        "1. F5 2. d6 3. C3",
        "1.f5 d6 2.c3",
        "1.f52.d63.c3",
        "1) f5, d6; 2) c3.",
        "1 f5 2 d6 3 c3",
        "f5-d6 \N{EN DASH} c3",
        "\ufeff1. f5\r\n2. d6\r\n\r\n3. c3\r\n",
        "\N{FULLWIDTH LATIN CAPITAL LETTER F}\N{FULLWIDTH DIGIT FIVE}\xa0d6\tc3",
    ],
)
def test_move_strings_as_people_type_them(text):
    Path("game.txt").write_bytes(text.encode())
    assert [record.moves for record in records(text) + records("game.txt")] == [parse_moves("f5d6c3")] * 2


def test_rows_of_two_digits_are_told_from_move_numbers():
    assert parse_typed("9. a1 10. p16 11.b112.c1213.d11 14. j10.") == list(parse_moves("a1 p16 b1 c12 d11 j10"))


@pytest.mark.parametrize("word", ["", "pass", " PA ", "--", " 9. Pass 10. "])
def test_a_pass_is_written_or_left_out(word):
    assert read_moves(f"{BLACK_MUST_PASS}{word}e3", 8).moves == parse_moves(f"{BLACK_MUST_PASS}e3")
    assert not read_moves(WIPEOUT + word * 2, 8).legal


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("f5 d6 a1", "move 3, a1, is not legal: Black can play c3 c4 c5 c6 c7"),
        ("f5 pass d6", "move 2, a pass, is not legal"),
        (f"{BLACK_MUST_PASS} pa pa", "move 9, a pass, is not legal"),
        ("f5 j10", "move 2, j10, is off the 8x8 board"),
        ("f5 d0", "move 2, d0, is off"),
        ("f5 d6 &%", r"move 3, '&%', is not a square"),
        (f"{WIPEOUT}a1", "move 10, a1, comes after the end"),
        ("games.jsonl", "there is no file or run"),
    ],
)
def test_a_bad_move_is_named_with_its_position(text, complaint):
    with pytest.raises(UserError, match=complaint):
        launch.replay(text)


@given(st.text("f5d6c3PAs.-1029 \n\0é"), st.sampled_from([4, 8, 16]))
def test_any_text_is_read_or_refused(text, size):
    try:
        position = read_moves(text, size)
    except ValueError as error:
        assert "\n" not in str(error)
    else:
        assert read_moves(format_moves(position.moves), size) == position


def test_a_file_holds_games_of_one_line_or_many():
    Path("games.txt").write_text(f"f5d6c3\n{WIPEOUT}\n\n1. d3 c5\n2. f6 f5  # a note\n\n# size: 6\ne4\n")
    found = [(record.size, format_moves(record.moves)) for record in records("games.txt")]
    assert found == [(8, "f5d6c3"), (8, WIPEOUT), (8, "d3c5f6f5"), (6, "e4")]
    Path("games.txt").write_text("f5d6c3\nf5d6h8\n")
    with pytest.raises(UserError, match="line 2: move 3, h8"):
        records("games.txt")


@pytest.mark.parametrize(("each", "between"), [(1, "\n"), (1, "\n\n"), (2, "\n\n")])
def test_short_lines_do_not_split_a_game(each, between):
    games = [random_position(random.Random(seed), 60, 8).moves for seed in range(12)]
    lines = [format_moves(moves[at : at + each]) for moves in games for at in range(0, len(moves), each)]
    Path("games.txt").write_text(between.join(lines))
    assert [record.moves for record in records("games.txt")] == games


def test_lists_of_games_and_late_headers_are_read_and_mistakes_are_named():
    Path("games.txt").write_text("1. f5d6c3!\n2. [f5, f6, e6] +12\n# black: A\n")
    assert [(format_moves(r.moves), r.names[0]) for r in records("games.txt")] == [("f5d6c3", ""), ("f5f6e6", "A")]
    Path("games.txt").write_text("f5\nd6\nc3\ne6\n")
    with pytest.raises(UserError, match="move 4, e6, is not legal"):
        records("games.txt")
    with pytest.raises(UserError, match="no file"):
        records("g1.txt")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("f5\n" + ".\n" * 10_000 + "a1", "move 2, a1, is not legal"),
        ("f5\n" + "pass\n" * 10_000, "move 2, a pass, is not legal"),
        ("f5\n" * 10_000, "move 2, f5, is not legal"),
    ],
    ids=["punctuation", "passes", "first moves"],
)
def test_a_game_of_very_many_lines_is_not_read_again_for_each(text, complaint, monkeypatch):
    characters = 0

    def counting_parse(moves):
        nonlocal characters
        characters += len(moves)
        assert characters < 10 * len(text)
        return parse_typed(moves)

    monkeypatch.setattr("arena.games.othello.files.transcripts.parse_typed", counting_parse)
    Path("games.txt").write_text(text)
    with pytest.raises(UserError, match=complaint):
        records("games.txt")


def test_saved_games_come_back_and_none_is_overwritten():
    game = LiveGame(typed_game(OTHELLO, "", 10), 100, ["You", "a\nf5 \x1b[31m\0"], [None, 100])
    answers, paths = [Answer((3, 4), 5_000_000), Answer(None, 100_000)], [save(game.record)]
    for answer in answers:
        game.answer(answer)
        paths.append(save(game.record))
    (empty,), (begun,), (lost,) = map(records, paths)
    assert (empty.moves, begun.moves, begun.ending, lost.size) == ((), ((3, 4),), None, 10)
    assert lost.ending == game.record.ending == (100, "time_limit", "its 100 ms ran out after 1 moves")
    assert lost.names == ("You", r"a f5 \x1b[31m\x00")


@pytest.mark.parametrize("own_ms", [10, 1000])
def test_a_person_has_a_clock_of_their_own(own_ms):
    game = LiveGame(typed_game(OTHELLO, "", 8), 100, limits=[own_ms, 100])
    game.answer(Answer((4, 5), own_ms * 1000 - 1))
    game.answer(Answer((5, 3), 99_000))
    assert (game.micros_left, game.record.ending) == ((1, 1000), None)
    game.answer(Answer((2, 2), 1))
    assert game.record.ending.reason == "time_limit"
    game.rewind(1)
    assert (game.micros_left, game.record.ending) == ((1, 100_000), None)


def test_game_files_and_runs_replay():
    api.match("random", "greedy", games=2, size=6, workers=1, out="run/games.jsonl")
    games = read_games(Path("run/games.jsonl"))
    assert records("run") == records("run/games.jsonl")
    assert [(format_moves(r.moves), r.names[0]) for r in records("run")] == [(g.moves, g.black.name) for g in games]
    with pytest.raises(UserError, match="from 1 to 2"):
        launch.replay("run", game=3)
