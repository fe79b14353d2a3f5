"""The default task: a whole numba program on a short clock."""

from pydantic import Field

from arena.games.othello.tasks.base import ArenaSettings, CascadeTask
from evolve.api import Form, Grammar, Range
from othello.referee import LONGEST_CLOCK_MS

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


class OthelloSettings(ArenaSettings):
    clock_ms: int = Field(100, ge=1, le=LONGEST_CLOCK_MS)


class OthelloTask(CascadeTask[OthelloSettings]):
    """An Othello program with its own numba search, on a clock capped at 100 ms a game."""

    Settings = OthelloSettings
    vocabulary = VOCABULARY
    start_file = "bitboard_search.py"

    def brief(self) -> str:
        tools = _TOOLS.format(load_seconds=self.settings.load_seconds)
        return (
            f"Write the strongest Othello player you can, as `ai(board, player, clock)`.\n\n{self.rules()}\n\n{tools}"
        )
