"""Selectors choose the programs that get children. Their state is in memory, and is rebuilt from stored results.

The selectors here only ever compare scores, or their differences, so they behave alike on negative, tiny and huge ones.
"""

from evolve.search.selection.adaptive import Adaptive
from evolve.search.selection.base import ProgramDatabase, Sample
from evolve.search.selection.beam import Beam
from evolve.search.selection.front import Pareto
from evolve.search.selection.independent import INDEPENDENT, Independent
from evolve.search.selection.islands import Archipelago, Islands, MapElites
from evolve.search.selection.top import BestOfN, TopK

SELECTORS: dict[str, type[ProgramDatabase]] = {
    "topk": TopK,
    "best_of_n": BestOfN,
    "beam": Beam,
    "islands": Islands,
    "map_elites": MapElites,
    "adaptive": Adaptive,
    "pareto": Pareto,
    INDEPENDENT: Independent,
}

__all__ = ["INDEPENDENT", "SELECTORS", "Adaptive", "Archipelago", "ProgramDatabase", "Sample"]
