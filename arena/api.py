"""The `arena` commands as functions, and what a new game needs. Players are named as on the command line."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from arena.play.matches import MatchResult, Record, play_match, round_robin
from arena.play.openings import PLIES, choose_openings
from arena.play.players import resolve
from arena.play.records import RUN_GAMES, Game, GameFile, read_games
from arena.play.referee import CLOCK_MS, LONGEST_CLOCK_MS
from arena.play.registry import DEFAULT_GAME, load_game
from arena.play.review import MoveReview, review_game
from arena.play.series import Conditions
from arena.play.sources import stored_games
from arena.precompile import compile_once
from arena.rating import provisional, standings
from arena.rating.leaderboard import Results, Row, rate
from arena.rules.contestants import Entrant
from arena.rules.game import BoardGame
from arena.rules.values import Drawing, Ending, Moves
from arena.stats.sprt import Sprt
from arena.tasks.cascade import CascadeTask
from arena.tasks.challenge import ChallengeTask
from arena.viewer.launch import picture, play, replay, watch
from evolve.api import AnyPath, Executor, Run, UserError, is_running, run_to_completion, save
from evolve.ui import say

if TYPE_CHECKING:  # these modules load the compiled search and its weights, which most commands never need
    from arena.games.othello.problems import Solution
    from arena.games.othello.training import Report

__all__ = [
    "BoardGame", "CascadeTask", "ChallengeTask", "Drawing", "Ending", "Game", "MatchResult", "MoveReview", "Perft",
    "Results", "Row", "convert", "leaderboard", "match", "perft", "picture", "play", "replay", "review", "solve",
    "tournament", "train", "train_program", "watch",
]  # fmt: skip

_MOST_GAMES = 1_000_000
_MOST_MINUTES = 1_000_000
_DEEPEST_PERFT = 20
_LARGEST_ELO = 1000
_RECIPE = {
    "seed": range(1 << 32),
    "generations": range(1, 10_001),
    "games": range(1, _MOST_GAMES + 1),
    "depth": range(1, 13),
    "book_positions": range(1, 1_000_001),
    "book_depth": range(2, 31),
}


@dataclass(frozen=True)
class Perft:
    leaves: int
    seconds: float


def match(
    a: AnyPath,
    b: AnyPath,
    *,
    games: int | None = None,
    sprt: tuple[float, float] | None = None,
    openings: AnyPath = "random",
    opening_plies: int = PLIES,
    clock_ms: int = CLOCK_MS,
    size: int = 8,
    seed: int = 0,
    workers: int | None = None,
    sandbox: str | None = None,
    ray: str | None = None,
    out: AnyPath | None = None,
    on_games: Record | None = None,
    game: str = DEFAULT_GAME,
    increment_ms: int = 0,
) -> MatchResult:
    """Play varied openings, each with both colours. Games are appended to `out` as they finish.

    `sprt` is two Elo differences: the match ends once it can tell which of them is A's, or after `games`.
    `openings` is "random", "balanced", or a file with one move string on each line.
    """
    if sprt and not -_LARGEST_ELO <= sprt[0] < sprt[1] <= _LARGEST_ELO:
        raise UserError(f"--sprt takes a lower Elo and then a higher, within {_LARGEST_ELO} of 0, as in --sprt 0 20")
    _require("the opening's length", opening_plies, range(3, 17))
    conditions = Conditions(size, clock_ms, seed, load_game(game).name, increment_ms)
    test = Sprt(*sprt) if sprt else None
    lines = _openings(default_games(sprt) if games is None else games, conditions, openings, opening_plies)
    first, second = _entrants([a, b], conditions)
    with _executor([first, second], workers, sandbox, ray) as executor:
        return run_to_completion(play_match(executor, first, second, lines, conditions, _recorder(out, on_games), test))


def default_games(sprt: tuple[float, float] | None) -> int:
    return 4000 if sprt else 100


def tournament(
    players: Sequence[AnyPath],
    *,
    games: int = 40,
    openings: AnyPath = "random",
    clock_ms: int = CLOCK_MS,
    size: int = 8,
    seed: int = 0,
    workers: int | None = None,
    sandbox: str | None = None,
    ray: str | None = None,
    out: AnyPath | None = None,
    on_games: Record | None = None,
    game: str = DEFAULT_GAME,
    increment_ms: int = 0,
) -> list[Row]:
    """Play a round robin with `games` games for each pairing, and return its leaderboard."""
    conditions = Conditions(size, clock_ms, seed, load_game(game).name, increment_ms)
    lines = _openings(games, conditions, openings)
    entrants = _entrants(players, conditions)
    played: list[Game] = []
    if len(entrants) < 2:
        raise UserError("a tournament needs two players or more")
    with _executor(entrants, workers, sandbox, ray) as executor:
        run_to_completion(
            round_robin(executor, entrants, lambda a, b: lines, conditions, _recorder(out, on_games, played.extend))
        )
    return rate(played)


def leaderboard(sources: Iterable[AnyPath], out: AnyPath | None = None) -> list[Row]:
    """Rate the games in game files and runs. `out` is a file to write it to, in the format of its suffix."""
    paths = {Path(source).resolve(): Path(source) for source in sources}
    if out and (Path(out).suffix.lower() not in standings.SUFFIXES or Path(out).resolve() in paths):
        raise UserError(f"cannot write to {out}: name a {', '.join(standings.SUFFIXES)} file that is not a source")
    games = Counter[Game]()
    for path in paths.values():  # a union, so that a copy of a file does not count its games twice
        games |= Counter(_games_of_run(path) if path.is_dir() else read_games(path))
    rows = rate(games.elements())
    if out:
        format_name = standings.SUFFIXES[Path(out).suffix.lower()]
        save(Path(out), standings.FORMATS[format_name](rows))
    return rows


def convert(
    source: AnyPath, to: str, *, size: int = 8, on_error: Callable[[UserError], object] | None = None
) -> Iterator[str]:
    """Yields each game of a file or a run, as `moves` or in one of its game's own formats.

    A game that cannot be read raises `UserError`, or is given to `on_error` and passed over.
    """
    for load in stored_games(str(source), size):
        try:
            record = load()
        except UserError as error:
            if not on_error:
                raise
            on_error(error)
            continue
        game = record.game
        if to == "moves":
            yield f"{record.origin} {game.format_moves(record.moves)}".strip()
        elif to in game.formats:
            yield game.formats[to](record)
        else:
            choices = ", ".join(["moves", *game.formats])
            raise UserError(f"{game.title} cannot be written as {to}; choose from {choices}")


def review(source: AnyPath, *, game: int = 1) -> list[MoveReview]:
    """Compare each move of a stored game with the best one. `game` is its number in the source."""
    return review_game(stored_games(str(source), 8).numbered(game))


def perft(depth: int, size: int = 8, *, game: str = DEFAULT_GAME, fen: str | None = None) -> Perft:
    """Count the leaves of the game tree, from the start or a position, on one core, with no hashing or symmetry."""
    rules = load_game(game)
    _require("the depth", depth, range(_DEEPEST_PERFT + 1))
    _require("the board's size", size, rules.sizes)
    try:
        rules.perft(0, size, fen)  # which loads the kernels, off the clock
    except ValueError as error:
        raise UserError(str(error)) from None
    began = time.perf_counter()
    return Perft(rules.perft(depth, size, fen), time.perf_counter() - began)


def solve(problems: AnyPath) -> "Iterator[Solution]":
    """Solve the positions of an `.obf` file exactly, on one core. The whole file is checked first."""
    from arena.games.othello.problems import read_problems, solve_all

    return solve_all(read_problems(Path(problems)))


def train(
    out: AnyPath, *, workers: int | None = None, on_progress: "Report | None" = None, **recipe: int
) -> list[float]:
    """Write `weights.npz` and `book.npz` into a folder, going on from whatever an earlier call left there.

    `recipe` may set `seed`, `generations`, `games`, `depth`, `book_positions` and `book_depth`, as the command's flags
    do. `on_progress` gets the current phase, the steps finished and their total. Returns each generation's error.
    """
    from arena.games.othello import training

    for key, value in recipe.items():
        if key not in _RECIPE:
            raise UserError(f"training has no {key}; choose from {', '.join(_RECIPE)}")
        _require(key, value, _RECIPE[key])
    with Executor(workers, "none") as executor:  # only our own code runs
        return training.train(Path(out), training.Recipe(**recipe), executor, on_progress or (lambda *_: None))


def train_program(
    player: str, out: AnyPath, *, minutes: float, seed: int = 0, on_progress: "Report | None" = None
) -> Path:
    """Let a program learn from nothing for so many CPU minutes, going on from whatever an earlier call left in `out`.

    Returns the path of `program.py`, the player with what it has learned. `state.npz` beside it has the arrays alone.
    """
    from arena.games.othello import program_training

    _require("seed", seed, _RECIPE["seed"])
    if not 0 < minutes <= _MOST_MINUTES:
        raise UserError(f"minutes must be above 0 and at most {_MOST_MINUTES:,}, not {minutes}")
    compile_once()
    entrant = resolve(load_game(), player)
    return program_training.train(entrant, Path(out), 60 * minutes, seed, on_progress or (lambda *_: None))


def _games_of_run(path: Path) -> list[Game]:
    """Returns the games of a run's closing round robin or, until that has ended, the games played in selection."""
    if (path / RUN_GAMES).exists() and not is_running(path):
        round_robin_games = read_games(path / RUN_GAMES)
        if round_robin_games:
            return round_robin_games
    with Run(path) as run:
        return list(provisional.games(run))


def _require(what: str, value: int, allowed: range) -> None:
    if value not in allowed:
        limits = f"from {allowed[0]} to {allowed[-1]:,}" if len(allowed) > 1 else allowed[0]
        raise UserError(f"{what} must be {limits}, not {value}")


def _openings(games: int, conditions: Conditions, kind: AnyPath, plies: int = PLIES) -> Sequence[Moves]:
    game = load_game(conditions.game)
    _require("the board's size", conditions.size, game.sizes)
    _require("the increment, in milliseconds,", conditions.increment_ms, range(LONGEST_CLOCK_MS + 1))
    _require("the clock, in milliseconds,", conditions.clock_ms, range(1, LONGEST_CLOCK_MS + 1))
    _require("the number of games", games, range(2, _MOST_GAMES + 1))
    if games % 2:
        raise UserError(f"each opening is played with both colours, so the number of games must be even, not {games}")
    lines = choose_openings(game, kind, games // 2, conditions.seed, size=conditions.size, plies=plies)
    distinct = len(set(lines))
    if kind != "random" and distinct < len(lines):
        say(
            f"The {games} games have only {distinct} distinct openings, so some are played again."
            " Repeated games make a result look surer than it is."
        )
    return lines


def _entrants(players: Iterable[AnyPath], conditions: Conditions) -> list[Entrant]:
    """Returns an entrant for each player. A player that is entered again gets a suffix, as in `greedy#2`."""
    entrants = []
    seen = Counter[str]()
    for player in players:
        entrant = resolve(load_game(conditions.game), str(player), conditions.size)
        seen[entrant.name] += 1
        if seen[entrant.name] > 1:
            entrant = replace(entrant, name=f"{entrant.name}#{seen[entrant.name]}")
        entrants.append(entrant)
    return entrants


def _executor(entrants: Sequence[Entrant], workers: int | None, sandbox: str | None, ray: str | None) -> Executor:
    """Returns an executor for the entrants. If all are yardsticks it has no sandbox, so it works on any machine."""
    compile_once()
    needed = any(entrant.kind == "program" for entrant in entrants)
    return Executor(workers, sandbox or ("auto" if needed else "none"), ray)


def _recorder(out: AnyPath | None, *others: Record | None) -> Record:
    """Returns a callback that appends games to the file `out`, if there is one, and passes them to `others`."""
    listeners = [GameFile(Path(out)).append if out else None, *others]

    def record(games: Sequence[Game]) -> None:
        for listener in filter(None, listeners):
            listener(games)

    return record
