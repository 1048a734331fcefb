"""The native Stable-Baselines3 vector environment."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from ..engine.layout import TERMINATED, TRUNCATED
from ..engine.terms import Terms
from ..support.errors import needs_extra
from . import shared
from .seated import SeatedSlots

with needs_extra("train"):
    from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn


class SB3Env(VecEnv):
    """Equals `DummyVecEnv` over the single environment, except that masks come only from `action_masks`."""

    def __init__(self, terms: Terms, num_envs: int, render_mode: str | None = None) -> None:
        self.game = terms.game
        self.slots = SeatedSlots(terms, num_envs, render_mode)
        self.num_envs, self.render_mode = self.slots.size, render_mode
        super().__init__(self.num_envs, shared.observation_box(self.game), shared.action_space(self.game))
        self.metadata = dict(shared.METADATA)

    def seed(self, seed: int | None = None) -> Any:
        return super().seed(int(np.random.default_rng().integers(2**32)) if seed is None else seed)

    def reset(self) -> NDArray[np.float32]:
        out = self.slots.reset(self._seeds, self.slots.rows)
        self._reset_seeds()
        self._reset_options()
        return out.observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._commands = self.slots.checked(actions).copy()

    def step_wait(self) -> VecEnvStepReturn:
        slots, out = self.slots, self.slots.new_outputs()
        slots.play(slots.rows, self._commands, out)
        infos: list[dict[str, Any]] = [{"TimeLimit.truncated": False} for _ in range(self.num_envs)]
        for row in np.flatnonzero(out.illegal).tolist():
            infos[row]["illegal_action"] = True
        dones = out.statuses >= TERMINATED
        ended = np.flatnonzero(dones)
        for row, last, status in zip(
            ended.tolist(), out.observations[ended], out.statuses[ended].tolist(), strict=True
        ):
            infos[row] |= {"terminal_observation": last, "TimeLimit.truncated": status == TRUNCATED}
        if len(ended):
            slots.restart(ended, out)
        if self.render_mode == "human":
            self.env_method("render")
        return out.observations, out.rewards.reshape(-1).astype(np.float32), dones, infos

    def action_masks(self) -> NDArray[np.bool_]:
        return self.slots.masks()

    def get_images(self) -> list[Any]:
        return [self.slots.render(row, "rgb_array") for row in range(self.num_envs)]

    def close(self) -> None:
        pass

    def has_attr(self, attr_name: str) -> bool:
        return attr_name in ("game_state", "seat") or hasattr(self, attr_name)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        rows = self._get_indices(indices)
        if attr_name == "game_state":
            return [self.slots.state(row) for row in rows]
        if attr_name == "seat":
            return [int(self.slots.records["first"][row]) for row in rows]
        return [getattr(self, attr_name) for _ in rows]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(
            f"Cannot set {attr_name!r}: the games of a native vector share settings, fixed at its start."
        )

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        if method_name == "action_masks":
            masks = self.action_masks()
            return list(masks if indices is None else masks[list(self._get_indices(indices))])
        if method_name == "render":
            return [self.slots.render(row, self.render_mode) for row in self._get_indices(indices)]
        raise AttributeError(
            f"The games of a native vector have no method {method_name!r}, only action_masks and render."
        )

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]], indices: Any = None
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
