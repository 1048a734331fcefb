"""Moves that wait to be valued, so that a search can take all those of one turn together.

A match of 100,000 games has ten million of them. Most bytes of a state are 0 in every move, so only the others are
stored. A group's moves lie together in *blocks*, since reading them from all over the memory would take far longer.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from ..envs.engine.index import with_room
from ..envs.engine.model import BareStates
from ..envs.jit import Kernel

Integers = NDArray[np.int64]

_BLOCK_ROWS = 64
_BLOCKS_AT_ONCE = 2**8
_BLOCK = np.dtype([(name, np.int64) for name in ("group", "start", "width", "rows")])
_HEAD = 16  # the bytes of the game and the move, which come before those of the state


class Moves(NamedTuple):
    games: Integers
    states: BareStates
    moves: Integers  # an action, or a hand where dice are due


class Backlog:
    def __init__(self, dtype: np.dtype[np.void]) -> None:
        self._dtype, self._bytes, self._blocks = dtype, np.empty(0, np.uint8), np.empty(0, _BLOCK)
        self._columns = np.empty(0, np.uint32)  # the bytes that are stored. An older block has only the first of them.
        self._latest = np.empty(0, np.int64)  # by group: 1 + its last block, or 0
        self.size = self._block_count = 0

    def __len__(self) -> int:
        return int(self._blocks["rows"][: self._block_count].sum())

    def add(self, moves: Moves, groups: Integers) -> None:
        if not len(groups):
            return
        heads = np.column_stack([moves.games, moves.moves + 1])
        words = moves.states.view(np.uint32).reshape(len(groups), -1)
        used = np.zeros(_HEAD + self._dtype.itemsize, np.uint8)
        _MARK(heads, words, used[:_HEAD].view(np.int64), used[_HEAD:].view(np.uint32))
        used[self._columns] = 0
        self._columns = np.append(self._columns, np.flatnonzero(used).astype(np.uint32))

        new_blocks = min(len(groups), len(with_room(self._latest, groups.max() + 1))) + len(groups) // _BLOCK_ROWS
        with_room(self._blocks, self._block_count + new_blocks)
        with_room(self._bytes, self.size + new_blocks * _BLOCK_ROWS * len(self._columns))
        memory = self._columns, self._latest, self._blocks, self._block_count, self._bytes, self.size
        self._block_count, self.size = _PACK(heads.view(np.uint8), words.view(np.uint8), groups, *memory)

    def emptied(self) -> Iterator[Moves]:
        """Yield the moves of one group at a time, in the order in which they came."""
        blocks = self._blocks[: self._block_count]
        blocks = blocks.take(np.argsort(blocks["group"], kind="stable"))
        self._latest[:] = self.size = self._block_count = 0
        for own in np.split(blocks, np.flatnonzero(np.diff(blocks["group"])) + 1):
            for first in range(0, len(own), _BLOCKS_AT_ONCE):
                yield self._unpacked(own[first : first + _BLOCKS_AT_ONCE])

    def _unpacked(self, blocks: NDArray[np.void]) -> Moves:
        heads, states = (np.zeros((blocks["rows"].sum(), width), np.uint8) for width in (_HEAD, self._dtype.itemsize))
        _UNPACK(self._columns, blocks, self._bytes, heads, states)
        games, moves = heads.view(np.int64).T
        return Moves(games.copy(), states.reshape(-1).view(self._dtype), moves - 1)


def _mark(heads: Any, words: Any, used_heads: Any, used_words: Any) -> None:
    for row in range(len(heads)):
        used_heads[0] |= heads[row, 0]
        used_heads[1] |= heads[row, 1]
        for column in range(len(used_words)):
            used_words[column] |= words[row, column]


def _pack(
    heads: Any, states: Any, groups: Integers, columns: Any, latest: Any, blocks: Any, count: int, out: Any, size: int
) -> tuple[int, int]:
    """Return the new number of blocks, and of bytes."""
    for row, group in enumerate(groups):
        block = blocks[latest[group] - 1]
        if not latest[group] or block.rows == _BLOCK_ROWS or block.width < len(columns):
            block = blocks[count]
            block.group, block.start, block.width, block.rows = group, size, len(columns), 0
            count, size = count + 1, size + _BLOCK_ROWS * len(columns)
            latest[group] = count
        start = block.start + block.rows * block.width
        block.rows += 1
        for index, column in enumerate(columns):
            out[uint64(start + index)] = heads[row, column] if column < _HEAD else states[row, uint64(column - _HEAD)]
    return count, size


def _unpack(columns: Any, blocks: Any, packed: Any, heads: Any, states: Any) -> None:
    first = 0
    for block in blocks:
        start, width, rows = block.start, block.width, block.rows
        for index, column in enumerate(columns[:width]):
            out = heads[first:, column] if column < _HEAD else states[first:, column - _HEAD]
            for row in range(rows):
                out[row] = packed[uint64(start + row * width + index)]
        first += rows


_MARK = Kernel(_mark, "the match", _nrt=False)
_PACK = Kernel(_pack, "the match", _nrt=False)
_UNPACK = Kernel(_unpack, "the match", _nrt=False)
