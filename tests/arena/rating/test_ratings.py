import json
import math
import random
from dataclasses import replace
from itertools import combinations

import pytest
import trueskill

from arena.play.records import Game, GameFile, Side, read_games
from arena.play.series import Tally
from arena.rating.leaderboard import rate
from arena.stats import elo
from evolve.errors import UserError


def game(black, white, winner="black", **changes):
    margin = {"black": 10, "white": -10, "draw": 0}[winner]
    sides = (Side(name, "", 5, "") for name in (black, white))
    return replace(Game(*sides, 8, 100, 0, "", "", winner, "none_empty", margin), **changes)


@pytest.mark.parametrize(
    ("pairs", "expected", "error"), [([332, 433, 498, 333, 334], -8.64, 10.33), ([34, 54, 63, 64, 75], 55.58, 27.65)]
)
def test_elo_matches_fastchess(pairs, expected, error):
    found = elo.estimate(pairs)
    assert (found.elo, (found.high - found.low) / 2) == pytest.approx((expected, error), abs=0.005)


def test_sweeps_and_dead_heats_have_finite_intervals_that_tighten():
    few, many, lost = elo.estimate([0, 0, 0, 0, 5]), elo.estimate([0, 0, 0, 0, 50]), elo.estimate([50, 0, 0, 0, 0])
    assert few.low < 0 < many.low < many.elo <= many.high < math.inf
    assert lost == pytest.approx((-many.elo, -many.high, -many.low))
    level = elo.estimate([0, 0, 50, 0, 0])
    assert level.low < level.elo == 0 < level.high


def test_only_complete_pairs_count():
    winners = ["black", "white", "black", "black", "draw", "black", "black"]
    tally = Tally([game("a", "b", winner) for winner in winners])
    assert (str(tally), tally.pentanomial) == ("4-1-2", [0, 1, 1, 0, 1])


def test_one_game_gives_the_textbook_trueskill_update():
    winner, loser = rate([game("a", "b")])
    assert (winner.name, winner.mu + loser.mu) == ("a", pytest.approx(50))
    assert (winner.mu, winner.sigma) == pytest.approx((29.26, 7.19), abs=0.01)


def test_the_same_games_give_the_same_table_in_any_order():
    games = [game("a", "b")] * 9 + [game("b", "a")] * 2 + [game("c", "b", "white")] * 9 + [game("a", "c", "draw")]
    rows = rate(games)
    assert [(row.name, row.wins, row.draws, row.losses) for row in rows] == [
        ("a", 9, 1, 2),
        ("b", 11, 0, 9),
        ("c", 0, 1, 9),
    ]
    random.Random(1).shuffle(games)
    assert rate(games) == rows


def round_robin(rng):
    skills = [rng.gauss(0, 1) for _ in range(rng.randint(3, 6))]
    leads = [(a, b, rng.gauss(skills[a] - skills[b], 1.5)) for a, b in [*combinations(range(len(skills)), 2)] * 4]
    return [(a, b, "draw" if abs(lead) < 0.1 else "black" if lead > 0 else "white") for a, b, lead in leads]


def test_no_renaming_or_reordering_changes_a_rank():
    rng = random.Random(0)
    for _ in range(100):
        results, tables = round_robin(rng), []
        for names in ("abcdef", rng.sample("abcdef", 6)):
            rng.shuffle(results)
            rows = rate(game(names[a], names[b], winner) for a, b, winner in results)
            tables.append({names.index(row.name): row.rank for row in rows})
        assert tables[0] == tables[1]


@pytest.mark.parametrize("seed", range(3))
def test_the_ratings_are_where_trueskills_own_updates_settle(seed):
    """Each game in turn is taken out of the ratings, and then put back by the library."""
    results, env = round_robin(random.Random(seed)), trueskill.TrueSkill(tau=0, draw_probability=0.03)
    ratings = {player: env.create_rating() for result in results for player in result[:2]}
    messages = {}
    for _ in range(150):
        for index, (a, b, winner) in enumerate(results):
            pair = (b, a) if winner == "white" else (a, b)
            without = [ratings[each] / messages.get((index, each), trueskill.Gaussian()) for each in pair]
            before = [env.create_rating(each.mu, each.sigma) for each in without]
            for each, old, new in zip(
                pair, before, trueskill.rate_1vs1(*before, winner == "draw", env=env), strict=True
            ):
                ratings[each], messages[index, each] = new, new / old
    for row in rate(game(str(a), str(b), winner) for a, b, winner in results):
        assert (row.mu, row.sigma) == pytest.approx(tuple(ratings[int(row.name)]), abs=0.002)


def test_a_long_chain_of_sweeps_is_rated_in_its_order():
    games = [game(f"p{n}", f"p{n + 1}") for n in range(30)] * 500 + [game("p0", "p30", "draw")]
    by_mu = sorted(rate(games), key=lambda row: -row.mu)
    assert [row.name for row in by_mu] == [f"p{n}" for n in range(31)]


def test_identical_games_count_once_whatever_time_they_took():
    once = [game("a", "b", moves="f5d6"), game("a", "b", moves="f5f6"), game("b", "a", "white", moves="f5d6")]
    again = [replace(each, black=replace(each.black, micros=9), seed=1) for each in once]
    assert rate(again + once) == rate(once + again) == [replace(row, repeats=3) for row in rate(once)]


def test_clocks_sizes_and_versions_are_never_pooled():
    edited = replace(game("a", "b"), black=Side("a", "2", 5, ""))
    rows = rate([game("a", "b"), edited, game("a", "b", clock_ms=9999), game("a", "b", size=6)])
    assert sorted((row.size, row.clock_ms, row.version, row.games) for row in rows if row.name == "a") == [
        (6, 100, "", 1),
        (8, 100, "", 1),
        (8, 100, "2", 1),
        (8, 9999, "", 1),
    ]


def test_a_game_file_survives_editors_and_a_torn_last_line(tmp_path):
    games, path = [game("a", "b"), game("é\u2028", "a", "draw")], tmp_path / "games.jsonl"
    GameFile(path).append(games)
    clean = path.read_bytes()
    for saved in (b"\xef\xbb\xbf" + clean.replace(b"\n", b"\r\n\r\n"), clean.rstrip(), clean + clean[:40]):
        path.write_bytes(saved)
        assert read_games(path) == games
        GameFile(path).append(games)
        assert read_games(path) == games * 2


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("def ai(): pass", "line 1 is not JSON"),
        ("[1]", "no format version"),
        ('{"format": 3}', "upgrade"),
        (json.dumps(game("a", "b").to_json() | {"winner": "me"}), "winner"),
    ],
)
def test_other_files_are_refused_and_left_alone(tmp_path, line, cause):
    (path := tmp_path / "other").write_text(line)
    with pytest.raises(UserError, match=cause):
        GameFile(path)
    assert path.read_text() == line
