import csv
import io
import json
import random
from itertools import combinations

import pytest
from markdown_it import MarkdownIt

from arena import api
from arena.play.records import Game, GameFile, Side
from arena.play.series import Tally
from arena.rating import provisional
from arena.rating.leaderboard import Results, rate
from arena.rating.standings import FORMATS
from evolve.config.settings import load_settings
from evolve.records import Program, Result
from evolve.storage.run import Run
from tests.helpers import command, command_json, program

NAMES = ["=1+1", "</script><img src=x>", "[red]a|b*c*[/]", "\x1b[2Jx", " @SUM(1)"]


def game(black, white, winner="black", reason="none_empty", clock_ms=100):
    return Game(Side(black, "", 3000, ""), Side(white, "", 1000, ""), 8, clock_ms, 0, "", "", winner, reason, 0)


GAMES = [
    game("a.py", "greedy"),
    game("greedy", "a.py", "white", "time_limit"),
    game("a.py", "greedy", "draw"),
    game("master", "edax:2"),
    game("a.py", "master", "white"),
    game("a.py", "greedy", clock_ms=200),
]


def test_a_row_has_results_by_colour_reason_and_opponent():
    rows = rate(GAMES)[:4]
    named = {row.name: row for row in rows}
    ours = named["a.py"]
    assert ours.colours == {"black": Results(1, 1, 1), "white": Results(1, 0, 0)}
    assert ours.reasons == {"none_empty": Results(1, 1, 1), "time_limit": Results(1, 0, 0)}
    assert ours.ms_per_game == 2.5
    assert dict(zip(named, ours.against, strict=True)) == {
        "a.py": None,
        "edax:2": None,
        "greedy": Results(2, 1, 0),
        "master": Results(0, 0, 1),
    }
    assert {name for name, row in named.items() if row.yardstick} == {"greedy", "edax:2"}


@pytest.mark.parametrize("form", FORMATS)
def test_the_same_games_give_the_same_bytes_and_no_games_are_no_error(form):
    assert FORMATS[form](rate(GAMES)) == FORMATS[form](rate(random.Random(1).sample(GAMES, len(GAMES))))
    assert "a.py" in FORMATS[form](rate(GAMES)) and "a.py" not in FORMATS[form]([])


@pytest.mark.slow
def test_names_stay_text_in_every_format(tmp_path):
    GameFile(path := tmp_path / "games.jsonl").append(game(name, "random") for name in NAMES)
    spelled = [name.replace("\x1b", "\\x1b") for name in NAMES]
    table = command("arena", "leaderboard", path).stdout
    assert all(name in table for name in spelled) and "\x1b" not in table
    rows = rate(GameFile(path).earlier)
    cells = {line["name"] for line in csv.DictReader(io.StringIO(FORMATS["csv"](rows)))}
    assert cells == {"'=1+1", *spelled[1:4], "' @SUM(1)", "random"}
    html = MarkdownIt().enable("table").render(FORMATS["markdown"](rows))
    assert ">[red]a|b*c*[/]<" in html and "<img" not in html
    assert "&lt;/script&gt;&lt;img" in FORMATS["html"](rows) and "<img" not in FORMATS["html"](rows)


@pytest.mark.slow
def test_a_file_gets_the_format_of_its_suffix_and_a_source_is_never_overwritten(tmp_path):
    GameFile(path := tmp_path / "games.json").append(GAMES)
    rows = command_json("arena", "leaderboard", path, "--out", tmp_path / "new/table.JSON")
    assert json.loads((tmp_path / "new/table.JSON").read_text()) == rows
    lines = list(csv.DictReader(io.StringIO(command("arena", "leaderboard", path, "--format", "csv").stdout)))
    assert [(line["name"], float(line["mu"])) for line in lines] == [(row["name"], row["mu"]) for row in rows]
    assert [line["share_against_1"] for line in lines[-2:]] == ["", "0.0"]
    assert "not a source" in command("arena", "leaderboard", path, "--out", path, status=2).stderr
    assert GameFile(path).earlier == GAMES


def test_a_copy_of_a_file_adds_no_games(tmp_path):
    for name in ("games.jsonl", "copy.jsonl"):
        GameFile(tmp_path / name).append(GAMES * 2)
    assert api.leaderboard([tmp_path, tmp_path / "games.jsonl", tmp_path / "copy.jsonl"]) == rate(GAMES * 2)


@pytest.mark.slow
def test_a_match_played_twice_counts_once_and_a_crash_is_quoted(tmp_path):
    (crash := tmp_path / "crash.py").write_text(program("return 1 / 0"))
    for _ in range(2):
        api.match(crash, "greedy", games=4, workers=1, out=tmp_path / "games.jsonl")
    assert [row.games for row in api.leaderboard([tmp_path])] == [4, 4]
    done = command("arena", "leaderboard", tmp_path, "--json")
    assert "another --seed" in done.stderr and "ZeroDivisionError" in done.stderr


def test_a_provisional_table_rates_programs_by_one_opponent(tmp_path):
    def result(score, **first_winners):
        pairs = [[game("c", name, winner), game(name, "c", "white")] for name, winner in first_winners.items()]
        return Result("ok", score, attachments=provisional.attachment(Tally(pair * 10) for pair in pairs))

    results = [result(0.5, random="white")]
    results += [result(2.1, random="black", heuristic="draw"), result(3, random="black", heuristic="black")]
    with Run.create(tmp_path, load_settings({"task": {"name": "othello"}})) as run:
        run.store.add([Program("", "start", result=each) for each in results], 0)
    names = [row.name.removeprefix(tmp_path.name) for row in api.leaderboard([tmp_path])]
    assert names == ["@3 (in selection)", "@2 (in selection)", "heuristic"]


@pytest.mark.slow
def test_a_wide_cross_table_is_whole_in_a_narrow_terminal(tmp_path):
    GameFile(tmp_path / "games.jsonl").append(game(f"p{a}", f"p{b}") for a, b in combinations(range(20), 2))
    cross = command("arena", "leaderboard", tmp_path, env={"COLUMNS": "80"}).stdout.partition("Cross table")[2]
    assert cross.count("1-0-0") == cross.count("0-0-1") == 190
