"""Players of fixed strength make exactly the moves that they made when they were released.

Stored scores and ratings were measured against them. A stronger or weaker player needs a new name.
"""

import pytest

from tests.release import yardsticks
from tests.release.support import recorded

RECORDED = recorded("yardsticks.json").values()


def cases(names, quick):
    return [pytest.param(name, marks=() if name in quick else pytest.mark.slow) for name in names]


@pytest.mark.parametrize("pairing", cases(yardsticks.PAIRINGS, yardsticks.QUICK_PAIRINGS))
def test_the_same_moves_are_played(pairing):
    first, *later = (release[pairing] for release in RECORDED if pairing in release)
    assert yardsticks.moves_of(pairing) == first
    assert all(moves == first for moves in later)


@pytest.mark.parametrize("case", cases(yardsticks.OPENING_CASES, ["the defaults"]))
def test_a_seed_gives_the_same_openings(case):
    first, *later = (release["openings"][case] for release in RECORDED if case in release["openings"])
    assert yardsticks.openings_of(case) == first
    assert all(openings == first for openings in later)
