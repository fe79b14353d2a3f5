"""Work of numba's that a fork server does once, so that no candidate does it again. The code compiled is the same."""

import operator
from typing import Any

from numba import njit, types

from othello.bitboard import count, legal_moves, lowest, play
from othello.features import CORNERS, around, odd_quadrants, stable

_OPERATORS = {function for function in vars(operator).values() if callable(function)}
_SCALARS = (types.Number, types.Boolean)


def warm_up() -> None:
    """numba's first compilation loads all its tables, and the first use of an operator or a kernel loads more."""
    _remember_operators()

    def sample(me: int, opp: int, depth: int, bound: float) -> float:
        theirs, mine = play(me, opp, lowest(legal_moves(me, opp)))
        mine ^= around(stable(me) & CORNERS) | ~odd_quadrants(theirs)
        whole, part = count(mine) - depth, count(theirs) / 64
        if not mine or depth == 0 or whole > depth or part < bound:
            part += whole * whole * (1 - part) - part * (whole < depth)
        return max(min(whole, 1), -whole) + max(min(part, 1.0), -part)

    njit("float64(uint64, uint64, int64, float64)")(sample)


def _remember_operators() -> None:
    """Type each operator once for given scalars.

    numba tries a score of templates, those for arrays among them, at every use and in every round of inference. An
    operator that a program overloads becomes another `function`, so nothing remembered hides the overload.
    """
    resolve, known = types.Function.get_call_type, dict[tuple[Any, ...], Any]()

    def get_call_type(function: Any, context: Any, args: Any, kws: Any) -> Any:
        if kws or not all(isinstance(arg, _SCALARS) for arg in args) or function.typing_key not in _OPERATORS:
            return resolve(function, context, args, kws)
        signature = known.get(key := (function, context, *args))
        # An `@overload` has its own key, and its code depends on the caller's options, such as `fastmath`.
        if signature is None or function.get_impl_key(signature) is not function.typing_key:
            signature = known[key] = resolve(function, context, args, kws)
        return signature

    types.Function.get_call_type = get_call_type
