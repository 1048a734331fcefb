"""Spreading bits into an array. Done bit by bit, Vrhcáby's mask and view cost more than the rest of a step."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ...interpreter import in_python

_VECTOR = 16  # flags


def _set_flags(_: Any, flags: Any, first: Any, count: Any, bits: Any) -> Any:
    """Set `flags[first + i]` to bit i of `bits`, for each i below `count`, a constant. Bounds are not checked."""
    if not isinstance(count, types.IntegerLiteral):
        return None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = builder.gep(context.make_array(flags)(context, builder, arguments[0]).data, [arguments[1]])
        item, word = context.get_data_type(flags.dtype), arguments[3]
        for offset in range(0, count.literal_value, _VECTOR):
            offset = min(offset, count.literal_value - _VECTOR)  # the last vector overlaps the one before
            part = builder.trunc(builder.lshr(word, word.type(offset)), ir.IntType(_VECTOR))
            vector = builder.bitcast(part, ir.VectorType(ir.IntType(1), _VECTOR))
            vector = builder.zext(vector, ir.VectorType(item, _VECTOR))
            target = builder.bitcast(builder.gep(start, [word.type(offset)]), vector.type.as_pointer())
            builder.store(vector, target, align=1)

    assert count.literal_value >= _VECTOR
    return types.void(flags, types.intp, count, types.int64), emit


def _set_one_by_one(flags: Any, first: int, count: int, bits: int) -> None:
    flags[first : first + count] = [int(bits) >> index & 1 for index in range(count)]


set_flags = in_python(_set_one_by_one)(intrinsic(prefer_literal=True)(_set_flags))
