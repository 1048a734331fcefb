"""The interface that `make_agent` gives every kind of agent."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy, deepcopy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..envs.engine.layout import OUTSIDE
from ..envs.engine.model import BareStates
from ..envs.engine.streams import uniform
from ..envs.game import Game
from ..envs.jit import Kernel
from ..envs.policy import Decisions
from ..envs.state import State
from ..envs.support.errors import Refusal, quote

Observations = NDArray[np.float32]
Masks = NDArray[np.bool_]
Floats = NDArray[np.float64]

NO_ACTION = -1  # what `propose` makes of a malformed answer

_EPISODE, _OWN = "episode", "own"  # the parts of a seat's memory
_ROUNDING = 1e-4  # by which two answers about one observation may differ
_NEAR_TIES = 0.002  # the share of a batch in which rounding may tip a choice


class Agent(ABC):
    """A policy for one game. `make_agent` makes one of anything that can play.

    To write your own, subclass this and write `action_weights`. One that sets `remembers = True` is also given
    `memories`: for each row a dict, which is empty when that game starts.

    Args:
        game: The `Game` that it plays.
        name: What results call it.
    """

    compiled = OUTSIDE
    remembers = False  # its play depends on earlier moves of the episode
    is_fixed = False  # its probabilities are a function of the observation that never changes, so they may be stored
    checksum: str | None = None  # of the file that it was loaded from
    act_threads = 0  # if it answers one game a call, and so may be slow: how many calls run at once

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if callable(vars(cls).get("_weights")) and cls.action_weights is Agent.action_weights:
            raise Refusal(f"Rename {cls.__name__}._weights to action_weights.")

    def __init__(self, game: Game, name: str) -> None:
        self.game = game
        self.name = name

    @abstractmethod
    def action_weights(self, observations: Observations, masks: Masks) -> NDArray[Any]:
        """Say how much the policy likes each action. A legal action is played in proportion to its weight.

        Args:
            observations: (B, features).
            masks: (B, actions), true where an action is legal.

        Returns:
            (B, actions) weights of at least 0. Those of illegal actions are ignored, and some legal action must have
            one above 0. Do not draw the action yourself: exact scores need the probabilities.
        """

    def probabilities(self, observations: ArrayLike, masks: ArrayLike) -> Floats:
        """Return the policy in a batch of positions.

        Args:
            observations: (B, features).
            masks: (B, actions), true where an action is legal.

        Returns:
            (B, actions) probabilities, which are 0 for illegal actions.

        Raises:
            Refusal: If the shapes are not this game's, or the agent remembers earlier moves.
        """
        if self.remembers:
            raise Refusal(
                f"The agent {quote(self.name)} remembers, so its play does not follow from an observation alone, and "
                "it cannot be scored exactly. Use evaluate, which plays whole episodes."
            )
        seen, legal = np.asarray(observations, np.float32), np.asarray(masks, np.bool_)
        features, actions = len(self.game.observation_names), len(self.game.action_names)
        if seen.shape[1:] != (features,) or legal.shape != (len(seen), actions):
            raise Refusal(
                f"{self.game!r} takes observations of the shape (B, {features}) and masks of the shape "
                f"(B, {actions}), not {seen.shape} and {legal.shape}."
            )
        return self._normalised(self.action_weights(seen, legal), seen, legal)

    def exact_probabilities(self, observations: Observations, masks: Masks) -> Floats:
        """Like `probabilities`, but refuse an agent whose answers cannot be relied on to stay the same."""
        first = self.probabilities(observations, masks)
        if self.is_fixed or self.compiled != OUTSIDE:
            return first
        # In another order, so that an agent which seeds a new generator at each call is found out too.
        again = self.probabilities(observations[::-1].copy(), masks[::-1].copy())[::-1]
        differs = np.abs(first - again).max(1) > _ROUNDING
        if 0 < differs.sum() <= _NEAR_TIES * len(differs):
            differs = np.abs(first - self.probabilities(observations, masks)).max(1) > _ROUNDING
        fault = "gave two different answers, so it cannot be scored exactly; have it return its probabilities"
        self._require(~differs, lambda _: fault, observations, masks)
        return first

    def act(self, state: State, rng: np.random.Generator) -> int:
        """Choose an action for the seat to act.

        Args:
            state: A `State` of this agent's game.
            rng: A numpy generator, for an agent that plays at random.

        Returns:
            The index of a legal action.

        Raises:
            Refusal: If the state is of another game, or nobody is to act.
        """
        if state.game != self.game:
            raise Refusal(f"This agent plays {self.game!r}, not {state.game!r}.")
        if not state.legal_actions():
            raise Refusal(f"Nobody is to act: {'the game is over' if state.is_over else 'dice must land first'}.")
        bits = rng.integers(2**64, size=1, dtype=np.uint64)
        observations, masks, seats = state.observation()[None], state.action_mask()[None], np.array([state.seat])
        memory = vars(self).setdefault("_memories", {}).setdefault(state.seat, {}) if self.remembers else {}
        episodes = memory.setdefault(_EPISODE, bits)
        decisions = Decisions(observations, masks, seats, bits, episodes, lambda _: state.copy(), lambda _: memory)
        return int(self.choose(decisions)[0])

    def new_episode(self) -> "Agent":
        """Return this agent with nothing remembered, for a new game in which you call `act` yourself."""
        if not self.remembers:
            return self
        fresh = copy(self)
        vars(fresh).pop("_memories", None)
        return fresh

    def choose(self, decisions: Decisions) -> NDArray[np.int64]:
        """Return a legal action for each waiting game."""
        if not self.remembers:
            return sample(self.probabilities(decisions.observations, decisions.masks), decisions.bits)
        memories = [decisions.memory(row).setdefault(_OWN, {}) for row in range(len(decisions.bits))]
        weights = self.action_weights(decisions.observations, decisions.masks, memories)  # type: ignore[call-arg]
        return sample(self._normalised(weights, decisions.observations, decisions.masks), decisions.bits)

    def propose(self, decisions: Decisions) -> NDArray[np.int64]:
        """Like `choose`, but let an illegal action or NO_ACTION through, for the engine to forfeit or substitute."""
        return self.choose(decisions)

    def with_greedy(self, greedy: bool) -> "Agent":
        """Return this agent playing its likeliest action, or sampling."""
        return _Greedy(self) if greedy else self

    def _normalised(self, weights: NDArray[Any], observations: Observations, legal: Masks) -> Floats:
        if hasattr(weights, "detach"):
            weights = weights.detach().cpu().double().numpy()
        if np.shape(weights) != legal.shape:
            raise Refusal(
                f"The agent {quote(self.name)} gave weights of the shape {np.shape(weights)}, not {legal.shape}."
            )
        probabilities, totals = np.array(weights, np.float64, order="C"), np.empty(len(legal))
        _NORMALISE(probabilities, np.ascontiguousarray(legal), totals)
        if not totals.max(initial=0) < np.inf:
            raise Refusal(
                f"The agent {quote(self.name)} gave a legal action a weight that is negative, NaN or infinite."
            )
        if not totals.all():
            is_sound = (totals > 0) | (legal.sum(1) <= 1)  # a forced move is played, whatever the agent would like
            self._require(is_sound, lambda _: "gave no weight to any legal action", observations, legal)
            probabilities[totals == 0] = legal[totals == 0]
        return probabilities

    def _fault(self, fault: str, observation: Observations, mask: Masks) -> Refusal:
        features = self.game.features(observation)
        position = ", ".join(f"{name}={value}" for name, value in features.items() if value) or "every feature is 0"
        legal = ", ".join(np.array(self.game.action_names)[mask])
        return Refusal(
            f"The agent {quote(self.name)} {fault}. The position in {self.game!r}: {position}. Legal actions: {legal}."
        )

    def _require(self, sound: Masks, fault: Callable[[int], str], observations: Observations, masks: Masks) -> None:
        if not sound.all():
            row = int(sound.argmin())
            raise self._fault(fault(row), observations[row], masks[row])

    def __deepcopy__(self, memo: dict[int, Any]) -> "Agent":
        if self.is_fixed or isinstance(self, Expert):  # it never changes, and may hold a large solution
            return self
        twin = memo[id(self)] = copy(self)
        vars(twin).update(deepcopy(vars(self), memo))
        return twin

    def __repr__(self) -> str:
        return f"<Agent {self.name!r} for {self.game!r}>"


class _Greedy(Agent):
    """Plays another agent's likeliest action."""

    def __init__(self, agent: Agent) -> None:
        super().__init__(agent.game, agent.name)
        self._agent, self.remembers, self.is_fixed = agent, agent.remembers, agent.is_fixed

    def action_weights(self, observations: Observations, masks: Masks, *memories: Any) -> Masks:
        if memories:
            weights = self._agent.action_weights(observations, masks, *memories)
            return likeliest(self._normalised(weights, observations, masks), masks)
        return likeliest(self._agent.probabilities(observations, masks), masks)

    def exact_probabilities(self, observations: Observations, masks: Masks) -> Floats:
        return likeliest(self._agent.exact_probabilities(observations, masks), masks).astype(float)

    def with_greedy(self, greedy: bool) -> Agent:
        return self if greedy else self._agent


class Valuer(ABC):
    """Puts a value on any state of a game, secrets and due dice included."""

    game: Game

    @abstractmethod
    def values(self, states: BareStates) -> Floats:
        """Return (n, players): each seat's rewards still to come, so 0 in a finished game."""

    def luck(self, states: BareStates, hands: NDArray[np.int64]) -> Floats:
        """Return (n, players): the value of these hands in states whose dice are due, less the average hand's."""
        after = self.game.model.successors(states)
        returns = after.rewards + self.values(after.states)
        surprise = (after.moves == hands[after.parents]) - after.probabilities
        starts = np.searchsorted(after.parents, np.arange(len(states)))
        luck: Floats = np.add.reduceat(returns * surprise[:, None], starts)
        return luck


class Expert(Agent, Valuer):
    """An agent that also values states: exactly, to within `error_bound`, where it plays perfectly."""

    error_bound: float | None = None


def sample(probabilities: Floats, bits: NDArray[np.uint64]) -> NDArray[np.int64]:
    actions = np.zeros(len(bits), np.int64)
    _SAMPLE(np.ascontiguousarray(probabilities, np.float64), uniform(bits), actions)
    return actions


def _sample(probabilities: Floats, draws: Floats, actions: NDArray[np.int64]) -> None:
    """Take the first action whose cumulative probability is above a share of the total."""
    for row in range(len(draws)):
        total = so_far = 0.0
        for action in range(probabilities.shape[1]):
            total += probabilities[row, action]
        for action in range(probabilities.shape[1]):
            so_far += probabilities[row, action]
            if so_far > draws[row] * total:
                actions[row] = action
                break


def _normalise(weights: Floats, legal: Masks, totals: Floats) -> None:
    """Turn weights into probabilities, in place. A row's total is NaN if a legal action's weight is negative."""
    for row in range(len(totals)):
        total = least = 0.0
        for action in range(weights.shape[1]):
            weights[row, action] = weight = weights[row, action] if legal[row, action] else 0.0
            total, least = total + weight, min(least, weight)
        for action in range(weights.shape[1] if total else 0):
            weights[row, action] /= total
        totals[row] = np.nan if least < 0 else total


_SAMPLE = Kernel(_sample, "the action sampler", _nrt=False)
_NORMALISE = Kernel(_normalise, "the action sampler", _nrt=False)


def one_hot(actions: NDArray[Any], masks: Masks) -> NDArray[np.bool_]:
    chosen: NDArray[np.bool_] = actions[:, None] == np.arange(masks.shape[1])
    return chosen


def likeliest(scores: NDArray[Any], masks: Masks) -> NDArray[np.bool_]:
    """Put all weight on the first legal action with the highest score."""
    return one_hot(np.where(masks, scores, -np.inf).argmax(1), masks)


def softmax(logits: NDArray[Any], masks: Masks) -> NDArray[Any]:
    """Return weights for the legal actions, not yet normalised."""
    legal = np.where(masks, logits, -np.inf)
    weights: NDArray[Any] = np.exp(legal - legal.max(1, keepdims=True))
    return weights
