"""What every solver returns."""

from abc import abstractmethod
from enum import Enum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...envs.engine.model import BareStates
from ...envs.engine.policy_table import TabulatedPolicy
from ...envs.game import Game
from ...envs.state import State
from ...envs.support.errors import Refusal, Unsolvable
from ..agent import Expert, Floats, Masks, Observations, Valuer, one_hot
from .positions import require_decisions, states_in, views_in

Tables = dict[str, NDArray[Any]]

TIE = 1e-12  # actions whose values differ by less are equally good
TIGHT = 1e-6  # relative above 1: a cap that may move a value by more makes it inexact


class Cost(Enum):
    """How long a solve takes, by a fixed rule on the options."""

    QUICK = "under three minutes"
    SLOW = "over three minutes"
    INEXACT = "under three minutes, but a cap of the view changes play"


class Solution(Valuer):
    """Perfect play, as `solve` returns it: a policy, and the values of positions.

    With imperfect information there are no action values, since what an action earns depends on the rival's beliefs.

    Attributes:
        game: The `Game` that was solved.
        value: Seat 0's expected return under perfect play.
        error_bound: How far `value` may be from the truth.
    """

    def __init__(self, game: Game, value: float, error_bound: float) -> None:
        self.game = game
        self.value = float(value)
        self.error_bound = float(error_bound)

    @cached_property
    def agent(self) -> "OptimalAgent":
        """The agent that plays this solution, which is also called `"optimal"`."""
        return OptimalAgent(self)

    @abstractmethod
    def weights(self, observations: Observations, masks: Masks) -> NDArray[Any]:
        """Return the optimal policy, as an agent's `action_weights`."""

    def tabulated_policy(self) -> TabulatedPolicy | None:
        """Return the optimal moves as a table for the compiled loops, where a search makes them and they fit."""
        return None

    def _is_off_path(self, observations: Observations) -> Masks:
        """Mark the views that the seat's own optimal play never leads to, and in which `weights` only stands in."""
        return np.zeros(len(observations), bool)

    @abstractmethod
    def _values(self, states: BareStates) -> Floats:
        """Return (n, players), as `Valuer.values`."""

    def values(self, states: Any) -> Floats:
        """Return V: the rewards still to come under perfect play.

        Args:
            states: A `State` or `States`, or one observation of a seat that is to act, or a batch of them.

        Returns:
            For states every seat's values, of the shape (players,) or (n, players). For observations that of the seat
            to act, of the shape () or (B,).

        Raises:
            Refusal: If the positions are not of this game and options, or are observations of a game whose actions
                have no values.
        """
        if isinstance(states, np.ndarray) and states.dtype == self.game.model.state_dtype:
            return self._values(states)
        if (records := states_in(self.game, states)) is None:
            best: Floats = np.fmax.reduce(self.action_values(states), axis=-1)
            return best
        values = self._values(records)
        return values[0] if isinstance(states, State) else values

    def action_values(self, position: Any) -> Floats:
        """Return Q: the return to come of the seat to act, after each action and perfect play from then on.

        Args:
            position: A `State` or one observation, or `States` or a batch of observations.

        Returns:
            Values of the shape (actions,) or (B, actions), which are NaN where an action is illegal.

        Raises:
            Refusal: If the positions are not decisions of this game and options, or it has imperfect information.
        """
        if not isinstance(self, ActionValueSolution):
            raise Refusal(
                f"{self.game.name} has hidden information, so an action has no value of its own, and nor has an "
                "observation. policy_values gives both against a given opponent, such as 'optimal'."
            )
        numbers = self._views(position)
        rows = numbers.reshape(-1, numbers.shape[-1])
        if self._is_loose(rows):
            raise Unsolvable(
                f"Play in {self.game!r} has come so near to a cap of the observation that its values are not exact."
            )
        return self._action_values(rows).reshape(*numbers.shape[:-1], len(self.game.action_names))

    def _views(self, position: Any) -> NDArray[np.int32]:
        """Return what the seats to act see, in the game's own units."""
        if (records := states_in(self.game, position)) is None:
            return views_in(self.game, position)
        require_decisions(self.game, records)
        numbers = self.game.model.numbers(records)
        return numbers[0] if isinstance(position, State) else numbers

    def __repr__(self) -> str:
        return f"<Solution of {self.game!r}: value {self.value:.9g} ± {self.error_bound:.1g}>"


class ActionValueSolution(Solution):
    """A solution in which each action has a value, so that the optimal policy is greedy."""

    @abstractmethod
    def _action_values(self, numbers: NDArray[np.int32]) -> Floats:
        """Return (B, A) values for views in the game's own units, NaN where illegal."""

    def in_states(self, states: BareStates) -> Floats:
        """Return the `action_values` of bare states in which a seat is to act."""
        return self.action_values(self.game.model.observations(states))

    def _is_loose(self, numbers: NDArray[np.int32]) -> bool:
        """Return whether any of these views has action values that `error_bound` does not cover."""
        return False

    def weights(self, observations: Observations, masks: Masks) -> NDArray[Any]:
        """Of equally good actions, take the first."""
        values = self._action_values(self.game.model.layout.to_numbers(observations))
        values = np.where(masks & ~np.isnan(values), values, -np.inf)
        return one_hot((values >= values.max(1, keepdims=True) - TIE).argmax(1), masks)


class OptimalAgent(Expert):
    is_fixed = True

    def __init__(self, solution: Solution) -> None:
        super().__init__(solution.game, "optimal")
        self.solution = solution
        self.error_bound = solution.error_bound

    def action_weights(self, observations: Observations, masks: Masks) -> NDArray[Any]:
        return self.solution.weights(observations, masks)

    def tabulated_policy(self) -> TabulatedPolicy | None:
        return self.solution.tabulated_policy()

    def values(self, states: BareStates) -> Floats:
        return self.solution.values(states)

    def luck(self, states: BareStates, hands: NDArray[np.int64]) -> Floats:
        return self.solution.luck(states, hands)


def by_seat(states: BareStates, own: Floats, players: int) -> Floats:
    """Return `values` for one or two players, given each state's value to its `seat`."""
    return by_absolute_seat(states, np.column_stack([own, -own][:players]))


def by_absolute_seat(states: BareStates, relative: Floats) -> Floats:
    """Return `values`, given a column for each state's `seat` and then for the others in turn order."""
    players = relative.shape[1]
    columns = (np.arange(players) - np.arange(players)[:, None]) % players
    places = columns.take(states["seat"], axis=0) + players * np.arange(len(states))[:, None]
    return np.where(states["winners"][:, None], 0.0, relative.take(places))
