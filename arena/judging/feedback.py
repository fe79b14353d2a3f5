"""What the next prompt is told about a candidate's games."""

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
"""Values are clipped to this, so that the size of a decided game does not outweigh the move that decided it."""


def usage(stages: Sequence[tuple[str, Tally]], clock_ms: int) -> str:
    """Losses by opponent and reason, time used, and the first fault."""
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
    lines += [f"A fault: {side.detail}" for side in sides if side.detail][:1]
    return "\n".join(lines)


def describe(stages: Sequence[tuple[str, Tally]], clock_ms: int) -> str:
    """That, and a lost game at the last stage."""
    lines, (opponent, tally) = [usage(stages, clock_ms)], stages[-1]
    played_out = [index for index, game in enumerate(tally.games) if not game.forfeited_by(index % 2)]
    worst = min(played_out, key=tally.margins.__getitem__, default=None)
    if worst is not None and tally.margins[worst] < 0:
        lines.append(_post_mortem(tally.games[worst], worst % 2, opponent))
    return "\n".join(lines)


def worst_move(game: Game, colour: int) -> tuple[Position, T_SQUARE, T_SQUARE] | None:
    """The position where `colour` gave away most by a short search's measure, its move there, and the best one."""
    moves, start = parse_moves(game.moves), len(parse_moves(game.opening))
    position, found, most = Position.after(moves[:start]), None, 0
    for move in moves[start:]:
        if position.player.value == colour:
            played = _value(position.play(move), position.player, -_DECIDED)
            for other in position.legal_squares():
                if (loss := _value(position.play(other), position.player, played + most) - played) > most:
                    found, most = (position, move, other), loss
        position = position.play(move)
    return found


def _value(after: Position, mover: Player, floor: int) -> int:
    """For the side that has just moved. Any value below `floor` is given as `floor`, which saves most of the search."""
    sign = 1 if after.player is mover else -1
    alpha, beta = sorted((sign * floor, sign * _DECIDED))
    return min(max(sign * search.search(after.me, after.opp, _DEPTH - 1, alpha, beta)[0], floor), _DECIDED)


def _post_mortem(game: Game, colour: int, opponent: str) -> str:
    text = f"It lost this game to {opponent} by {-game.margin_for(colour)} discs, as {'XO'[colour]}: {game.moves}"
    if found := worst_move(game, colour):
        position, move, best = found
        text += (
            f"\nIts worst move, by a {_DEPTH}-ply search, was move {len(position.moves) + 1}:"
            f" {format_moves([move])} in place of {format_moves([best])}, here.\n{position.diagram()}"
        )
    return text
