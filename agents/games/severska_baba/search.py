"""Solves a turn on demand: from the values of its endings, those of any positions in it.

One position leads to a small part of all dice and stones, so a depth-first search solves only the components and lanes
that it needs. A transposition table keeps what it found. That only saves time: no value depends on what is in it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....envs.engine.machine import States
from ....envs.engine.threads import in_parallel
from ....envs.game import Game
from ....envs.jit import kernel, rule
from .graph import CHANCE, CHOICE, ENDING_NODES, MOST_SWEEPS, Graph, turn_of
from .positions import ENDINGS, PROPHECY, keys_of
from .stones import COUNTS, EFFECTS, IMPOSSIBLE, LANES, WORST, stones_of

Values = NDArray[np.float32]
Numbers = NDArray[np.int64]

TOLERANCE = np.float32(5e-7)

_MOST_SLOTS, _SLOTS_A_TURN = 2**24, 2**18  # of 8 bytes
_DEEPEST = 128  # components on one path through a turn
_ROWS_AT_ONCE = 2048  # about a second at worst
_NODES_A_POINT = ENDINGS[1] * COUNTS


class Search:
    """`endings` holds values to the player on turn by (standing, points still needed, duel, *STONES).

    A standing is whatever else the values depend on, such as the rival's total. A need of 0 is a win.
    """

    def __init__(self, game: Game, endings: NDArray[Any]) -> None:
        self._turn, self._groups_last = turn_of(game), game.settings.groups_last
        standings, self._needs = endings.shape[:2]
        self._endings = np.ascontiguousarray(endings, np.float32).reshape(standings * self._needs, -1)
        slots = min(_MOST_SLOTS, len(self._endings) * _SLOTS_A_TURN)
        self._memory = np.zeros(slots + len(self._turn.keys), np.uint64)

    def values(self, states: States, standings: Numbers, needs: Numbers) -> Values:
        """Value states for two in the phases PREPARE and DICE. `needs` leaves out the points of the turn."""
        rival_attack, lanes = np.divmod(stones_of(states, "withheld_next"), LANES)
        nodes = self._turn.find(keys_of(states, rival_attack, self._groups_last))
        turns = np.ravel_multi_index((standings, needs), (len(self._endings) // self._needs, self._needs))
        order = np.argsort(turns * LANES + lanes)  # like positions follow each other, and find their values at hand
        questions, values = np.column_stack([turns, needs, nodes, lanes])[order], np.empty(len(states), np.float32)

        def answer(start: int, stop: int) -> None:
            operands = np.empty(_DEEPEST * self._turn.most_operands, np.float32)
            for first in range(start, stop, _ROWS_AT_ONCE):
                rows = slice(first, min(first + _ROWS_AT_ONCE, stop))
                _search(self._turn.graph, self._endings, self._memory, questions[rows], operands, values[rows])

        in_parallel(answer, len(states), smallest=256, uneven=True)
        return values[np.argsort(order)]


@rule
def _tag(turn: int, lane: int) -> Any:
    return np.uint64(turn * LANES + lane + 1)


@rule
def _first_slot(tag: Any, slots: int) -> Any:
    """The nodes of one turn and lane lie side by side from here. A slot is one word, so threads can share them."""
    return (tag * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)) * np.uint64(slots) >> np.uint64(32)


@kernel
def _search(
    graph: Graph, endings: Values, memory: NDArray[np.uint64], questions: Numbers, operands: Values, values: Values
) -> None:
    first_nodes, first_inputs, sources, effects, components, kinds, first_edges, targets, blocked, yielded, chances = (
        graph
    )
    slots, half = len(memory) - len(kinds), np.uint64(32)
    path = np.empty((_DEEPEST, 4), np.int64)  # the node that is wanted, its lane, its next input and its first operand
    for row in range(len(questions)):
        turn, need, node, lane = questions[row, 0], questions[row, 1], questions[row, 2], questions[row, 3]
        depth, base, wanted, own_lane, cursor, begin, end = 0, 0, 0, 0, 0, 0, 1  # the question is the only input
        while True:
            tag = _tag(turn, lane)
            if lane == IMPOSSIBLE:
                value = WORST
            elif node < ENDING_NODES:
                points = need if node // _NODES_A_POINT == PROPHECY else min(node // _NODES_A_POINT, need)
                value = endings[turn - points, node % _NODES_A_POINT * LANES + lane]
            else:
                entry = memory[_first_slot(tag, slots) + np.uint64(node)]
                value = np.uint32(entry).view(np.float32)
                if entry >> half != tag:
                    path[depth, 0], path[depth, 1], path[depth, 2], path[depth, 3] = wanted, own_lane, cursor, base
                    depth, base, wanted, own_lane = depth + 1, base + end - begin, node, lane
                    begin, end = np.int64(first_inputs[components[node]]), np.int64(first_inputs[components[node] + 1])
                    cursor, node, lane = begin, np.int64(sources[begin]), np.int64(EFFECTS[effects[begin], own_lane])
                    continue

            while depth:
                operands[np.uint64(base + cursor - begin)] = value
                cursor += 1
                if cursor < end:
                    break
                first = np.int64(first_nodes[components[wanted]])
                size, own = np.int64(first_nodes[components[wanted] + 1]) - first, base + end - begin
                for index in range(size):
                    operands[np.uint64(own + index)] = operands[np.uint64(base)]
                for _ in range(MOST_SWEEPS if size > 1 else 1):
                    moved = False
                    for index in range(size):
                        at, start = np.uint64(first + index), np.uint64(base)
                        edges = range(np.uint64(first_edges[at]), np.uint64(first_edges[at + np.uint64(1)]))
                        best = WORST
                        if kinds[at] == CHANCE:
                            total = 0.0
                            for edge in edges:
                                total += chances[edge] * operands[start + targets[edge]]
                            best = np.float32(total)
                        elif kinds[at] == CHOICE:
                            for edge in edges:
                                best = max(best, operands[start + targets[edge]])
                        else:
                            for edge in edges:
                                answer = max(operands[start + blocked[edge]], operands[start + yielded[edge]])
                                best = max(best, min(operands[start + targets[edge]], answer))
                        moved |= abs(best - operands[np.uint64(own + index)]) > TOLERANCE
                        operands[np.uint64(own + index)] = best
                    if not moved:
                        break
                tag = _tag(turn, own_lane)
                for index in range(size):
                    bits = np.float32(operands[np.uint64(own + index)]).view(np.uint32)
                    memory[_first_slot(tag, slots) + np.uint64(first + index)] = tag << half | bits
                value, depth = operands[own + wanted - first], depth - 1
                wanted, own_lane, cursor, base = path[depth, 0], path[depth, 1], path[depth, 2], path[depth, 3]
                begin, end = np.int64(first_inputs[components[wanted]]), np.int64(first_inputs[components[wanted] + 1])
            if not depth:
                break
            node = np.int64(sources[np.uint64(cursor)])
            lane = np.int64(EFFECTS[effects[np.uint64(cursor)], np.uint64(own_lane)])
        values[row] = value
