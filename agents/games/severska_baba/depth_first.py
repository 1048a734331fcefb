"""Depth-first expectiminimax, which solves a turn on demand: from its leaf values, those of any positions in it.

One position leads to a small part of all dice and stones, so a depth-first search solves only the components and lanes
that it needs, and transposition tables keep what it found. It also draws on the turns of turn_cache.py. All that
only saves time: no value depends on what was asked before.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....envs.engine.model import BareStates
from ....envs.engine.threads import in_parallel
from ....envs.game import Game
from ....envs.jit import Kernel, kernel, rule
from .graph import CHANCE, CHOICE, ENDING_NODES, MOST_PASSES, THROW, TOLERANCE, TurnGraph, turn_of
from .positions import ENDINGS, PROPHECY, key_of
from .stones import COUNTS, EFFECTS, IMPOSSIBLE, LANES, QUARTER, WORST, stones_in
from .turn_cache import SolvedTurns, TurnCache

Values = NDArray[np.float32]
Numbers = NDArray[np.int64]
Memory = NDArray[np.uint64]  # a slot is a tag and a value in one word, so threads can share it

# A table for the openings of throws, one for the throws that were asked about, and one for the throws after those.
# The last would soon push all else out of a common table, and is of little use once their openings are known.
_OPENINGS, _PRESENT, _FUTURE = range(3)
_MOST_SLOTS, _FEWEST_SLOTS, _SLOTS_A_TURN = 2**23, 2**19, 2**15

_DEEPEST = 128  # components on one path through a turn
_ROWS_AT_ONCE = 512  # so that Ctrl-C is heard
_NODES_A_POINT = ENDINGS[1] * COUNTS
_HALF = np.uint64(32)


class DepthFirstSearch:
    """`leaves` holds the leaf values to the player on turn by (standing, points still needed, duel, *STONES).

    A standing is whatever else the values depend on, such as the rival's total. A need of 0 is a win.
    """

    def __init__(self, game: Game, leaves: NDArray[Any]) -> None:
        self._game, self._turn, self._shape = game, turn_of(game), leaves.shape[:2]
        self._leaves = np.ascontiguousarray(leaves, np.float32).reshape(np.prod(self._shape), -1)
        slots = np.clip(len(self._leaves) * _SLOTS_A_TURN, _FEWEST_SLOTS, _MOST_SLOTS)
        self._tables = np.cumsum([0, *np.array([slots, slots, _FEWEST_SLOTS]) + len(self._turn.keys)])
        self._lock = Lock()
        self.forget()

    def forget(self) -> None:
        """Free the memory of all that was found."""
        with self._lock:
            self._memory = np.zeros(self._tables[-1], np.uint64)
            self._cache = TurnCache(self._game, self._leaves.reshape(*self._shape, -1))

    @contextmanager
    def solving(self, turn: int, nodes: Numbers, lanes: Numbers) -> Iterator[Values]:
        """Yield a turn's values by (node, lane), which are right for these positions."""
        with self._lock:
            yield self._cache.solved(turn, nodes, lanes)

    def values(self, states: BareStates, turns: Numbers) -> Values:
        """Value states for two in the phases PREPARE and DICE. A turn is a flat index into (standing, need)."""
        keys, lanes = _keys_and_lanes(states, self._game.settings.groups_last)
        nodes, values = self._turn.find(keys), np.empty(len(states), np.float32)
        # Like positions follow each other, and find their values at hand. Those of one turn have them anyway.
        order = np.arange(len(turns)) if (turns == turns[0]).all() else np.argsort(turns * LANES + lanes)
        questions = np.column_stack([turns, turns % self._shape[1], nodes, lanes]).take(order, axis=0)

        def answer(start: int, stop: int) -> None:
            path = np.empty((_DEEPEST, 5), np.int64)
            operands = np.empty(_DEEPEST * self._turn.most_operands, np.float32)
            shared = self._turn.graph, self._leaves, cached, self._memory, self._tables
            search = _SEARCH.entry(*shared, path, operands, questions, values)
            for first in range(start, stop, _ROWS_AT_ONCE):
                rows = slice(first, min(first + _ROWS_AT_ONCE, stop))
                search(*shared, path, operands, questions[rows], values[rows])

        with self._lock:
            cached = self._cache.asked(states, turns, nodes, lanes)
            in_parallel(answer, len(states), smallest=64, uneven=True)
        values[order] = values.copy()
        return values


@kernel
def _keys_and_lanes(states: BareStates, groups_last: bool) -> tuple[Numbers, Numbers]:
    keys, lanes = np.empty(len(states), np.int64), np.empty(len(states), np.int64)
    for row, s in enumerate(states):
        rival_attack, lanes[row] = divmod(stones_in(s), LANES)
        keys[row] = key_of(s, rival_attack, groups_last)
    return keys, lanes


def _search(
    g: TurnGraph,
    leaves: Values,
    cached: SolvedTurns,
    memory: Memory,
    tables: Numbers,
    path: Numbers,
    operands: Values,
    questions: Numbers,
    values: Values,
) -> None:
    """A recursion, unrolled. Each component on the `path` has its operands from `base` on, and waits for an input."""
    for row in range(len(questions)):
        turn, need, node, lane = questions[row, 0], questions[row, 1], questions[row, 2], questions[row, 3]
        depth = wanted = wanted_lane = cursor = base = begin = end = 0
        table, cached_row = _PRESENT, cached.rows[turn]
        while True:
            if lane == IMPOSSIBLE:
                value = WORST
            elif node < ENDING_NODES:
                points = need if node // _NODES_A_POINT == PROPHECY else min(node // _NODES_A_POINT, need)
                value = leaves[turn - points, node % _NODES_A_POINT * LANES + lane]
            elif turn == cached.whole_turn and cached.quarters[g.components[_u(node)]] >> lane // QUARTER & 1:
                value = cached.whole[_u(node), _u(lane)]
            elif cached_row >= 0 and cached.rethrows[_u(node)] >= 0:
                value = cached.values[_u(cached_row), _u(cached.rethrows[_u(node)]), _u(lane)]
            else:
                tag, opens = np.uint64(turn * LANES + lane + 1), g.kinds[_u(node)] == THROW
                entry = memory[_first_slot(g, tables, _OPENINGS if opens else table, tag) + _u(node)]
                value = np.uint32(entry).view(np.float32)
                if entry >> _HALF != tag:
                    path[depth, 0], path[depth, 1], path[depth, 2] = wanted, wanted_lane, cursor
                    path[depth, 3], path[depth, 4] = base, table
                    table = _FUTURE if opens and depth else table
                    depth, wanted, wanted_lane, base = depth + 1, node, lane, base + end - begin
                    begin, end = _span(g.first_inputs, g.components[_u(wanted)])
                    cursor = begin
                    node, lane = _input(g, cursor, wanted_lane)
                    continue

            while depth:
                operands[_u(base + cursor - begin)] = value
                cursor += 1
                if cursor < end:
                    break
                first, last = _span(g.first_nodes, g.components[_u(wanted)])
                own = base + end - begin - first  # plus a node, its operand
                _solve(g, operands, base, own, first, last)
                tag, opens = np.uint64(turn * LANES + wanted_lane + 1), g.kinds[_u(wanted)] == THROW
                slot = _first_slot(g, tables, _OPENINGS if opens else table, tag)
                for solved in range(first, last):
                    memory[slot + _u(solved)] = tag << _HALF | np.float32(operands[_u(own + solved)]).view(np.uint32)
                value, depth = operands[_u(own + wanted)], depth - 1
                wanted, wanted_lane, cursor = path[depth, 0], path[depth, 1], path[depth, 2]
                base, table = path[depth, 3], path[depth, 4]
                begin, end = _span(g.first_inputs, g.components[_u(wanted)])
            if not depth:
                break
            node, lane = _input(g, cursor, wanted_lane)
        values[row] = value


@rule
def _solve(g: TurnGraph, operands: Values, base: int, own: int, first: int, last: int) -> None:
    for node in range(first, last):
        operands[_u(own + node)] = operands[_u(base)]  # a guess, of about the right size
    for _ in range(MOST_PASSES if last - first > 1 else 1):
        moved = False
        for node in range(first, last):
            value = _backed_up(g, operands, _u(base), node)
            moved |= abs(value - operands[_u(own + node)]) > TOLERANCE
            operands[_u(own + node)] = value
        if not moved:
            return


@rule
def _backed_up(g: TurnGraph, operands: Values, base: Any, node: int) -> Any:
    edges, kind = range(_u(g.first_edges[_u(node)]), _u(g.first_edges[_u(node + 1)])), g.kinds[_u(node)]
    value = np.float32(0) if kind <= CHANCE else WORST
    if kind <= CHANCE:
        for edge in edges:
            value += g.probabilities[edge] * operands[base + g.targets[edge]]
    elif kind == CHOICE:
        for edge in edges:
            value = max(value, operands[base + g.targets[edge]])
    else:
        for edge in edges:
            answer = max(operands[base + g.blocked[edge]], operands[base + g.yielded[edge]])
            value = max(value, min(operands[base + g.targets[edge]], answer))
    return value


@rule
def _u(index: Any) -> Any:
    """Drop an index's sign, which spares numba its test for negative ones."""
    return np.uint64(index)


@rule
def _span(firsts: NDArray[np.uint32], index: Any) -> tuple[Any, Any]:
    return np.int64(firsts[index]), np.int64(firsts[_u(index + 1)])


@rule
def _input(g: TurnGraph, number: int, lane: int) -> tuple[Any, Any]:
    return np.int64(g.sources[_u(number)]), np.int64(EFFECTS[g.effects[_u(number)], _u(lane)])


@rule
def _first_slot(g: TurnGraph, tables: Numbers, table: int, tag: Any) -> Any:
    """The nodes of one turn and lane lie side by side from here, so a slot and a tag tell the node."""
    room = _u(tables[_u(table + 1)] - tables[_u(table)] - len(g.kinds))
    return _u(tables[_u(table)]) + ((tag * np.uint64(0x9E3779B97F4A7C15) >> _HALF) * room >> _HALF)


_SEARCH = Kernel(_search, _nrt=False)
