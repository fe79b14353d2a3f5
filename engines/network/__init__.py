"""The evaluation of `master`: a small neural network over tables of squares, whose shape is data and can evolve."""

from engines.network.inference import evaluate, score
from engines.network.inheritance import State
from engines.network.model import Network, shipped, shipped_search
from engines.searcher import scorer

__all__ = ["Network", "State", "evaluate", "score", "scorer", "shipped", "shipped_search"]
