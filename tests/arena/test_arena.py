import pytest

from arena import api
from arena.play.records import read_games
from evolve.errors import UserError
from othello.notation import parse_moves
from othello.position import Position
from tests.helpers import command, command_json, program


@pytest.mark.slow
def test_a_match_reports_and_stores_what_was_played(tmp_path):
    (path := tmp_path / "my ai.py").write_bytes(b"\xef\xbb\xbf" + program().replace("\n", "\r\n").encode())
    result = command_json("arena", "match", "heuristic", path, "--games", 40, "--out", tmp_path / "games.jsonl")
    games = read_games(tmp_path / "games.jsonl")
    assert result["wins"] == sum(
        game.winner != "draw" and getattr(game, game.winner).name == "heuristic" for game in games
    )
    assert result["wins"] + result["draws"] + result["losses"] == sum(result["reasons"].values()) == 40
    assert result["distinct_games"] == 40
    assert 0 < result["elo_low"] < result["elo"] < result["elo_high"]
    assert len({(game.opening, game.black.name) for game in games}) == 40
    assert len({game.opening for game in games}) == 20
    assert not any(Position.after(parse_moves(game.moves)).legal for game in games)


@pytest.mark.slow
def test_games_depend_on_the_seed_and_not_on_the_workers():
    def games(**options):
        played = []
        api.match("random", "random", games=20, size=6, on_games=played.extend, **options)
        return sorted(game.moves for game in played)

    assert games(workers=1) == games(workers=2) != games(workers=1, seed=1)


@pytest.mark.slow
def test_a_tournament_and_its_stored_games_give_one_table(tmp_path):
    players = ["random", "search:4", "heuristic"]
    rows = command_json("arena", "tournament", *players, "--out", tmp_path / "games.jsonl")
    assert [(row["name"], row["games"]) for row in rows] == [("search:4", 80), ("heuristic", 80), ("random", 80)]
    assert command_json("arena", "leaderboard", tmp_path / "games.jsonl") == rows


@pytest.mark.slow
def test_a_bad_program_loses_and_its_words_stay_text(tmp_path):
    (path := tmp_path / "[red]bad.py").write_text(program(r"raise ValueError('\x1b[2J[bold]x')"))
    shown = command("arena", "match", path, "random", "--games", 2, "--out", tmp_path / "games.jsonl").stdout
    assert "0 won, 0 drawn, 2 lost" in shown
    assert r"\x1b[2J[bold]x" in shown
    assert "[red]bad.py" in "".join(
        command("arena", "leaderboard", tmp_path / "games.jsonl", env={"COLUMNS": "300"}).stdout
    )


def test_perft_command():
    assert command_json("arena", "perft", 6)["leaves"] == 8200


@pytest.mark.parametrize(
    ("players", "options", "cause"),
    [
        (["random", "randm"], {}, "no player 'randm'"),
        (["random", "missing.py"], {}, "cannot read missing.py"),
        (["random", "MISSING.PY"], {}, "cannot read MISSING.PY"),
        (["random", "search"], {}, "needs a level"),
        (["random", "search:0"], {}, "needs a level"),
        (["random", "search:2"], {"size": 6}, "search:2 plays on 8x8 only"),
        (["random", "."], {}, "not a run"),
        (["random", "greedy"], {"size": 17}, "from 4 to 16"),
        (["random", "greedy"], {"games": 3}, "must be even"),
        (["random", "greedy"], {"clock_ms": 0}, "the clock"),
        (["random", "greedy"], {"sandbox": "jail"}, "no sandbox 'jail'"),
        (["random"], {}, "two players"),
    ],
)
def test_mistakes_are_named(players, options, cause):
    with pytest.raises(UserError, match=cause):
        api.tournament(players, **options)


@pytest.mark.parametrize("arguments", [["match", "random"], ["match", "random", "nobody"], ["perft", "x"], ["frob"]])
def test_a_mistake_gets_one_line_and_status_2(arguments):
    done = command("arena", *arguments, status=2)
    assert (done.stdout, len(done.stderr.splitlines())) == ("", 1)
