"""Self-play: `master` evolves against its own hall of fame."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from importlib.resources import files
from typing import Any, ClassVar

from arena.games.othello import accuracy, network_mutation, table_picture
from arena.games.othello.game import learning_profile
from arena.games.othello.players import master_source
from arena.games.othello.tasks.base import BOARD_AND_CLOCK
from arena.games.othello.tasks.search_brief import ALLOW
from arena.judging.league import League, LeagueSettings
from arena.play.openings import choose_openings
from arena.play.registry import load_game
from arena.tasks import pictures
from arena.tasks.cascade import clock_rules
from engines.style import Style
from evolve.api import Executor, Job, Picture, Result, Run, Task
from evolve.sandbox import Profile, Sandbox

_TOOLS = """\
The program must stay readable, and load in {load_seconds:g} s, which is off the clock. A position is two uint64 \
sets, `me` (to move) and `opp`, whose bit 8 * row + col is (row, col). Values are for the side to move, and one disc \
of the final margin is 32. Only wins, draws and losses count.

- `othello.bitboard`, also inside numba code: `legal_moves(me, opp)`; `play(me, opp, move)`, which returns (their \
discs, mine); `count(squares)`; `lowest(squares)`; `square_of(move)`.
- `othello.features`, likewise: `CORNERS`, `X_SQUARES`, `C_SQUARES`, `EDGES`, `around(squares)`, `stable(discs)`, \
`odd_quadrants(empty)`.
- `Network(tables, width, phases, state)` is the evaluation. A child inherits its parent's weights, also for a changed \
shape. A table is squares, after an optional view: `moves:`, `empty:`, `frontier:` or `stable:`. It may have 65,536 \
entries, and there may be 16. Its values are cached already. To add terms, write \
`@scorer def mine(weights, me, opp)` around `evaluate(weights, me, opp)`, both from `engines.network`.
- `TreeSearch.deepen(me, opp, seconds)` yields ever deeper `Line(square, value, depth, exact)`, from principal \
variation search at 15 to 20 million nodes a second, with a table that lasts between moves. Its first line has depth \
0, and its last may repeat a depth with a better move from a search that was cut short. It uses aspiration windows.
- To drive the search yourself, call `begin(seconds)` once for the move, and then \
`probe(me, opp, depth, confidence, alpha, beta, last_line)`, which fails soft and returns an `engines.searcher.Line`. \
It keeps the square of `last_line` unless a move raises `alpha`. The root itself is never pruned. Values lie within \
4095 of 0. Once `stopped` is true, the last value means nothing, but its square is sound.
- {allow}
- With 12 empty squares or fewer, a search to the end is always exact. All other pruning and ordering follows the \
class `engines.searcher.Style`. Subclass it to replace any rule:

```python
{style}```"""

_LONGEST = 14_000
"""The most characters in a program. It leaves room for rules and a driver of its own, and keeps a champion readable."""


class MasterTask(Task[LeagueSettings]):
    """Our strongest Othello program, in a league against its former champions."""

    Settings = LeagueSettings
    entry = "ai"
    rivals = 4
    minutes = 60
    defaults: ClassVar[Mapping[str, Any]] = {
        "longest_program": _LONGEST,
        "learning.seconds": 30,
        "learning.state_mb": 26,
        "learning.others": 0,
        "task.patient_warm_up": False,
        "task.openings": "balanced",
        "task.labels": True,
        "task.clock_ms": 100,
        "task.games": 200,
        "task.challenge_score": 0.47,  # below a half, since a title's rating includes the luck that won it
        "task.confirm_games": 100,
    }

    def starts(self) -> Mapping[str, str]:
        return {
            "default": master_source(),
            "network": (files("arena.games.othello.tasks.starts") / "network.py").read_text(),
            "patterns": (files("engines.programs") / "master.py").read_text(),
        }

    def prepare(self, say: Callable[[str], None]) -> LeagueSettings:
        settings = self.settings
        choose_openings(load_game("othello"), settings.openings, 1, 0, plies=settings.opening_plies)  # or refuses them
        return settings

    def brief(self) -> str:
        tools = _TOOLS.format(load_seconds=self.settings.load_seconds, allow=ALLOW, style=inspect.getsource(Style))
        return (
            f"Make this Othello player stronger.\n\n{BOARD_AND_CLOCK} {clock_rules(self.settings.clock_ms)} It will be"
            " used on clocks up to a hundred times as long, and must be strong on those too."
            "\n\nIt plays the reigning"
            " champion and earlier ones from varied openings, which mostly bypass the book. Its score is a TrueSkill"
            " rating, kept below the champion's unless a sequential test shows it to be about"
            f" {self.settings.sprt[1]:g} Elo better, and it holds up on a longer clock."
            f" Results read wins-draws-losses.\n\n{tools}"
        )

    def evaluate(self, job: Job, sandbox: Sandbox) -> Result:
        return League(load_game("othello"), job, self.settings, sandbox, accuracy.compare).judge()

    def learning_profile(self) -> Profile:
        return learning_profile(scaffolding=True, memory_mb=1024)

    def operators(self, source: str) -> Mapping[str, float]:
        return network_mutation.operators(source)

    async def mutate(self, operator: str, text: str, seed: int, executor: Executor) -> tuple[str, str] | None:
        return await executor.run(network_mutation.mutate, operator, text, seed)

    def milestone(self, before: Result, after: Result) -> str:
        return "" if "error" in after.metrics else "new champion"

    def pictures(self, run: Run) -> Iterable[Picture]:
        return [*table_picture.network_pictures(run), *pictures.pictures(run)]
