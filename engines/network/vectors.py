"""Adds to numba a vector of 32 numbers that lives in registers, with `+`, `*` and `max`.

LLVM lowers it to whatever the processor has. Addresses are plain integers, in bytes. Nothing here is checked, and all
of it works only inside compiled code.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 32

_INT = ir.IntType(32)
_FAST = ("fast",)


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"Vector({element})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.element).get_value_type(), LANES))


BYTES, SHORTS, UNSIGNED_SHORTS = Vector(types.int8), Vector(types.int16), Vector(types.uint16)
INTS, FLOATS = Vector(types.int32), Vector(types.float32)


def _loader(kind: Vector) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(builder.inttoptr(arguments[0], context.get_value_type(kind).as_pointer()), align=1)

    return intrinsic(lambda typing, address: (kind(types.int64), emit))


def _converter(kind: Vector) -> Any:
    """Returns a function that widens a vector of integers to `kind`, or repeats a number in all its lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        [given], [value], wanted = signature.args, arguments, context.get_value_type(kind)
        if not isinstance(given, Vector):
            first = builder.insert_element(wanted(None), context.cast(builder, value, given, kind.element), _INT(0))
            return builder.shuffle_vector(first, first, ir.VectorType(_INT, LANES)(None))
        widen = builder.sitofp if kind == FLOATS else builder.sext if given.element.signed else builder.zext
        return widen(value, wanted)

    return intrinsic(lambda typing, value: (kind(value), emit))


def _define(function: Callable[..., Any], on_integers: Callable[..., Any], on_floats: Callable[..., Any]) -> None:
    """Makes a function of two numbers work on two vectors of the same kind, lane by lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return (on_floats if signature.return_type == FLOATS else on_integers)(builder, *arguments)

    lanewise = intrinsic(lambda typing, a, b: (a(a, b), emit))
    overload(function, jit_options={"forceinline": True})(
        lambda a, b: (lambda a, b: lanewise(a, b)) if isinstance(a, Vector) and a == b else None
    )


def _emit_store(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    address, vector = arguments
    builder.store(vector, builder.inttoptr(address, vector.type.as_pointer()), align=1)


def _emit_where_positive(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    tested, vector = arguments
    return builder.select(builder.fcmp_ordered(">", tested, tested.type(None)), vector, vector.type(None))


def _emit_total(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), arguments[0].type])
    reduce = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{LANES}f32")
    return builder.call(reduce, [ir.FloatType()(0), arguments[0]], fastmath=_FAST)


for _add in (operator.add, operator.iadd):
    _define(_add, lambda b, x, y: b.add(x, y), lambda b, x, y: b.fadd(x, y, flags=_FAST))
_define(operator.mul, lambda b, x, y: b.mul(x, y), lambda b, x, y: b.fmul(x, y, flags=_FAST))
_define(
    max,
    lambda b, x, y: b.select(b.icmp_signed(">", x, y), x, y),
    lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y),
)

load_bytes, load_unsigned_shorts, load_ints, load_floats = map(_loader, (BYTES, UNSIGNED_SHORTS, INTS, FLOATS))
as_shorts, as_ints, as_floats = map(_converter, (SHORTS, INTS, FLOATS))
store: Any = intrinsic(lambda typing, address, vector: (types.void(types.int64, vector), _emit_store))
where_positive: Any = intrinsic(lambda typing, tested, vector: (FLOATS(FLOATS, FLOATS), _emit_where_positive))
"""Returns `vector` with zeros in the lanes in which `tested` is not above zero."""
total: Any = intrinsic(lambda typing, vector: (types.float32(FLOATS), _emit_total))
