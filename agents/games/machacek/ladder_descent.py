"""Exploitability descent (Lockhart and others, 2019) for a strategy that is alike at all totals.

descent.py lists every standing, and its response is exact. Here the response is fitted, so a match may be of any size.
The strategy's logits follow the gradient of the responder's chance of winning, by RMSprop.
"""

import numpy as np
from scipy.special import expit, logit

from ....envs.game import Game
from ....envs.games.machacek import MACHACEK
from ....envs.support.progress import Progress
from ...agent import Floats
from .duel import IS_TRUE, Strategy
from .fitted_response import BLUFF, DOUBT, TRUTH, FittedResponse, play_of

_WARM_UP, _ITERATIONS = 30, 400  # the responder learns alone at first
_RATE = 0.1
_MEMORY = 0.98  # of a mean square
_SOFTENING = 0.02  # so that what the start never plays can come in
_IS_LEGAL = np.tri(MACHACEK).T[:, None, None]  # [rung, face, pair, claim]


def descend(game: Game, start: Strategy, progress: Progress) -> Strategy:
    claims = _Logits(np.log(start.claims + _SOFTENING / 10))
    doubts = _Logits(logit(start.doubts.clip(_SOFTENING, 1 - _SOFTENING)))
    responder = FittedResponse(game)
    for done in range(-_WARM_UP, _ITERATIONS):
        strategy = _strategy(claims.values, doubts.values)
        gradient = responder.learn(play_of(game, strategy))
        costs = strategy.claims * np.where(IS_TRUE, gradient[TRUTH, :, :, None], gradient[BLUFF, :, :, None])
        rate = _RATE * max(0, min(done / 20, 1, 2 * (1 - done / _ITERATIONS)))
        claims.descend(costs - strategy.claims * costs.sum(-1, keepdims=True), rate)
        doubts.descend(gradient[DOUBT] * strategy.doubts * strategy.beliefs, rate)
        progress(max(done, 0) / _ITERATIONS)
    return _strategy(claims.values, doubts.values)


def _strategy(claims: Floats, doubts: Floats) -> Strategy:
    weights = np.exp(claims) * _IS_LEGAL
    return Strategy(weights / weights.sum(-1, keepdims=True), expit(-doubts), expit(doubts))


class _Logits:
    def __init__(self, values: Floats) -> None:
        self.values, self._squares = values, np.zeros(values.shape)

    def descend(self, gradient: Floats, rate: float) -> None:
        self._squares += (1 - _MEMORY) * (gradient**2 - self._squares)
        self.values -= rate * gradient / (np.sqrt(self._squares) + 1e-12)
