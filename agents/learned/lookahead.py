"""An agent that looks ahead through the rules, and plays the action whose afterstate its network values most.

An afterstate is what an action leaves, before any dice land. So a decision costs one row of the network for each legal
action, however many ways the dice can fall. Values and action values are (n, players), by absolute seat.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...envs.engine.index import distinct
from ...envs.engine.model import BareStates
from ...envs.game import Game
from ...envs.jit import kernel
from ...envs.support.errors import Refusal
from ..agent import Floats, Masks, Observations
from .agent import LearnedAgent
from .encoders import KeyEncoder, Keys
from .network import MLP, Arrays, Floats32

Rows = NDArray[np.int64]

_ROWS_AT_ONCE = 1024  # so that inputs and hidden layers stay in the cache
_ACTIONS_AT_ONCE = 2**15  # of all states in one expansion; with fewer, the time goes to Python


class Expansion(NamedTuple):
    """A row for each legal action in some states. Where nobody is to act, one row leaves the state as it is."""

    afterstates: BareStates
    parents: Rows
    actions: Rows
    values: Floats  # of the afterstate
    action_values: Floats  # that, and the rewards on the way
    q: Floats  # the action value of the seat that chooses
    policy: Floats  # the probability that the agent takes the action
    starts: Rows  # by state: its first row; then the number of rows
    blind: NDArray[np.bool_]  # by state: the choice makes a secret or meets one, and so is left to chance

    @property
    def best(self) -> Floats:
        """By state: the action values of the agent's choice."""
        best: Floats = np.add.reduceat(self.action_values * self.policy[:, None], self.starts[:-1])
        return best


class Scale(NamedTuple):
    """What a network's outputs mean. There is one for each seat, from the seat to act onwards."""

    unit: float = 1.0  # the rewards to come for an output of 1
    lead_bonus: float = 0.0  # an added reward for each point gained on the mean of the rivals

    def is_share(self, players: int) -> bool:
        """Where only winning counts, the outputs are instead the logits of the seats' shares of the win."""
        return players > 1 and not self.lead_bonus


class Lookahead:
    """Values states and actions by a network."""

    def __init__(self, game: Game, encoder: KeyEncoder, network: Callable[[Floats32], Floats32], scale: Scale) -> None:
        self.game, self.encoder, self.network, self.scale = game, encoder, network, scale

    def merged(self, states: BareStates) -> tuple[Keys, Rows, Rows]:
        """Return the keys, the rows of the states that differ from all before, and each state's index among those."""
        keys = self.game.model.keys(states)
        return keys, *distinct(keys, np.where(states["winners"], -1, states["seat"]))

    def values(self, states: BareStates) -> Floats:
        """Return each seat's rewards still to come."""
        keys, rows, copies = self.merged(states)
        parts = (keys.take(rows[first : first + _ROWS_AT_ONCE], 0) for first in range(0, len(rows), _ROWS_AT_ONCE))
        outputs = np.concatenate([self.network(self.encoder(part)) for part in parts])
        return self._read(outputs, states["seat"][rows], states["winners"][rows]).take(copies, 0)

    def _read(self, outputs: Floats32, seats: Keys, winners: Keys) -> Floats:
        values = np.empty(outputs.shape)
        _read_outputs(outputs, seats, winners, self.scale.unit, self.scale.is_share(self.game.players), values)
        return values

    def follow(
        self, states: BareStates, parents: Rows, moves: Rows, moving: NDArray[np.bool_]
    ) -> tuple[BareStates, Floats]:
        """Return a copy of each parent, after its move where it is `moving`, and the rewards."""
        model, children = self.game.model, np.take(states, parents)
        if moving.all():
            rewards = model.move(children, moves)
        else:
            rows, rewards = np.flatnonzero(moving), np.zeros((len(parents), model.players))
            moved = np.take(children, rows)
            rewards[rows] = model.move(moved, moves[rows])
            np.put(children, rows, moved)
        if self.scale.lead_bonus and model.players > 1:
            gains = children["scores"][:, : model.players] - states["scores"][:, : model.players].take(parents, 0)
            rewards += gains @ (
                (model.players * np.eye(model.players) - 1) * self.scale.lead_bonus / (model.players - 1)
            )
        return children, rewards

    def expand(self, states: BareStates, masks: Masks | None = None) -> Expansion:
        """Value every legal action, or those of them in `masks`, which must leave each state one."""
        model = self.game.model
        parents, actions = np.divmod(np.flatnonzero(model.masks(states) if masks is None else masks), model.actions)
        deciding = (states["dice_to_throw"] | states["winners"]) == 0
        afterstates, rewards = self.follow(states, parents, actions, deciding[parents])
        values = self.values(afterstates)
        action_values = rewards + values
        q = action_values[np.arange(len(action_values)), states["seat"][parents]]
        starts = np.searchsorted(parents, np.arange(len(states) + 1))
        blind = self._has_secret(states) | np.logical_or.reduceat(self._has_secret(afterstates), starts[:-1])
        policy = _greedy_policy(q, starts, blind)
        return Expansion(afterstates, parents, actions, values, action_values, q, policy, starts, blind)

    def _has_secret(self, states: BareStates) -> NDArray[np.bool_]:
        found = np.zeros(len(states), np.bool_)
        for name in self.game.rules.unseen if self.game.rules.secrets else ():
            found |= (states[name] != 0).reshape(len(states), -1).any(1)
        return found


class ResponseLookahead(Lookahead):
    """Each output is what its seat expects if it alone plays the best response. So the values need not add up to 0."""

    def _read(self, outputs: Floats32, seats: Keys, winners: Keys) -> Floats:
        players = self.game.players
        if self.scale.is_share(players):
            values = (players * (1 + np.tanh(outputs / 2, dtype=np.float64)) / 2 - 1) / (players - 1)  # a sigmoid
        else:
            values = self.scale.unit * outputs.astype(np.float64)
        values[winners != 0] = 0
        return np.take_along_axis(values, (np.arange(players) - seats[:, None]) % players, 1)


class LookaheadAgent(LearnedAgent):
    kind = "lookahead"
    lookahead_type = Lookahead

    def __init__(self, game: Game, name: str, encoder: KeyEncoder, network: MLP, scale: Scale) -> None:
        super().__init__(game, name)
        self.network = network
        self.lookahead = self.lookahead_type(game, encoder, network, scale)

    def contents(self) -> tuple[Arrays, dict[str, Any]]:
        return self.network.arrays(), {"ramps": self.lookahead.encoder.most, **self.lookahead.scale._asdict()}

    @classmethod
    def rebuild(cls, game: Game, name: str, arrays: Arrays, settings: Mapping[str, Any]) -> Self:
        encoder, scale = (
            KeyEncoder(game, settings["ramps"]),
            Scale(*(float(settings[field]) for field in Scale._fields)),
        )
        if not (0 < scale.unit < np.inf and 0 <= scale.lead_bonus < np.inf):
            raise Refusal(f"Its unit must be positive and its lead_bonus at least 0, not {tuple(scale)}.")
        return cls(game, name, encoder, MLP.from_arrays(arrays, encoder.size, game.players), scale)

    def action_weights(self, observations: Observations, masks: Masks) -> Floats:
        weights = masks.astype(np.float64)
        choices, size = np.flatnonzero(masks.sum(1) > 1), max(_ACTIONS_AT_ONCE // masks.shape[1], _ROWS_AT_ONCE)
        for first in range(0, len(choices), size):
            rows = choices[first : first + size]
            states = self.game.model.restore(observations[rows])
            legal = self.game.model.masks(states)
            allowed = legal & masks[rows]  # a caller may rule out more than the rules do
            expansion = self.lookahead.expand(states, np.where(allowed.any(1, keepdims=True), allowed, legal))
            weights[rows] = 0
            weights[rows[expansion.parents], expansion.actions] = expansion.policy
        return weights


class ResponseAgent(LookaheadAgent):
    kind = "response_lookahead"
    lookahead_type = ResponseLookahead


@kernel
def _read_outputs(outputs: Floats32, seats: Keys, winners: Keys, unit: float, is_share: bool, values: Floats) -> None:
    """Among rivals, the values of a state add up to 0."""
    players = outputs.shape[1]
    for row in range(len(outputs)):
        top, total = outputs[row].max(), 0.0
        for distance in range(players):
            amount = np.exp(np.float64(outputs[row, distance] - top)) if is_share else unit * outputs[row, distance]
            values[row, (seats[row] + distance) % players] = amount
            total += amount
        for seat in range(players):
            if winners[row]:
                values[row, seat] = 0
            elif is_share:
                values[row, seat] = (players * values[row, seat] / total - 1) / (players - 1)
            elif players > 1:
                values[row, seat] -= total / players


@kernel
def _greedy_policy(q: Floats, starts: Rows, blind: NDArray[np.bool_]) -> Floats:
    """Take each state's first best action, or any alike where the choice is blind."""
    policy = np.zeros(len(q))
    for state in range(len(blind)):
        first, last = starts[state], starts[state + 1]
        if blind[state]:
            policy[first:last] = 1 / (last - first)
        else:
            policy[first + q[first:last].argmax()] = 1
    return policy
