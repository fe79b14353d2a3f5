"""The phases of a game, by which feedback groups the time used and the discs lost."""

PHASES = {"moves up to 24": 37, "moves 25 to 46": 15, "moves 47 to 60": 0}
"""The name of each phase, and the fewest empty squares that a position in it has."""


def phase_of(empties: int) -> str:
    return next(name for name, fewest in PHASES.items() if empties >= fewest)
