"""The learner's opponents: itself, its frozen snapshots and a fixed agent."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from ....agents.agent import Agent
from ....agents.learned.network import LearnedAgent
from ....envs.engine.layout import OUTSIDE
from ....envs.engine.streams import uniform
from ....envs.policy import Decisions
from .settings import SelfPlay


class Pool:
    """A policy that draws one of its agents for each episode, and asks each of them once for all its games."""

    compiled = OUTSIDE

    def __init__(self, shares: SelfPlay, fixed: Agent) -> None:
        self._shares, self._fixed = shares, fixed
        self.latest = fixed
        self.snapshots: deque[LearnedAgent] = deque(maxlen=shares.pool_size)

    def choose(self, decisions: Decisions) -> NDArray[np.int64]:
        frozen: list[Agent] = [*self.snapshots] or [self.latest]
        agents = [self.latest, *frozen, self._fixed]
        bounds = self._shares.latest + np.linspace(0, self._shares.snapshots, len(frozen) + 1)
        drawn = np.searchsorted(bounds, uniform(decisions.episodes), side="right")
        actions = np.empty(len(drawn), np.int64)
        for index in np.flatnonzero(np.bincount(drawn)):
            rows = np.flatnonzero(drawn == index)
            actions[rows] = agents[index].choose(decisions.some(rows))
        return actions
