"""Move generation as LLVM vector code: each of four 64-bit lanes follows one line through a square.

LLVM lowers `<4 x i64>` to whatever the processor has, so the same code runs without AVX2, only slower.
These intrinsics work only inside compiled code; `othello.bitboard` wraps them for everyone else.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

from othello.cache import settle_cache_folder

settle_cache_folder()  # before any kernel is defined

F = TypeVar("F", bound=Callable[..., Any])

_WORD = ir.IntType(64)
_LANES = ir.VectorType(_WORD, 4)
_STEPS = (1, 8, 7, 9)  # along a row, a column and both diagonals
_INNER = 0x7E7E7E7E7E7E7E7E  # a run that changes column cannot hold the a or h file, so it never wraps
_UNWRAPPED = ir.Constant(_LANES, [_INNER, -1, _INNER, _INNER])
_STEP = ir.Constant(_LANES, list(_STEPS))
_DOUBLE_STEP = ir.Constant(_LANES, [2 * step for step in _STEPS])
_ZERO = ir.Constant(_LANES, None)


def kernel(signature: Any) -> Callable[[F], F]:
    """Compile a function at import, cached on disk.

    The fixed signature keeps Python integers unsigned, and leaves nothing to compile or cache inside a sandbox.
    """
    return cast(Callable[[F], F], njit(signature, cache=True))


def _words(count: int, emit: Callable[..., Any], returns: Any = types.uint64) -> Any:
    """Returns the signature and code generator of an intrinsic over `count` unsigned words."""
    return returns(*[types.uint64] * count), lambda context, builder, signature, args: emit(builder, *args)


def _spread(b: Any, word: Any) -> Any:
    first = b.insert_element(_ZERO, word, ir.IntType(32)(0))
    return b.shuffle_vector(first, first, ir.Constant(ir.VectorType(ir.IntType(32), 4), None))


def _merge(b: Any, lanes: Any) -> Any:
    reduce = b.module.declare_intrinsic("llvm.vector.reduce.or.v4i64", fnty=ir.FunctionType(_WORD, [_LANES]))
    return b.call(reduce, [lanes])


def _runs(b: Any, shift: Any, origin: Any, opp: Any) -> Any:
    """Emits the unbroken runs of `opp` that start next to `origin`: up to six discs, reached as 1 + 1 + 2 + 2."""
    pairs = b.and_(opp, shift(opp, _STEP))
    run = b.and_(opp, shift(origin, _STEP))
    for over, step in ((opp, _STEP), (pairs, _DOUBLE_STEP), (pairs, _DOUBLE_STEP)):
        run = b.or_(run, b.and_(over, shift(run, step)))
    return run


def _emit_moves(b: Any, me: Any, opp: Any) -> Any:
    mine, theirs = _spread(b, me), b.and_(_spread(b, opp), _UNWRAPPED)
    ends = [shift(_runs(b, shift, mine, theirs), _STEP) for shift in (b.shl, b.lshr)]
    return b.and_(_merge(b, b.or_(*ends)), b.not_(b.or_(me, opp)))


def _emit_flips(b: Any, me: Any, opp: Any, move: Any) -> Any:
    mine, theirs, origin = _spread(b, me), b.and_(_spread(b, opp), _UNWRAPPED), _spread(b, move)
    closed = []
    for shift in (b.shl, b.lshr):
        run = _runs(b, shift, origin, theirs)
        closed.append(b.select(b.icmp_unsigned("!=", b.and_(shift(run, _STEP), mine), _ZERO), run, _ZERO))
    return _merge(b, b.or_(*closed))


vector_moves: Any = intrinsic(lambda typing, me, opp: _words(2, _emit_moves))
vector_flips: Any = intrinsic(lambda typing, me, opp, move: _words(3, _emit_flips))
popcount: Any = intrinsic(lambda typing, word: _words(1, lambda b, bits: b.ctpop(bits), types.int64))
