"""What the Othello tasks share: the cascade as the judge, and a closing round robin."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from functools import partial
from importlib.resources import files
from typing import ClassVar, TypeVar

from pydantic import Field
from rich.console import RenderableType

from arena.games.othello import pictures
from arena.judging import cascade, ladder
from arena.play.matches import round_robin
from arena.play.players import BASELINES, ENGINE_KINDS, Entrant, as_judged, find, open_engine
from arena.play.records import RUN_GAMES, Game, GameFile, read_games
from arena.play.sandboxed import version_of
from arena.play.series import Conditions
from arena.rating import leaderboard, standings
from engines import egaroucid
from evolve.api import Check, Executor, Fault, Job, Picture, Program, Result, Run, Task, UserError, gather
from evolve.sandbox import Sandbox
from othello.notation import format_moves
from othello.openings import Opening, openings
from othello.position import Position
from othello.referee import ContestantFault

_EGAROUCID_STAGES = tuple(f"egaroucid:{level}" for level in (1, 2, 4, 6, 8, 10))
_OWN_STAGES = tuple(f"master:{depth}" for depth in (1, 2, 4, 6, 8))


class ArenaSettings(cascade.CascadeSettings):
    finalists: int = Field(3, ge=0)
    """How many of the top programs play in the closing round robin."""
    final_games: int = Field(40, ge=0, le=100_000, multiple_of=2)
    """For each of its pairings."""
    ladder_games: int = Field(300, ge=10, le=100_000, multiple_of=2)
    """In a study: for a run's best program, and for each two neighbouring rungs. Earlier bests play a fifth as many."""


A = TypeVar("A", bound=ArenaSettings)


def check_engine(kind: str) -> Check:
    engine_kind = ENGINE_KINDS[kind]
    try:
        if (binary := find(engine_kind)) is None:
            return Check(kind, None, f"not found; {engine_kind.remedy}")
        with closing(open_engine(kind, 1)) as engine:
            engine.patience = 60
            move = format_moves([engine.move(Position.after(), 1)])
    except (UserError, ContestantFault) as error:
        return Check(kind, False, str(error))
    return Check(kind, True, f"{binary}, version {engine.version or 'unknown'}, opened with {move}")


def clock_rules(clock_ms: int) -> str:
    return (
        "The board is 8x8. `clock` is (black_ms, white_ms): each side's time for all its remaining moves, so yours is"
        f" `clock[player.value]`. Each side has {clock_ms} ms for the whole game, and running out loses. `ai()` is"
        " called only when there is a legal move. An exception or an illegal square is an illegal answer, and three"
        " lose the game. The clock counts CPU time, and the program stays loaded between moves and games."
    )


class CascadeTask(Task[A]):
    entry = "ai"
    checks = tuple(partial(check_engine, kind) for kind in ENGINE_KINDS)
    start_file: ClassVar[str]

    def starts(self) -> Mapping[str, str]:
        baselines = {name: (files("engines.programs") / f"{name}.py").read_text() for name in BASELINES}
        return {"default": (files("arena.games.othello.tasks.starts") / self.start_file).read_text(), **baselines}

    def prepare(self, say: Callable[[str], None]) -> A:
        stages = self.settings.stages
        if not stages and find(egaroucid.CONSOLE):
            stages = BASELINES + _EGAROUCID_STAGES
        elif not stages:
            stages = BASELINES + _OWN_STAGES
            say(f"Egaroucid not found ({egaroucid.CONSOLE.remedy}): the upper stages are {', '.join(_OWN_STAGES)}.")
        opponents = {stage: self.settings.opponent(stage) for stage in stages}
        for kind in ENGINE_KINDS.keys() & {opponent.kind for opponent in opponents.values()}:
            if not (check := check_engine(kind)).ok:
                raise Fault(f"{check.detail}; mend it, or unset {ENGINE_KINDS[kind].variable} to do without")
        programs = {stage: opponent for stage, opponent in opponents.items() if opponent.kind == "program"}
        return self.settings.model_copy(update={"stages": stages, "programs": programs})

    def evaluate(self, job: Job, sandbox: Sandbox) -> Result:
        return cascade.climb(job, self.settings, sandbox)

    async def conclude(self, run: Run, executor: Executor) -> RenderableType | None:
        """The top programs, the start and the yardsticks, on fresh openings. Stored games are not played again."""
        settings, file = self.settings, GameFile(run.path / RUN_GAMES)
        lines = openings(settings.final_games // 2, f"{run.settings.seed} final", plies=settings.opening_plies)
        stored = Counter((frozenset((g.black.name, g.white.name)), g.opening) for g in file.earlier)

        def unplayed(a: Entrant, b: Entrant) -> list[Opening]:
            return [line for line in lines if not stored[frozenset((a.name, b.name)), format_moves(line)]]

        conditions = Conditions(clock_ms=settings.clock_ms, seed=run.settings.seed)
        await round_robin(executor, self._finalists(run, file.earlier), unplayed, conditions, file.append)
        return standings.tables(leaderboard.rate(read_games(file.path)), brief=True)

    @property
    def rating_label(self) -> str:
        return f"Elo at {self.settings.clock_ms} ms a game (random = 0)"

    async def ratings(self, programs: Sequence[Program], run: Run, executor: Executor) -> list[float | None]:
        most = self.settings.ladder_games // 2
        rungs = await ladder.measure_rungs(executor, most)
        ratings = await gather(  # the longest job first
            executor.run(ladder.rate, program.source, self.settings, rungs, most // 5 if earlier else most)
            for earlier, program in enumerate(reversed(programs))
        )
        return ratings[::-1]

    def milestone(self, before: Result, after: Result) -> str:
        fallen = self.settings.stages[before.metrics["stages_passed"] : after.metrics["stages_passed"]]
        return f"beat {', '.join(fallen)}" if fallen else ""

    def pictures(self, run: Run) -> Iterable[Picture]:
        return pictures.pictures(run)

    def rules(self) -> str:
        """The part of the prompt that describes the judge."""
        settings = self.settings
        return (
            f"{clock_rules(settings.clock_ms)}"
            f"\n\nThe program plays {settings.games} games from varied openings against each of these in turn, going"
            f" on only while it wins {settings.win_rate:.0%}: {', '.join(settings.stages)}. Its score is the number of"
            " stages passed, plus a fraction: its wins less losses at the stage reached, floored at 0, with the disc"
            " margin breaking ties. `heuristic` is one ply over a table of squares; the later ones have learned"
            " evaluations, and search to the depth in their names. Results read wins-draws-losses."
        )

    def _finalists(self, run: Run, earlier: list[Game]) -> list[Entrant]:
        """Yardsticks are the stages up to one past the best program's: the rest would only win every game, slowly."""
        sides = [game.side(colour) for game in earlier for colour in (0, 1)]  # the run may have been renamed since
        known = {(side.name.rpartition("@")[2], side.version): side.name for side in sides}
        best, *others = run.store.top(10 * self.settings.finalists + 1)
        distinct = {program.score: program for program in reversed([best, *others])}  # equals played the same games
        programs = sorted(distinct.values(), key=lambda program: program.rank)[: self.settings.finalists]
        programs += run.store.top(1, starts_only=True)
        entrants = [
            as_judged(known.get((str(p.id), version_of(p.source)), run.name_of(p.id)), p.source, run) for p in programs
        ]
        reached = max(int(best.score) + 2, len(BASELINES))
        return list(dict.fromkeys([*entrants, *map(self.settings.opponent, self.settings.stages[:reached])]))
