"""Perfect play from a game's graph."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....envs.engine.machine import States
from ....envs.fingerprint import fingerprint
from ....envs.game import Game
from ....envs.support.progress import Progress
from ...agent import Floats, Masks, Observations, one_hot
from ..solution import Solution, Tables, Unsolvable, by_seat
from .graph import START, Explored, Limits, explore
from .keys import END, KeyTable, keys_of
from .sweeps import DOOMED, MAKE_FINISH, NEVER, VALUE_CHOICES, Work
from .values import TOLERANCE, chance_of_meeting, solve_graph

VERSION = 2
LIMITS = Limits()

_SOLO_SPAN = 1e7  # a generous guess, since solo returns have no bounds


def solve_generally(game: Game, limits: Limits = LIMITS) -> Solution:
    """Solve any open game of one or two players, past any specialised solver and the cache."""
    if reason := objection(game):
        raise Unsolvable(reason)
    return GeneralSolution(game, compute(game, lambda _: None, limits))


def rules_fingerprint(game: Game) -> str:
    """Hash all that a game's play depends on, since users' games change without a new version."""
    rules, machine = game.rules, game.machine
    functions = rules.start, rules.legal, rules.act, rules.land, rules.observe
    shapes = machine.state_dtype, machine.layout.names, machine.layout.low, machine.layout.high, machine.actions
    return fingerprint(functions, shapes, rules.race, rules.unseen, machine.options)


def objection(game: Game) -> str | None:
    """Return why a game is not of a kind that can be solved here, whatever its size."""
    if game.players > 2:
        return "it has more than two players"
    return None if game.rules.secrets is None else "it has hidden information"


def compute(game: Game, progress: Progress, limits: Limits = LIMITS) -> Tables:
    found = explore(game, [None] * game.players, limits, lambda share: progress(share / 2))
    work = solve_graph(found.graph, NEVER if game.players == 1 else 0.0, lambda share: progress((1 + share) / 2))
    if work.values[START] < DOOMED:
        raise Unsolvable("no way of playing it is sure to finish")
    MAKE_FINISH(work)
    error = work.errors[START] + cap_error(game, found, work, TOLERANCE if game.players == 1 else np.inf)

    first = np.append(0, (np.diff(work.first) * work.chooses).cumsum()).astype(np.uint32)
    values = work.values
    values[values < DOOMED] = -np.inf
    action_values = np.empty(len(found.actions))
    VALUE_CHOICES(work, action_values)
    return {
        "result": np.array([-values[START] if found.first_seat else values[START], error]),
        "keys": found.keys.words,
        "values": values,
        "first": first,  # of a node's entries in the next two
        "actions": found.actions,
        "action_values": action_values,
        "choices": (work.choices - work.first[:-1]).astype(np.int16),  # among a node's entries
    }


def cap_error(game: Game, found: Explored, work: Work, most: float) -> float:
    """Return how far the view's caps may move the value: the chance of meeting one, times the span of returns."""
    chance = chance_of_meeting(work, found.caps.nodes)
    error = chance * (2 if game.players == 2 else _SOLO_SPAN)
    if error > most:
        caps = " and ".join(found.caps.names)
        raise Unsolvable(f"its view caps {caps}, which changes play and is reached with probability {chance:.2g}")
    return error


class GeneralSolution(Solution):
    """A position that play cannot reach has no action values, is worth 0, and is played by the heuristic."""

    def __init__(self, game: Game, tables: Tables) -> None:
        super().__init__(game, *tables["result"])
        self._tables = tables

    def values(self, states: States) -> Floats:
        nodes = self._keys.find(keys_of(self.game.machine, states))
        return by_seat(states, self._tables["values"][nodes], self.game.players)

    def weights(self, observations: Observations, masks: Masks) -> NDArray[Any]:
        nodes = self._keys.find(self.game.machine.layout.to_numbers(observations))
        entries = self._tables["first"][nodes] + self._tables["choices"][nodes]
        weights = one_hot(self._tables["actions"][entries], masks) if nodes.any() else masks
        if nodes.all():
            return weights
        return np.where(nodes[:, None] == END, self.game.machine.heuristic(observations, masks), weights)

    def _action_values(self, numbers: NDArray[np.int32]) -> Floats:
        nodes, first = self._keys.find(numbers), self._tables["first"]
        counts = (first[nodes + 1] - first[nodes]).astype(np.int64)
        rows = np.repeat(np.arange(len(nodes)), counts)
        entries = np.arange(len(rows)) + (first[nodes] - (counts.cumsum() - counts))[rows]
        values = np.full((len(nodes), len(self.game.action_names)), np.nan)
        values[rows, self._tables["actions"][entries]] = self._tables["action_values"][entries]
        return values

    @cached_property
    def _keys(self) -> KeyTable:
        return KeyTable(self.game, self._tables["keys"])

    def __reduce__(self) -> tuple[Any, ...]:
        return GeneralSolution, (self.game, self._tables)
