"""The solution of a game whose solver stores values only between turns."""

import numpy as np
from numpy.typing import NDArray

from ...envs.engine.model import BareStates
from ...envs.engine.policy_table import TabulatedPolicy
from ..agent import Floats, Masks, Observations
from ..turn_search import TurnSearch
from .solution import ActionValueSolution


class SearchSolution(ActionValueSolution):
    """Perfect play by a search whose leaf values are exact."""

    def __init__(self, search: TurnSearch, error_bound: float) -> None:
        self.search = search
        super().__init__(search.game, search.own_values(search.game.model.start())[0], error_bound)

    def weights(self, observations: Observations, masks: Masks) -> Masks:
        return self.search.weights(observations, masks)

    def tabulated_policy(self) -> TabulatedPolicy | None:
        return self.search.tabulated_policy()

    def _values(self, states: BareStates) -> Floats:
        return self.search.values(states)

    def luck(self, states: BareStates, hands: NDArray[np.int64]) -> Floats:
        return self.search.luck(states, hands)

    def in_states(self, states: BareStates) -> Floats:
        return self.search.action_values(states)

    def _action_values(self, numbers: NDArray[np.int32]) -> Floats:
        model = self.game.model
        return self.search.action_values(model.restore(model.layout.to_observations(numbers)))
