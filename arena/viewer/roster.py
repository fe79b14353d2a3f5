"""Lists the possible opponents: the built-in players, and the programs of the runs in the default folder."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from arena.play.players import BASELINES
from arena.play.records import RUN_GAMES, Game, read_games
from arena.rating.leaderboard import rate
from evolve.api import Fault, Run, UserError, recent_runs
from evolve.sandbox import Sandbox

_UNREADABLE = UserError, Fault, OSError, ValueError
_BUILT_IN = {
    "master": "our strongest, on the clock",
    **{f"master:{depth}": f"learned patterns, depth {depth}" for depth in (8, 6, 4, 2, 1)},
    "search:4": "corners and mobility, depth 4",
    "heuristic": "a table of squares",
    "greedy": "the most flips",
    "random": "any legal square",
}


class Choice(NamedTuple):
    group: str
    name: str
    player: str
    """The player as it would be named on the command line."""
    note: str
    rating: float | None = None
    """TrueSkill's mu less 3 sigma, which means something only within a group."""


def default_player(size: int) -> str:
    """Returns the newest run's best program, or else `master`. Both need 8x8, so other boards get `heuristic`."""
    if size != 8:
        return "heuristic"
    return next((f"{path}@{best}" for path, best in _othello_runs()), "master")


def built_in(size: int) -> list[Choice]:
    return [Choice("Built in", name, name, note) for name, note in _BUILT_IN.items() if size == 8 or name in BASELINES]


def all_choices(sandbox: Sandbox, size: int) -> list[Choice]:
    """Returns the rated players, grouped by clock, and then the unrated ones. It runs in a background worker."""
    runs = {path.resolve().name: (path, best) for path, best in _othello_runs()} if size == 8 else {}
    ours = {choice.name: choice for choice in built_in(size)}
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


def _othello_runs() -> Iterator[tuple[Path, int]]:
    """Yields the path of each readable Othello run and the id of its best program, newest run first."""
    for path in recent_runs():
        best = []
        with suppress(*_UNREADABLE), Run(path) as run:
            if run.settings.task_name.partition("-")[0] == "othello":
                best = run.store.top(1)
        if best:
            yield path, best[0].id
