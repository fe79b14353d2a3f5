"""Finds the games, which register under the entry-point group `arena.games`."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

from arena.rules.game import AnyGame
from evolve.api import UserError

DEFAULT_GAME = "othello"
"""The game of a command that names none, and of a stored game that names none."""


@cache
def registered() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group="arena.games")}


@cache
def load_game(name: str = DEFAULT_GAME) -> AnyGame:
    entry = registered().get(name.lower())
    if not registered():
        raise UserError("no game is registered, as happens after an update in place; install othello-arena again")
    if not entry:
        raise UserError(f"there is no game {name[:40]!r}; choose from {', '.join(sorted(registered()))}")
    try:
        game: AnyGame = entry.load()()
    except ModuleNotFoundError as error:
        remedy = f"; install it with: pip install 'othello-arena[{entry.extras[0]}]'" if entry.extras else ""
        raise UserError(f"the game {entry.name} needs the module {error.name}{remedy}") from None
    return game


def game_of_task(task_name: str) -> str | None:
    """Returns the game that a task evolves programs for. The name of such a task is the game's, up to any hyphen."""
    return next((name for name in (task_name, task_name.partition("-")[0]) if name in registered()), None)
