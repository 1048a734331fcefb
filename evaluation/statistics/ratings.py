"""Bradley-Terry ratings with bootstrap intervals.

One agent of strength a at a table of n - 1 agents of strength b expects the win share a / (a + (n - 1) b).
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from ...agents.agent import Floats
from .intervals import TAIL, Estimate
from .tally import Deals, win_share

ELO = 400 / math.log(10)

_BLOCKS = 256  # deals are resampled in so many blocks, so that memory does not grow with them
_RESAMPLES = 2_000
_RESAMPLES_AT_ONCE = 250


class Pairing:
    """The win shares of one agent against a table of another, summed by block of deals."""

    def __init__(self, agent: int, rival: int) -> None:
        self.agent, self.rival = agent, rival
        self.deals, self.wins, self.unknown = np.zeros((3, _BLOCKS))

    def add(self, deals: Deals) -> None:
        players, blocks = len(deals.returns), deals.numbers % _BLOCKS
        returns = np.where(deals.truncated, -1 / (players - 1), deals.returns)
        shares = win_share(returns if deals.luck is None else returns - deals.luck, players)
        self.deals += np.bincount(blocks, minlength=_BLOCKS)
        self.wins += np.bincount(blocks, shares.mean(0), _BLOCKS)
        self.unknown += np.bincount(blocks, deals.truncated.mean(0), _BLOCKS)


def rate(pairings: list[Pairing], players: int, rng: np.random.Generator) -> list[Estimate]:
    """Return each agent's rating.

    The bootstrap is the Bayesian one, over the same blocks for every pairing, since they all had the same dice. Each
    pairing also gets one deal won and one lost, which keeps a clean sweep finite and allows for rare losses. In each
    resample its truncated games are all won or all lost.
    """
    deals, wins, unknown = (np.array([getattr(p, name) for p in pairings]) for name in ("deals", "wins", "unknown"))
    signs = np.zeros((len(pairings), 1 + max(p.rival for p in pairings)))
    for row, pairing in zip(signs, pairings, strict=True):
        row[pairing.agent], row[pairing.rival] = 1, -1

    def fit(weights: Floats, won: Floats, lost: Floats, fate: Floats | NDArray[np.int64]) -> Floats:
        played, gained, open_ = (np.einsum("rb,pb->rp", weights, sums) for sums in (deals, wins, unknown))
        shares = (np.clip(gained + fate * open_, 0, played) + won) / (played + won + lost)
        return ELO * _strengths(shares, signs, math.log(players - 1))

    def resample() -> Floats:
        shape = _RESAMPLES_AT_ONCE, len(pairings)
        won, lost = rng.exponential(size=(2, *shape))
        return fit(rng.exponential(size=(_RESAMPLES_AT_ONCE, _BLOCKS)), won, lost, rng.integers(2, size=shape))

    finished = (deals - unknown).sum(1)
    like_the_rest = np.divide(wins.sum(1), finished, out=np.full(len(pairings), 1 / players), where=finished > 0)
    even = np.full((1, len(pairings)), 2 / players)  # two deals again, shared as equals share them
    means = fit(np.ones((1, _BLOCKS)), even, 2 - even, like_the_rest.clip(0, 1))[0]
    resampled = np.concatenate([resample() for _ in range(_RESAMPLES // _RESAMPLES_AT_ONCE)])
    lows, highs = np.quantile(resampled, [TAIL, 1 - TAIL], axis=0)
    ends = np.round([means, np.minimum(lows, means), np.maximum(highs, means)], 6) + 0.0  # equals stay equal
    return [Estimate(mean=mean, low=low, high=high) for mean, low, high in ends.T]


def _strengths(shares: Floats, signs: Floats, handicap: float) -> Floats:
    """Return the likeliest log strengths for each row of win shares, adding up to 0, by Newton's method."""
    strengths = np.zeros((len(shares), signs.shape[1]))
    pairs = signs[:, :, None] * signs[:, None, :]
    for _ in range(100):
        expected = expit(strengths @ signs.T - handicap)
        curvature = np.tensordot(expected * (1 - expected), pairs, 1) + 1  # the 1 pins the sum
        step = np.linalg.solve(curvature, ((shares - expected) @ signs)[..., None])[..., 0]
        strengths += step / np.maximum(np.abs(step).max(1, keepdims=True), 1)
        if np.abs(step).max() < 1e-9:
            break
    return strengths
