"""Adds to numba what a fast recursive search needs: bare pointers, stack arrays, calls by address, and a clock.

An array argument costs seven words and a reference count at every call, and a pointer one word. Nothing here is
checked, and all of it works only inside compiled code.
"""

import math
import time
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
import numpy.typing as npt
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

F = TypeVar("F", bound=Callable[..., Any])
Pointer: TypeAlias = Any
Array = npt.NDArray[Any]

WORDS, SHORTS = types.CPointer(types.int64), types.CPointer(types.int16)

_INT, _WORD = ir.IntType(32), ir.IntType(64)
_CACHE_LINE, _HUGE_PAGE = 64, 1 << 21


def helper(function: F) -> F:
    """Marks a function to be inlined in compiled code. It is compiled only with its callers, so it loads for free."""
    return cast(
        F, njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy", forceinline=True)(function)
    )


def aligned_zeros(shape: tuple[int, ...], dtype: npt.DTypeLike) -> Array:
    """Returns an array of zeros that begins at a cache line, or at a huge page if it is large enough to get them."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    alignment = _HUGE_PAGE if size >= _HUGE_PAGE else _CACHE_LINE
    block = np.zeros(size + 2 * alignment, np.uint8)
    return block[-block.ctypes.data % alignment :][:size].view(dtype).reshape(shape)


def _pointer_from_address(kind: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(kind))

    return intrinsic(lambda typing, address: (kind(types.int64), emit))


def stack_array(kind: Any, size: int) -> Any:
    """Returns a function that gives a pointer to `size` items, not zeroed, in its caller's frame."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        with builder.goto_entry_block():
            return builder.alloca(context.get_value_type(kind.dtype), size)

    return intrinsic(lambda typing: (kind(), emit))


def caller(signature: Any) -> Any:
    """Returns a function `call(address, (arguments...))` that calls a `cfunc` of this signature."""

    def emit(context: Any, builder: Any, given: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(
            context.get_value_type(signature.return_type), map(context.get_value_type, signature.args)
        )
        values = zip(cgutils.unpack_tuple(builder, arguments[1]), given.args[1], signature.args, strict=True)
        return builder.call(
            builder.inttoptr(arguments[0], kind.as_pointer()), [context.cast(builder, *v) for v in values]
        )

    return intrinsic(lambda typing, address, arguments: (signature.return_type(types.int64, arguments), emit))


def _emit_clock(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    now = cgutils.alloca_once(builder, _WORD, 2)
    read = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_INT, [_INT, now.type]), "clock_gettime")
    builder.call(read, [_INT(time.CLOCK_THREAD_CPUTIME_ID), now])
    return builder.add(builder.mul(builder.load(now), _WORD(10**9)), builder.load(builder.gep(now, [_INT(1)])))


def _emit_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.ptrtoint(arguments[0], _WORD)


def _emit_prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
    fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(fetch, [builder.inttoptr(arguments[0], cgutils.voidptr_t), _INT(0), _INT(3), _INT(1)])


address_of: Any = intrinsic(lambda typing, pointer: (types.int64(pointer), _emit_address))
prefetch: Any = intrinsic(lambda typing, address: (types.void(types.int64), _emit_prefetch))
"""Asks the processor to bring an address into its cache, without waiting for it."""
words_at: Any = _pointer_from_address(WORDS)
shorts_at: Any = _pointer_from_address(SHORTS)
thread_time_ns: Any = intrinsic(lambda typing: (types.int64(), _emit_clock))
