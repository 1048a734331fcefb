"""Proximal policy optimisation (Schulman and others, 2017), where one actor plays every seat.

It knows the game only by playing it. The critic gives the rewards to come of every seat, from the one to act onwards,
so that a step's advantage needs no wait for the rivals' turns. The two losses are in actor.py and critic.py.

Where there are secrets, plain self-play circles around an equilibrium. So the actor is drawn to a magnet, as in
magnetic mirror descent (Sokota and others, 2023), which here is the recent average of its own weights. A log barrier
(Agarwal and others, 2021) keeps it trying bad moves now and then, or it would forget how to punish them.
"""

from collections.abc import Callable

import numpy as np

from ....agents.learned.agent import LearnedAgent, PolicyAgent
from ....agents.learned.encoders import ObservationEncoder
from ....agents.learned.network import Arrays
from ....envs.adapters.batch import Step
from ....envs.engine.settings import EnvSettings
from ...config import Config
from ..learner import NumpyLearner, geometric, linear, nested
from ..reproducible import reproducibly, seed_from
from ..solo import reward_unit
from ..warm_start import fitting_network, with_ramps
from .actor import Actor
from .batch import ResumableBatch
from .critic import Critic
from .rollout import Rollout, find_advantages, minibatches
from .sparse import SparseInputs

_AVERAGED_SHARE = 0.1  # of the run so far, over which the magnet averages the actor's weights
_LEAST_UNIT = 0.015  # of normalised advantages: while few games end they are noise, which the entropy should outweigh


class SelfPlayPPOLearner(NumpyLearner):
    def __init__(self, config: Config) -> None:
        self._config, self._game, self._settings = config, config.played, config.settings
        game, settings = self._game, self._settings
        encoder = ObservationEncoder(game, settings.one_hot, settings.spread, ramps=settings.ramps)
        self._unit = reward_unit(game, units_a_game=4)
        # A critic that saw only the judge's view could not tell the claimant the value of a bluff.
        self._views = game.players if game.rules.secrets else 1

        rows, actions = settings.envs * (settings.n_steps + 1), len(game.action_names)
        self._inputs = inputs = SparseInputs(encoder, game.model.features, rows, self._views)
        self._rollout = rollout = Rollout.empty(rows, actions, game.players)
        shares = game.players > 1 and config.reward != "lead"
        self._actor = Actor(inputs, rollout, [*settings.layers, actions], seed_from(config, -1))
        self._magnet = Actor(inputs, rollout, [*settings.layers, actions], seed_from(config, -1))
        self._critic = Critic(inputs, rollout, [*settings.layers, game.players], seed_from(config, -2), shares)
        for array in self._critic.layers[-1]:
            array.fill(0)  # or its random first values could teach the actor never to end a game

        env_settings = EnvSettings(game, max_steps=config.max_steps, reward=config.reward)
        self._batch = ResumableBatch(env_settings, settings.envs, config.seed, purpose="train")
        self._batch.reset()
        np.empty(2**24, np.uint8)  # once a block this large is freed, glibc keeps a step's arrays for the next
        self._states, self._steps = self._batch.bare_states(), np.zeros(1, np.int64)

    @property
    def steps(self) -> int:
        return int(self._steps[0])

    def learn(self, until: int, report: Callable[[int], None]) -> dict[str, float]:
        settings, figures = self._settings, []
        with reproducibly(self._config, self.steps) as rng:
            step = self._batch.reset_to(self._states, seed=int(rng.integers(2**63)))
            while self.steps < until:
                step = self._play(step, rng)
                figures += self._update(rng)
                self._steps += settings.envs * settings.n_steps
                report(self.steps)
        self._states = self._batch.bare_states()
        rate, (entropy, error) = figures[-1][0], np.mean(figures, 0)[1:].tolist()
        return {"train/learning_rate": rate, "train/entropy": entropy, "train/value_error": self._unit * error**0.5}

    def agent(self) -> PolicyAgent:
        encoder = self._inputs.encoder
        return PolicyAgent(self._game, "selfplay_ppo", encoder, self._actor.frozen(), self._config.plays_greedily)

    def start_from(self, agent: LearnedAgent) -> None:
        agent = with_ramps(agent, self._game, self._settings.ramps)
        fitting_network(agent, self.agent()).copy_into(self._actor.layers)

    def _arrays(self) -> Arrays:
        networks = nested("actor", self._actor.state()) | nested("critic", self._critic.state())
        if self._settings.magnet:
            networks |= nested("magnet", self._magnet.arrays())
        return networks | {"states": self._states.view(np.uint8), "steps": self._steps}

    def _play(self, step: Step, rng: np.random.Generator) -> Step:
        """Play on, and fill in the rollout but for its advantages. Return the last step."""
        rollout, envs = self._rollout, self._batch.size
        rows = np.arange(len(rollout.actions))
        for first in range(0, len(rows) - envs, envs):
            span = slice(first, first + envs)
            self._observe(step, span)
            rollout.legal.put(first, [step.masks])
            self._actor.act(rows[span], rng)
            step = self._batch.step(rollout.actions[span])
            rollout.rewards[span] = step.rewards / self._unit
            rollout.terminated[span], rollout.truncated[span] = step.terminated, step.truncated
        self._observe(step, slice(len(rows) - envs, None))
        self._critic.evaluate(rows)
        return step

    def _update(self, rng: np.random.Generator) -> list[tuple[float, float, float]]:
        """Learn from the rollout. Return each step's learning rate, the entropy and the critic's squared error."""
        settings, figures = self._settings, []
        rows, done = settings.envs * settings.n_steps, self.steps / settings.steps
        rate = linear(settings.learning_rate, settings.final_learning_rate, done)
        ent_coef = geometric(settings.ent_coef, settings.final_ent_coef, done)
        find_advantages(self._rollout, settings.envs, linear(settings.gae_lambda, settings.final_gae_lambda, done))
        unit = max(float(self._rollout.advantages[:rows, 0].std()), _LEAST_UNIT) if settings.normalize_advantage else 1
        if settings.magnet:
            share = min(1, rows / (_AVERAGED_SHARE * (self.steps + rows)))
            self._magnet.moved_towards(self._actor, share).copy_into(self._magnet.layers)
            self._magnet.attract(np.arange(rows))
        actor_rate, terms = rate * settings.actor_pace, (unit, settings.barrier * ent_coef, settings.magnet)
        for _ in range(settings.n_epochs):
            for minibatch in minibatches(rows, settings.batch_size, rng):
                entropy = self._actor.learn(minibatch, ent_coef, settings.clip_range, actor_rate, *terms)
                figures.append((rate, entropy, self._critic.learn(minibatch, rate)))
        return figures

    def _observe(self, step: Step, span: slice) -> None:
        """Fill in the seats to act and the networks' inputs, in which the actor's view comes first."""
        views, self._rollout.seats[span] = [step.observations], step.seats
        if self._views > 1:
            model, states = self._game.model, self._batch.bare_states()
            views += [model.observations(states, (step.seats + ahead) % self._views) for ahead in range(1, self._views)]
        self._inputs.put(span.start, views)
