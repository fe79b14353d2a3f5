"""The pictures that a game's run adds to its report: the stages, games to replay, and the leaderboard."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from arena.judging.cascade import WIN_RATE
from arena.play.records import RUN_GAMES, Game, read_games
from arena.play.registry import DEFAULT_GAME, game_of_task, load_game
from arena.rating import standings
from arena.rating.leaderboard import rate
from arena.rules.record import Record
from evolve.api import Picture, Run, UserError, asset, bars, render

_PACKAGE = "arena.tasks"
_GAMES_PER_OPPONENT = 4


def pictures(run: Run) -> Iterator[Picture]:
    featured = run.featured()
    rates = {
        label: {key.removeprefix(WIN_RATE): value for key, value in result.metrics.items() if key.startswith(WIN_RATE)}
        for label, result in featured.items()
    }
    if any(rates.values()):
        caption = "The share of games won against each opponent that was reached."
        if load_game(game_of_task(run.settings.task_name) or DEFAULT_GAME).draw_credit:
            caption += " A draw counts half."
        yield bars("Stages", rates, "{:.0%}", caption, full=1)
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
        html = render(_PACKAGE, "replay", games=replays, **_board(replays))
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


def _replay(game: Game, candidate: str = "candidate") -> dict[str, Any]:
    """Returns the data from which the page replays a game. `candidate` is the name to show for the evolved program."""
    record = game.record()
    rules, first = record.game, record.game.turn(record.positions[0])
    names = [candidate if name == "candidate" else name for name in record.names]
    boards = []
    for ply, position in enumerate(record.positions):
        rows, *marks = rules.drawing(position)
        boards.append(["".join(rows), *marks, rules.turn(position), record.passed(ply) is not None])
    leads = [round(rules.assess(position, 0).lead, 1) for position in record.positions] if rules.can_assess else []
    return {
        "game": game.game,
        "title": f"{names[first]} v {names[1 - first]}: {record.verdict}",
        "names": names,
        "moves": record.move_names,
        "text": rules.format_moves(record.moves),
        "forced": record.forced,
        "boards": boards,
        "leads": leads,
        "ending": _ending(record),
    }


def _ending(record: Record) -> str:
    words, counts = f"{record.verdict}. {record.cause}", record.game.drawing(record.positions[-1]).counts
    ending = record.ending
    if counts and ending and not ending.forfeit and ending.margin != counts[0] - counts[1]:
        words += f" The empty squares go to the winner, so it counts as a win by {abs(ending.margin)}."
    return words


def _board(replays: list[dict[str, Any]]) -> dict[str, Any]:
    """Returns what the page needs to draw the empty board and the pieces. A run's games all have the same board."""
    game = load_game(replays[0]["game"])
    rows = game.drawing(game.after(())).rows
    symbols = {symbol for replay in replays for squares, *_ in replay["boards"] for symbol in squares} - set("-XO")
    pieces = {ord(symbol): game.piece_svg(symbol) for symbol in sorted(symbols)}
    return {
        "game": game,
        "height": len(rows),
        "width": len(rows[0]),
        "pieces": pieces,
        "large": game.large_lead(len(rows)),
    }
