"""The speed of the search and the solver, and what `master` costs to load."""

import os
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from arena import api
from engines.network import shipped_search
from othello.openings import random_position
from tests.perf.measure import Figure, skipped

LOADING = """
import time
began = time.perf_counter()
from arena.games.othello.master import ai
from othello.position import Position
position = Position.after([(4, 5), (5, 5), (5, 4), (3, 5)])
ai(position.board(), position.player, (100, 100))
peak = open("/proc/self/status").read().split("VmHWM:")[1].split()[0]  # ru_maxrss would include the parent's
print(time.perf_counter() - began, int(peak) / 1000)
"""


def master():
    """Measures loading, from a new interpreter's imports to the first move, and then the speed of the search."""
    runs = [subprocess.check_output([sys.executable, "-c", LOADING]).split() for _ in range(3)]
    seconds, megabytes = min(tuple(map(float, run)) for run in runs)
    yield Figure("master: loading", f"{seconds:.2f} s", "2 s", seconds < 2)
    yield Figure("  memory", f"{megabytes:.0f} MB", "500 MB", megabytes < 500)
    searcher = shipped_search()
    began = time.process_time()
    for seed in range(50):
        position = random_position(random.Random(seed), 20, 8)
        list(searcher.deepen(position.me, position.opp, depth=14))
    spent = time.process_time() - began
    yield Figure(
        "  middle game to 14 plies", f"{spent / 50 * 1000:.0f} ms, {searcher.nodes / spent / 1e6:.0f}M nodes/s"
    )


def solver():
    """Solves the first five problems of the file that FFO names: for `fforum-40-59.obf`, problems 40 to 44."""
    if not (path := os.environ.get("FFO")):
        yield skipped("solver", "set FFO to fforum-40-59.obf, which comes with Edax")
        return
    with tempfile.NamedTemporaryFile("w", suffix=".obf") as file:
        lines = Path(path).expanduser().read_text().splitlines()[:5]
        print(*lines, sep="\n", file=file, flush=True)
        rows = list(api.solve(file.name))
        assert [row.score for row in rows] == [int(re.search(r":([-+]\d+)", line)[1]) for line in lines]
        ours, nodes = sum(row.seconds for row in rows), sum(row.nodes for row in rows)
        yield Figure("solver, five problems", f"{ours:.1f} s, {nodes / ours / 1e6:.0f}M nodes/s")
        if not (edax := os.environ.get("EDAX")):
            yield skipped("  to Edax", "set EDAX to its binary")
            return
        binary = Path(edax).expanduser().resolve()
        began = time.perf_counter()
        subprocess.run(
            [binary, "-n", "1", "-l", "60", "-solve", file.name], cwd=binary.parent, capture_output=True, check=True
        )
        theirs = time.perf_counter() - began
    yield Figure("  to Edax", f"{ours / theirs:.2f}x its {theirs:.1f} s", "1x", ours <= theirs)
