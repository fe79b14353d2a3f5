"""PGN, GGF and WTHOR as real programs write them, and the review of a game."""

import random
import struct
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest

from arena import api
from arena.play.review import review_game
from arena.play.sources import stored_games
from arena.rules.record import Record
from arena.rules.values import Ending
from evolve.errors import UserError
from othello.notation import format_moves, parse_moves
from othello.openings import random_position
from tests.arena.viewer.test_viewer_records import BLACK_MUST_PASS, WIPEOUT, records
from tests.games import OTHELLO
from tests.helpers import command, command_json

BOARD = "BO[8 -------- -------- -------- ---O*--- ---*O--- -------- -------- -------- *]"
CORNERED = f"XO{'-' * 25}OX{'-' * 6}XO{'-' * 27} O"


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["games.pgn", "games.GGF", "games.txt"])
@pytest.mark.parametrize(
    "text",
    [
        '[Event "A"]\n[Black "Zoë"]\n[Result "40-24"]\n1. F5 D6\n2. C3\n',
        '\ufeff[Black "Zoë"] [White "?"]\r\n\r\n1.f5 {a (long)\r\nthought} d6?! $2 (1... f6 (1... f4)) 2.c3 ; e6\r\n *',
        'Our club\n\n[Variant "reversi"]\n\n[Black "Zoë"]\n\n1. P@f5 P@d6 2. P@c3 1-0\n\n',
        '[Black "Zoë"]\n[FEN "8/8/8/3pP3/3Pp3/8/8/8 b - - 0 1"]\n[Result "0-1"]\n1. f5 d6 2. c3 0-1\n',
        f"1 (;GM[Othello]PB[Zoë]RE[+64.000:r]TI[5:00//2:00]TY[8]{BOARD}B[f5//0.01]W[D6/-1.5/2]B[c3];)\n",
        f"(;GM[Othello]\r\nPB[Zoë]RE[?]\r\n{BOARD.replace(' ', chr(10))}\r\nB[F5]W[D6]\r\nB[C3]\r\n;)",
    ],
)
def test_a_file_is_known_by_what_it_holds(name, text):
    Path(name).write_bytes(text.encode())
    Path(f"twice-{name}").write_bytes(f"{text}\n{text.lstrip(chr(0xFEFF)).removeprefix('Our club')}".encode())
    found = [
        (each.game.name, each.names[0], each.origin, each.moves) for each in records(name) + records(f"twice-{name}")
    ]
    assert found == [("othello", "Zoë", "", parse_moves("f5d6c3"))] * 3


@pytest.mark.parametrize("moves", ["1. c4 c5 2. d3", "1. c4", "1. e4 e5", "1. d3 c5 2. Nf3"])
def test_chess_is_not_taken_for_othello(moves):
    Path("game.pgn").write_text(f'[Result "1-0"]\n\n{moves} 1-0')
    assert records("game.pgn")[0].game.name == "chess"


@pytest.mark.parametrize("form", ["pgn", "ggf"])
def test_what_is_written_is_read_back(form):
    rng = random.Random(0)
    games = [
        Record.from_text(OTHELLO, {"size": str(size)}, format_moves(random_position(rng, plies, size).moves))
        for size, plies in [(8, 60)] * 20 + [(8, 0), (8, 7), (6, 32), (10, 96)]
    ]
    games += [Record.from_text(OTHELLO, {"size": "8", "position": CORNERED}, "e3c1")]
    games += [Record.from_text(OTHELLO, {"size": "8", "forfeit": "time_limit"}, f"{BLACK_MUST_PASS}e3")]
    games += [replace(games[21], ending=Ending(-12, "resignation"), tags={"Date": "1977"})]
    Path("games").write_text("\n\n".join(map(OTHELLO.formats[form], games)))
    assert records("games") == games and records("games")[-1].tags["Date"] == "1977"


def test_a_name_stays_a_name():
    game = replace(Record.from_text(OTHELLO, {"size": "8"}, "f5"), names=('a"] [White "b\\', "]W[a1];)\n\x1b"))
    for form, write in OTHELLO.formats.items():
        Path(form).write_text(write(game))
        assert [each.moves for each in records(form)] == [game.moves] and "\x1b" not in write(game)
    assert records("pgn")[0].names[0] == game.names[0]


def test_wthor_is_read_with_its_lists_of_names_or_without():
    def entry(moves, discs):
        return struct.pack("<3H2B60s", 1, 0, 1, discs, 32, bytes(10 * r + c + 11 for r, c in parse_moves(moves)))

    header = struct.pack("<4BIHH4B", 20, 26, 1, 1, 3, 0, 1977, 8, 0, 22, 0)
    Path("WTH_1977.WTB").write_bytes(header + entry(WIPEOUT, 64) + entry("f5d6", 20) + entry("f5", 0)[:30])
    assert stored_games("WTH_1977.WTB", 8).numbered(1).names == ("player 0", "player 1")
    Path("wthor.JOU").write_bytes(bytes(16) + struct.pack("20s20s", "Zoë".encode("latin-1"), b"Al\0rest"))
    Path("WTHOR.TRN").write_bytes(bytes(16) + struct.pack("26s26s", b"", b"Open"))
    done = command("arena", "convert", "WTH_1977.WTB", "--to", "pgn", status=2)
    assert "game 3: the file is cut off" in done.stderr
    Path("out.pgn").write_text(done.stdout)
    whole, resigned = records("out.pgn")
    assert (whole.names, whole.tags["Event"], whole.verdict) == (("Zoë", "Al"), "Open", "Black wins 13\u20130")
    assert (resigned.ending.margin, resigned.verdict) == (-24, "White wins")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.pgn", '[Result "33-31"]\n1. f5 a1', "game 1: move 2, a1, is not legal"),
        ("a.ggf", f"(;GM[Othello]{BOARD}B[f5]W[d", "cut off"),
        ("a.ggf", f"(;GM[Othello]TY[8a]{BOARD};)", "anti-Othello"),
        ("a.ggf", f"(;GM[Othello]{BOARD}B[f5]W[d6;)", "cut off"),
        ("a.pgn", "1. f5 d6 (1... f6 2. c3", "never closed"),
        ("a.pgn", "1. d3 c3 2. a1", "move 3, a1"),
        ("a.pgn", "1. e4 {e5 2. Nf3", "never closed"),
        ("a.pgn", "1. e4 e5 2. Sf3", "'Sf3' is not a move"),
        ("a.pgn", "1. e4 e5 2. nf3", "'nf3' is not a move"),
        ("a.ggf", "(;GM[Amazons];)", "not of Othello"),
        ("a.ggf", "(;GM[Othello]B[f5];)", "no board"),
        ("a.wtb", "", "not a WTHOR file"),
        ("a.wtb", "f5d6c3" * 50, "not a WTHOR file"),
        ("a.pgn", "", "^a.pgn holds no games"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(name, text, cause):
    Path(name).write_text(text)
    with pytest.raises(UserError, match=cause):
        records(name)


def test_a_damaged_game_does_not_hide_the_others_and_a_large_file_is_not_read_through():
    Path("games.txt").write_text(f"f5d6c3\nf5d6h8\n{CORNERED}; E3:+0;\n{CORNERED} e3\n")
    done = command("arena", "convert", "games.txt", "--to", "moves", status=2)
    assert done.stdout.splitlines() == ["f5d6c3", CORNERED, f"{CORNERED} e3"] and "game 2" in done.stderr
    Path("games.txt").write_text(f"{WIPEOUT}\n" * 1000)
    games = stored_games("games.txt", 8)
    assert games.numbered(2).ending and (games.count, games.is_counted) == (2, False)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_a_reviews_endgame_is_the_solvers(seed):
    rng = random.Random(seed)
    start = random_position(rng, 44, 8)
    position = start._replace(moves=())
    while position.legal:
        position = position.play(rng.choice(position.legal_squares()))
    Path("game.txt").write_text(f"{start.text()} {format_moves(position.moves)}")
    [record], rows = records("game.txt"), command_json("arena", "review", "game.txt")
    Path("all.obf").write_text("\n".join(each.text() for each in record.positions))
    solved = [
        each.score * (-1) ** at.player.value for each, at in zip(api.solve("all.obf"), record.positions, strict=True)
    ]
    assert [row["lost"] for row in rows] == [abs(a - b) for a, b in pairwise(solved)] and any(
        row["mark"] for row in rows
    )
    assert all(row["exact"] and (row["best"] == row["move"]) == (not row["lost"]) for row in rows)


@pytest.mark.slow
def test_a_review_marks_no_forced_move_and_knows_chess():
    api.match("random", "greedy", games=2, workers=1, out="games.jsonl")
    game = stored_games("games.jsonl", 8).numbered(2).up_to(14)
    assert [row.forced for row in review_game(game)] == [True] * 8 + [False] * 6
    assert not any(row.mark for row in review_game(game)[:8])
    Path("mate.pgn").write_text("1. f3 e5 2. g4 Qh4#")
    assert [row.mark for row in api.review("mate.pgn")][2:] == ["blunder", ""]
    Path("small.txt").write_text("# size: 6\ne4")
    assert "6x6 cannot be reviewed" in command("arena", "review", "small.txt", status=2).stderr


@pytest.mark.parametrize("typo", ["f5 d6 c3 a1 c4", "1. f5 d6 2. c3 zz"])
def test_a_typo_costs_one_game(typo):
    Path("games.txt").write_text(f"f5 f6 e6\n{typo}\nd3 c3 c4\n\n1. c4 e3 2. f6\n")
    done = command("arena", "convert", "games.txt", "--to", "moves", status=2)
    assert done.stdout.split() == ["f5f6e6", "d3c3c4", "c4e3f6"]


@pytest.mark.parametrize(
    "text",
    [
        '# Mine\n[White "A"]\n\n\n\n1. e4 {"eval": 1} e5\n\n2. Nf3!? += 1-0\n[White "B"]\n1. d4 *',
        "1. e4 e5 2. Nf3\n\n1. d4",
        "e2e4 e7e5 g1f3\nd2d4\n",
    ],
)
def test_chess_is_read_wherever_its_blank_lines_are(text):
    Path("games.txt").write_text(text)
    assert [each.move_names for each in records("games.txt")] == [["e4", "e5", "Nf3"], ["d4"]]


def test_a_game_of_chess_from_a_position_keeps_its_numbers():
    Path("end.pgn").write_text('[FEN "4k3/8/8/8/8/8/4P3/4K3 b - - 0 40"]\n40... Kd7 41. e4 *')
    assert [row.number for row in api.review("end.pgn")] == [40, 41]
    assert "40... Kd7 41. e4" in next(api.convert("end.pgn", "pgn"))


@pytest.mark.parametrize(
    ("text", "result"),
    [("1. f5 d6 34-30", "34-30"), ('[Result "100-0"]\n1. f5', "64-0"), (f"(;RE[-0.500:r]{BOARD}B[f5];)", "31-33")],
)
def test_a_stated_result_is_kept(text, result):
    Path("game.pgn").write_text(text)
    assert f'[Result "{result}"]' in next(api.convert("game.pgn", "pgn"))
