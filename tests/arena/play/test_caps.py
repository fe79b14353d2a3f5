"""The caps apply to each game, so a program's forfeits do not depend on the length of its match."""

import pytest

from evolve.sandbox import Caps, Sandbox
from tests.arena.play.test_programs import NATURAL, play
from tests.helpers import FIRST, program

CAPS = Caps(memory_mb=128, processes=8, disk_mb=8, output_mb=2)
HEAD = """
import os, tempfile, threading, time
kept, calls, games, discs = [], 0, 0, 65

def new_game(board):
    global calls, games, discs
    calls += 1
    if calls <= 4:  # the warm-up
        return False
    began, discs = board.sum() < discs, board.sum()
    games += began
    return began
"""


@pytest.fixture(scope="module", params=["landlock", pytest.param("docker", marks=pytest.mark.services)])
def sandbox(request):
    with Sandbox(request.param) as opened:
        yield opened


def play_doing(sandbox, action, pairs):
    """Returns the tally of a program that runs `action` at its first move of each game."""
    return play(sandbox, program(f"if new_game(board):\n    {action}\n{FIRST}", HEAD), pairs, 9999, caps=CAPS)


@pytest.mark.parametrize(
    "action",
    [
        "os.write(1, bytes(1_500_000))",
        "kept.append(np.zeros(10 << 20, np.uint8))",
        "kept.append(np.zeros(100 << 20, np.uint8))",
        "open(str(games), 'wb').write(bytes(3 << 20))",
        "f = tempfile.TemporaryFile(); f.write(bytes(3 << 20)); time.sleep(0.03); f.close()",
        "threading.Thread(target=time.sleep, args=(600,)).start()",
        "kept.extend(os.open(os.devnull, os.O_RDONLY) for _ in range(10))",
    ],
    ids=["output", "little memory", "much memory", "files", "temporary files", "threads", "open files"],
)
def test_what_each_game_uses_does_not_add_up(sandbox, action):
    tally = play_doing(sandbox, action, pairs=10)
    assert set(tally.reasons) <= NATURAL
    assert {side.detail for side in tally.sides} == {""}


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ("[os.write(1, bytes(1000)) for _ in range(5000)]", "2 MB of output"),
        ("[open(str(n), 'wb').write(bytes(1 << 20)) for n in range(20)]", "8 MB of disk"),
        ("np.lib.format.open_memmap('table.npy', 'w+', np.uint8, (9 << 20,))", "8 MB of disk"),
    ],
)
def test_passing_a_cap_forfeits_that_game_and_no_other(sandbox, action, cause):
    tally = play_doing(sandbox, f"games == 3 and {action}", pairs=2)
    assert [game.reason == "illegal_limit" for game in tally.games] == [False, False, True, False]
    assert cause in tally.sides[2].detail


def test_a_program_that_keeps_little_keeps_its_process(sandbox):
    tally = play_doing(sandbox, "kept.append(bytes(100_000)); print('x' * 50_000); assert games < 10", pairs=5)
    assert [bool(side.detail) for side in tally.sides] == [False] * 9 + [True]
