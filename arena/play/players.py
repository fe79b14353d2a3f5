"""Turns a player's name, as the user typed it, into an `Entrant`, and an `Entrant` into a contestant that can play."""

from pathlib import Path

from arena.play.registry import game_of_task
from arena.play.sandboxed import SandboxedProgram
from arena.play.yardsticks import Builtin
from arena.rules.contestants import Contestant, Entrant
from arena.rules.game import USUAL_SIZE, AnyGame
from evolve.api import Run, UserError, read_program
from evolve.sandbox import Caps, Sandbox


def choices(game: AnyGame) -> str:
    return ", ".join([*game.baselines, *filter(None, [game.other_players]), "a .py file, RUN or RUN@ID"])


def resolve(game: AnyGame, text: str, size: int = USUAL_SIZE) -> Entrant:
    """Returns the player that `text` names. Raises `UserError` if there is none, or it cannot play on this size."""
    name = text.strip().lower()
    if name in game.baselines:
        return Entrant(name, name)
    entrant = game.other_player(text, size) or _read_entrant(game, text)
    if size != USUAL_SIZE and entrant.scaffolding:
        raise UserError(f"{text} plays on 8x8 only, not on {size}x{size}")
    return entrant


def make_contestant(
    game: AnyGame, entrant: Entrant, sandbox: Sandbox, clock_ms: int, size: int = USUAL_SIZE
) -> Contestant:
    """Returns the contestant that plays for an entrant in this process. The caller must close it."""
    if entrant.kind == "program":
        return SandboxedProgram(
            game,
            entrant.source,
            sandbox,
            clock_ms,
            load_seconds=entrant.load_seconds,
            caps=Caps(memory_mb=entrant.memory_mb),
            scaffolding=entrant.scaffolding,
            patient_warm_up=entrant.patient_warm_up,
            size=size,
        )
    return Builtin(game, game.baselines[entrant.kind]) if entrant.kind in game.baselines else game.contestant(entrant)


def as_judged(game: AnyGame, name: str, source: str, run: Run) -> Entrant:
    """Returns a run's program as an entrant with the same limits and scaffolding that it had in that run."""
    limits = {key: value for key, value in run.settings.task.items() if key in ("load_seconds", "memory_mb")}
    limits["patient_warm_up"] = run.settings.task.get("patient_warm_up", True)  # release 1 stored no such setting
    return Entrant(name, source=source, scaffolding=game.needs_scaffolding(source, run.settings.task_name), **limits)


def _read_entrant(game: AnyGame, text: str) -> Entrant:
    """Returns the program in a file or a run."""
    folder = Path(text if Path(text).exists() else text.rpartition("@")[0] or text)
    if not (text.lower().endswith(".py") or folder.exists()):
        raise UserError(f"there is no player {text!r} for {game.title}; give {choices(game)}")
    name, source = read_program(text)
    if not folder.is_dir():
        return Entrant(name, source=source, scaffolding=game.needs_scaffolding(source, None))
    with Run(folder) as run:
        if (its_game := game_of_task(run.settings.task_name)) not in (None, game.name):
            raise UserError(f"{text} plays {its_game}, not {game.name}; to match or play it, add --game {its_game}")
        return as_judged(game, name, source, run)
