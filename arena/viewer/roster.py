"""Lists the possible opponents: the built-in players, and the programs of the runs in the default folder."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from arena.play.records import RUN_GAMES, Game, read_games
from arena.play.registry import game_of_task, load_game
from arena.rating.leaderboard import rate
from arena.rules.game import USUAL_SIZE, AnyGame
from evolve.api import Fault, Run, UserError, recent_runs
from evolve.sandbox import Sandbox

_UNREADABLE = UserError, Fault, OSError, ValueError


class Choice(NamedTuple):
    group: str
    name: str
    player: str
    """The player as it would be named on the command line."""
    note: str
    rating: float | None = None
    """TrueSkill's mu less 3 sigma, which means something only within a group."""


def default_player(game: AnyGame, size: int) -> str:
    """Returns the newest run's best program, or else the strongest built-in player. Runs use the usual board."""
    evolved = (f"{path}@{best}" for path, best in _runs_of(game, size))
    return next(evolved, None) or next(iter(game.opponents(size)))


def built_in(game: AnyGame, size: int) -> list[Choice]:
    return [Choice("Built in", name, name, note) for name, note in game.opponents(size).items()]


def all_choices(sandbox: Sandbox, game_name: str, size: int) -> list[Choice]:
    """Returns the rated players, grouped by clock, and then the unrated ones. It runs in a background worker."""
    game = load_game(game_name)
    runs = {path.resolve().name: (path, best) for path, best in _runs_of(game, size)}
    ours = {choice.name: choice for choice in built_in(game, size)}
    games: list[Game] = []
    for path, _ in runs.values():
        with suppress(*_UNREADABLE):
            games += read_games(path / RUN_GAMES)
    rated = []
    for row in rate(games):
        run, _, number = row.name.rpartition("@")
        group = f"Rated at {row.clock_ms} ms a game"
        rating = row.mu - 3 * row.sigma
        if run in runs:
            path, best = runs[run]
            note = "evolved, the run's best" if number == str(best) else "evolved"
            rated.append(Choice(group, row.name, f"{path}@{number}", note, rating))
        elif row.name in ours:
            rated.append(ours[row.name]._replace(group=group, rating=rating))
    unrated = [
        Choice("Evolved, not yet rated", f"{run}@{best}", f"{path}@{best}", "the run's best")
        for run, (path, best) in runs.items()
    ]
    listed = {choice.name for choice in rated}
    return rated + [choice for choice in (*unrated, *ours.values()) if choice.name not in listed]


def _runs_of(game: AnyGame, size: int) -> Iterator[tuple[Path, int]]:
    """Yields the path of each readable run of a game and the id of its best program, newest run first."""
    for path in recent_runs() if size == USUAL_SIZE else ():
        best = []
        with suppress(*_UNREADABLE), Run(path) as run:
            if game_of_task(run.settings.task_name) == game.name:
                best = run.store.top(1)
        if best:
            yield path, best[0].id
