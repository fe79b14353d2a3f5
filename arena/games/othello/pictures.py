"""The pictures that an Othello run adds to its report: the stages, games to replay, and the leaderboard."""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from arena.judging.cascade import WIN_RATE
from arena.play.records import RUN_GAMES, Game, read_games
from arena.rating import standings
from arena.rating.leaderboard import rate
from evolve.api import Picture, Run, UserError, asset, bars, render
from othello.notation import format_moves, parse_moves
from othello.position import Position

_PACKAGE = "arena.games.othello"
_GAMES_PER_OPPONENT = 4


def pictures(run: Run) -> Iterator[Picture]:
    featured = run.featured()
    rates = {
        label: {key.removeprefix(WIN_RATE): value for key, value in result.metrics.items() if key.startswith(WIN_RATE)}
        for label, result in featured.items()
    }
    if any(rates.values()):
        yield bars("Stages", rates, "{:.0%}", "The share of games won against each opponent that was reached.", full=1)
    replays = [
        _replay(Game.from_json(game), label)
        for label, result in featured.items()
        for game in reversed(result.attachments.get("games", ()))
    ]
    try:
        played = read_games(run.path / RUN_GAMES) if (run.path / RUN_GAMES).exists() else []
        replays += map(_replay, _first_games(played, run.store.top(1)[0].id))
    except (UserError, ValueError) as error:
        played = []
        yield Picture("Leaderboard", "", f"The round robin cannot be shown: {error}", wide=True)
    if replays:
        caption = "The best and the worst game at the last stage, then the first ones of any closing round robin."
        html = render(_PACKAGE, "replay", games=replays)
        yield Picture("Games", html, caption, asset(_PACKAGE, "replay.css"), asset(_PACKAGE, "replay.js"))
    yield from standings.pictures(rate(played))


def _first_games(games: list[Game], program_id: int) -> Iterator[Game]:
    """Yields a program's first games against each opponent. It is matched by id, since a run can be renamed."""
    counts = Counter[frozenset[str]]()
    for game in games:
        names = frozenset((game.black.name, game.white.name))
        counts[names] += 1
        if counts[names] <= _GAMES_PER_OPPONENT and any(name.endswith(f"@{program_id}") for name in names):
            yield game


def _describe_result(game: Game) -> str:
    if game.winner == "draw":
        return "A draw"
    how = {"time_limit": "on time", "illegal_limit": "by illegal moves"}.get(game.reason, f"by {abs(game.margin)}")
    return f"{game.winner.title()} wins {how}"


def _replay(game: Game, candidate: str = "candidate") -> dict[str, Any]:
    """Returns the data from which the page replays a game. `candidate` is the name to show for the evolved program."""
    moves = parse_moves(game.moves)
    black, white = (candidate if side.name == "candidate" else side.name for side in (game.black, game.white))
    result = _describe_result(game)
    return {
        "title": f"{black} v {white}: {result}",
        "names": [black, white],
        "moves": [format_moves([move]) for move in moves],
        "boards": [position.text()[:64] for position in accumulate(moves, Position.play, initial=Position.after())],
        "ending": f"{result}. The first {len(parse_moves(game.opening))} moves were random.",
    }
