"""Fixed arithmetic on rows of eight floats, compiled to straight-line vector code: eight turns of Vrhcáby at once.

LLVM does not vectorise loops this short, longer rows overflow the fastest cache, and reading row numbers from a table
takes as long as the arithmetic. LLVM splits the vectors into whatever the processor has.
"""

from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

LANES = 8
MAXIMUM, MEAN, SUM, PRODUCT = range(4)

Rows = NDArray[np.float64]
Instruction = tuple[int, int, Iterable[Any]]  # the row to set, the operation, and the rows that it combines

_ROW_BYTES = 8 * LANES
_STEPS_A_FENCE = 64  # stops the optimiser from holding every row in a register, which it would then spill


def new_rows(count: int) -> Rows:
    """Return zeros of the shape (count, LANES), each row on one cache line."""
    memory = np.zeros((count + 1) * LANES)
    start = -memory.ctypes.data % _ROW_BYTES // memory.itemsize
    return memory[start : start + count * LANES].reshape(count, LANES)


def program(steps: Iterable[Instruction]) -> Callable[[Rows], None]:
    """Return a function for compiled code that takes these steps in order. It does not check the row numbers."""
    listed = tuple((int(row), operation, tuple(map(int, sources))) for row, operation, sources in steps)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.DoubleType(), LANES)
        memory = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        rows = builder.bitcast(memory, vector.as_pointer())
        combine = {
            MAXIMUM: lambda a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b),
            MEAN: builder.fadd,
            SUM: builder.fadd,
            PRODUCT: builder.fmul,
        }

        def address(row: int) -> Any:
            return builder.gep(rows, [ir.IntType(32)(row)])

        for number, (row, operation, sources) in enumerate(listed):
            result = reduce(combine[operation], [builder.load(address(source), align=8) for source in sources])
            if operation == MEAN:
                result = builder.fmul(result, vector([1 / len(sources)] * LANES))
            builder.store(result, address(row), align=8)
            if number % _STEPS_A_FENCE == 0:
                builder.fence("acq_rel", "singlethread")

    function: Any = intrinsic(lambda _, rows: (types.void(rows), emit))
    function.py_func = emit  # so that a kernel's fingerprint covers the steps
    return function  # type: ignore[no-any-return]
