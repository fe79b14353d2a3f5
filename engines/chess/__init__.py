"""A chess search, and an evaluation that it can learn. Neither knows what anything is worth."""

from engines.chess.evaluation import Evaluation, Positions, State
from engines.chess.searcher import Line, Search

__all__ = ["Evaluation", "Line", "Positions", "Search", "State"]
