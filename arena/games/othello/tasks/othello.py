"""The default task: a whole numba program on a short clock."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any, ClassVar

from pydantic import Field

from arena.games.othello import table_mutation, table_picture
from arena.games.othello.game import learning_profile
from arena.games.othello.tasks.base import OthelloCascade
from arena.games.othello.tasks.search_brief import ALLOW, PRUNING
from arena.play.referee import LONGEST_CLOCK_MS
from arena.tasks.challenge import ChallengeTask, ChallengeTaskSettings
from engines.tables import Style
from engines.tables.kernels import COUNTS
from evolve.api import Executor, Form, Grammar, Picture, Range, Run
from evolve.sandbox import Profile

# Things to count and places to count them. Which are good, which bad, and by how much is for evolution to find.
VOCABULARY = Grammar(
    {
        "term": [
            Form("score += <weight> * count(<things>)", "{0} for each {1}", 3),
            Form("score += <weight> * count(<things>) * <phase>", "{0} for each {1}, {2}"),
        ],
        "weight": Range(1, 100, signed=True),
        "things": [
            Form("me & <place>", "disc {0}", 5),
            Form("legal_moves(me, opp)", "legal move", 2),
            Form("legal_moves(me, opp) & <place>", "legal move {0}"),
            Form("me & around(empty)", "frontier disc"),
            Form("empty & around(opp)", "empty square beside the opponent"),
            Form("stable(me)", "stable disc"),
            Form("me", "disc", 0.5),
        ],
        "place": [
            Form("<region>", "{0}", 5),
            Form("around(empty & <region>)", "beside an empty square {0}", 1.5),
            Form("around(me & <region>)", "beside an own disc {0}", 0.5),
            Form("around(opp & <region>)", "beside an opposing disc {0}", 0.5),
            Form("odd_quadrants(empty)", "in a quadrant of odd parity", 0.5),
            Form("<region> & <place>", "{0} and {1}", 0.5),
        ],
        "region": [
            Form("CORNERS", "in a corner", 2),
            Form("X_SQUARES", "on an X square"),
            Form("C_SQUARES", "on a C square"),
            Form("EDGES", "on an edge"),
            Form("RING", "on the inner ring"),
            Form("CENTRE", "in the centre"),
        ],
        "phase": [
            Form("late", "more so late"),
            Form("(1 - late)", "more so early"),
            Form("(count(empty) < <empties>)", "under {0} empties"),
            Form("(count(empty) > <empties>)", "over {0} empties"),
        ],
        "empties": Range(4, 50),
    }
)

_TOOLS = """\
Loading, and a warm-up on four positions, are off the clock but must take under {load_seconds:g} s of CPU time, \
numba's compiling included. Plain Python is far too slow for deep search on this clock. The program may import \
numpy, numba and the standard library, and has no files or network.

`board` is a bool array of shape (8, 8, 2), where `board[row, col, player.value]` is true on that player's discs; \
`~player` is the opponent; `ai()` returns (row, col).

These work in Python and inside numba code. A set of squares is a uint64 whose bit 8 * row + col is (row, col), and a \
move is a set of one. In numba, mixing uint64 with a signed integer gives a signed integer or a float, so wrap your \
own masks in `np.uint64(...)` and give functions explicit signatures.

- `othello.bitboard`: `legal_moves(me, opp)`; `flips(me, opp, move)`; `play(me, opp, move)`, which returns (their \
discs, mine); `count(squares)`; `lowest(squares)`; `square_of(move)`, which returns (row, col); \
`pack(board, player.value)`, which returns (me, opp).
- `othello.features`: the sets `CORNERS`, `X_SQUARES`, `C_SQUARES`, `EDGES`, `RING` and `CENTRE`; `around(squares)`; \
`stable(discs)`; `odd_quadrants(empty)`."""


_LEARNING = """\
A program can learn, off the clock, and its children start from what it has learned. Before a new version is judged, \
its top-level `learn(state, seconds, others)` is called once, and should use about `seconds` of CPU time. `state` is \
its parent's dict of numpy arrays, and `others` are the states of recent versions whose learning is not in it yet. \
It returns the new dict. The program is then loaded again, and reads that dict with \
`evolve.state.load(__file__)`. Learning adds up over versions, so keep what still applies. Write your own learner, or \
use these, which are compiled already, from `engines.tables`:

- `Tables(names, state)`: an evaluation with a learned table for each name, looked up in all eight symmetries. A name \
is up to 10 squares, as in "d4 e4 e5", and there may be 12 of those; or it is one of {counts}. Entries take 20 bytes \
of state each. A changed group takes over the table of the old group that it overlaps most.
- Its `self_play(games, depth, solved)` gives labelled positions (fields `me`, `opp`, `margin`), at about 3,000 games \
a second for depth 2. `fit(positions, rate, slowest)` learns from them. It also has `state()`, `weights` and \
`add_changes(others, positions)`.
- `TreeSearch(score, weights, Style(...), megabytes)`, whose `deepen(me, opp, seconds)` yields ever deeper \
`Line(square, value, depth, exact)` and ends with an exact one. One disc is 32. `Style` has these fields: {style}. \
{pruning}
- `score` evaluates by the tables. To add terms, write `@scorer def mine(weights, me, opp)` around \
`evaluate(weights, me, opp)`.
- {allow}"""


class OthelloSettings(ChallengeTaskSettings):
    clock_ms: int = Field(100, ge=1, le=LONGEST_CLOCK_MS)


class OthelloTask(OthelloCascade[OthelloSettings], ChallengeTask[OthelloSettings]):
    """An Othello program that learns its evaluation, on a clock capped at 100 ms a game."""

    Settings = OthelloSettings
    vocabulary = VOCABULARY
    start_file = "bitboard_search.py"
    defaults: ClassVar[Mapping[str, Any]] = {
        **OthelloCascade.defaults,
        "task.challenge": True,
        "task.openings": "balanced",
        "task.finalists": 1,
        "task.final_games": 20,
        "learning.seconds": 4,
    }

    def starts(self) -> Mapping[str, str]:
        named = {"tables": self.program_text("learned_tables.py"), "bitboard": self.program_text(self.start_file)}
        return {**super().starts(), "default": named["tables" if self.settings.uses_challenge else "bitboard"], **named}

    def brief(self) -> str:
        parts = ["Write the strongest Othello player you can, as `ai(board, player, clock)`.", self.rules()]
        parts.append(_TOOLS.format(load_seconds=self.settings.load_seconds))
        if self.settings.uses_challenge:
            counts = ", ".join(f'"{name}"' for name in COUNTS)
            style = ", ".join(f"{field.name}={field.default}" for field in fields(Style))
            parts.append(_LEARNING.format(counts=counts, style=style, pruning=PRUNING, allow=ALLOW))
        return "\n\n".join(parts)

    def learning_profile(self) -> Profile:
        return learning_profile(False, self.settings.memory_mb)

    def operators(self, source: str) -> Mapping[str, float]:
        return table_mutation.operators(source)

    async def mutate(self, operator: str, text: str, seed: int, executor: Executor) -> tuple[str, str] | None:
        return await executor.run(table_mutation.mutate, operator, text, seed)

    def pictures(self, run: Run) -> Iterable[Picture]:
        return [*table_picture.pictures(run), *super().pictures(run)]
