"""A Stable-Baselines3 model object as an agent."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..envs.game import Game
from ..envs.support.errors import Refusal
from .agent import Agent, Masks, Observations, likeliest, softmax
from .sb3_inputs import as_seen, normalisers_of


def is_model(spec: object) -> bool:
    return any(base.__module__ == "stable_baselines3.common.base_class" for base in type(spec).__mro__)


class ModelAgent(Agent):
    """Samples among the legal actions. DQN plays its best legal action. RecurrentPPO remembers, in its LSTM.

    It follows the model's weights and its `VecNormalize` statistics as training changes them.
    """

    # For agents that were pickled without them.
    normalisers: Sequence[Any] = ()
    space: Any = None

    def __init__(self, game: Game, model: Any) -> None:
        super().__init__(game, type(model).__name__)
        if not any(hasattr(model.policy, part) for part in ("q_net", "quantile_net", "get_distribution")):
            raise Refusal(
                f"This {self.name} model gives neither probabilities nor values of discrete actions, so it cannot be "
                "read. Give PPO, A2C, TRPO, DQN, QR-DQN, MaskablePPO or RecurrentPPO, or a function of "
                "(observations, masks) that calls your model."
            )
        self.normalisers = normalisers_of(model, game)
        self.space = model.observation_space
        self.remembers = hasattr(model.policy, "lstm_actor")
        self._policy = model.policy

    @property
    def policy(self) -> Any:
        return self._policy

    def action_weights(
        self, observations: Observations, masks: Masks, memories: Sequence[dict[str, Any]] = ()
    ) -> NDArray[Any]:
        if not len(masks):
            return masks
        with _inference(self._policy) as policy:
            seen = policy.obs_to_tensor(as_seen(observations, masks, self.normalisers, self.space))[0]
            if hasattr(policy, "q_net"):
                return likeliest(_as_array(policy.q_net(seen)), masks)
            if hasattr(policy, "quantile_net"):
                return likeliest(_as_array(policy.quantile_net(seen).mean(1)), masks)
            chances = self._recalling(seen, memories) if self.remembers else policy.get_distribution(seen)
            return softmax(_as_array(chances.distribution.logits), masks)

    def _recalling(self, seen: Any, memories: Sequence[dict[str, Any]]) -> Any:
        """Step each row's LSTM on from where its memory left it, and return the distribution of actions."""
        import torch

        lstm, device = self._policy.lstm_actor, self._policy.device
        blank = np.zeros((2, lstm.num_layers, lstm.hidden_size), np.float32)  # the hidden state, and the cell's
        before = torch.tensor(np.stack([memory.get("lstm", blank) for memory in memories], axis=2), device=device)
        chances, after = self._policy.get_distribution(seen, tuple(before), torch.zeros(len(memories), device=device))
        for memory, state in zip(memories, np.moveaxis(_as_array(torch.stack(after)), 2, 0), strict=True):
            memory["lstm"] = state.copy()
        return chances


@contextmanager
def _inference(policy: Any) -> Iterator[Any]:
    import torch

    was_training = policy.training
    policy.set_training_mode(False)
    try:
        with torch.no_grad():
            yield policy
    finally:
        policy.set_training_mode(was_training)


def _as_array(tensor: Any) -> NDArray[np.float32]:
    return np.asarray(tensor.float().cpu())
