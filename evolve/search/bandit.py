"""Shifts the random draws behind a child towards the choices whose children beat their parents."""

import random
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

_MEMORY = 0.99
"""Evidence fades by this factor, halving in about 70 children: what helped early in a run need not help late."""
_PRIOR_WINS = 1.5
_FLOOR = 0.2


@dataclass
class Record:
    wins: float = 0
    tries: float = 0


class Bandit:
    """A choice's weight is multiplied by its wins over the wins that an average choice would have had.

    Both counts start from a small prior, and no choice falls below a fifth of its weight. A win is a comparison,
    so the scale of scores does not matter.
    """

    def __init__(self, learning: bool = True) -> None:
        self._learning = learning
        self._records: dict[str, dict[str, Record]] = defaultdict(lambda: defaultdict(Record))

    def update(self, draws: Mapping[str, str], won: bool) -> None:
        """Records whether the child that was made with these draws beat its parent."""
        if not self._learning:
            return
        for kind, choice in draws.items():
            for record in self._records[kind].values():
                record.wins *= _MEMORY
                record.tries *= _MEMORY
            self._records[kind][choice].wins += won
            self._records[kind][choice].tries += 1

    def weights(self, kind: str, priors: Mapping[str, float]) -> dict[str, float]:
        """Returns the weight of each choice of this kind: its prior, scaled by its record."""
        known = self._records[kind]
        if len(known) > 4 * len(priors) + 16:  # choices that are no longer offered must not pile up
            for forgotten in known.keys() - priors.keys():
                del known[forgotten]
        records = {choice: known.get(choice) or Record() for choice in priors}
        rate = sum(r.wins for r in records.values()) / (sum(r.tries for r in records.values()) or 1)
        return {
            choice: priors[choice] * max((r.wins + _PRIOR_WINS) / (rate * r.tries + _PRIOR_WINS), _FLOOR)
            for choice, r in records.items()
        }

    def draw(self, kind: str, priors: Mapping[str, float], rng: random.Random) -> str:
        weights = self.weights(kind, priors)
        return rng.choices(list(weights), list(weights.values()))[0]
