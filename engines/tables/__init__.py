"""Learned tables over any groups of squares, for programs of the task `othello`. Nothing here knows what is good.

The groups are data, so a program that changes them compiles nothing. This package must not import the evaluation of
`master`, since evolved programs may use it.
"""

from engines.clock import allow
from engines.native import Pointer
from engines.searcher import Style, TreeSearch, scorer
from engines.tables.kernels import evaluate, score
from engines.tables.model import State, Tables

__all__ = ["Pointer", "State", "Style", "Tables", "TreeSearch", "allow", "evaluate", "score", "scorer"]
