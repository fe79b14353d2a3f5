"""Describes a candidate's games in words, as feedback for the next prompt."""

from collections import Counter
from collections.abc import Sequence

from arena.play.records import Game
from arena.play.series import Tally
from engines.programs import search
from othello.notation import format_moves, parse_moves
from othello.position import Position
from othello.types import T_SQUARE, Player

_DEPTH = 5
_DECIDED = 100
"""Search values are clipped to this, so that the move which loses a game counts for more than the final margin."""


def usage(stages: Sequence[tuple[str, Tally]], clock_ms: int) -> str:
    """Returns lines that give the losses by opponent and reason, the time used, and the first illegal or late move."""
    lines = []
    for opponent, tally in stages:
        lost = Counter(game.reason for game, margin in zip(tally.games, tally.margins, strict=True) if margin < 0)
        if lost:
            lines.append(f"Losses to {opponent}: {', '.join(f'{n} by {reason}' for reason, n in lost.items())}.")
    sides = [side for _, tally in stages for side in tally.sides]
    times = [side.micros / 1000 for side in sides]
    lines.append(
        f"Time used in a game: {sum(times) / len(times):.1f} ms on average, {max(times):.1f} at most, of {clock_ms}."
    )
    faults = [side.detail for side in sides if side.detail]
    if faults:
        lines.append(f"A fault: {faults[0]}")
    return "\n".join(lines)


def describe(stages: Sequence[tuple[str, Tally]], clock_ms: int) -> str:
    """Returns the lines of `usage`, followed by an analysis of the heaviest loss at the last stage."""
    lines = [usage(stages, clock_ms)]
    opponent, tally = stages[-1]
    played_out = [index for index, game in enumerate(tally.games) if not game.forfeited_by(index % 2)]
    worst = min(played_out, key=lambda index: tally.margins[index], default=None)
    if worst is not None and tally.margins[worst] < 0:
        lines.append(_describe_loss(tally.games[worst], worst % 2, opponent))
    return "\n".join(lines)


def worst_move(game: Game, colour: int) -> tuple[Position, T_SQUARE, T_SQUARE] | None:
    """Returns the position where a short search finds `colour`'s worst move, that move, and the best move there."""
    moves = parse_moves(game.moves)
    opening_length = len(parse_moves(game.opening))
    position = Position.after(moves[:opening_length])
    worst = None
    largest_loss = 0
    for move in moves[opening_length:]:
        if position.player.value == colour:
            played_value = _value(position.play(move), position.player, -_DECIDED)
            for other in position.legal_squares():
                loss = _value(position.play(other), position.player, played_value + largest_loss) - played_value
                if loss > largest_loss:
                    worst = (position, move, other)
                    largest_loss = loss
        position = position.play(move)
    return worst


def _value(after: Position, mover: Player, floor: int) -> int:
    """Returns the value of `after` for `mover`, or `floor` if that is higher. The floor saves most of the search."""
    sign = 1 if after.player is mover else -1
    alpha, beta = sorted((sign * floor, sign * _DECIDED))
    value = sign * search.search(after.me, after.opp, _DEPTH - 1, alpha, beta)[0]
    return min(max(value, floor), _DECIDED)


def _describe_loss(game: Game, colour: int, opponent: str) -> str:
    text = f"It lost this game to {opponent} by {-game.margin_for(colour)} discs, as {'XO'[colour]}: {game.moves}"
    if found := worst_move(game, colour):
        position, move, best = found
        text += (
            f"\nIts worst move, by a {_DEPTH}-ply search, was move {len(position.moves) + 1}:"
            f" {format_moves([move])} in place of {format_moves([best])}, here.\n{position.diagram()}"
        )
    return text
