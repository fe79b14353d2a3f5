"""Makes the labelled positions that evaluations are compared on: `python -m arena.games.othello.labelling PROGRAM.py`.

The program is one with a network that `arena train` wrote. Only its weights are read, and they play deep games. The
labels favour that network and its descendants by several percent, so train it with a seed that no run will use.
"""

import sys
from pathlib import Path

import numpy as np

from arena.games.othello.accuracy import LABELS_FILE
from engines.network import Network, score
from engines.searcher import Style, TreeSearch
from engines.self_play import play_games
from evolve import state

GAMES, DEPTH, SOLVED, CONFIDENCE = 2600, 9.5, 18, 1.25
HINDSIGHT = 0.9
"""The labels lean on how the games went on, so that they favour their own network's mistakes little."""
FEWEST_EMPTIES, MOST_EMPTIES = 12, 50
"""A search asks its evaluation about few positions outside this range."""


def main(program: Path) -> None:
    network = Network.of(state.load(program))
    search = TreeSearch(score, network.weights, Style(CONFIDENCE, standing_plies=3), megabytes=8)
    positions = play_games(search, GAMES, DEPTH, SOLVED, 0, HINDSIGHT, selective=True)
    empties = 64 - np.bitwise_count(positions["me"] | positions["opp"])
    kept = positions[(empties >= FEWEST_EMPTIES) & (empties <= MOST_EMPTIES)]
    boards = np.stack([kept["me"], kept["opp"]])
    np.savez_compressed(LABELS_FILE, boards=boards, margins=kept["margin"].astype(np.float16))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
