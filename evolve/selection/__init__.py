"""Which programs get children. Selection lives in memory, and is rebuilt by replaying stored results.

The selectors here only ever compare scores, so they behave alike on negative, tiny and huge ones.
"""

from evolve.selection.base import ProgramDatabase, Sample
from evolve.selection.beam import Beam
from evolve.selection.independent import INDEPENDENT, Independent
from evolve.selection.islands import Archipelago, Islands, MapElites
from evolve.selection.top import BestOfN, TopK

SELECTORS: dict[str, type[ProgramDatabase]] = {
    "topk": TopK,
    "best_of_n": BestOfN,
    "beam": Beam,
    "islands": Islands,
    "map_elites": MapElites,
    INDEPENDENT: Independent,
}

__all__ = ["INDEPENDENT", "SELECTORS", "Archipelago", "ProgramDatabase", "Sample"]
