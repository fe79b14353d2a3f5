"""Circles along a sunflower spiral, each grown until it touches something."""

import numpy as np

N = 26


# EVOLVE-BLOCK-START
def construct_packing():
    reach = 0.45  # tune 0.2..0.5: of the spiral
    turn = 2.4  # tune 0.5..3.1: radians from one circle to the next
    steps = np.arange(N)
    distances = reach * np.sqrt((steps + 0.5) / N)
    centres = 0.5 + distances[:, None] * np.column_stack([np.cos(turn * steps), np.sin(turn * steps)])
    gaps = np.linalg.norm(centres[:, None] - centres, axis=2) + 2 * np.eye(N)
    walls = np.minimum(centres, 1 - centres).min(axis=1)
    radii = np.minimum(walls, gaps.min(axis=1) / 2)
    for circle in steps:
        radii[circle] = min(walls[circle], (gaps[circle] - radii).min())
    return centres, radii


# EVOLVE-BLOCK-END


def run_packing():
    centres, radii = construct_packing()
    return centres, radii, float(np.sum(radii))
