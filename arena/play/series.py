"""Games between two contestants in one process: each opening twice, with the colours swapped."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from arena.play.records import Game, Side
from arena.play.referee import CLOCK_MS, play_game
from arena.play.registry import DEFAULT_GAME, load_game
from arena.rules.contestants import Contestant, ContestantFault
from arena.rules.game import USUAL_SIZE
from arena.rules.values import COLOURS, Moves
from evolve.api import Fault

_ATTEMPTS = 3


@dataclass(frozen=True)
class Conditions:
    size: int = USUAL_SIZE
    clock_ms: int = CLOCK_MS
    seed: int = 0
    game: str = DEFAULT_GAME
    increment_ms: int = 0


class NamedContestant(NamedTuple):
    """A contestant and the name under which its games are recorded."""

    name: str
    contestant: Contestant


def play_pairs(
    a: NamedContestant, b: NamedContestant, openings: Iterable[Moves], conditions: Conditions
) -> Iterator[Game]:
    """Yields two games for each opening. `a` has Black in the first, so its colour is the game's index modulo 2."""
    for opening in openings:
        yield _play(a, b, opening, conditions)
        yield _play(b, a, opening, conditions)


def _play(
    black: NamedContestant, white: NamedContestant, opening: Moves, conditions: Conditions, attempts: int = _ATTEMPTS
) -> Game:
    """Plays one game. If an outside engine breaks down, the game is played again, so that nobody wins by that."""
    rules, size, clock_ms, seed = load_game(conditions.game), conditions.size, conditions.clock_ms, conditions.seed
    clock = {"clock_ms": clock_ms, "increment_ms": conditions.increment_ms}
    try:
        outcome = play_game(
            rules, black.contestant, white.contestant, opening, size=size, seed=seed, origin="", **clock
        )
    except ContestantFault as fault:
        if attempts == 1:
            raise Fault(f"{fault} ({_ATTEMPTS} times in a row); check it with `evolve doctor`") from None
        return _play(black, white, opening, conditions, attempts - 1)
    first, second = (
        Side(player.name, player.contestant.version, micros, detail)
        for player, micros, detail in zip((black, white), outcome.micros, outcome.details, strict=True)
    )
    return Game(
        first,
        second,
        size,
        clock_ms,
        seed,
        rules.format_moves(opening),
        rules.format_moves(outcome.position.moves),
        winner="draw" if outcome.ending.winner is None else COLOURS[outcome.ending.winner],  # type: ignore[arg-type]
        reason=outcome.ending.reason,
        margin=outcome.ending.margin,
        game=rules.name,
        increment_ms=conditions.increment_ms,
    )


class Tally:
    """The games of `play_pairs`, seen from the first player's side."""

    def __init__(self, games: Sequence[Game]) -> None:
        self.games = games
        self.margins = [game.margin_for(index % 2) for index, game in enumerate(games)]
        self.wins = sum(margin > 0 for margin in self.margins)
        self.losses = sum(margin < 0 for margin in self.margins)
        self.draws = len(games) - self.wins - self.losses

    def __str__(self) -> str:
        return f"{self.wins}-{self.draws}-{self.losses}"

    @property
    def credit(self) -> float:
        """The wins that count towards a stage of the cascade, with as much of the draws as the game allows."""
        return self.wins + (self.draws and self.draws * load_game(self.games[0].game).draw_credit)

    @property
    def reasons(self) -> dict[str, int]:
        return dict(Counter(game.reason for game in self.games))

    @property
    def all_forfeited(self) -> bool:
        """Returns whether the first player forfeited every game."""
        return all(game.forfeited_by(index % 2) for index, game in enumerate(self.games))

    @property
    def sides(self) -> list[Side]:
        """Returns the first player's side of each game."""
        return [game.side(index % 2) for index, game in enumerate(self.games)]

    @property
    def extremes(self) -> dict[str, Any]:
        """Returns the first player's worst game and its best, as attachments for a result."""
        worst = self.games[self.margins.index(min(self.margins))]
        best = self.games[self.margins.index(max(self.margins))]
        return {"games": [worst.to_json(), best.to_json()]}

    @property
    def pentanomial(self) -> list[int]:
        """Returns how many complete pairs scored 0, 1/2, 1, 3/2 and 2 points."""
        half_points = [2 if margin > 0 else 1 if margin == 0 else 0 for margin in self.margins]
        pairs = Counter(map(sum, zip(half_points[::2], half_points[1::2], strict=False)))
        return [pairs[total] for total in range(5)]
