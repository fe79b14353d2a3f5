"""Who there is to play against: the built-in players, and the programs of the runs in the default folder."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from arena.play.players import BASELINES
from arena.play.records import RUN_GAMES, Game, read_games
from arena.rating.leaderboard import rate
from evolve.api import Fault, Run, UserError, recent_runs
from evolve.sandbox import Sandbox

_BROKEN = UserError, Fault, OSError, ValueError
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
    """As on the command line."""
    note: str
    rating: float | None = None
    """TrueSkill's mu less 3 sigma, which means something only within a group."""


def default_player(size: int) -> str:
    """Runs are judged on 8x8, so their programs need know no other board."""
    return next((f"{path}@{best}" for path, best in _othello_runs()), "master") if size == 8 else "heuristic"


def built_in(size: int) -> list[Choice]:
    return [Choice("Built in", name, name, note) for name, note in _BUILT_IN.items() if size == 8 or name in BASELINES]


def everyone(sandbox: Sandbox, size: int) -> list[Choice]:
    """A worker's job: those with a rating on this board, clock by clock, and then the rest."""
    runs = {path.resolve().name: (path, best) for path, best in _othello_runs()} if size == 8 else {}
    games, ours, rated = list[Game](), {choice.name: choice for choice in built_in(size)}, list[Choice]()
    for path, _ in runs.values():
        with suppress(*_BROKEN):
            games += read_games(path / RUN_GAMES)
    for row in rate(games):
        run, _, number = row.name.rpartition("@")
        group, rating = f"Rated at {row.clock_ms} ms a game", row.mu - 3 * row.sigma
        if run in runs:
            note = "evolved, the run's best" if number == str(runs[run][1]) else "evolved"
            rated.append(Choice(group, row.name, f"{runs[run][0]}@{number}", note, rating))
        elif row.name in ours:
            rated.append(ours[row.name]._replace(group=group, rating=rating))
    unrated = [
        Choice("Evolved, not yet rated", f"{run}@{best}", f"{path}@{best}", "the run's best")
        for run, (path, best) in runs.items()
    ]
    listed = {choice.name for choice in rated}
    return rated + [choice for choice in (*unrated, *ours.values()) if choice.name not in listed]


def _othello_runs() -> Iterator[tuple[Path, int]]:
    """Newest first, each with its best program's id."""
    for path in recent_runs():
        best = []
        with suppress(*_BROKEN), Run(path) as run:
            best = run.store.top(1) if run.settings.task_name.partition("-")[0] == "othello" else []
        yield from ((path, program.id) for program in best)
