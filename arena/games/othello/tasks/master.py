"""Self-play: `master` evolves against its own hall of fame."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from arena.games.othello import pictures
from arena.games.othello.tasks.base import clock_rules
from arena.games.othello.tasks.search_brief import ALLOW, PRUNING
from arena.judging.league import League, LeagueSettings
from arena.play.players import master_source
from evolve.api import Job, Picture, Result, Run, Task
from evolve.sandbox import Sandbox

_TOOLS = """\
The program must stay short and readable, and load in {load_seconds:g} s, which is \
off the clock. A position is two uint64 sets, `me` (to move) and `opp`, whose bit 8 * row + col is \
(row, col). Values are for the side to move, and one disc of the final margin is 32.

- `othello.bitboard`, also inside numba code: `legal_moves(me, opp)`, `play(me, opp, move)`, `count(squares)`, \
`lowest(squares)`, `square_of(move)`.
- `othello.features`, likewise: `CORNERS`, `X_SQUARES`, `C_SQUARES`, `EDGES`, `around(squares)`, `stable(discs)`, \
`odd_quadrants(empty)`.
- `evaluate(weights, me, opp)`, inside a `@scorer` only: learned patterns and mobility. It takes most of the time.
- `Searcher.deepen(me, opp, seconds)` yields ever deeper `Line(square, value, depth, exact)`, by principal variation \
search with a table that lasts between moves. {pruning}
- {allow}"""

_LONGEST = 7000
"""The most characters in a program. It keeps a champion readable, and stops a model from rewriting the whole search."""


class MasterTask(Task[LeagueSettings]):
    """Our strongest Othello program, in a league against its former champions."""

    Settings = LeagueSettings
    entry = "ai"
    rivals = 4
    minutes = 60
    defaults: ClassVar[Mapping[str, Any]] = {"longest_program": _LONGEST, "task.patient_warm_up": False}

    def starts(self) -> Mapping[str, str]:
        return {"default": master_source()}

    def brief(self) -> str:
        tools = _TOOLS.format(load_seconds=self.settings.load_seconds, pruning=PRUNING, allow=ALLOW)
        return (
            f"Make this Othello player stronger.\n\n{clock_rules(self.settings.clock_ms)}\n\nIt plays the reigning"
            " champion and earlier ones from varied openings, which mostly bypass the book. Its score is a TrueSkill"
            " rating, kept below the champion's unless a sequential test shows it to be about"
            f" {self.settings.sprt[1]:g} Elo better. Results read wins-draws-losses.\n\n{tools}"
        )

    def evaluate(self, job: Job, sandbox: Sandbox) -> Result:
        return League(job, self.settings, sandbox).judge()

    def milestone(self, before: Result, after: Result) -> str:
        return "new champion"

    def pictures(self, run: Run) -> Iterable[Picture]:
        return pictures.pictures(run)
