"""Macháček for three or more. The expert is made to be hard to exploit, and not to beat any one rival.

A short match at a small table is played by a brief search for its equilibrium. Any other is played alike at all totals.
That strategy starts as the equilibrium of one duel: each rung of its ladder is a signalling game between the holder and
the judge, whose payoffs come from the rungs above. Predictive regret matching+ (Farina and others, 2021) solves them
from the top down. ladder_descent.py then fits it to the match, where a duel's stakes change with the totals.
"""

from contextlib import suppress
from functools import cached_property, lru_cache

import numpy as np

from ....envs.engine.model import BareStates
from ....envs.game import Game
from ....envs.games.machacek import MACHACEK
from ....envs.support.errors import Unsolvable
from ....envs.support.progress import Progress, reporting
from ...agent import Expert, Floats, Masks, Observations
from ...solving.protocols import Response
from .duel import IS_TRUE, Ladder, Strategy, chances
from .equilibrium import SharedBluffs
from .ladder_descent import descend
from .regret_matching import RegretMatching
from .standings import standings_of

_LONGEST_SEARCHED = 6  # a target; in longer matches a brief search does not settle
_SEARCH_WORK = 300_000  # iterations, times standings and open faces: some seconds
_FEWEST_ITERATIONS, _MOST_ITERATIONS = 300, 3000

_ITERATIONS_A_RUNG = 200
_RECENCY = 4  # a policy counts in the average by this power of its time
_CONVEXITY = 1.5  # the higher, the less a lost duel costs; chosen by exact exploitability at three and four
_SHARPNESS = 2.0  # a lead of the whole target is taken to multiply a seat's odds by e to this power


class LadderExpert(Expert):
    is_fixed = True

    def __init__(self, game: Game) -> None:
        super().__init__(game, "expert")

    def action_weights(self, observations: Observations, masks: Masks) -> Floats:
        return self._policy(observations, masks)

    def values(self, states: BareStates) -> Floats:
        players = self.game.players
        totals = states["scores"][:, :players] + self._ladder.points(states)
        odds = np.exp(_SHARPNESS * totals / self.game.settings.target)
        returns = (players * odds / odds.sum(1, keepdims=True) - 1) / (players - 1)
        return np.where(states["winners"][:, None], 0.0, returns)

    @cached_property
    def _ladder(self) -> Ladder:
        return Ladder(self.game, _strategy(self.game))

    @cached_property
    def _policy(self) -> Response:
        game = self.game
        with reporting(f"preparing the expert of {game!r}") as progress:
            if game.settings.target <= _LONGEST_SEARCHED:
                with suppress(Unsolvable):  # too many standings
                    return _search(game, progress)
            return Ladder(game, descend(game, _strategy(game), progress))


@lru_cache(4)
def make_expert(game: Game) -> Expert:
    return LadderExpert(game)


def _search(game: Game, progress: Progress) -> Response:
    learner, size = RegretMatching(game), len(standings_of(game).keys) * len(chances(game.settings.open_die))
    iterations = min(max(_SEARCH_WORK // size, _FEWEST_ITERATIONS), _MOST_ITERATIONS)
    for iteration in range(1, iterations + 1):
        learner.iterate(16 / (iteration + 15), 1.0)
        progress(iteration / iterations)
    return SharedBluffs(game, learner.average())


def _strategy(game: Game) -> Strategy:
    """Only the first to the target wins, so a won duel gains more than a lost one costs. So does opening the next."""
    o, chance = game.settings, chances(game.settings.open_die)
    loss = o.players ** (-_CONVEXITY / o.target)
    stakes = np.zeros((2, o.players))  # [the holder wins or the judge, place]
    stakes[:, :2] = [[1, -loss], [-loss, 1]]
    opening = _equilibrium(chance, stakes)[1]
    return _equilibrium(chance, stakes + np.array([opening, np.roll(opening, 1)])[:: 1 if o.winner_starts else -1])[0]


def _equilibrium(chance: Floats, stakes: Floats) -> tuple[Strategy, Floats]:
    """Return a duel's equilibrium, and its value for each place."""
    claims = np.zeros((MACHACEK, *chance.shape, MACHACEK))
    doubts = np.ones((MACHACEK, len(chance), MACHACEK))
    shown = np.where(IS_TRUE[..., None], stakes[0], stakes[1])  # [pair, claim, place]
    # [claim, place]: its value once it is believed, counted from its maker. After Macháček the believer throws openly.
    believed = np.zeros((MACHACEK, stakes.shape[1]))
    believed[-1] = chance.sum(0) @ np.where(IS_TRUE[:, -1:], stakes[1], stakes[0])
    for rung in reversed(range(MACHACEK)):
        made, doubted = _solve_rung(chance, shown[:, rung:], believed[rung:])
        claims[rung, ..., rung:], doubts[rung, :, rung:] = made, doubted
        judged = believed[rung:] + doubted[:, None, :, None] * (shown[:, rung:] - believed[rung:])
        value = np.einsum("fh,fhk,fhkp->p", chance, made, judged)
        if rung:
            believed[rung - 1] = np.roll(value, 1)
    return Strategy(claims, 1 - doubts, doubts), value


def _solve_rung(chance: Floats, shown: Floats, believed: Floats) -> tuple[Floats, Floats]:
    """Return the claims by [face, pair, claim], and the doubts by [face, claim]."""
    holder, judge = _RegretMatcher((*chance.shape, len(believed))), _RegretMatcher((len(chance), len(believed), 2))
    holders_gain, judges_gain = (shown[..., place] - believed[:, place] for place in (0, 1))  # from a doubt
    for _ in range(_ITERATIONS_A_RUNG):
        holder.learn(believed[:, 0] + judge.policy[:, None, :, 0] * holders_gain)
        judge.learn((chance[..., None] * holder.policy * judges_gain).sum(1)[..., None] * [1, 0])
    return holder.average(), judge.average()[..., 0]


class _RegretMatcher:
    """Chooses along the last axis."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._regrets, self._sum, self._steps = np.zeros(shape), np.zeros(shape), 0
        self.policy = _normalised(self._regrets)

    def learn(self, payoffs: Floats) -> None:
        regrets = payoffs - (payoffs * self.policy).sum(-1, keepdims=True)
        self._regrets = np.maximum(self._regrets + regrets, 0)
        self.policy = _normalised(np.maximum(self._regrets + regrets, 0))  # as if the same came again
        self._steps += 1
        self._sum += float(self._steps) ** _RECENCY * self.policy

    def average(self) -> Floats:
        return _normalised(self._sum)


def _normalised(weights: Floats) -> Floats:
    weights = weights + ~weights.any(-1, keepdims=True)
    shares: Floats = weights / weights.sum(-1, keepdims=True)
    return shares
