"""The review of a whole game: what each move gave away, as `arena review` and the viewer tell it."""

from collections.abc import Iterable
from dataclasses import dataclass

from arena.precompile import compile_once
from arena.rules.record import Record
from arena.rules.values import COLOURS, ReviewedMove
from evolve.api import UserError


@dataclass(frozen=True)
class MoveReview:
    number: int
    side: str
    move: str
    best: str
    """The move itself, unless another is better."""
    lost: float
    """What the move gave away: discs in Othello, and pawns in chess."""
    value: float
    """The mover's lead after the best move."""
    exact: bool
    mark: str
    """`mistake`, `blunder`, or an empty string."""
    forced: bool
    """Whether the move belongs to an opening that the players were given. Such a move is never marked."""

    def figure(self, value: float, sign: str = "") -> str:
        return f"{value:{sign}.{0 if self.exact else 1}f}"


def review_game(record: Record) -> list[MoveReview]:
    game = record.game
    if not game.can_review(record.size):
        raise UserError(f"{game.title} on {record.size}x{record.size} cannot be reviewed")
    compile_once()
    found = map(game.review_move, record.positions, record.moves)
    return [describe(record, ply, each) for ply, each in enumerate(found)]


def describe(record: Record, ply: int, found: ReviewedMove) -> MoveReview:
    """Returns the review of the move that was made after `ply` others."""
    game, position, forced = record.game, record.positions[ply], ply < record.forced
    marks = [mark for mark, size in game.mistake_sizes.items() if found.loss >= size]
    changes_the_result = found.exact and found.loss and found.best_value >= 0 >= found.played_value
    return MoveReview(
        record.move_number(ply + 1),
        COLOURS[game.turn(position)],
        record.move_names[ply],
        game.move_name(position, found.best),
        round(found.loss, 2) + 0,
        round(found.best_value, 2) + 0,
        found.exact,
        "" if forced else marks[-1] if marks else "mistake" if changes_the_result else "",
        forced,
    )


def summary(rows: Iterable[MoveReview], side: str, unit: str) -> str:
    own = [row for row in rows if row.side == side and not row.forced]
    mistakes = sum(bool(row.mark) for row in own)
    return f"lost {sum(row.lost for row in own):.0f} {unit}, {mistakes} mistake{'' if mistakes == 1 else 's'}"
