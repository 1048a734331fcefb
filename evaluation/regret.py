"""What each choice cost against perfect play, in a solved game without secrets."""

import numpy as np
from numpy.typing import NDArray

from ..agents.agent import Floats
from ..agents.solving.solution import TIE, Solution
from ..envs.policy import Decisions
from .reporting.policy_map import Sample
from .results.records import WORST_MISTAKES, Mistake, Regret


class RegretMeter:
    def __init__(self, solution: Solution, games: int) -> None:
        self._solution, self._games = solution, games
        self._noise = 2 * solution.error_bound + TIE  # a smaller loss may be the solver's own
        self._total = 0.0
        self._decisions = self._mistakes = 0
        self._worst: dict[float, Mistake] = {}  # by cost, which tells a new mistake from one that is repeated
        self._sample = Sample(solution.game, games)

    def watch(self, decisions: Decisions, actions: NDArray[np.int64]) -> None:
        rows = np.flatnonzero(decisions.masks.sum(1) > 1)
        if not len(rows):
            return
        observations, made = decisions.observations[rows], actions[rows]
        values = np.where(decisions.masks[rows], self._solution.action_values(observations), -np.inf)
        best, each = (values >= values.max(1, keepdims=True) - TIE).argmax(1), np.arange(len(rows))
        costs = np.maximum(values[each, best] - values[each, made], 0)
        self._total += float(costs.sum())
        self._decisions += len(rows)
        self._mistakes += int((costs > self._noise).sum())
        self._sample.add(decisions.episodes[rows], observations, made, best)
        for index in self._costliest(costs):
            if (cost := float(costs[index])) not in self._worst:
                self._worst[cost] = self._mistake(decisions, int(rows[index]), made[index], best[index], cost)
        self._worst = dict(sorted(self._worst.items(), reverse=True)[:WORST_MISTAKES])

    def summary(self) -> Regret:
        return Regret(
            per_game=self._total / self._games,
            per_decision=self._total / max(self._decisions, 1),
            decisions=self._decisions,
            mistakes=self._mistakes,
            worst=list(self._worst.values()),
            policy_map=self._sample.policy_map(),
        )

    def _costliest(self, costs: Floats) -> NDArray[np.int64]:
        worthy = np.flatnonzero(costs > (min(self._worst) if len(self._worst) == WORST_MISTAKES else self._noise))
        return worthy[np.unique(costs[worthy], return_index=True)[1][-WORST_MISTAKES:]]

    def _mistake(self, decisions: Decisions, row: int, move: int, best: int, cost: float) -> Mistake:
        game = self._solution.game
        features = {name: int(value) for name, value in game.features(decisions.observations[row]).items() if value}
        names = game.action_names
        position = str(decisions.state(row))
        return Mistake(position=position, features=features, move=names[move], best=names[best], cost=cost)
