"""An exact search of the turn in progress, down to *leaf values*: the values of the positions in which it can end.

A game's folder has the search. Its leaf values come from a solver's table, an estimate or a network, and that makes
it a solution (solving/search_solution.py), an expert (here) or a learned agent (learned/turn_values/agent.py).

A search that is asked often is *tabulated*, if its game has a way to: its moves are worked out for all positions.
"""

import hashlib
import time
from abc import abstractmethod
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..envs.contract import Rules
from ..envs.engine.kernels import loops_for
from ..envs.engine.model import BareStates
from ..envs.engine.policy_table import EVENLY, UNKNOWN, TabulatedPolicy
from ..envs.jit import Kernel
from ..envs.policy import Decisions
from ..envs.support.progress import Progress, reporting
from .agent import Expert, Floats, Masks, Observations, Valuer, one_hot
from .cache import PolicyEntry, Tables

_SECONDS_BEFORE_TABLE = 10.0  # of searching, which is a good part of what a table takes
_GAMES_FOR_A_FILE = 100  # repay reading a table that is cached
_GAMES_A_GROUP, _MOST_GROUPS = 128, 2**12


class Tabulator(NamedTuple):
    """How to tabulate a search."""

    version: int  # raise it whenever the table would change
    games: int  # a match of so many repays the table
    inputs: list[NDArray[Any]]  # all that the moves depend on, besides the game
    compute: Callable[[Progress], Tables]
    table: Callable[..., Any]  # the named tuple of those tables
    look_up: Callable[[Any, Any, Any], int]


class TurnSearch(Valuer):
    tie = 0.0  # actions whose values differ by no more are equally good
    _tabulated: TabulatedPolicy | None = None
    _seconds = 0.0  # spent on `weights`

    @abstractmethod
    def action_values(self, states: BareStates) -> Floats:
        """Return (n, actions): the values to the seat to act, and NaN where an action is illegal."""

    @abstractmethod
    def own_values(self, states: BareStates) -> Floats:
        """Return each unfinished state's value to the seat whose turn it is."""

    def by_seat(self, states: BareStates, own: Floats) -> Floats:
        """Return (n, players) values, given `own_values`. This serves for one player, and for two."""
        return np.where(states["seat"][:, None] == np.arange(self.game.players), own[:, None], -own[:, None])

    def values(self, states: BareStates) -> Floats:
        return np.where(states["winners"][:, None], 0.0, self.by_seat(states, self.own_values(states)))

    def best_actions(self, states: BareStates, masks: Masks) -> Masks:
        """Return the actions to pick evenly among: by default only the first of the best."""
        values = np.where(masks, np.fmax(self.action_values(states), np.finfo(float).min), -np.inf)
        best = values >= values.max(1, keepdims=True) - self.tie if self.tie else values
        return one_hot(best.argmax(1), masks)

    def groups(self, states: BareStates, games: NDArray[np.int64]) -> NDArray[np.int64]:
        """Number the states so that those with one number are much cheaper to value in one call. Keep to thousands.

        By default a few games make a group, so that the moves of a turn stay together.
        """
        return games // _GAMES_A_GROUP % _MOST_GROUPS

    def expect(self, games: int) -> None:
        """Get ready to play so many games."""
        tabulator = self.tabulator() if self._tabulated is None and games >= _GAMES_FOR_A_FILE else None
        if tabulator and (games >= tabulator.games or self._entry(tabulator).exists()):
            self.tabulated_policy()

    def _entry(self, tabulator: Tabulator) -> PolicyEntry:
        digest = hashlib.sha256(b"".join(array.tobytes() for array in tabulator.inputs)).hexdigest()
        game, versions = self.game, [self.game.rules.version, tabulator.version]
        return PolicyEntry(game.name, {"options": game.options, "versions": versions, "inputs": digest})

    def tabulator(self) -> Tabulator | None:
        """Return None if the moves are too many for a table."""
        return None

    def tabulated_policy(self) -> TabulatedPolicy | None:
        """Return the table of all moves, from the cache if it is there. From now on `weights` reads it too."""
        if self._tabulated is None and (tabulator := self.tabulator()):
            with reporting(f"tabulating an agent's moves in {self.game!r}") as progress:
                tables = self._entry(tabulator).read_or_compute(lambda: tabulator.compute(progress))
            self._tabulated = TabulatedPolicy(tabulator.look_up, tabulator.table(**tables))
        return self._tabulated

    def tabulated_moves(self, slots: NDArray[np.void], rows: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return the action in some games of a `ManyGames`, or a negative number where no table has it."""
        actions = np.full(len(rows), UNKNOWN)
        if self._tabulated is not None:
            look_up, table = self._tabulated
            _for_slots(self.game.rules, look_up)(table, slots, rows, self.game.model.options, actions)
        return actions

    def planned_policy(self, states: BareStates) -> TabulatedPolicy | None:
        """Return a table for the rest of these states' turns, in a game that has too many turns to tabulate."""
        return None

    def planned_moves(self, decisions: Decisions) -> tuple[NDArray[np.int64], TabulatedPolicy] | None:
        """Return the actions for some decisions, and a table of the moves that follow them in their turns."""
        model, actions = self.game.model, np.empty(len(decisions.bits), np.int64)
        if (policy := self.planned_policy(states := model.restore(decisions.observations))) is None:
            return None
        _for_all_states(policy.look_up)(policy.table, states, model.options, actions)
        if len(rows := np.flatnonzero(actions == UNKNOWN)):
            actions[rows] = self.best_actions(states.take(rows), decisions.masks[rows]).argmax(1)
        return actions, policy

    def weights(self, observations: Observations, masks: Masks) -> Masks:
        """Return the greedy policy. Only positions with a choice are searched."""
        if self._tabulated is None:
            return self._searched_weights(observations, masks)
        model, (look_up, table), actions = self.game.model, self._tabulated, np.empty(len(masks), np.int64)
        _for_all_states(look_up)(table, model.restore(observations), model.options, actions)
        weights = one_hot(actions, masks) & masks
        weights[actions == EVENLY] = masks[actions == EVENLY]
        if len(rows := np.flatnonzero((actions == UNKNOWN) | (actions >= 0) & ~masks[np.arange(len(masks)), actions])):
            weights[rows] = self._searched_weights(observations[rows], masks[rows])
        return weights

    def _searched_weights(self, observations: Observations, masks: Masks) -> Masks:
        choosing, started = masks.sum(1) > 1, time.thread_time()
        if len(masks) and choosing.all():
            weights = self.best_actions(self.game.model.restore(observations), masks)
        else:
            weights = masks.copy()
            if choosing.any():
                weights[choosing] = self.best_actions(self.game.model.restore(observations[choosing]), masks[choosing])
        before, self._seconds = self._seconds, self._seconds + time.thread_time() - started
        if before < _SECONDS_BEFORE_TABLE <= self._seconds:
            self.tabulated_policy()
        return weights

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_tabulated": None, "_seconds": 0.0}  # another process maps the table's file itself


def search_behind(valuer: object) -> TurnSearch | None:
    """Return the search of an agent, a solution or an expert, if it plays and values by one."""
    search = getattr(getattr(valuer, "solution", valuer), "search", None)
    is_ours = hasattr(valuer, "tabulated_policy")  # a user's agent may hold a solution, and yet play otherwise
    return search if is_ours and isinstance(search, TurnSearch) else None


@cache
def _for_all_states(look_up: Callable[[Any, Any, Any], int]) -> Kernel[..., None]:
    def look_up_all(table: Any, states: BareStates, options: Any, actions: NDArray[np.int64]) -> None:
        for row in range(len(states)):
            actions[row] = look_up(table, states[row], options[0])

    return Kernel(look_up_all, _nrt=False)


@cache
def _for_slots(rules: Rules, look_up: Callable[[Any, Any, Any], int]) -> Kernel[..., None]:
    tabulated_action = loops_for(rules, look_up)["tabulated_action"]

    def look_up_slots(table: Any, slots: Any, rows: Any, options: Any, actions: NDArray[np.int64]) -> None:
        for index, row in enumerate(rows):
            actions[index] = tabulated_action(None, options[0], slots[row], table)

    return Kernel(look_up_slots, rules.name, _nrt=False)


class SearchExpert(Expert):
    is_fixed = True

    def __init__(self, search: TurnSearch, name: str = "expert") -> None:
        super().__init__(search.game, name)
        self.search = search

    def action_weights(self, observations: Observations, masks: Masks) -> Masks:
        return self.search.weights(observations, masks)

    def values(self, states: BareStates) -> Floats:
        return self.search.values(states)

    def luck(self, states: BareStates, hands: NDArray[np.int64]) -> Floats:
        return self.search.luck(states, hands)

    def tabulated_policy(self) -> TabulatedPolicy | None:
        return self.search.tabulated_policy()

    def planned_moves(self, decisions: Decisions) -> tuple[NDArray[np.int64], TabulatedPolicy] | None:
        return self.search.planned_moves(decisions)
