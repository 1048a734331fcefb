"""Value learning with look-ahead, in the manner of TD-Gammon: one network plays every seat, and learns afterstates."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch

from ....agents.agent import Floats
from ....agents.learned.lookahead import Keys, Lookahead, LookaheadAgent, Ramps, Scale
from ....agents.learned.network import Arrays, Floats32, Network
from ....agents.simple import HeuristicAgent
from ....envs.game import Game
from ....envs.support.errors import Refusal
from ....evaluation.match import play_match
from ...config import Config
from ..learner import linear, nested, part
from ..soap import Soap
from ..torch_state import reproducibly, restore_torch, save_torch
from .games import Games
from .settings import LookaheadSettings

_UNITS_A_GAME = 16


class LookaheadLearner:
    def __init__(self, config: Config) -> None:
        self._config, self._game = config, config.played
        self._settings: LookaheadSettings = config.settings
        self._ramps = Ramps(self._game, self._settings.ramps)
        self._scale = Scale(_unit(self._game), self._settings.lead_bonus)
        sizes = [self._ramps.size, *self._settings.layers, self._game.players]
        with reproducibly(config, 0):
            self._layers = [torch.nn.Linear(*pair) for pair in pairwise(sizes)]
        self._module = torch.nn.ModuleList(self._layers)
        self._optimizer = Soap(self._module.parameters())
        lookahead = Lookahead(self._game, self._ramps, self._infer, self._scale)
        self._games = Games(lookahead, self._settings, config.max_steps)

    @property
    def steps(self) -> int:
        return self._games.steps

    def learn(self, until: int, report: Callable[[int], None]) -> dict[str, float]:
        settings, errors, rate = self._settings, [], 0.0
        with reproducibly(self._config, self.steps) as seed:
            rng = np.random.default_rng(seed)
            while self.steps < until:
                rate = linear(settings.learning_rate, settings.final_learning_rate, self.steps / settings.steps)
                keys, returns = self._games.rollout(rng)
                for _ in range(settings.n_epochs):
                    for rows in np.array_split(rng.permutation(len(keys)), -(-len(keys) // settings.batch_size)):
                        errors.append(self._fit(keys.take(rows, 0), returns.take(rows, 0), rate))
                report(self.steps)
        return {"train/learning_rate": rate, "train/value_error": self._scale.unit * float(np.sqrt(np.mean(errors)))}

    def agent(self) -> LookaheadAgent:
        layers = [(layer.weight.detach().numpy().T, layer.bias.detach().numpy()) for layer in self._layers]
        network = Network(layers, self._ramps.size, self._game.players)
        return LookaheadAgent(self._game, "lookahead", self._ramps, network, self._scale)

    def save(self) -> Arrays:
        games = {name: array.copy() for name, array in self._games.arrays().items()}
        return save_torch(self._module, self._optimizer) | nested("games", games)

    def restore(self, arrays: Arrays) -> None:
        restore_torch(self._module, self._optimizer, arrays)
        for name, array in self._games.arrays().items():
            array[:] = part("games", arrays)[name]

    def _forward(self, inputs: Floats32) -> torch.Tensor:
        signal = torch.from_numpy(inputs)
        for index, layer in enumerate(self._layers):
            signal = layer(signal.relu_() if index else signal)
        return signal

    def _infer(self, inputs: Floats32) -> Floats32:
        with torch.inference_mode():
            return self._forward(inputs).numpy()

    def _fit(self, keys: Keys, returns: Floats, rate: float) -> float:
        """Take a step on the cross-entropy of shares, or else on the squared error. Return the squared error."""
        players, outputs = self._game.players, self._forward(self._ramps(keys))
        if self._scale.is_share(players):
            predictions, targets = outputs.detach().softmax(1), ((players - 1) * returns + 1) / players
        else:
            predictions, targets = outputs.detach(), returns / self._scale.unit
        errors = predictions - torch.from_numpy(targets).float()  # the gradient of either loss
        squared = float(errors.square().mean())
        if not np.isfinite(squared):
            raise Refusal("The network's values are NaN or infinite, as happens when the learning rate is too high.")
        torch.autograd.backward(outputs, errors / len(keys))
        self._optimizer.descend(rate)
        return squared


def _unit(game: Game) -> float:
    """Size a solo game's values for the network, whether it pays a few turns or hundreds of points."""
    if game.players > 1:
        return 1.0
    usual = play_match(game, [HeuristicAgent(game, "heuristic")], games=256, seed=0, purpose="unit").mean
    return max(1.0, abs(usual) / _UNITS_A_GAME)
