import os
import shutil

import pytest

from arena.play.registry import load_game
from tests.services import VARIABLE

OTHELLO = load_game("othello")
STOCKFISH = shutil.which("stockfish", path=f"{os.environ['PATH']}:/usr/games")
needs_stockfish = pytest.mark.skipif(not STOCKFISH and VARIABLE not in os.environ, reason="needs Stockfish")
