"""The Gymnasium environment: one seat against opponents."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from ..engine.layout import TERMINATED, TRUNCATED
from ..engine.table import Table
from ..engine.terms import Terms
from ..state import State
from . import shared
from .starting import SeededTable, start_of

Observation = NDArray[np.float32]


class GymnasiumEnv(SeededTable, gymnasium.Env[Observation, Any]):
    metadata = shared.METADATA

    def __init__(self, terms: Terms, render_mode: str | None = None) -> None:
        self.game = terms.game
        self.metadata = dict(self.metadata)  # SyncVectorEnv writes to it
        self.render_mode = shared.checked_render_mode(render_mode)
        self.observation_space: Any = shared.observation_box(self.game)
        self.action_space = shared.action_space(self.game)
        self._table = Table(terms)

    @property
    def game_state(self) -> State:
        """A copy of the true state, secrets included."""
        return self._table.state()

    @property
    def seat(self) -> int:
        """The caller's seat in this episode."""
        return self._table.first_seat

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Observation, dict[str, Any]]:
        table = self._table
        self._start(seed, start_of(self.game, options))
        if self.render_mode == "human":
            self.render()
        return table.observation.copy(), {"action_mask": table.mask.copy()}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        table = self._table
        if self._newly_assigned:
            self._follow_generator()
        table.play(action)
        info: dict[str, Any] = {"action_mask": table.mask.copy()}
        if table.illegal:
            info["illegal_action"] = True
        if self.render_mode == "human":
            self.render()
        status = table.status
        return table.observation.copy(), table.rewards.item(), status == TERMINATED, status == TRUNCATED, info

    def action_masks(self) -> NDArray[np.bool_]:
        return self._table.mask.astype(np.bool_)

    def render(self) -> Any:
        return shared.render(self.render_mode, self.game_state, self.seat)
