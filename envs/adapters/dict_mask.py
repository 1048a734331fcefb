"""A wrapper that moves the action mask into a Dict observation."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from ..support.errors import one_of

# The key of the observation, the key of the mask and the mask's dtype, as each library expects them.
_STYLES: dict[str, tuple[str, str, Any]] = {
    "pettingzoo": ("observation", "action_mask", np.int8),
    "rllib": ("observations", "action_mask", np.float32),
    "tianshou": ("obs", "mask", np.bool_),
    "torchrl": ("observation", "action_mask", np.bool_),
}


class DictMask(gymnasium.Wrapper[dict[str, Any], Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """`style` is "pettingzoo", "rllib", "tianshou" or "torchrl"."""

    def __init__(self, env: gymnasium.Env[Any, Any], *, style: str = "pettingzoo") -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, style=style)
        gymnasium.Wrapper.__init__(self, env)
        self._observation_key, self._mask_key, self._dtype = _STYLES[one_of("style", style, _STYLES)]
        assert isinstance(env.action_space, spaces.Discrete)
        mask = spaces.Box(0, 1, (int(env.action_space.n),), self._dtype)
        self.observation_space = spaces.Dict({self._observation_key: env.observation_space, self._mask_key: mask})

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        return self._joined(observation, info), info

    def step(self, action: Any) -> tuple[dict[str, Any], Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return self._joined(observation, info), reward, terminated, truncated, info

    def _joined(self, observation: Any, info: dict[str, Any]) -> dict[str, Any]:
        return {self._observation_key: observation, self._mask_key: info["action_mask"].astype(self._dtype)}
