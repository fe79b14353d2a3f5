"""The base class of the tasks that judge by the cascade and end with a round robin."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, TypeVar

from pydantic import Field
from rich.console import RenderableType

from arena.judging import cascade, ladder
from arena.play.matches import round_robin
from arena.play.openings import choose_openings
from arena.play.players import as_judged
from arena.play.records import RUN_GAMES, Game, GameFile, read_games
from arena.play.registry import load_game
from arena.play.sandboxed import version_of
from arena.play.series import Tally
from arena.rating import leaderboard, standings
from arena.rules.contestants import Entrant
from arena.rules.game import AnyGame
from arena.rules.values import Moves
from arena.tasks import pictures
from evolve.api import Executor, Job, Picture, Program, Result, Run, Task, gather
from evolve.sandbox import Sandbox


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


def clock_rules(clock_ms: int, increment_ms: int = 0) -> str:
    """Returns the part of a brief that explains the clock and illegal answers."""
    increment = f" and {increment_ms} ms more after each move," if increment_ms else ""
    return (
        "`clock` is (black_ms, white_ms): each side's time for all its remaining moves. Each side has"
        f" {clock_ms} ms for the whole game,{increment} and running out loses. `ai()` is called only when there is a"
        " legal move. An exception or an illegal move is an illegal answer, and three lose the game. The clock counts"
        " CPU time, and the program stays loaded between moves and games."
    )


class CascadeTask(Task[A]):
    """A subclass names its game, and gives `starts` and `brief`. Register it under its game's name."""

    Settings: ClassVar[type[ArenaSettings]] = ArenaSettings
    game_name: ClassVar[str]
    entry = "ai"
    defaults: ClassVar[Mapping[str, Any]] = {"task.patient_warm_up": False}
    non_scoring_settings = ("finalists", "final_games", "ladder_games")

    @property
    def game(self) -> AnyGame:
        return load_game(self.game_name)

    def default_stages(self, say: Callable[[str], None]) -> Sequence[str]:
        return list(self.game.baselines)

    def check_opponents(self, opponents: Iterable[Entrant]) -> None:
        """Raises `Fault` if an outside engine among the stages does not work."""

    def explain(self, opponent: str, tally: Tally) -> list[str]:
        """Returns lines that tell a model what went wrong in a candidate's games."""
        return []

    def prepare(self, say: Callable[[str], None]) -> A:
        settings = self.settings
        stages = settings.stages or tuple(self.default_stages(say))
        choose_openings(self.game, settings.openings, 1, 0, plies=settings.opening_plies)  # refuses a wrong pairing
        opponents = {stage: settings.opponent(self.game, stage) for stage in stages}
        self.check_opponents(opponents.values())
        programs = {stage: opponent for stage, opponent in opponents.items() if opponent.kind == "program"}
        return settings.model_copy(update={"stages": stages, "programs": programs})

    def evaluate(self, job: Job, sandbox: Sandbox) -> Result:
        return cascade.evaluate(self.contender(job, sandbox), self.settings)

    def contender(self, job: Job, sandbox: Sandbox) -> cascade.Contender:
        return cascade.Contender(self.game, job, self.settings, sandbox, self.explain)

    async def conclude(self, run: Run, executor: Executor) -> RenderableType | None:
        """Plays a round robin of the top programs, the start and the yardsticks, and returns its leaderboard.

        The openings are new, and games that the run has already stored are not played again.
        """
        settings, game = self.settings, self.game
        file = GameFile(run.path / RUN_GAMES)
        seed = f"{run.settings.seed} final"
        lines = choose_openings(game, settings.openings, settings.final_games // 2, seed, plies=settings.opening_plies)
        stored = {(frozenset((each.black.name, each.white.name)), each.opening) for each in file.earlier}

        def unplayed(a: Entrant, b: Entrant) -> list[Moves]:
            return [line for line in lines if (frozenset((a.name, b.name)), game.format_moves(line)) not in stored]

        conditions = settings.conditions(game, settings.clock_ms, run.settings.seed)
        await round_robin(executor, self._finalists(run, file.earlier), unplayed, conditions, file.append)
        return standings.tables(leaderboard.rate(read_games(file.path)), brief=True)

    @property
    def rating_label(self) -> str:
        return f"Elo at {self.settings.clock_ms} ms a game (random = 0)"

    async def ratings(self, programs: Sequence[Program], run: Run, executor: Executor) -> list[float | None]:
        pairs = self.settings.ladder_games // 2
        yardsticks = await ladder.rate_yardsticks(self.game, executor, pairs)
        ratings = await gather(  # the last program plays the most games, so it starts first
            executor.run(ladder.rate, self.game_name, text, self.settings, yardsticks, pairs // 5 if index else pairs)
            for index, text in enumerate(map(run.text_of, reversed(programs)))
        )
        return ratings[::-1]

    def milestone(self, before: Result, after: Result) -> str:
        beaten = self.settings.stages[before.metrics["stages_passed"] : after.metrics["stages_passed"]]
        return f"beat {', '.join(beaten)}" if beaten else ""

    def pictures(self, run: Run) -> Iterable[Picture]:
        return pictures.pictures(run)

    def rules(self) -> str:
        """Returns the part of a brief that explains the clock, and how a program is judged."""
        settings = self.settings
        return (
            f"{clock_rules(settings.clock_ms, settings.increment_ms)}"
            f"\n\nThe program plays {settings.games} games from varied openings against each of these in turn, going"
            f" on only while it {self._passing}: {', '.join(settings.stages)}. Its score is the number of"
            " stages passed, plus a fraction: its wins less losses at the stage reached, floored at 0, with the"
            " margin breaking ties. Results read wins-draws-losses."
        )

    @property
    def _passing(self) -> str:
        share = f"{self.settings.win_rate:.0%}"
        return f"scores {share}, a draw being half" if self.game.draw_credit else f"wins {share}"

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
            entrants.append(as_judged(self.game, name, text, run))
        stages = [self.settings.opponent(self.game, stage) for stage in self.final_stages(best)]
        return list(dict.fromkeys([*entrants, *stages]))

    def final_stages(self, best: Program) -> Sequence[str]:
        """Returns the stages up to one past the best program's. Later ones would win every game, and slowly."""
        return self.settings.stages[: max(int(best.score) + 2, len(self.game.baselines))]
