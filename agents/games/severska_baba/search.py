"""The value of any position for two, given a table for the starts of turns: the turn in progress is solved exactly.

Lóki's and the Valkyrie's duels are valued by their odds under uniform play, and never by their secrets.
"""

from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....envs.engine.model import BareStates
from ....envs.engine.policy_table import TabulatedPolicy
from ....envs.game import Game
from ....envs.games.severska_baba.state import DICE, LOKI, PREPARE, STOP, VALKYRIE
from ...agent import Floats, Masks, one_hot
from ...turn_search import Tabulator, TurnSearch
from . import policy
from .decisions import locate, option_values, terms_of
from .depth_first import DepthFirstSearch
from .endings import Endings
from .outside import known_values, turns_of
from .starts import Values, leaf_values
from .turn_cache import MANY

_ROWS_AT_ONCE = 2**14


class BabaSearch(TurnSearch):
    """starts.py describes the arguments."""

    def __init__(self, game: Game, starts: Values, share: float = 1) -> None:
        self.game, self.starts, self._share, needs = game, starts, share, np.arange(game.settings.target + 1)
        leaves = [leaf_values(game, starts, side, need, needs, share) for side in range(len(starts)) for need in needs]
        self._table = np.ascontiguousarray(starts).reshape(*starts.shape[:3], -1)
        self._search = DepthFirstSearch(game, np.array(leaves))

    def __reduce__(self) -> tuple[Any, ...]:
        return BabaSearch, (self.game, self.starts, self._share)

    def own_values(self, states: BareStates, from_table: Masks | None = None) -> Floats:
        """`from_table` marks the starts of turns not to search, by default all."""
        if from_table is None:
            from_table = (states["phase"] == PREPARE) & (states["withheld_next"] == 0)
        return np.where(states["winners"], 0.0, self._values(states, from_table))

    def searched(self, states: BareStates) -> Floats:
        return self.own_values(states, np.zeros(len(states), np.bool_))

    def groups(self, states: BareStates, games: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return 1 + each state's turn, and 0 in a duel, which needs no search."""
        return 1 + self._turns(states)

    def action_values(self, states: BareStates) -> Floats:
        if (turn := self._only_turn(states)) is None:
            return self._action_values(states)
        side, rival_need, need = map(int, np.unravel_index(turn, self.starts.shape[:3]))
        endings = self._endings.of_turn(side, need, rival_need)
        located = locate(self.game, states)
        with self._search.solving(turn, *terms_of(self.game, located)) as solved:
            values = option_values(self.game, solved, endings, located)
        if len(rows := np.flatnonzero(located.decisions < 0)):
            values[rows] = self._action_values(states.take(rows))
        return values

    def _only_turn(self, states: BareStates) -> int | None:
        """Return the turn of many states that share one, or else None."""
        if len(states) < MANY or self._share != 1 or states["winners"].any():
            return None
        turns = self._turns(states)
        return int(turns[0]) if turns[0] >= 0 and (turns == turns[0]).all() else None

    def _turns(self, states: BareStates) -> NDArray[np.int64]:
        return turns_of(self._table, self.game.model.options, np.ascontiguousarray(states))

    @cached_property
    def _endings(self) -> Endings:
        return Endings(self.game, self.starts)

    def _action_values(self, states: BareStates) -> Floats:
        model = self.game.model
        values = np.full((len(states), model.actions), np.nan)
        for start in range(0, len(states), _ROWS_AT_ONCE):
            part = states[start : start + _ROWS_AT_ONCE]
            after = model.successors(part, model.masks(part) & ~is_secret(part)[:, None])
            values[start + after.parents, after.moves] = self._after(part.take(after.parents), after.states)
        secret = np.flatnonzero(is_secret(states))
        duelling = states.take(secret)
        values[secret] = np.where(model.masks(duelling), self.own_values(duelling)[:, None], np.nan)
        return np.where((states["seat"] == states["on_turn"])[:, None], values, -values)

    def best_actions(self, states: BareStates, masks: Masks) -> Masks:
        return pick_best(states, self.action_values(states), masks)

    def tabulator(self) -> Tabulator | None:
        if self._share != 1 or len(self.starts) * self.game.settings.target**2 > policy.MOST_TURNS:
            return None
        compute = partial(policy.tabulate, self.game, self.starts)
        return Tabulator(policy.VERSION, policy.GAMES, [self.starts], compute, policy.Table, policy.look_up)

    def tabulated_policy(self) -> TabulatedPolicy | None:
        if self._tabulated is None and self.tabulator():
            self._search.forget()  # which makes room for the table
        return super().tabulated_policy()

    def tabulated_moves(self, slots: NDArray[np.void], rows: NDArray[np.int64]) -> NDArray[np.int64]:
        if self._tabulated is None:
            return super().tabulated_moves(slots, rows)
        actions = policy.look_up_dice(self._tabulated.table, slots, rows, self.game.model.options)
        actions[actions < 0] = super().tabulated_moves(slots, rows[actions < 0])
        return actions

    def by_seat(self, states: BareStates, own: Floats) -> Floats:
        return np.where(states["on_turn"][:, None] == np.arange(2), own[:, None], -own[:, None])

    def luck(self, states: BareStates, hands: NDArray[np.int64]) -> Floats:
        return self.by_seat(states, self.own_luck(states, hands))

    def own_luck(self, states: BareStates, hands: NDArray[np.int64]) -> Floats:
        after = states.take(np.arange(len(states)))  # several times quicker than `copy`
        self.game.model.move(after, hands)
        return -self.own_values(states) + self._after(states, after)

    def _after(self, before: BareStates, after: BareStates) -> Floats:
        """Value states for the players who were on turn before."""
        values = self._values(after, (after["turns"] > before["turns"]) & (after["phase"] == PREPARE))
        return np.where(after["on_turn"] == before["on_turn"], values, -values)

    def _values(self, states: BareStates, from_table: Masks) -> Floats:
        values = known_values(self._table, self.game.model.options, np.ascontiguousarray(states), from_table)
        unknown, has_dice = np.isnan(values), states["phase"] <= DICE
        for value, chosen in (self._by_search, unknown & has_dice), (self._by_choice, unknown & ~has_dice):
            if len(rows := np.flatnonzero(chosen)):
                values[rows] = value(states.take(rows)).clip(-1, 1)
        return values

    def _by_search(self, states: BareStates) -> Any:
        return self._search.values(states, self._turns(states))

    def _by_choice(self, states: BareStates) -> Any:
        best = np.fmax.reduce(self._action_values(states), axis=1)
        return np.where(states["seat"] == states["on_turn"], best, -best)


def is_secret(states: BareStates) -> Masks:
    secret: Masks = (states["phase"] == LOKI) | (states["phase"] == VALKYRIE)
    return secret


def pick_best(states: BareStates, values: Floats, masks: Masks) -> Masks:
    """Choose the first of the best actions, but take a sure win at once, and play the secret duels uniformly."""
    values = np.where(masks, np.nan_to_num(values, nan=-np.inf), -np.inf)
    best = np.where(values[:, STOP] >= 1, STOP, values.argmax(1))
    return np.where(is_secret(states)[:, None], masks, one_hot(best, masks))
