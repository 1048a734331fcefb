"""A Stable-Baselines3 model object as an agent."""

from typing import Any

from numpy.typing import NDArray

from ..envs.game import Game
from ..envs.support.errors import Refusal
from .agent import Agent, Masks, Observations, likeliest, softmax


def is_model(spec: object) -> bool:
    return any(base.__module__ == "stable_baselines3.common.base_class" for base in type(spec).__mro__)


class ModelAgent(Agent):
    """Samples among the legal actions. DQN plays its best legal action."""

    def __init__(self, game: Game, model: Any) -> None:
        super().__init__(game, type(model).__name__)
        found = model.observation_space.shape, getattr(model.action_space, "n", None)
        if found != ((len(game.observation_names),), len(game.action_names)):
            raise Refusal(
                f"This {self.name} model takes {model.observation_space} and {model.action_space}, but {game!r} has "
                f"{len(game.observation_names)} features and {len(game.action_names)} actions."
            )
        self._policy = model.policy

    def action_weights(self, observations: Observations, masks: Masks) -> NDArray[Any]:
        import torch

        policy, was_training = self._policy, self._policy.training
        policy.set_training_mode(False)
        try:
            with torch.no_grad():
                seen = torch.tensor(observations, device=policy.device)
                if hasattr(policy, "q_net"):
                    return likeliest(policy.q_net(seen).cpu().numpy(), masks)
                if hasattr(policy, "quantile_net"):
                    return likeliest(policy.quantile_net(seen).mean(1).cpu().numpy(), masks)
                return softmax(policy.get_distribution(seen).distribution.logits.cpu().numpy(), masks)
        finally:
            policy.set_training_mode(was_training)
