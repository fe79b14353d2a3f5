"""Tells in words where a candidate loses discs, and shows a game that it threw away from a level position."""

from collections.abc import Sequence
from typing import NamedTuple

from arena.games.othello.game import Othello
from arena.games.othello.review import CAREFUL, QUICK, opening_lead, review_game, review_move
from arena.judging.feedback import phase_of
from arena.play.records import Game
from arena.play.series import Tally
from arena.rules.values import ReviewedMove
from othello.notation import format_moves, parse_moves
from othello.position import Position

_LEVEL = 3
"""A side that is estimated to be at most this many discs behind still has a level game."""
_CLEAR_LOSS = 4
"""Without the solver, a move counts as a mistake only if it seems to lose at least this many discs."""

# These three bound the cost of the analysis.
_OPENINGS_JUDGED = 16
_GAMES_REVIEWED = 8
_MISTAKES_CHECKED = 3


_Review = dict[Position, ReviewedMove]


class _Played(NamedTuple):
    """A game, and the candidate's colour in it."""

    game: Game
    colour: int


def describe_mistakes(opponent: str, tally: Tally) -> list[str]:
    """Returns lines that give the discs lost in each phase of some of the games, and one loss in detail."""
    games = [_Played(game, index % 2) for index, game in enumerate(tally.games)]
    finished = [each for each in games if not (each.game.forfeited_by(0) or each.game.forfeited_by(1))]
    if not finished:
        return []
    losses = [each for each in finished if each.game.margin_for(each.colour) < 0][:_OPENINGS_JUDGED]
    level_losses = [each for each in losses if opening_lead(*each) >= -_LEVEL]
    chosen = list(dict.fromkeys([*level_losses, *finished]))[:_GAMES_REVIEWED]
    reviews = {each: review_game(*each) for each in chosen}

    lines = [_describe_phases(opponent, list(reviews.values()))]
    if level_losses:
        lines += _describe_loss(opponent, {each: moves for each, moves in reviews.items() if each in level_losses})
    elif losses:
        lines.append(f"No loss to {opponent} is shown: in each one examined, the forced opening had left it behind.")
    return lines


def _describe_phases(opponent: str, reviews: Sequence[_Review]) -> str:
    lost = dict.fromkeys(Othello.phases, 0.0)
    for moves in reviews:
        for position, move in moves.items():
            lost[phase_of(Othello.phases, len(position.moves))] += move.loss / len(reviews)
    parts = ", ".join(f"{discs:.1f} in {phase}" for phase, discs in lost.items())
    return (
        f"Discs that its moves lose in a game, over {len(reviews)} against {opponent}, losses first: {parts}."
        f" The last {QUICK.solved_empties} moves are solved exactly, and the rest is an estimate."
    )


def _describe_loss(opponent: str, reviews: dict[_Played, _Review]) -> list[str]:
    """Describes the game with the clearest mistake, or the first game if no mistake stands a closer look."""
    found = _clearest_mistake(reviews)
    lost = found[0] if found else next(iter(reviews))
    game, colour = lost
    forced = len(parse_moves(game.opening))
    own_moves = game.moves.removeprefix(game.opening)
    some_moves = list(reviews[lost].items())[::4]
    leads = ", ".join(f"{round(move.best_value):+} at move {len(at.moves) + 1}" for at, move in some_moves)
    lines = [
        f"It lost this game to {opponent} by {-game.margin_for(colour)} discs, as {'XO'[colour]}, though the opening"
        f" had not decided it. The {forced} moves in brackets were forced: [{game.opening}]{own_moves}",
        f"Its lead in discs was about {leads}.",
    ]
    if not found:
        return [*lines, "No single move was found to have lost it."]
    _, position, mistake = found
    verb = "threw" if mistake.exact else "probably threw"
    source = "With perfect play" if mistake.exact else f"By the estimate of a {CAREFUL.depth}-ply search"
    return [
        *lines,
        f"It {verb} the game away at move {len(position.moves) + 1}: {format_moves([mistake.played])} in place of"
        f" {format_moves([mistake.best])}, here. {source}, that takes its final margin from"
        f" {round(mistake.best_value):+} to {round(mistake.played_value):+}.",
        position.diagram(),
    ]


def _clearest_mistake(reviews: dict[_Played, _Review]) -> tuple[_Played, Position, ReviewedMove] | None:
    """Returns a move that threw a game away. A proven one comes first, and any other must stand a deeper search."""
    suspects = [(game, *each) for game, moves in reviews.items() for each in moves.items() if _throws_away(each[1])]
    suspects.sort(key=lambda suspect: (suspect[2].exact, suspect[2].loss), reverse=True)
    for game, position, move in suspects[:_MISTAKES_CHECKED]:
        checked = move if move.exact else review_move(position, move.played, CAREFUL)
        if _throws_away(checked):
            return game, position, checked
    return None


def _throws_away(move: ReviewedMove) -> bool:
    """Returns whether a move turns a level or winning position into a losing one."""
    if move.exact:
        return move.best_value >= 0 > move.played_value
    return move.best_value >= -_LEVEL > move.played_value and move.loss >= _CLEAR_LOSS
