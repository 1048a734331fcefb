"""A rollout's inputs and masks as compressed sparse rows. In Macháček some 7 of a view's 125 features are not 0."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy import float32, uint64
from numpy.typing import NDArray

from ....agents.learned.encoders import ObservationEncoder, Staircases
from ....agents.learned.network import Floats32
from ....envs.intrinsics import count_bits, nonzero_bits
from ....envs.jit import Kernel, rule

Rows = NDArray[np.int64]

_ROUNDING = float32(1e-5)  # of a ramp


class SparseRows(NamedTuple):
    """A row is made of parts. Part p of row r has the entries from `starts[r * parts + p]` on."""

    parts: int
    offsets: NDArray[np.uint64]  # the first column of each part
    starts: NDArray[np.uint32]
    columns: NDArray[np.uint32]
    values: Floats32  # (1, entries), so that a tile can be loaded from it

    @staticmethod
    def empty(rows: int, *widths: int) -> "SparseRows":
        most = rows * sum(widths) + 2  # memory that is never written is never taken
        offsets, starts = np.cumsum([0, *widths[:-1]], dtype=np.uint64), np.zeros(rows * len(widths) + 1, np.uint32)
        return SparseRows(len(widths), offsets, starts, np.empty(most, np.uint32), np.empty((1, most), np.float32))

    def put(
        self, first: int, parts: Sequence[NDArray[Any]], scales: Floats32 | None = None, ramps: Staircases | None = None
    ) -> None:
        """Set the rows from `first` on to these matrices times `scales`, side by side. Later rows are lost."""
        _PUT(self, first, tuple(map(np.ascontiguousarray, parts)), scales, ramps)


class SparseInputs:
    """An encoder's outputs for some views side by side, less `origin`, which is what it makes of all zeros.

    Only the first view has ramps. An entry for one of the `stacked` ramps also stands for the input before it, and so
    for all ramps below. A feature then needs two entries at most, however many ramps it has climbed.
    """

    def __init__(self, encoder: ObservationEncoder, features: int, rows: int, views: int = 1) -> None:
        ramps = encoder.staircases
        plain = encoder.size - int(ramps.counts.sum())
        self.encoder, self.widths = encoder, [encoder.size, *[plain] * (views - 1)]
        self.rows = SparseRows.empty(rows, *self.widths)
        at_zero, at_one = encoder(np.array([[0] * features, [1] * features], np.float32))
        self.origin = np.concatenate([at_zero[:width] for width in self.widths])
        self._scales = (at_one - at_zero)[:plain] if plain == features else None  # one-hot flags need the encoder
        self._ramps = ramps if plain == features < encoder.size else None
        staircases = zip(ramps.firsts.flat, ramps.counts.flat, strict=True) if self._ramps else ()
        self.stacked = np.array([first + ramp for first, count in staircases for ramp in range(1, count)], np.int64)

    def put(self, first: int, views: Sequence[Floats32]) -> None:
        """Set the rows from `first` on to these observations."""
        if self._scales is None:
            pairs = zip(views, self.widths, strict=True)
            views = [self.encoder(view)[:, :width] - self.origin[:width] for view, width in pairs]
        self.rows.put(first, views, self._scales, self._ramps)


@rule
def entries(rows: SparseRows, row: int, parts: int) -> range:
    """Return the numbers of the entries in a row's first parts."""
    first = row * rows.parts
    return range(uint64(rows.starts[uint64(first)]), uint64(rows.starts[uint64(first + parts)]))


def _put(
    rows: SparseRows, first: int, parts: tuple[NDArray[Any], ...], scales: Floats32 | None, ramps: Staircases | None
) -> None:
    index = uint64(first * len(parts))
    end = uint64(rows.starts[index])
    for row in range(uint64(len(parts[0]))):
        for part in range(len(parts)):
            matrix, offset = parts[part], rows.offsets[part]
            for start in range(uint64(0), uint64(matrix.shape[1]), uint64(64)):
                bits = nonzero_bits(matrix, row, start)  # a branch for each 0 could not be predicted
                while bits:
                    column = start + uint64(count_bits(~bits & (bits - uint64(1))))  # of the lowest
                    value = float32(matrix[row, column])
                    end = _add(rows, end, offset + column, value if scales is None else value * scales[column], True)
                    if ramps is not None and part == 0:
                        end = _add_ramps(rows, end, offset, ramps, column, value)
                    bits &= bits - uint64(1)
            index += uint64(1)
            rows.starts[index] = end


_PUT = Kernel(_put, _nrt=False)


@rule
def _add_ramps(
    rows: SparseRows, end: uint64, offset: uint64, ramps: Staircases, feature: uint64, value: float32
) -> Any:
    side = uint64(value < 0)
    climbed = min(value * ramps.slopes[feature, side], float32(ramps.counts[feature, side]))
    whole = np.floor(climbed + _ROUNDING)
    column, rest = offset + uint64(ramps.firsts[feature, side]) + uint64(np.int32(whole)), climbed - whole
    end = _add(rows, end, column - uint64(1), float32(1) - rest, whole > 0)
    return _add(rows, end, column, rest, rest > _ROUNDING)


@rule
def _add(rows: SparseRows, end: uint64, column: uint64, value: float32, counts: bool) -> uint64:
    """Write an entry, and return the new end. One that does not count is written over, which saves a branch."""
    rows.columns[end], rows.values[0, end] = column, value
    return end + uint64(counts)
