"""Learns a table by regret matching, and all the while distils its average policy into a network, if asked."""

from collections.abc import Callable

import numpy as np
from scipy.special import softmax

from ....agents.agent import Agent, Floats, Masks, Observations, likeliest
from ....agents.learned.agent import LearnedAgent, PolicyAgent
from ....agents.learned.encoders import ObservationEncoder
from ....agents.learned.network import MLP, Arrays
from ....agents.learned.table import TableAgent
from ....agents.mixture import MixtureAgent
from ....agents.simple import HeuristicAgent
from ....envs.support.errors import Refusal, quote
from ...config import Config
from ..backprop import TrainableMLP
from ..learner import NumpyLearner, linear, nested
from ..reproducible import reproducibly, seed_from
from .graph import write_out
from .regrets import Rivals, Tables, play
from .settings import EquilibriumSettings

_RECENCY = 4  # a policy counts in the average by this power of its time
_SPREAD = 2.0
_UNCOUNTED = -(2**62)  # the decisions of a run that 0.2 began, which no count brings up to 0


class EquilibriumLearner(NumpyLearner):
    def __init__(self, config: Config, opponent: Agent | None = None) -> None:
        self._config, self._game = config, config.played
        self._settings: EquilibriumSettings = config.settings
        game, settings = self._game, self._settings
        self._graph, views, hands = write_out(settings.trained_on(game), settings.lead_bonus)
        observations = game.model.layout.to_observations(views.numbers)
        self._numbers, self._masks, counts = views.numbers, views.masks, views.masks.sum(1)
        self._slots = counts.cumsum() - counts  # the first of each view
        policy = np.append(np.repeat(1 / counts, counts), hands)
        self._tables = Tables(policy, np.zeros(counts.sum()), np.zeros(counts.sum()))
        self._rivals = {"copies": self._new_rivals(policy)}
        opponent = opponent or HeuristicAgent(game, "heuristic")
        drawn = opponent.drawn() if isinstance(opponent, MixtureAgent) else [(opponent, 1.0)]
        self._bounds = settings.opponent_share * np.cumsum([chance for _, chance in drawn])
        for number, (member, _) in enumerate(drawn if settings.opponent_share else ()):
            fixed = _policy_of(member, observations, views.masks)
            self._rivals[f"opponent{number or ''}"] = self._new_rivals(np.append(fixed[views.masks], hands))

        self._inputs = ObservationEncoder(game, one_hot=0, spread=_SPREAD)
        inputs = self._inputs(observations)
        self._heeded = np.ptp(inputs, 0) > 0  # the agent ignores what never varies here, such as a duel's totals
        self._view_inputs = np.compress(self._heeded, inputs, 1)
        sizes = [int(self._heeded.sum()), *settings.layers, len(game.action_names)]
        self._student = TrainableMLP(sizes, seed_from(config, -1), clip=1)
        self._steps, self._decisions = np.zeros((2, 1), np.int64)

    @property
    def steps(self) -> int:
        return int(self._steps[0])

    @property
    def decisions(self) -> int | None:
        return None if self._decisions[0] < 0 else int(self._decisions[0])

    @property
    def _spent(self) -> int:
        return self._config.spent(self.steps, self.decisions)

    def restore(self, arrays: Arrays) -> None:
        super().restore({"decisions": np.array([_UNCOUNTED])} | arrays)

    def learn(self, until: int, report: Callable[[int], None]) -> dict[str, float]:
        settings, errors, rate = self._settings, [], 0.0
        with reproducibly(self._config, self.steps) as rng:
            while self._spent < until:
                rate = linear(settings.learning_rate, settings.final_learning_rate, self._spent / settings.steps)
                self._play(
                    settings.n_steps if self._config.decisions else min(settings.n_steps, until - self.steps), rng
                )
                if settings.distil:
                    errors.append(self._distil(rate, rng))
                report(self._spent)
        return {"train/learning_rate": rate, "train/policy_error": float(np.mean(errors))} if errors else {}

    def agent(self) -> LearnedAgent:
        return self._network_agent() if self._settings.distil else self._table_agent()

    def _table_agent(self) -> TableAgent:
        policy = np.zeros(self._masks.shape)
        policy[self._masks] = self._tables.average
        if self._config.plays_greedily:
            policy = likeliest(policy, self._masks).astype(np.float64)
        totals = policy.sum(1, keepdims=True)
        return TableAgent.of(self._game, "equilibrium", self._numbers, policy / np.where(totals, totals, 1))

    def _network_agent(self) -> PolicyAgent:
        (heeded, bias), *others = self._student.frozen().layers
        weight = np.zeros((self._inputs.size, len(bias)))
        weight[self._heeded] = heeded
        network = MLP([(weight, bias), *others], self._inputs.size, len(self._game.action_names))
        return PolicyAgent(self._game, "equilibrium", self._inputs, network, self._config.plays_greedily)

    def _arrays(self) -> Arrays:
        arrays = nested("tables", self._tables._asdict()) | self._student.state() | {"steps": self._steps}
        arrays["decisions"] = self._decisions
        for name, rivals in self._rivals.items():
            arrays |= nested(name, {"values": rivals.values, "arrears": rivals.deficits})  # their stored name
        return arrays

    def _new_rivals(self, policy: Floats) -> Rivals:
        players, rng = self._game.players, np.random.default_rng(seed_from(self._config, -2))
        deficits = rng.random((players, len(self._graph.children)), np.float32)
        deficits /= 100  # they only break ties
        return Rivals(policy, policy is self._tables.policy, np.zeros((len(self._graph.slots), players)), deficits)

    def _play(self, steps: int, rng: np.random.Generator) -> None:
        settings = self._settings
        exploration = linear(settings.exploration, settings.final_exploration, self._spent / settings.steps)
        weight = ((self._spent + steps) / settings.steps) ** _RECENCY
        self._steps += steps
        copies, *opponents = self._rivals.values()
        rivals = [*opponents, copies][self._bounds.searchsorted(rng.random(), "right")] if opponents else copies
        learner = int(rng.integers(self._game.players))
        self._decisions += play(self._graph, self._tables, rivals, learner, exploration, weight, steps)

    def _distil(self, rate: float, rng: np.random.Generator) -> float:
        """Take a step on the cross-entropy with the average policy. Return the probability that is misplaced."""
        average, size = self._tables.average, self._settings.batch_size
        masses = np.add.reduceat(average, self._slots)
        if not masses.any():
            return 0.0
        # A best response steers towards rare views, so those count for more than their share.
        cumulative = np.sqrt(masses).cumsum()
        rows = cumulative.searchsorted((np.arange(1, size + 1) - rng.random()) / size * cumulative[-1])
        masks = self._masks[rows]
        targets = masks * average.take(self._slots[rows, None] + masks.cumsum(1) - 1) / masses[rows, None]
        logits = np.where(masks, self._student(self._view_inputs[rows]), -np.inf)
        errors = softmax(logits, axis=1) - targets.astype(np.float32)
        self._student.step(errors / size, rate)
        return float(np.abs(errors).sum() / (2 * size))


def _policy_of(opponent: Agent, observations: Observations, masks: Masks) -> Floats:
    try:
        return opponent.exact_probabilities(observations, masks)
    except Refusal as refusal:
        raise Refusal(
            f"equilibrium needs its opponent's probabilities for every observation, and {quote(opponent.name)} does "
            "not give them. To train against it, take maskable_ppo."
        ) from refusal
