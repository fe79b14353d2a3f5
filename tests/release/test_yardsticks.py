"""Players of fixed strength make exactly the moves that they made in release 1.

Stored scores and ratings were measured against them. A stronger or weaker player needs a new name.
"""

import pytest

from tests.release import yardsticks
from tests.release.support import recorded

RECORDED = recorded("yardsticks.json")
SLOW_PAIRINGS = [pytest.param(pairing, marks=pytest.mark.slow) for pairing in yardsticks.SLOW_PAIRINGS]


@pytest.mark.parametrize("pairing", [*yardsticks.QUICK_PAIRINGS, *SLOW_PAIRINGS])
def test_the_same_moves_are_played(pairing):
    assert yardsticks.moves_of(pairing) == RECORDED[pairing]


@pytest.mark.parametrize("case", ["the defaults", pytest.param("seed 7, on 6x6, 4 plies", marks=pytest.mark.slow)])
def test_a_seed_gives_the_same_openings(case):
    assert yardsticks.openings_of(case) == RECORDED["openings"][case]
