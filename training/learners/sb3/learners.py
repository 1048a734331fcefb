"""Stable-Baselines3's algorithms as learners, on the native vector environment."""

import warnings
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, ClassVar

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger

from ....agents.agent import Agent
from ....agents.learned.agent import LearnedAgent, PolicyAgent
from ....agents.learned.encoders import ObservationEncoder
from ....agents.learned.network import MLP, Arrays, Floats32
from ....agents.simple import HeuristicAgent
from ....envs.adapters.sb3 import SB3Env
from ....envs.engine.settings import EnvSettings
from ....envs.engine.streams import seed_key
from ....envs.policy import Policy
from ...config import Config
from ..learner import geometric, linear, nested, part
from ..solo import reward_unit
from ..warm_start import fitting_network
from .policy import InputsExtractor, QuickMaskablePolicy
from .self_play import Pool
from .torch_state import reproducibly, restore_torch, save_torch

_NOT_FOR_SB3 = {"steps", "envs", "layers", "one_hot", "spread", "averaging", "final_learning_rate", "final_ent_coef"}


class _Env(SB3Env):
    def __init__(self, env_settings: EnvSettings, num_envs: int) -> None:
        super().__init__(env_settings, num_envs)
        # A critic takes long to grow to a solo game's hundreds of points, and until then the actor grabs the nearest.
        self._unit = reward_unit(self.game, units_a_game=1, games=100)
        self.in_past_games, self._restart = 0, self.slots.restart
        self.slots.restart = self._count_and_restart  # type: ignore[method-assign]

    @property
    def decisions(self) -> int:
        """Of all seats. The engine counts them for each game in progress."""
        return self.in_past_games + int(self.slots.records["steps"].sum())

    def _count_and_restart(self, rows: Any, out: Any) -> None:
        self.in_past_games += int(self.slots.records["steps"][rows].sum())
        self._restart(rows, out)

    def step_wait(self) -> Any:
        observations, rewards, dones, infos = super().step_wait()
        return observations, rewards / self._unit, dones, infos

    def env_method(self, method_name: str, *args: Any, **kwargs: Any) -> list[Any]:
        """Give MaskablePPO all masks as one item, since it stacks the items in a Python loop."""
        return (
            [self.action_masks()] if method_name == "action_masks" else super().env_method(method_name, *args, **kwargs)
        )


class SB3Learner(ABC):
    algorithm: ClassVar[Any]
    policy: ClassVar[Any] = "MlpPolicy"
    illegal_action: ClassVar[str] = "substitute"  # the baselines know no masks
    samples: ClassVar[bool] = True  # its scores are logits

    def __init__(self, config: Config, opponent: Agent | None = None) -> None:
        self._config, self._settings, self._game = config, config.settings, config.played
        self._inputs = ObservationEncoder(self._game, self._settings.one_hot, self._settings.spread)
        shares, fixed = config.self_play, opponent or HeuristicAgent(self._game, "heuristic")
        self.pool = Pool(shares, fixed)
        rival: Policy = self.pool if shares.latest or shares.snapshots else fixed  # which the engine may run itself
        rivals = [rival] * (self._game.players - 1)
        env_settings = EnvSettings(self._game, rivals, "random", self.illegal_action, config.max_steps, config.reward)
        self._env = _Env(env_settings, self._settings.envs)
        self._env.seed(int(seed_key("train", config.seed)))
        with reproducibly(config, -1), warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # SB3's advice on batch sizes
            self.model = self._make_model()
        self.model.set_logger(Logger(None, []))
        self.model._update_info_buffer = lambda *_: None  # it would search every info for a Monitor's figures
        self._average, self._averaged_at = self._network(), 0
        self._has_counted = True  # unless an earlier release began the run

    @property
    def steps(self) -> int:
        return int(self.model.num_timesteps)

    @property
    def decisions(self) -> int | None:
        return self._env.decisions if self._has_counted else None

    @property
    def _spent(self) -> int:
        return self._config.spent(self.steps, self.decisions)

    def learn(self, until: int, report: Callable[[int], None]) -> dict[str, float]:
        def between_updates() -> None:
            self._catch_up()
            report(self._spent)
            if self._spent >= until:
                raise _Spent

        if self._config.self_play.snapshots:
            self.pool.snapshots.append(self._opponent(self._network()))
        with reproducibly(self._config, self.steps) as seed, suppress(_Spent):
            self.model.action_space.seed(seed)
            callback = _BetweenUpdates(between_updates)
            self.model.learn(until - self._spent, callback, log_interval=None, reset_num_timesteps=False)
        return {name: float(value) for name, value in self.model.logger.name_to_value.items()}

    def agent(self) -> PolicyAgent:
        greedy = self._config.plays_greedily or not self.samples
        return PolicyAgent(self._game, self._config.algorithm, self._inputs, self._average, greedy)

    def start_from(self, agent: LearnedAgent) -> None:
        self._average = fitting_network(agent, self.agent())
        self._average.copy_into(self._layers())

    def save(self) -> Arrays:
        model = self.model
        arrays = save_torch(model.policy, model.policy.optimizer) | nested("average", self._average.arrays())
        for index, snapshot in enumerate(self.pool.snapshots):
            arrays |= nested(f"pool/{index}", snapshot.contents()[0])
        arrays |= {"decisions": np.array([self._env.decisions])} if self._has_counted else {}
        return arrays | {
            "counters": np.array([model.num_timesteps, model._n_updates, len(self.pool.snapshots)]),
            self._games_name(): self._env.slots.records.view(np.uint8).copy(),
            "observations": model._last_obs,
            "episode_starts": model._last_episode_starts,
        }

    def restore(self, arrays: Arrays) -> None:
        def network(prefix: str) -> MLP:
            return MLP.from_arrays(part(prefix, arrays), self._inputs.size, len(self._game.action_names))

        model = self.model
        restore_torch(model.policy, model.policy.optimizer, arrays)
        model.num_timesteps, model._n_updates, snapshots = arrays["counters"].tolist()
        self._average, self._averaged_at = network("average"), self.steps
        self.pool.snapshots.extend(self._opponent(network(f"pool/{index}")) for index in range(snapshots))
        self._env.seed(int(seed_key(f"train from {self.steps}", self._config.seed)))
        if self._games_name() in arrays:  # another version's engine may lay them out otherwise; then new games start
            self._env.reset()
            self._env.slots.records.view(np.uint8)[:] = arrays[self._games_name()]
            model._last_obs, model._last_episode_starts = arrays["observations"], arrays["episode_starts"]
        if has_counted := "decisions" in arrays:
            self._env.in_past_games += int(arrays["decisions"][0]) - self._env.decisions
        self._has_counted = has_counted

    def _games_name(self) -> str:
        return f"games/{zlib.crc32(str(self._env.slots.records.dtype).encode())}"

    def _make_model(self) -> Any:
        network = {
            "net_arch": list(self._settings.layers),
            "activation_fn": torch.nn.ReLU,
            "features_extractor_class": InputsExtractor,
            "features_extractor_kwargs": {"inputs": self._inputs},
            "optimizer_class": torch.optim.Adam,
            "optimizer_kwargs": {"eps": 1e-5, "fused": True},
        }
        arguments = self._settings.model_dump(exclude=_NOT_FOR_SB3)
        return self.algorithm(self.policy, self._env, policy_kwargs=network, device="cpu", **arguments)

    def _catch_up(self) -> None:
        """Bring the average, the opponents and the schedules up to date with the model."""
        settings, network, elapsed = self._settings, self._network(), self.steps - self._averaged_at
        if elapsed:
            share = elapsed / max(elapsed, settings.averaging * self.steps)
            self._average, self._averaged_at = self._average.moved_towards(network, share), self.steps
        self.pool.latest = self._opponent(network)
        done = self._spent / settings.steps
        self.model.lr_schedule = lambda _: linear(settings.learning_rate, settings.final_learning_rate, done)
        self._explore(done)

    def _network(self) -> MLP:
        return MLP(self._layers(), self._inputs.size, len(self._game.action_names))

    def _layers(self) -> list[tuple[Floats32, Floats32]]:
        """Return the actor's weights and biases, as live views."""
        layers = [layer for layer in self._actor() if isinstance(layer, torch.nn.Linear)]
        return [(layer.weight.detach().numpy().T, layer.bias.detach().numpy()) for layer in layers]

    def _opponent(self, network: MLP) -> PolicyAgent:
        return PolicyAgent(self._game, "snapshot", self._inputs, network, greedy=not self.samples)

    @abstractmethod
    def _actor(self) -> Iterable[torch.nn.Module]:
        """Return the layers that score actions."""

    @abstractmethod
    def _explore(self, done: float) -> None:
        """Set the model's exploration for when this share of the run is done."""


class _ActorCriticLearner(SB3Learner):
    def _actor(self) -> Iterable[torch.nn.Module]:
        return [*self.model.policy.mlp_extractor.policy_net, self.model.policy.action_net]

    def _explore(self, done: float) -> None:
        self.model.ent_coef = geometric(self._settings.ent_coef, self._settings.final_ent_coef, done)


class MaskablePPOLearner(_ActorCriticLearner):
    algorithm = MaskablePPO
    policy = QuickMaskablePolicy
    illegal_action = "forfeit"  # it never takes one


class PPOLearner(_ActorCriticLearner):
    algorithm = PPO


class A2CLearner(_ActorCriticLearner):
    algorithm = A2C


class DQNLearner(SB3Learner):
    algorithm = DQN
    samples = False

    def start_from(self, agent: LearnedAgent) -> None:
        super().start_from(agent)
        self.model.q_net_target.load_state_dict(self.model.q_net.state_dict())

    def save(self) -> Arrays:
        buffer = self.model.replay_buffer
        counters = np.array([buffer.pos, buffer.full, self.model._n_calls])
        return super().save() | nested("replay", self._replay() | {"counters": counters})

    def restore(self, arrays: Arrays) -> None:
        super().restore(arrays)
        saved, buffer = part("replay", arrays), self.model.replay_buffer
        for name, array in self._replay().items():
            array[:] = saved[name]
        buffer.pos, buffer.full, self.model._n_calls = saved["counters"].tolist()

    def _replay(self) -> Arrays:
        return {name: array for name, array in vars(self.model.replay_buffer).items() if isinstance(array, np.ndarray)}

    def _actor(self) -> Iterable[torch.nn.Module]:
        return list(self.model.q_net.q_net)

    def _explore(self, done: float) -> None:
        rate = linear(1, self._settings.exploration_final_eps, done / self._settings.exploration_fraction)
        self.model.exploration_rate, self.model.exploration_schedule = rate, lambda _: rate


class _Spent(Exception):
    """Stops SB3 between updates. A callback's return value could only stop it in a rollout, which would be lost."""


class _BetweenUpdates(BaseCallback):
    def __init__(self, call: Callable[[], None]) -> None:
        super().__init__()
        self._call = call

    def _on_rollout_start(self) -> None:
        self._call()

    def _on_training_end(self) -> None:
        self._call()

    def _on_step(self) -> bool:
        return True
