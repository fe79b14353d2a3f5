"""What is done with stored games: rating them, opening a large file, and reviewing one."""

import random
import struct
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from arena import api
from arena.play.records import GameFile, read_games
from arena.rating.leaderboard import rate
from othello.notation import parse_moves
from tests.arena.rating.test_ratings import game, round_robin
from tests.games import OTHELLO
from tests.helpers import command
from tests.perf.measure import Figure

ROUND_ROBINS, RATED_GAMES, GAMES_IN_A_FILE = 1000, 200_000, 100_000


def seconds_for(*arguments):
    began = time.perf_counter()
    command(*arguments)
    return time.perf_counter() - began


def ratings():
    rng, changed = random.Random(1), 0
    for _ in range(ROUND_ROBINS):
        results, tables = round_robin(rng), []
        for names in ("abcdef", rng.sample("abcdef", 6)):
            rng.shuffle(results)
            rows = rate(game(names[a], names[b], winner) for a, b, winner in results)
            tables.append({names.index(row.name): row.rank for row in rows})
        changed += tables[0] != tables[1]
    yield Figure(f"ranks changed in {ROUND_ROBINS:,} renamed round robins", str(changed), "0", not changed)
    with tempfile.TemporaryDirectory() as folder:
        pairs = (rng.sample(range(50), 2) for _ in range(RATED_GAMES))
        GameFile(path := Path(folder, "games.jsonl")).append(
            game(f"p{a}", f"p{b}", "black" if rng.gauss(a - b, 20) > 0 else "white", moves=rng.randbytes(60).hex())
            for a, b in pairs
        )
        seconds = seconds_for("arena", "leaderboard", path, "--json")
    yield Figure(f"rating {RATED_GAMES:,} games of 50 players", f"{seconds:.1f} s", "20 s", seconds < 20)


def game_files():
    """Times whole commands. Drawing a picture opens a file as the window does, and needs no display."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for players in (("master:4", "master:2"), ("random", "greedy")):
            api.match(*players, games=4, workers=1, out=folder / "played.jsonl")
        whole = [each for each in read_games(folder / "played.jsonl") if len(each.moves) == 120]
        seconds = max(seconds_for("arena", "review", each.moves) for each in whole)
        yield Figure(f"the slowest review of {len(whole)} whole games", f"{seconds:.1f} s", "10 s", seconds < 10)

        record, squares = (
            whole[0].record(),
            bytes(10 * row + column + 11 for row, column in parse_moves(whole[0].moves)),
        )
        for suffix, text in {
            "txt": whole[0].moves,
            **{key: write(record) for key, write in OTHELLO.formats.items()},
        }.items():
            (folder / f"games.{suffix}").write_text(f"{text}\n" * GAMES_IN_A_FILE)
        (folder / "games.wtb").write_bytes(
            struct.pack("<4xI8x", GAMES_IN_A_FILE) + (bytes(8) + squares) * GAMES_IN_A_FILE
        )
        GameFile(folder / "games.jsonl").append(replace(whole[0], seed=seed) for seed in range(GAMES_IN_A_FILE))
        for path in sorted(folder.glob("games.*")):
            seconds = seconds_for("arena", "replay", path, "--out", folder / "game.png")
            yield Figure(
                f"the first of {GAMES_IN_A_FILE:,} games in {path.suffix}", f"{seconds:.1f} s", "2 s", seconds < 2
            )
