"""Starting from a saved agent, as a config's `init` asks."""

from typing import Any, ClassVar, Protocol

import numpy as np

from ...agents.learned.agent import LearnedAgent, PolicyAgent
from ...agents.learned.encoders import ObservationEncoder
from ...agents.learned.network import MLP, Arrays
from ...envs.game import Game
from ...envs.support.errors import Refusal

_MAY_DIFFER = ("greedy", "unit")  # a solo game's unit follows its options
_LEVELS = 400  # of each feature, at which other ramps are fitted


class NetworkAgent(Protocol):
    kind: ClassVar[str]
    network: MLP

    def contents(self) -> tuple[Arrays, dict[str, Any]]: ...


def with_ramps(saved: LearnedAgent, game: Game, ramps: int) -> LearnedAgent:
    """Return the nearest policy whose inputs have this game's ramps, which depend on its options."""
    if not isinstance(saved, PolicyAgent):
        return saved
    old, layout = saved.inputs, game.model.layout
    new = ObservationEncoder(game, old.one_hot, old.spread, old.bounds, ramps)
    if ramps == old.ramps and all(map(np.array_equal, old.staircases, new.staircases)):
        return saved
    # Each input follows one feature, so it is enough to fit the first layer along one feature at a time.
    levels = np.linspace(layout.low / layout.units, layout.high / layout.units, _LEVELS)
    probes = np.unique(np.concatenate([np.diag(level) for level in levels]), axis=0).astype(np.float32)
    (weight, bias), *others = saved.network.layers
    inputs, outputs = np.insert(new(probes), 0, 1, axis=1), old(probes) @ weight + bias
    fitted = np.linalg.lstsq(inputs.astype(float), outputs, rcond=1e-5)[0]
    network = MLP([(fitted[1:], fitted[0]), *others], new.size, len(game.action_names), saved.network.activation)
    return PolicyAgent(game, saved.name, new, network, saved.greedy)


def fitting_network(saved: LearnedAgent, own: NetworkAgent) -> MLP:
    """Return a saved agent's network, or refuse one that is not built like the learner's own agent."""
    if not isinstance(saved, type(own)):
        raise Refusal(f"init is an agent of the kind {saved.kind}, and this algorithm learns the kind {own.kind}.")
    found, wanted = _build(saved), _build(own)
    for name in wanted:
        if name not in _MAY_DIFFER and found.get(name) != wanted[name]:
            raise Refusal(f"init has {name}={found.get(name)}, and the config has {wanted[name]}. They must agree.")
    return saved.network


def _build(agent: NetworkAgent) -> dict[str, Any]:
    layers = agent.network.layers
    sizes = {"layers": [len(bias) for _, bias in layers[:-1]], "weights": [weight.shape for weight, _ in layers]}
    return agent.contents()[1] | sizes
