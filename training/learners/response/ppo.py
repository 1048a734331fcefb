"""PPO for one seat against a fixed opponent. It knows the game and the opponent only by playing, so both may be any."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ....agents.agent import Agent, Floats
from ....agents.learned.agent import LearnedAgent, PolicyAgent
from ....agents.learned.encoders import ObservationEncoder
from ....agents.learned.network import Arrays, Floats32
from ....envs.engine.layout import ANY_SEAT, TERMINATED, TRUNCATED
from ....envs.engine.many_games import ManyGames
from ....envs.engine.settings import EnvSettings
from ....envs.engine.streams import slot_keys
from ...config import Config
from ..learner import NumpyLearner, geometric, linear, nested
from ..reproducible import reproducibly, seed_from
from ..selfplay_ppo.actor import Actor
from ..selfplay_ppo.critic import Critic
from ..selfplay_ppo.rollout import Rollout, find_advantages
from ..selfplay_ppo.sparse import Rows, SparseInputs
from ..warm_start import fitting_network
from .settings import ResponsePPOSettings

_CLIP_RANGE = 0.2


class ResponsePPOLearner(NumpyLearner):
    def __init__(self, config: Config, opponent: Agent) -> None:
        self._config, self._game = config, config.played
        self._settings: ResponsePPOSettings = config.settings
        game, settings = self._game, self._settings
        encoder = ObservationEncoder(game, one_hot=0, spread=settings.spread)
        rows, actions = settings.envs * (settings.n_steps + 1), len(game.action_names)
        self._inputs = inputs = SparseInputs(encoder, game.model.features, rows)
        self._rollout = rollout = Rollout.empty(rows, actions, players=1)
        self._actor = Actor(inputs, rollout, [*settings.layers, actions], seed_from(config, -1))
        self._critic = Critic(inputs, rollout, [*settings.layers, 1], seed_from(config, -2), shares=False)
        self._tables = _Tables(opponent, settings.envs, config.max_steps)
        self._steps = np.zeros(1, np.int64)

    @property
    def steps(self) -> int:
        return int(self._steps[0])

    @property
    def decisions(self) -> int:
        """Those of all seats."""
        return int(self._tables.decisions[0])

    def learn(self, until: int, report: Callable[[int], None]) -> dict[str, float]:
        settings, figures, rate = self._settings, [], 0.0
        with reproducibly(self._config, self.steps) as rng:
            self._tables.resume(int(rng.integers(2**63)))
            while self._spent < until:
                done = self._spent / settings.steps
                rate = linear(settings.learning_rate, settings.final_learning_rate, done)
                ent_coef = geometric(settings.ent_coef, settings.final_ent_coef, done)
                self._play(linear(settings.lead_bonus, 0, 2 * done), rng)
                find_advantages(self._rollout, settings.envs, settings.gae_lambda)
                rows = settings.envs * settings.n_steps
                for minibatch in np.array_split(rng.permutation(rows), -(-rows // settings.batch_size)):
                    figures.append(self._update(minibatch, ent_coef, rate))
                self._steps += rows
                report(self._spent)
        self._tables.pause()
        entropy, error = np.mean(figures, 0).tolist()
        return {"train/learning_rate": rate, "train/entropy": entropy, "train/value_error": error**0.5}

    def agent(self) -> PolicyAgent:
        encoder = self._inputs.encoder
        return PolicyAgent(self._game, "response_ppo", encoder, self._actor.frozen(), self._config.plays_greedily)

    def start_from(self, agent: LearnedAgent) -> None:
        fitting_network(agent, self.agent()).copy_into(self._actor.layers)

    @property
    def _spent(self) -> int:
        """Only while it learns, since a pause adds the games in progress to the count."""
        return self._config.spent(self.steps, self.decisions + self._tables.in_progress())

    def _arrays(self) -> Arrays:
        networks = nested("actor", self._actor.state()) | nested("critic", self._critic.state())
        return networks | self._tables.arrays() | {"steps": self._steps}

    def _play(self, lead_bonus: float, rng: np.random.Generator) -> None:
        """Play on, and fill in the rollout but for its advantages."""
        out, rollout, envs = self._tables.out, self._rollout, self._settings.envs
        rows = np.arange(len(rollout.actions))
        for first in range(0, len(rows) - envs, envs):
            span = slice(first, first + envs)
            self._inputs.put(first, [out.observations])
            rollout.legal.put(first, [out.masks])
            self._actor.act(rows[span], rng)
            rollout.rewards[span, 0], statuses = self._tables.step(rollout.actions[span], lead_bonus)
            rollout.terminated[span], rollout.truncated[span] = statuses == TERMINATED, statuses == TRUNCATED
        self._inputs.put(len(rows) - envs, [out.observations])
        self._critic.evaluate(rows)

    def _update(self, rows: Rows, ent_coef: float, rate: float) -> tuple[float, float]:
        """Take a step with each network. Return the mean entropy, and the critic's mean squared error."""
        unit = float(self._rollout.advantages.take(rows).std()) + 1e-6  # a duel may be a match, or a hundredth of one
        return self._actor.learn(rows, ent_coef, _CLIP_RANGE, rate, unit), self._critic.learn(rows, rate)


class _Tables:
    """Games in which the learner takes a random seat, and the opponent all others. `out` shows its next decisions."""

    def __init__(self, opponent: Agent, size: int, max_steps: int) -> None:
        game, layout = opponent.game, opponent.game.model.layout
        self._games = ManyGames(EnvSettings(game, [opponent] * (game.players - 1), max_steps=max_steps), size)
        self._unit = float(dict(zip(layout.names, layout.units, strict=True)).get("score", 1))
        self._states, self._seats = game.model.start(size), (np.arange(size) % game.players).astype(np.int8)
        self.out, self.decisions = self._games.new_outputs(), np.zeros(1, np.int64)

    def arrays(self) -> Arrays:
        return {"states": self._states.view(np.uint8), "seats": self._seats, "decisions": self.decisions}

    def resume(self, seed: int) -> None:
        """Play on from where `pause` left the games, on new dice. An opponent that remembers starts afresh."""
        games = self._games
        games.seed(slot_keys("train", seed, games.rows))
        games.records["wanted_first"] = self._seats
        games.start_from(games.rows, self._states, self.out)
        games.records["wanted_first"] = ANY_SEAT

    def in_progress(self) -> int:
        """Return the decisions in unfinished games since `resume`."""
        return int(self._games.records["steps"].sum())

    def pause(self) -> None:
        self.decisions += self.in_progress()
        self._states, self._seats = self._games.states(self._games.rows), self._games.records["first"].copy()

    def step(self, actions: NDArray[np.int64], lead_bonus: float) -> tuple[Floats32, NDArray[np.int8]]:
        """Return the rewards and the statuses, and restart the games that have ended."""
        games, out = self._games, self.out
        out.rewards[:], lead = 0, self._lead()
        games.play(games.rows, actions, out)
        rewards, statuses = out.rewards[:, 0] + lead_bonus * (self._lead() - lead), out.statuses.copy()
        for _ in range(games.game.players):  # at a large table, a game may end before the learner's turn
            if len(ended := np.flatnonzero(out.statuses >= TERMINATED)):
                self.decisions += games.records["steps"][ended].sum()
                games.restart(ended, out)
        return rewards.astype(np.float32), statuses

    def _lead(self) -> Floats:
        records, players = self._games.records, self._games.game.players
        scores = records["state"]["scores"][:, :players]
        own = scores[self._games.rows, records["first"]]
        lead: Floats = (players * own - scores.sum(1)) / (players - 1) / self._unit
        return lead
