"""The few things that the loops need from LLVM and that numba has no words for.

A row of an output is a few dozen numbers. At that length, the set-up and the remainder of a loop that LLVM vectorises
by itself cost more than the rules do, so rows are copied a vector at a time, and the last overlaps the one before.
A masked store would be simpler, but takes AMD's processors as long as a whole step of Jednička.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _intrinsic

from ..interpreter import copied, in_python, read_as

_VECTOR_BYTES = 32
_FEWEST_LANES = 8  # reading a vector from numbers just written one by one stalls, which a short row cannot repay
_CACHE_LINE = 64
_INT = ir.IntType(32)

intrinsic: Callable[[Any], Any] = _intrinsic  # numba has no annotations


def _emit_copy(context: Any, builder: Any, signature: Any, arguments: Any, *, convert: Callable[..., Any]) -> None:
    """Emit `out[row] = convert(*sources)` for the arguments (out, row, width, *sources)."""
    typed = list(zip(signature.args, arguments, strict=True))
    row, width = (context.cast(builder, value, kind, types.intp) for kind, value in typed[1:3])

    def vector_at(kind: Any, array: Any, index: Any, lanes: int) -> Any:
        pointer = builder.gep(context.make_array(kind)(context, builder, array).data, [index])
        return builder.bitcast(pointer, ir.VectorType(context.get_data_type(kind.dtype), lanes).as_pointer())

    def copy(column: Any, lanes: int) -> None:
        loaded = [builder.load(vector_at(*source, column, lanes), align=1) for source in typed[3:]]
        target = vector_at(*typed[0], builder.add(builder.mul(row, width), column), lanes)
        builder.store(convert(builder, *loaded), target, align=1)

    def copy_by(lanes: int) -> None:
        size = width.type(lanes)
        with builder.if_else(builder.icmp_signed(">=", width, size)) as (fits, too_wide):
            with fits:
                last = builder.sub(width, size)
                with cgutils.for_range_slice(builder, width.type(0), last, size) as (column, _):
                    copy(column, lanes)
                copy(last, lanes)
            with too_wide:
                if lanes > _FEWEST_LANES:
                    copy_by(lanes // 2)
                else:
                    copy_singly(0)

    def copy_singly(column: int) -> None:
        with builder.if_then(builder.icmp_signed(">", width, width.type(column))):
            copy(width.type(column), 1)
            if column + 2 < _FEWEST_LANES:
                copy_singly(column + 1)

    copy_by(_VECTOR_BYTES // context.get_abi_sizeof(context.get_data_type(signature.args[0].dtype)))


def _call(builder: Any, name: str, *arguments: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
    builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _copy_row(out: Any, row: int, width: int, source: Any) -> None:
    out.reshape(-1)[int(row) * width :][:width] = source[:width]


def _scale_row(out: Any, row: int, width: int, numbers: Any, units: Any) -> None:
    _copy_row(out, row, width, numbers[:width].astype(units.dtype) / units[:width])


@in_python(_copy_row)
@intrinsic
def copy_row(_: Any, out: Any, row: Any, width: Any, source: Any) -> Any:
    """`out[row] = source[:width]`, for a contiguous `out` of that width and items of equal size."""
    assert out.layout == "C"
    return types.void(out, row, width, source), lambda *call: _emit_copy(*call, convert=lambda _, items: items)


@in_python(_scale_row)
@intrinsic
def scale_row(_: Any, out: Any, row: Any, width: Any, numbers: Any, units: Any) -> Any:
    """`out[row] = (numbers / units)[:width]`, from int32 to float32."""
    assert out.layout == "C"

    def divide(builder: Any, numbers: Any, units: Any) -> Any:
        return builder.fdiv(builder.sitofp(numbers, units.type), units)

    return types.void(out, row, width, numbers, units), lambda *call: _emit_copy(*call, convert=divide)


@in_python(copied)
@intrinsic
def on_stack(_: Any, record: Any) -> Any:
    """Copy a record to the stack, where the compiler can see that nothing else writes to it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        copy = cgutils.alloca_once(builder, context.get_data_type(record))
        copy.align = _VECTOR_BYTES
        cgutils.raw_memcpy(builder, copy, arguments[0], cgutils.intp_t(record.size), 1)
        return copy

    return record(record), emit


@in_python(lambda buffer, like: read_as(like, buffer))
@intrinsic
def record_in(_: Any, buffer: Any, like: Any) -> Any:
    """Read the start of a Python buffer as a record like another. A buffer is copied much faster than an array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(context.make_array(buffer)(context, builder, arguments[0]).data, arguments[1].type)

    return like(buffer, like), emit


@in_python(lambda record, records_on: None)
@intrinsic
def prefetch(_: Any, record: Any, records_on: Any) -> Any:
    """Start loading the record that lies so many further on in an array. Past the array's end this does nothing."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = builder.bitcast(arguments[0], cgutils.voidptr_t)
        start = builder.gep(start, [builder.mul(arguments[1], cgutils.intp_t(record.size))])
        for offset in range(0, record.size, _CACHE_LINE):
            line = builder.gep(start, [cgutils.intp_t(offset)])
            _call(builder, "llvm.prefetch.p0", line, _INT(0), _INT(3), _INT(1))

    return types.void(record, types.intp), emit


@in_python(lambda word: int(word).bit_count())
@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])
