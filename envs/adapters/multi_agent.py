"""The PettingZoo environments: every seat is played from outside."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv, ParallelEnv

from ..engine.layout import DECIDING, TERMINATED, TRUNCATED
from ..engine.one_game import OneGame
from ..engine.settings import EnvSettings
from ..state import State
from ..support.errors import NotStarted, Refusal, unknown
from . import shared
from .guards import ForfeitNotice
from .starting import SeededTable, start_of

Observation = dict[str, NDArray[Any]]
_set = object.__setattr__  # for each step's own attributes, which need no check


class _AllSeats(SeededTable):
    """What the AEC and the parallel environment share."""

    def __init__(self, settings: EnvSettings, render_mode: str | None = None) -> None:
        self.game = game = settings.game
        self.metadata = {**shared.METADATA, "name": f"{game.name}_v{game.rules.version}", "is_parallelizable": False}
        self.render_mode = render_mode
        self.possible_agents = [f"player_{seat}" for seat in range(game.players)]
        self.agents: list[str] = []
        self.action_spaces = {agent: shared.action_space(game) for agent in self.possible_agents}
        self.observation_spaces = {agent: self._new_observation_space() for agent in self.possible_agents}
        box, seats = shared.observation_box(game), np.ones(game.players, np.float32)
        self.state_space = spaces.Box(
            np.concatenate([*[box.low] * game.players, 0 * seats]), np.concatenate([*[box.high] * game.players, seats])
        )
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._one_game = OneGame(settings)
        self._forfeits = ForfeitNotice(game, settings.illegal_action)
        self._fix_settings(game)
        self._fixed -= {"max_cycles"}  # PettingZoo's own tools set it

    @property
    def max_cycles(self) -> int:
        return self._one_game.settings.max_steps

    @max_cycles.setter
    def max_cycles(self, max_steps: int) -> None:
        self._one_game.limit_steps(max_steps)

    @property
    def game_state(self) -> State:
        """A copy of the true state, secrets included."""
        return self._one_game.state()

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete[Any]:
        return self.action_spaces[agent]

    def observe(self, agent: str) -> Observation:
        one_game, seat = self._one_game, self._seats.get(agent)
        if seat == one_game.seat and one_game.status == DECIDING:
            return {"observation": one_game.observation.copy(), "action_mask": one_game.mask.copy()}
        if seat is None:
            raise unknown("agent", agent, self.possible_agents)
        idle = np.zeros(len(one_game.mask), np.int8)
        idle[0] = 1
        return {"observation": one_game.observation_of(seat), "action_mask": idle}

    def state(self) -> NDArray[np.float32]:
        """Return every seat's observation in seat order, and then the seat to act, one-hot."""
        views = [self._one_game.observation_of(seat) for seat in range(self.game.players)]
        return np.concatenate([*views, np.arange(self.game.players) == self._one_game.seat], dtype=np.float32)

    def render(self) -> Any:
        """Show what the seat to act sees."""
        return shared.render(self.render_mode, self.game_state, self._one_game.seat)

    def close(self) -> None:
        pass

    def _new_observation_space(self) -> spaces.Dict:
        mask = spaces.Box(0, 1, (len(self.game.action_names),), np.int8)
        return spaces.Dict({"observation": shared.observation_box(self.game), "action_mask": mask})

    def _restart(self, seed: Any, start: State | None) -> None:
        self._start(seed, start)
        self.agents = self.possible_agents.copy()
        if self.render_mode == "human":
            self.render()

    def _play(self, action: Any) -> tuple[dict[str, float], dict[str, dict[str, Any]]]:
        """Play for the seat to act, and return everyone's rewards and infos."""
        one_game = self._one_game
        actor = self.possible_agents[one_game.seat]
        if self._newly_assigned:
            self._follow_generator()
        one_game.play(action)
        rewards: dict[str, float] = {}
        infos: dict[str, dict[str, Any]] = {}
        for seat, agent in enumerate(self.agents):  # a plain loop is quicker than `zip` and a comprehension
            rewards[agent], infos[agent] = one_game.rewards.item(seat), {}
        if one_game.illegal:
            infos[actor]["illegal_action"] = True
            self._forfeits.log()
        if self.render_mode == "human":
            self.render()
        return rewards, infos

    def _endings(self) -> tuple[dict[str, bool], dict[str, bool]]:
        status = self._one_game.status
        return dict.fromkeys(self.agents, status == TERMINATED), dict.fromkeys(self.agents, status == TRUNCATED)

    def _require_agents(self) -> None:
        if not self.agents:
            raise NotStarted


class AecEnv(_AllSeats, AECEnv):  # type: ignore[misc]
    def reset(self, seed: Any = None, options: dict[str, Any] | None = None) -> None:
        self._restart(seed, start_of(self.game, options))
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self.agent_selection = self.possible_agents[self._one_game.seat]
        self._skip_agent_selection = None

    def step(self, action: Any) -> None:
        self._require_agents()
        actor = self.agent_selection
        if self.terminations[actor] or self.truncations[actor]:
            self._was_dead_step(action)
            return
        rewards, infos = self._play(action)
        _set(self, "rewards", rewards)
        _set(self, "infos", infos)
        self._cumulative_rewards[actor] = 0.0
        self._accumulate_rewards()
        if self._one_game.status != DECIDING:
            self.terminations, self.truncations = self._endings()
        _set(self, "agent_selection", self.possible_agents[self._one_game.seat])

    def last(self, observe: bool = True) -> tuple[Observation | None, float, bool, bool, dict[str, Any]]:
        self._require_agents()
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent].copy(),
        )


class SimultaneousEnv(_AllSeats, ParallelEnv):  # type: ignore[misc]
    """Plays the action of the seat to act, and ignores the others."""

    def reset(
        self, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], dict[str, dict[str, Any]]]:
        self._restart(seed, start_of(self.game, options))
        return {agent: self.observe(agent) for agent in self.agents}, {agent: {} for agent in self.agents}

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        self._require_agents()
        actor = self.possible_agents[self._one_game.seat]
        if actor not in actions:
            raise Refusal(f"{actor} is to act, but has no action.")
        rewards, infos = self._play(actions[actor])
        result = {agent: self.observe(agent) for agent in self.agents}, rewards, *self._endings(), infos
        if self._one_game.status != DECIDING:
            self.agents = []
        return result
