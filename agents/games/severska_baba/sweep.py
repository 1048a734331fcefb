"""Solves one turn for all stones at once: from the values of its endings, those of its starts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....envs.game import Game
from ....envs.jit import kernel, rule
from .graph import CHANCE, CHOICE, ENDING_NODES, MOST_SWEEPS, Graph, turn_of
from .stones import COUNTS, EFFECTS, IMPOSSIBLE, LANES, ONLY_DEFENCE, STONES, WORST

Values = NDArray[np.float32]

_RUN = LANES // COUNTS  # lanes that are solved together: with more, a component would not fit the processor's cache


class Sweep:
    """Each solve starts from the values of the last one, so a like turn takes few sweeps."""

    def __init__(self, game: Game) -> None:
        self._turn = turn = turn_of(game)
        self._values = _aligned(int(turn.graph.first_nodes[turn.needed]), LANES)
        self._operands = _aligned(turn.most_operands + 1, _RUN)

    def starts(self, endings: NDArray[Any], tolerance: float = 1e-6) -> Values:
        """Given values by (*ENDINGS, *STONES), return them by STONES, with the best play of both seats in between."""
        turn = self._turn
        self._values[:ENDING_NODES] = endings.reshape(ENDING_NODES, LANES)
        _sweep(turn.graph, turn.needed, self._values.ravel(), self._operands.ravel(), _RUN, np.float32(tolerance))
        by_withheld = self._values[turn.starts].reshape(*turn.starts.shape, *STONES[1:])[..., 0]
        return np.moveaxis(by_withheld, 1, -1)


def _aligned(rows: int, width: int) -> Values:
    """Return zeros whose rows begin on cache lines."""
    memory = np.zeros(rows * width + 16, np.float32)
    start = -memory.ctypes.data % 64 // memory.itemsize
    return memory[start : start + rows * width].reshape(rows, width)


@rule
def _at(row: int, lane: int) -> Any:
    """Index flat operands. Without a sign numba does not test for negative indexes, and LLVM can vectorise."""
    return np.uint64(row * _RUN + lane)


@kernel
def _sweep(graph: Graph, needed: int, values: Values, operands: Values, width: int, tolerance: np.float32) -> None:
    first_nodes, first_inputs, sources, effects, _, kinds, first_edges, targets, blocked, yielded, chances = graph
    best = len(operands) // _RUN - 1
    for component in range(ENDING_NODES, needed):
        first, size = np.int64(first_nodes[component]), np.int64(first_nodes[component + 1] - first_nodes[component])
        first_input = np.int64(first_inputs[component])
        inputs = np.int64(first_inputs[component + 1]) - first_input
        for run in range(COUNTS):
            for index in range(inputs):
                source, effect = sources[first_input + index] * COUNTS, effects[first_input + index]
                moved_to = EFFECTS[effect, run * _RUN]
                if effect >= ONLY_DEFENCE:
                    for lane in range(width):
                        moved_to = EFFECTS[effect, _at(run, lane)]
                        value = values[_at(source, max(moved_to, 0))]
                        operands[_at(index, lane)] = WORST if moved_to == IMPOSSIBLE else value
                elif moved_to == IMPOSSIBLE:
                    for lane in range(width):
                        operands[_at(index, lane)] = WORST
                else:
                    for lane in range(width):
                        operands[_at(index, lane)] = values[_at(source, moved_to + lane)]
            for index in range(size if size > 1 else 0):
                for lane in range(width):
                    operands[_at(inputs + index, lane)] = values[_at((first + index) * COUNTS + run, lane)]

            for _ in range(MOST_SWEEPS if size > 1 else 1):
                moved = np.int32(0)
                for index in range(size):
                    kind = kinds[first + index]
                    for lane in range(width):
                        operands[_at(best, lane)] = np.float32(0) if kind == CHANCE else WORST
                    for edge in range(first_edges[first + index], first_edges[first + index + 1]):
                        target, chance = targets[edge], chances[edge]
                        if kind == CHANCE:
                            for lane in range(width):
                                operands[_at(best, lane)] += chance * operands[_at(target, lane)]
                        elif kind == CHOICE:
                            for lane in range(width):
                                operands[_at(best, lane)] = max(operands[_at(best, lane)], operands[_at(target, lane)])
                        else:
                            block, give_in = blocked[edge], yielded[edge]
                            for lane in range(width):
                                answer = max(operands[_at(block, lane)], operands[_at(give_in, lane)])
                                value = min(operands[_at(target, lane)], answer)
                                operands[_at(best, lane)] = max(operands[_at(best, lane)], value)
                    for lane in range(width):
                        value = operands[_at(best, lane)]
                        moved = np.int32(moved | (abs(value - operands[_at(inputs + index, lane)]) > tolerance))
                        operands[_at(inputs + index, lane)] = value
                if not moved:
                    break

            for index in range(size):
                for lane in range(width):
                    values[_at((first + index) * COUNTS + run, lane)] = operands[_at(inputs + index, lane)]
