"""Chess on the arena: endings, notation, programs in the sandbox, Stockfish, UCI, PGN and the task."""

import io
import os
from contextlib import closing
from dataclasses import replace
from itertools import islice

import chess
import chess.engine
import chess.pgn
import pytest

from arena import api
from arena.games.chess.analysis import describe_mistakes
from arena.games.chess.position import Position
from arena.games.chess.uci_server import UciServer
from arena.play.balance import level_openings
from arena.play.openings import choose_openings
from arena.play.records import Game, Side, read_games
from arena.play.registry import load_game
from arena.play.sandboxed import SandboxedProgram
from arena.play.series import Conditions, NamedContestant, Tally, play_pairs
from arena.play.sources import stored_games
from arena.play.yardsticks import Builtin
from evolve import api as evolve
from evolve.errors import UserError
from tests.browser import CHROMIUM, opened
from tests.games import STOCKFISH, needs_stockfish
from tests.helpers import argv, command, command_json, program

HIDES_STOCKFISH = "shutil.which = lambda name, *a, **k: None if name == 'stockfish' else w(name, *a, **k)"
CHESS = load_game("chess")
FIRST = "return next(iter(board.legal_moves))"
FOOLS_MATE = "f2f3 e7e5 g2g4 d8h4"


@pytest.mark.parametrize(
    ("fen", "moves", "ending"),
    [
        (chess.STARTING_FEN, FOOLS_MATE, (1, "mate")),
        ("7k/8/6K1/8/8/8/8/5Q2 w - - 0 1", "Qf7", (0, "stalemate")),
        (chess.STARTING_FEN, "Nf3 Nf6 Ng1 Ng8 " * 2, (0, "repetition")),
        ("4k3/8/8/8/8/8/8/4K2R w K - 0 1", "Rh2 Kd8 Rh1 Ke8 " * 2 + "Rh2", (0, "repetition")),
        ("7k/8/6K1/8/8/8/8/R7 w - - 99 80", "Rb1", (0, "fifty_moves")),
        ("7k/8/6K1/8/8/8/8/R7 w - - 99 80", "Ra8", (-1, "mate")),
        ("7k/8/8/8/8/1p6/8/N3K3 w - - 0 1", "Nxb3", (0, "insufficient_material")),
    ],
)
def test_every_ending_has_its_name_and_comes_no_sooner(fen, moves, ending):
    position = Position.set_up(fen)
    for word in moves.split():
        assert not position.ending
        position = position.play(position.move_named(word))
    assert position.ending[:2] == ending


def test_a_game_is_capped_at_150_moves():
    assert Position(chess.Board(), (chess.Move.null(),) * 300).ending[:2] == (0, "length_limit")


@pytest.mark.parametrize("text", ["1. f3 e5 2. g4?? Qh4# 0-1", "1.f3 1...e5,\r\n2.g2g4 Qh4", FOOLS_MATE])
def test_moves_as_people_type_them(text):
    assert CHESS.format_moves(CHESS.read_moves(text, 8).moves) == FOOLS_MATE


def test_the_balanced_openings_can_be_made_again_and_their_halves_are_apart():
    shipped = CHESS.balanced_openings.read_text().splitlines()
    assert [*map(CHESS.format_moves, islice(level_openings(CHESS, fresh=True), 3))] == shipped[2000:2003]
    selection, held_out = (choose_openings(CHESS, "balanced", 300, 0, fresh=fresh) for fresh in (False, True))
    assert len(set(selection)) == 300 and not set(selection) & set(held_out)


def play(sandbox, source, clock_ms=2000):
    with closing(SandboxedProgram(CHESS, source, sandbox, clock_ms)) as contestant:
        seats = (
            NamedContestant("it", contestant),
            NamedContestant("other", Builtin(CHESS, CHESS.baselines["heuristic"])),
        )
        openings = choose_openings(CHESS, "balanced", 1, 0)
        return Tally(list(play_pairs(*seats, openings, Conditions(clock_ms=clock_ms, game="chess"))))


@pytest.mark.parametrize(
    "body",
    [
        "return next(iter(board.legal_moves)).uci()",
        "return board.san(next(iter(board.legal_moves)))",
        "move = next(iter(board.legal_moves))\nboard.push(move)\nreturn move",
        "move = next(iter(board.legal_moves))\nboard.clear()\nreturn move",
        "move = next(iter(board.legal_moves))\nboard.turn = not player\nreturn move",
        f"assert board.root() == chess.Board() and board.turn == player and clock[player] <= 2000\n{FIRST}",
    ],
    ids=["uci", "san", "pushes", "clears", "turns", "history"],
)
def test_habits_of_model_written_programs_change_nothing(sandbox, body):
    tally = play(sandbox, program(body))
    assert [game.moves for game in tally.games] == [game.moves for game in play(sandbox, program(FIRST)).games]
    assert [side.detail for side in tally.sides] == ["", ""]


@pytest.mark.parametrize(
    ("body", "detail"),
    [
        ("return 2, 3", "not a chess.Move"),
        ("return chess.Move.null()", "'0000' is not a legal move"),
        ("return chess.Move(0, 63)", "a1h8 is not a legal move"),
        ("return chess.Move(0, 640)", "off the board"),
        ("return 'e4e4'", "e4e4"),
        ("import engines.chess.classical", "Error"),
    ],
)
def test_a_wrong_answer_loses_by_illegal_moves(sandbox, body, detail):
    tally = play(sandbox, program(f"{body}\n{FIRST}"))
    assert (tally.reasons, tally.margins) == ({"illegal_limit": 2}, [-1, -1])
    assert detail in tally.sides[0].detail


def test_a_program_can_search_with_the_kernels(sandbox):
    head = """
        from numba import int64, njit
        from bitchess.board import BOARD, in_check, legal_moves, play
        from bitchess.convert import pack, unpack_move

        @njit(int64(BOARD))
        def checking(board):
            moves = np.empty(256, np.int64)
            for move in moves[: legal_moves(board, moves)]:
                if in_check(play(board, move)):
                    return move
            return moves[0]
    """
    tally = play(sandbox, program("return unpack_move(checking(pack(board)), player)", head))
    assert not any(side.detail for side in tally.sides)


def test_feedback_names_the_blunder():
    moves = CHESS.format_moves(CHESS.read_moves("e4 e5 Qh5 Nc6 Bc4 Nf6 Qxf7", 8).moves)
    game = Game(Side("it", "", 0, ""), Side("other", "", 0, ""), 8, 100, 0, "", moves, "white", "mate", -1, "chess")
    [line] = describe_mistakes("other", Tally([game]))
    assert "as Black, by the blunder Nf6 at move 3" in line and "being mated" in line


def test_a_draw_counts_half_towards_a_gate_in_chess_alone():
    side = Side("", "", 0, "")
    for name, credit in (("chess", 1.5), ("othello", 1)):
        assert (
            Tally([Game(side, side, 8, 1, 0, "", "", "draw", "", margin, name) for margin in (1, 0)]).credit == credit
        )


@pytest.mark.slow
def test_games_name_their_game_are_never_pooled_and_export_as_pgn(tmp_path):
    file, name = tmp_path / "games.jsonl", tmp_path / 'a "quoted" name.py'
    name.write_text(program(FIRST))
    api.match("random", "greedy", games=2, workers=1, out=file)
    api.match(name, "heuristic", game="chess", games=4, increment_ms=5, workers=1, out=tmp_path / "chess.jsonl")
    api.match("random", "greedy", game="chess", games=2, workers=1, out=file)
    assert sorted((row.game, row.games) for row in api.leaderboard([file])) == [("chess", 2)] * 2 + [("othello", 2)] * 2
    assert "TrueSkill at Chess" in command("arena", "leaderboard", file, tmp_path / "chess.jsonl").stdout

    text = command("arena", "convert", tmp_path / "chess.jsonl", "--to", "pgn").stdout
    stream = io.StringIO(text)
    for stored in read_games(tmp_path / "chess.jsonl"):
        read = chess.pgn.read_game(stream)
        assert not read.errors and " ".join(map(str, read.mainline_moves())) == stored.moves
        assert read.headers["Result"] == {"white": "1-0", "black": "0-1", "draw": "1/2-1/2"}[stored.winner]
    (tmp_path / "games.PGN").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    ours, again = ([load() for load in stored_games(str(tmp_path / each), 8)] for each in ("chess.jsonl", "games.PGN"))
    assert [replace(each, micros=None) for each in ours] == again


def test_pgn_as_people_write_it(tmp_path):
    games = [
        "My games",
        '1. e4 {"Best by test"} e5 (1... Nf3) 2. Nf3 1-0',
        "1. Nf3 Nf6 2. Ng1 Ng8 3. Nf3 Nf6 4. Ng1 Ng8 *",
    ]
    (tmp_path / "mine.pgn").write_text("\n\n".join(games))
    resigned, unfinished = (load() for load in stored_games(str(tmp_path / "mine.pgn"), 8))
    assert (resigned.move_names, resigned.ending.winner, unfinished.ending) == (["e4", "e5", "Nf3"], 1, None)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["match", "random", "greedy", "--game", "go"], "choose from chess, othello"),
        (["match", "random", "stockfish:900", "--game", "chess"], "from 1350 to 2850"),
        (["match", "random", "master", "--game", "chess"], "no player 'master' for Chess"),
        (["match", "random", "greedy", "--game", "chess", "--size", "6"], "must be 8"),
        (["perft", "2", "--game", "chess", "--fen", "8/8/8/8/8/8/8/8 w - - 0 1"], "cannot occur"),
        (["perft", "2", "--fen", chess.STARTING_FEN], "must be 64 squares"),
    ],
)
def test_a_mistake_is_named(arguments, cause):
    assert cause in command("arena", *arguments, status=2).stderr


@pytest.mark.slow
def test_without_python_chess_the_extra_is_named_and_the_rest_works(tmp_path):
    (tmp_path / "chess.py").write_text("raise ModuleNotFoundError(name='chess')")
    environment = os.environ | {"PYTHONPATH": f"{tmp_path}:{os.environ['PYTHONPATH']}"}
    assert "othello-arena[chess]" in command("evolve", "run", "chess", status=2, env=environment, cwd=tmp_path).stderr
    assert "chess" in command("evolve", "tasks", env=environment).stdout


@needs_stockfish
def test_stockfish_plays_at_its_elo_or_by_its_command():
    rows = api.tournament(
        ["stockfish:2800", f"uci:{STOCKFISH}", "greedy"], game="chess", games=2, clock_ms=100, workers=1
    )
    assert [(row.name, row.losses) for row in rows][-1] == ("greedy", 4)
    assert all(row.yardstick for row in rows) and all(row.version for row in rows[:2])


@pytest.mark.slow
def test_python_chess_plays_a_whole_game_against_our_uci_server(tmp_path):
    (tmp_path / "first.py").write_text(program(FIRST))
    board = chess.Board()
    with (
        chess.engine.SimpleEngine.popen_uci(argv("arena", "uci", tmp_path / "first.py"), timeout=120) as black,
        chess.engine.SimpleEngine.popen_uci(argv("arena", "uci", "search:3"), timeout=120) as white,
    ):
        while not board.is_game_over():
            board.push(
                (white if board.turn else black).play(board, chess.engine.Limit(white_clock=9, black_clock=9)).move
            )
        set_up = chess.Board("7k/8/6K1/8/8/8/8/R7 w - - 0 1")
        assert white.play(set_up, chess.engine.Limit(time=60)).move.uci() == "a1a8"
        assert black.play(set_up, chess.engine.Limit(time=60)).move in set_up.legal_moves
    assert board.result() == "1-0"


def test_the_uci_server_gives_no_move_for_a_position_that_it_could_not_read(sandbox):
    script = ["position startpos moves e2e5", "go", "nonsense", "position startpos", "go infinite", "isready", "stop"]
    said = list(UciServer("heuristic", sandbox, 1000).serve(script))
    assert [line.split()[0] for line in said] == ["info", "info", "bestmove", "readyok", "info", "bestmove"]
    assert "e2e5" in said[0] and said[2] == "bestmove 0000" != said[-1]


@pytest.mark.slow
def test_a_short_evolution_without_stockfish_learns_and_can_be_played(tmp_path):
    run, settings = tmp_path / "run", ["learning.seconds=1", "task.games=6", "task.final_games=2", "task.clock_ms=200"]
    (hiding := tmp_path / "sitecustomize.py").write_text("import shutil; w = shutil.which\n" + HIDES_STOCKFISH)
    environment = os.environ | {"PYTHONPATH": f"{hiding.parent}:{os.environ['PYTHONPATH']}"}
    flags = [f"--set={each}" for each in settings]
    done = command("evolve", "run", "chess", "--iterations=6", "--workers=1", "--out", run, *flags, env=environment)
    assert done.stderr.count("Stockfish not found") == 1
    status = evolve.status(run)
    assert (
        status.failed == 0
        and status.best.score >= status.start.score
        and "search:5" in (run / "settings.yaml").read_text()
    )
    assert command_json("arena", "match", run, "random", "--game=chess", "--games=2", "--clock=300")["losses"] == 0
    with pytest.raises(UserError, match="add --game chess"):
        api.match(run, "random")
    if CHROMIUM:
        with opened(run / "report.html") as page:
            page.locator("#replay input[type=range]").fill("0")
            assert page.locator("#replay use[href='#piece80']").count() == 8
            page.click("#replay >> text=Next")
            assert page.locator("#replay .last").count() == 2
