"""Learned agents, which play without torch, and which an agent file can hold."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Self

from numpy.typing import NDArray

from ...envs.game import Game
from ...envs.support.errors import Refusal
from ..agent import Agent, Masks, Observations, likeliest, softmax
from .encoders import ObservationEncoder
from .network import MLP, Arrays


class LearnedAgent(Agent):
    """An agent that an agent file can hold."""

    kind: ClassVar[str]
    suffix = ".safetensors"  # of its file
    is_fixed = True

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self) and name != "name" and not name.startswith("_"):
            raise Refusal(f"A learned agent never changes, so its {name} cannot be set. Make a new agent.")
        super().__setattr__(name, value)

    @abstractmethod
    def contents(self) -> tuple[Arrays, dict[str, Any]]:
        """Return the weights, and whatever else `rebuild` needs as JSON values."""

    @classmethod
    @abstractmethod
    def rebuild(cls, game: Game, name: str, arrays: Arrays, settings: Mapping[str, Any]) -> Self:
        """Undo `contents`. Raise KeyError, TypeError or ValueError for contents that make no sense."""


class PolicyAgent(LearnedAgent):
    """A network that scores each action. It plays the best legal one, or samples from the softmax of the scores."""

    kind = "policy"

    def __init__(self, game: Game, name: str, inputs: ObservationEncoder, network: MLP, greedy: bool) -> None:
        super().__init__(game, name)
        self.inputs, self.network, self.greedy = inputs, network, greedy

    def contents(self) -> tuple[Arrays, dict[str, Any]]:
        bounds = {} if self.inputs.bounds is None else {"bounds": self.inputs.bounds}
        return self.network.arrays() | bounds, {
            "one_hot": self.inputs.one_hot,
            "spread": self.inputs.spread,
            "ramps": self.inputs.ramps,
            "greedy": self.greedy,
            "activation": self.network.activation,
        }

    @classmethod
    def rebuild(cls, game: Game, name: str, arrays: Arrays, settings: Mapping[str, Any]) -> Self:
        one_hot, spread, ramps = settings["one_hot"], settings["spread"], settings.get("ramps", 0)
        inputs = ObservationEncoder(game, one_hot, spread, arrays.get("bounds"), ramps)
        network = MLP.from_arrays(arrays, inputs.size, len(game.action_names), settings.get("activation", "relu"))
        return cls(game, name, inputs, network, bool(settings["greedy"]))

    def with_greedy(self, greedy: bool) -> "PolicyAgent":
        return PolicyAgent(self.game, self.name, self.inputs, self.network, greedy)

    def action_weights(self, observations: Observations, masks: Masks) -> NDArray[Any]:
        return (likeliest if self.greedy else softmax)(self.network(self.inputs(observations)), masks)
