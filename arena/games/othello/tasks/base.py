"""The base class of the Othello tasks that judge by the cascade and end with a round robin."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from functools import partial
from importlib.resources import files
from typing import Any, ClassVar, TypeVar

from pydantic import Field
from rich.console import RenderableType

from arena.games.othello import pictures
from arena.judging import cascade, ladder
from arena.play.matches import round_robin
from arena.play.openings import choose_openings
from arena.play.players import BASELINES, ENGINE_KINDS, Entrant, as_judged, find, open_engine
from arena.play.records import RUN_GAMES, Game, GameFile, read_games
from arena.play.sandboxed import version_of
from arena.play.series import Conditions
from arena.rating import leaderboard, standings
from engines import egaroucid
from evolve.api import Check, Executor, Fault, Job, Picture, Program, Result, Run, Task, UserError, gather
from evolve.sandbox import Sandbox
from othello.notation import format_moves
from othello.openings import Opening
from othello.position import Position
from othello.referee import ContestantFault

_EGAROUCID_STAGES = tuple(f"egaroucid:{level}" for level in (1, 2, 4, 6, 8, 10))
_OWN_STAGES = tuple(f"master:{depth}" for depth in (1, 2, 4, 6, 8))


class ArenaSettings(cascade.CascadeSettings):
    finalists: int = Field(3, ge=0)
    """How many of the top programs play in the closing round robin."""
    final_games: int = Field(40, ge=0, le=100_000, multiple_of=2)
    """The number of games for each pairing of the closing round robin."""
    ladder_games: int = Field(300, ge=10, le=100_000, multiple_of=2)
    """The number of games with which a study rates a run's best program, and each yardstick against the next.

    A run's earlier best programs play a fifth as many.
    """


A = TypeVar("A", bound=ArenaSettings)


def check_engine(kind: str) -> Check:
    """Returns the doctor's check of an outside engine: whether it is installed, and whether it answers with a move."""
    try:
        binary = find(ENGINE_KINDS[kind])
        if binary is None:
            return Check(kind, None, f"not found; {ENGINE_KINDS[kind].remedy}")
        with closing(open_engine(kind, 1)) as engine:
            engine.timeout = 60
            move = format_moves([engine.move(Position.after(), 1)])
    except (UserError, ContestantFault) as error:
        return Check(kind, False, str(error))
    return Check(kind, True, f"{binary}, version {engine.version or 'unknown'}, opened with {move}")


def clock_rules(clock_ms: int) -> str:
    """Returns the part of the prompt that explains the clock and illegal answers."""
    return (
        "The board is 8x8. `clock` is (black_ms, white_ms): each side's time for all its remaining moves, so yours is"
        f" `clock[player.value]`. Each side has {clock_ms} ms for the whole game, and running out loses. `ai()` is"
        " called only when there is a legal move. An exception or an illegal square is an illegal answer, and three"
        " lose the game. The clock counts CPU time, and the program stays loaded between moves and games."
    )


class CascadeTask(Task[A]):
    entry = "ai"
    defaults: ClassVar[Mapping[str, Any]] = {"task.patient_warm_up": False}
    non_scoring_settings = ("finalists", "final_games", "ladder_games")
    checks = tuple(partial(check_engine, kind) for kind in ENGINE_KINDS)
    start_file: ClassVar[str]

    def starts(self) -> Mapping[str, str]:
        baselines = {name: (files("engines.programs") / f"{name}.py").read_text() for name in BASELINES}
        return {"default": self.program_text(self.start_file), **baselines}

    def prepare(self, say: Callable[[str], None]) -> A:
        stages = self.settings.stages
        if not stages and find(egaroucid.CONSOLE):
            stages = BASELINES + _EGAROUCID_STAGES
        elif not stages:
            stages = BASELINES + _OWN_STAGES
            say(f"Egaroucid not found ({egaroucid.CONSOLE.remedy}): the upper stages are {', '.join(_OWN_STAGES)}.")
        choose_openings(self.settings.openings, 1, 0, plies=self.settings.opening_plies)  # refuses a wrong pairing
        opponents = {stage: self.settings.opponent(stage) for stage in stages}
        for kind in ENGINE_KINDS.keys() & {opponent.kind for opponent in opponents.values()}:
            check = check_engine(kind)
            if not check.ok:
                raise Fault(f"{check.detail}; fix it, or unset {ENGINE_KINDS[kind].variable} to do without")
        programs = {stage: opponent for stage, opponent in opponents.items() if opponent.kind == "program"}
        return self.settings.model_copy(update={"stages": stages, "programs": programs})

    def evaluate(self, job: Job, sandbox: Sandbox) -> Result:
        return cascade.evaluate(job, self.settings, sandbox)

    async def conclude(self, run: Run, executor: Executor) -> RenderableType | None:
        """Plays a round robin of the top programs, the start and the yardsticks, and returns its leaderboard.

        The openings are new, and games that the run has already stored are not played again.
        """
        settings = self.settings
        file = GameFile(run.path / RUN_GAMES)
        seed = f"{run.settings.seed} final"
        lines = choose_openings(settings.openings, settings.final_games // 2, seed, plies=settings.opening_plies)
        stored = {(frozenset((game.black.name, game.white.name)), game.opening) for game in file.earlier}

        def unplayed(a: Entrant, b: Entrant) -> list[Opening]:
            return [line for line in lines if (frozenset((a.name, b.name)), format_moves(line)) not in stored]

        conditions = Conditions(clock_ms=settings.clock_ms, seed=run.settings.seed)
        await round_robin(executor, self._finalists(run, file.earlier), unplayed, conditions, file.append)
        return standings.tables(leaderboard.rate(read_games(file.path)), brief=True)

    @property
    def rating_label(self) -> str:
        return f"Elo at {self.settings.clock_ms} ms a game (random = 0)"

    async def ratings(self, programs: Sequence[Program], run: Run, executor: Executor) -> list[float | None]:
        pairs = self.settings.ladder_games // 2
        yardsticks = await ladder.rate_yardsticks(executor, pairs)
        ratings = await gather(  # the last program plays the most games, so it starts first
            executor.run(
                ladder.rate, run.text_of(program), self.settings, yardsticks, pairs if index == 0 else pairs // 5
            )
            for index, program in enumerate(reversed(programs))
        )
        return ratings[::-1]

    def milestone(self, before: Result, after: Result) -> str:
        beaten = self.settings.stages[before.metrics["stages_passed"] : after.metrics["stages_passed"]]
        return f"beat {', '.join(beaten)}" if beaten else ""

    def pictures(self, run: Run) -> Iterable[Picture]:
        return pictures.pictures(run)

    def program_text(self, file: str) -> str:
        return (files("arena.games.othello.tasks.starts") / file).read_text()

    def rules(self) -> str:
        """Returns the part of the prompt that explains how a program is judged."""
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
        """Returns the players of the closing round robin: the top programs, the start, and some of the stages."""
        top = run.store.top(10 * self.settings.finalists + 1)
        top = [program for program in top if run.store.state(program.state) is not None]
        best = top[0]
        # Programs with equal scores played the same games, so only the first of them is kept.
        distinct = {program.score: program for program in reversed(top)}
        programs = sorted(distinct.values(), key=lambda program: program.rank)[: self.settings.finalists]
        programs += run.store.top(1, starts_only=True)

        # A program keeps the name that it has in the stored games, even if the run has been renamed since.
        sides = [game.side(colour) for game in earlier for colour in (0, 1)]
        stored_names = {(side.name.rpartition("@")[2], side.version): side.name for side in sides}
        entrants = []
        for program in programs:
            text = run.text_of(program)
            name = stored_names.get((str(program.id), version_of(text)), run.name_of(program.id))
            entrants.append(as_judged(name, text, run))
        return list(dict.fromkeys([*entrants, *map(self.settings.opponent, self.final_stages(best))]))

    def final_stages(self, best: Program) -> Sequence[str]:
        """Returns the stages up to one past the best program's. Later ones would win every game, and slowly."""
        return self.settings.stages[: max(int(best.score) + 2, len(BASELINES))]
