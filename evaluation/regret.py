"""What each choice cost against perfect play, where a solution values actions."""

import numpy as np
from numpy.typing import NDArray

from ..agents.agent import Floats, Masks
from ..agents.solving.solution import TIE, ActionValueSolution
from ..envs.jit import kernel
from ..envs.state import State
from ..envs.support.errors import Unsolvable
from .breakdown import Breakdown
from .match import Choices, Integers
from .reporting.policy_map import Sample
from .results.records import WORST_MISTAKES, Gap, Mistake, PolicyMap, Regret
from .statistics.intervals import Moments
from .statistics.tally import Deals, Tally


def are_legal(masks: Masks, actions: Integers) -> Masks:
    """A malformed answer, whose action is -1, is not."""
    legal: Masks = masks[np.arange(len(masks)), actions] & (actions >= 0)
    return legal


def best_and_costs(action_values: Floats, masks: Masks, actions: Integers) -> tuple[Integers, Floats]:
    """Return the first perfect action of each row, and what the action taken loses: NaN if it is illegal."""
    best, costs = np.zeros(len(actions), np.int64), np.full(len(actions), np.nan)
    _compare(action_values, masks, actions, best, costs)
    return best, costs


@kernel
def _compare(values: Floats, masks: Masks, actions: Integers, best: Integers, costs: Floats) -> None:
    for row, action in enumerate(actions):
        most = -np.inf
        for other in range(masks.shape[1]):
            most = max(most, values[row, other] if masks[row, other] else -np.inf)
        for other in range(masks.shape[1]):
            if masks[row, other] & (values[row, other] >= most - TIE):
                best[row] = other
                break
        if action >= 0 and masks[row, action]:
            cost = values[row, best[row]] - values[row, action]
            costs[row] = cost if cost > TIE else 0.0


@kernel
def _are_free_and_legal(masks: Masks, actions: Integers) -> Masks:
    found = np.empty(len(actions), np.bool_)
    for row, action in enumerate(actions):
        count = 0
        for other in range(masks.shape[1]):
            count += masks[row, other]
        found[row] = count > 1 and action >= 0 and masks[row, action]
    return found


class RegretMeter:
    """Is shown the choices of some deals, in any order, and then those deals."""

    def __init__(self, solution: ActionValueSolution, games: int) -> None:
        self._solution, self._game = solution, solution.game
        self._noise = 2 * solution.error_bound + TIE  # a smaller loss may be the solver's own
        self._by_deal = Moments()
        self._pending = np.zeros(0)  # the costs of the deals being played
        self.failure: Unsolvable | None = None
        self._worst: dict[float, tuple[State, int, int]] = {}  # by cost, which tells new mistakes from repeated ones
        self._sample, self._breakdown = Sample(solution.game, games), Breakdown(solution.game)

    def watch(self, choices: Choices) -> None:
        """Forced moves and illegal actions are left out."""
        model = self._game.model
        masks = model.masks(choices.states)
        rows = np.flatnonzero(_are_free_and_legal(masks, choices.actions))
        if not len(rows) or self.failure:
            return
        if len(rows) < len(masks):
            choices, masks = choices.some(rows), masks.take(rows, axis=0)
        deals, states, made = choices.games // model.players, choices.states, choices.actions
        try:
            best, costs = best_and_costs(self._solution.in_states(states), masks, made)
        except Unsolvable as failure:
            self.failure = failure
            return
        pending = np.bincount(deals - self._by_deal.size, costs, len(self._pending)).astype(np.float64)
        pending[: len(self._pending)] += self._pending
        self._pending = pending
        self._breakdown.add(states["turns"], made, best, costs, costs > self._noise)
        self._sample.add(deals, states, made, best)
        for row in self._costliest(costs):
            self._worst.setdefault(float(costs[row]), (State(self._game, states[[row]]), made[row], best[row]))
        self._worst = dict(sorted(self._worst.items(), reverse=True)[:WORST_MISTAKES])

    def add(self, deals: Deals) -> None:
        """Close the next deals, all of whose choices have been watched."""
        costs, self._pending = np.split(self._pending, [len(deals.numbers)])
        costs = np.pad(costs, (0, len(deals.numbers) - len(costs))) / len(deals.returns)
        self._by_deal = self._by_deal.merged(Moments.of(costs))

    def gap(self, tally: Tally) -> Gap:
        """Alone or against optimal play, the regrets of a game add up to an unbiased estimate of the gap."""
        deals, error = self._by_deal, self._solution.error_bound
        unplayed = tally.reach * tally.truncated / tally.games if tally.truncated else 0  # the rest may lose it all
        low, high = max(deals.lower_bound(0) - error, 0.0), deals.upper_bound(tally.reach) + unplayed + error
        return Gap(mean=deals.mean, low=min(low, deals.mean), high=high, method="regret", games=tally.games)

    def summary(self) -> Regret:
        games = self._by_deal.size * self._game.players
        by_kind, drawn = self._breakdown.by_kind(games), self._sample.policy_map()
        decisions = sum(part.decisions for part in by_kind)
        return Regret(
            per_game=self._by_deal.mean,
            per_decision=self._by_deal.mean * games / max(decisions, 1),
            decisions=decisions,
            mistakes=sum(part.mistakes for part in by_kind),
            worst=[_mistake(*mistake, cost) for cost, mistake in self._worst.items()],
            by_kind=by_kind,
            by_phase=self._breakdown.by_phase(games),
            policy_map=drawn if isinstance(drawn, PolicyMap) else None,
            why_no_map=drawn if isinstance(drawn, str) else None,
        )

    def _costliest(self, costs: Floats) -> NDArray[np.int64]:
        costly = np.flatnonzero(costs > (min(self._worst) if len(self._worst) == WORST_MISTAKES else self._noise))
        return costly[np.unique(costs[costly], return_index=True)[1][-WORST_MISTAKES:]]


def _mistake(state: State, move: int, best: int, cost: float) -> Mistake:
    features = {name: int(value) for name, value in state.game.features(state.observation()).items() if value}
    names = state.game.action_names
    return Mistake(position=str(state), features=features, move=names[move], best=names[best], cost=cost)
