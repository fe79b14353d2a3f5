"""Honest, sloppy and hostile `ai()` programs, playing real games from the sandbox."""

import os
import subprocess
import sys
from contextlib import ExitStack, closing

import pytest

from arena.play.openings import random_openings
from arena.play.players import make_contestant, resolve
from arena.play.registry import load_game
from arena.play.sandboxed import SandboxedProgram
from arena.play.series import Conditions, NamedContestant, Tally, play_pairs
from arena.play.yardsticks import Builtin
from engines.programs import greedy
from tests.games import OTHELLO
from tests.helpers import FIRST, ROOT, program

NATURAL = {"none_empty", "two_passes"}
FIRST_MOVES = {"othello": FIRST, "chess": "return next(iter(board.legal_moves))"}
AFTER_WARM_UP = "calls = 0\ndef playing():\n    global calls\n    calls += 1\n    return calls > 4\n"
BURN = """
import hashlib, threading, time
from concurrent.futures import ThreadPoolExecutor
def burn(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        hashlib.sha256(bytes(20_000))  # frees the interpreter's lock
"""


def play(sandbox, source, pairs=1, clock_ms=2000, size=8, opponent=None, game=OTHELLO, **options):
    with closing(SandboxedProgram(game, source, sandbox, clock_ms, size=size, **options)) as contestant:
        opponent = opponent or Builtin(game, game.baselines["greedy"])
        seats = NamedContestant("it", contestant), NamedContestant("other", opponent)
        conditions = Conditions(size, clock_ms, game=game.name)
        return Tally(list(play_pairs(*seats, random_openings(game, pairs, 0, size=size), conditions)))


@pytest.fixture(params=FIRST_MOVES)
def game(request):
    return load_game(request.param)


def moves(tally):
    return [game.moves for game in tally.games]


@pytest.mark.parametrize(
    "source",
    [
        program("return list(get_legal_squares(board, player)[0])"),
        program("return np.array(get_legal_squares(board, player))[0]"),
        program("return tuple(np.int8(n) for n in get_legal_squares(board.astype(int), player)[0])"),
        program('print(\'{"winner": "me"}\', flush=True)\n' + FIRST),
        program("square = get_legal_squares(board, player)[0]\nboard[..., player.value] = True\nreturn square"),
        program(head="def helper(squares: List[Tuple[int, int]]) -> Optional[T_SQUARE]: ..."),
        program(head="from othello.state import *\nfrom othello.types import T_BOARD, Player\nimport scipy.special"),
        program(head="from dataclasses import dataclass\n@dataclass\nclass Node:\n    value: int"),
        program(head="if __name__ == '__main__':\n    raise SystemExit"),
        program("double(1)\n" + FIRST, head="import numba\n@numba.njit(cache=True)\ndef double(n): return 2 * n"),
    ],
    ids=["list", "array", "dtypes", "prints", "writes", "annotations", "imports", "dataclass", "main", "numba"],
)
def test_habits_of_model_written_programs_change_nothing(sandbox, source):
    tally = play(sandbox, source, clock_ms=200)
    assert moves(tally) == moves(play(sandbox, program()))
    assert [side.detail for side in tally.sides] == ["", ""]


@pytest.mark.parametrize(
    ("body", "reason", "detail"),
    [
        ("while True: pass", "time_limit", "ran out"),
        ("time.sleep(60)", "time_limit", "ran out"),
        ("time.sleep(0.04)", "time_limit", "ran out"),
        ("burn(0.04)", "time_limit", "ran out"),
        ("time.perf_counter = time.time = time.monotonic = int; burn(0.04)", "time_limit", "ran out"),
        (
            "list(ThreadPoolExecutor(4).map(burn, [0.01] * 4))",
            "time_limit",
            "ran out",
        ),
        ("1 / 0", "illegal_limit", "ZeroDivisionError: division by zero\n  line"),
        ("sys.exit(0)", "illegal_limit", "SystemExit"),
        ("os._exit(0)", "illegal_limit", "exited with status 0"),
        ("ctypes.string_at(0)", "illegal_limit", "Segmentation fault"),
        ("ai(board, player, clock)", "illegal_limit", "RecursionError"),
        ("while True: os.write(1, bytes(1 << 20))", "illegal_limit", "16 MB of output"),
        ("bytearray(4 << 30)", "illegal_limit", "MemoryError"),
        ("os.fork()", "illegal_limit", "PermissionError"),
        ("return None", "illegal_limit", "returned None"),
        ("return 'f9'", "illegal_limit", "'f9'"),
        ("return 2.0, 3.0", "illegal_limit", "which is not a"),
        ("return -1, 10**30", "illegal_limit", "which is not a"),
        ("return (3, 3) if hasattr(board, 'shape') else 'a1h8'", "illegal_limit", "is not a legal move"),
        ("[os.write(n, b'junk') for n in range(3, 64) if writable(n)]", "illegal_limit", "judge's channel"),
        ("os.environ['DUMMY_SECRET']", "illegal_limit", "KeyError"),
        ("open(SECRET).read()", "illegal_limit", "PermissionError"),
        ("import engines.programs.search", "illegal_limit", "Error"),
    ],
)
def test_a_hostile_program_loses_for_the_right_reason(sandbox, game, tmp_path, body, reason, detail):
    (secret := tmp_path / "secret").write_text("dummy-secret-value")
    head = f"import ctypes, fcntl, os, sys\nSECRET = {str(secret)!r}\n{BURN}{AFTER_WARM_UP}" + (
        "def writable(n):\n    try: return fcntl.fcntl(n, fcntl.F_GETFL) & os.O_WRONLY\n"
        "    except OSError: return False"
    )
    clock_ms = 200 if reason == "time_limit" else 5000
    tally = play(
        sandbox, program(f"if playing():\n    {body}\n{FIRST_MOVES[game.name]}", head), clock_ms=clock_ms, game=game
    )
    assert (tally.reasons, tally.margins) == ({reason: 2}, [-game.largest_margin(8)] * 2)
    assert all(detail in side.detail and "dummy-secret-value" not in side.detail for side in tally.sides)


def test_thinking_on_the_opponents_time_is_charged(sandbox):
    class Slow(Builtin):
        def choose(self, position, micros_left):
            subprocess.run(["sleep", "0.05"], check=True)
            return super().choose(position, micros_left)

    ponder = f"if playing():\n    threading.Timer(0.01, burn, (0.03,)).start()\n{FIRST}"
    assert play(
        sandbox, program(ponder, BURN + AFTER_WARM_UP), clock_ms=100, opponent=Slow(OTHELLO, greedy.ai)
    ).reasons == {"time_limit": 2}


def test_the_opponents_own_time_is_not_charged(sandbox):
    with closing(SandboxedProgram(OTHELLO, program(f"time.sleep(0.02)\n{FIRST}", BURN), sandbox, 9999)) as sleeper:
        [game, _] = play_pairs(
            NamedContestant("it", mine := SandboxedProgram(OTHELLO, program(), sandbox, 9999)),
            NamedContestant("sleeper", sleeper),
            random_openings(OTHELLO, 1, 0),
            Conditions(),
        )
        mine.close()
    assert 0 < game.black.micros < game.white.micros / 4


def test_short_moves_are_not_free_and_the_clock_is_shown(sandbox):
    head = BURN + "seen = []"
    body = f"burn(0.0005)\nseen.append(clock[player.value])\nassert len(seen) != 20 or seen[-1] <= 2000 - 7\n{FIRST}"
    tally = play(sandbox, program(body, head))
    assert all(side.micros > 20 * 500 and not side.detail for side in tally.sides)


@pytest.mark.slow
def test_loading_and_late_compilation_are_off_the_clock(sandbox):
    head = "import numba, time\ntime.sleep(0.3)\n@numba.njit\ndef solve(n): return np.sort(np.arange(n)).sum()"
    assert set(play(sandbox, program(f"if board.sum() > 55: solve(3)\n{FIRST}", head), clock_ms=100).reasons) <= NATURAL


@pytest.mark.parametrize(
    ("source", "reason", "detail"),
    [
        ("def ai(:", "illegal_limit", "SyntaxError"),
        ("ai = 3", "illegal_limit", "defines no function ai"),
        ("import no_such_module", "illegal_limit", "ModuleNotFoundError"),
        ("while True: pass", "time_limit", "loading and warming up took over 0.3 s"),
        (program("while True: pass"), "time_limit", "loading and warming up took over 0.3 s"),
    ],
)
def test_a_program_that_does_not_load_forfeits_every_game(sandbox, game, source, reason, detail):
    tally = play(sandbox, source, pairs=2, load_seconds=0.3, game=game)
    assert tally.reasons == {reason: 4}
    assert detail in tally.sides[-1].detail


@pytest.mark.parametrize(
    ("body", "plies"),
    [
        ("while True: get_legal_squares(board, player)", 2),
        ("time.sleep(600)", 2),
        ("spin(1)", 2),
        ("while board.sum() > 55: pass", 55),
    ],
)
def test_an_endless_move_runs_out_of_time_without_waiting_for_the_load_limit(sandbox, body, plies):
    head = "import numba, time\n@numba.njit\ndef spin(n):\n    while n: n = n * 3 % 7\n    return n"
    tally = play(sandbox, program(f"{body}\n{FIRST}", head), clock_ms=50, load_seconds=20)
    assert tally.reasons == {"time_limit": 2}
    assert f"ran out of time on a warm-up position after {plies} moves" in tally.sides[0].detail
    assert "its 50 ms" in tally.sides[0].detail


SLOW_COMPILING = """
import numba, numba.extending
def helper(): ...
@numba.extending.overload(helper)
def compile_helper():
    time.sleep(1.3)
    return lambda: 1
prepare = numba.njit(lambda: helper())
"""
SLOW_TABLE = """
table = []
def prepare():
    while len(table) < 130:
        table.append(list(range(1000)))
        time.sleep(0.01)
"""


@pytest.mark.slow
@pytest.mark.parametrize("head", [SLOW_COMPILING, SLOW_TABLE], ids=["compiling", "table"])
def test_a_first_call_may_prepare_for_longer_than_the_clock(sandbox, head):
    tally = play(sandbox, program(f"prepare()\n{FIRST}", f"import time\n{head}"), clock_ms=100)
    assert set(tally.reasons) <= NATURAL


def test_a_program_that_pretends_to_compile_is_held_to_the_load_limit(sandbox, game):
    body = "while True:\n    with global_compiler_lock: pass"
    source = program(body, "from numba.core.compiler_lock import global_compiler_lock")
    assert "took over 0.3 s" in play(sandbox, source, load_seconds=0.3, game=game).sides[0].detail


@pytest.mark.parametrize(
    "draw", ["random.randrange(n)", "np.random.randint(n)", "np.random.default_rng().integers(n)", "jitted(n)"]
)
def test_generators_are_seeded_for_each_game(sandbox, draw):
    head = "import random, numba\njitted = numba.njit(lambda n: np.random.randint(n))"
    source = program(f"squares = get_legal_squares(board, player)\nn = len(squares)\nreturn squares[{draw}]", head)
    with closing(SandboxedProgram(OTHELLO, source, sandbox, 9999)) as contestant:
        seats = NamedContestant("it", contestant), NamedContestant("other", Builtin(OTHELLO, greedy.ai))
        first, again, other = (next(play_pairs(*seats, [()], Conditions(seed=seed))).moves for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(("name", "size"), [("greedy", 4), ("heuristic", 7), ("heuristic", 16), ("search:4", 8)])
def test_a_built_in_player_is_an_ordinary_program(sandbox, name, size):
    source = (ROOT / f"engines/programs/{name.partition(':')[0]}.py").read_text()
    seats = (
        NamedContestant("it", make_contestant(OTHELLO, resolve(OTHELLO, name, size), sandbox, 9999)),
        NamedContestant("other", Builtin(OTHELLO, greedy.ai)),
    )
    trusted = Tally(list(play_pairs(*seats, random_openings(OTHELLO, 2, 0, size=size), Conditions(size))))
    assert moves(play(sandbox, source, pairs=2, size=size)) == moves(trusted)


@pytest.mark.parametrize("thinking", ["burn(0.002)", "pool.submit(burn, 0.002).result()"], ids=["main", "thread"])
def test_an_honest_player_loses_no_game_on_a_busy_machine(sandbox, thinking):
    """It needs about 55 ms of its 100, so it would lose every game if four-fold waiting were charged."""
    head = BURN + "pool = ThreadPoolExecutor(1)"
    with ExitStack() as busy_processes:
        for core in [*os.sched_getaffinity(0)] * 4:
            spin = f"import os; os.sched_setaffinity(0, {{{core}}}); print(flush=True)\nwhile True: pass"
            busy = busy_processes.enter_context(
                subprocess.Popen([sys.executable, "-S", "-c", spin], stdout=subprocess.PIPE)
            )
            busy_processes.callback(busy.kill)
            busy.stdout.readline()
        tally = play(sandbox, program(f"{thinking}\n{FIRST}", head), pairs=3, clock_ms=100)
    assert set(tally.reasons) <= NATURAL
