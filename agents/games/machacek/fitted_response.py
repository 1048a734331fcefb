"""An approximate best response to a strategy that is alike at all totals, for matches of any size.

The responder plays each duel perfectly, given its chance of winning the match after each way that the duel can end.
That chance is fitted by temporal differences, in matches that are sampled a whole duel at a time.

Seats count on from the responder in the direction of play. So it holds the dice in seat 0, and judges the last seat.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from ....envs.game import Game
from ....envs.games.machacek import MACHACEK
from ....envs.jit import kernel, rule
from ...agent import Floats, Masks
from .circle import ANOTHER_MACHACEK
from .duel import IS_TRUE, Strategy, chances
from .regret_matching import TRUE_PAIR
from .standings import HOLDER_WINS, JUDGE_WINS, Indexes

# A play is [one of these, rung, face, claim]: the chances of the face and the claim, true or false, and of a doubt.
TRUTH, BLUFF, DOUBT = range(3)

_MATCHES = 64
_STEP, _MEMORY, _RIDGE = 0.5, 0.9, 1e-4  # of the Gauss-Newton method
_LONGEST_UNSKIPPED = 10  # a target; longer matches count each sampled duel several times, to reach their ends
_NEGLIGIBLE = 1e-6  # a chance of reaching a rung


def play_of(game: Game, strategy: Strategy) -> Floats:
    made = strategy.claims * chances(game.settings.open_die)[..., None]
    return np.stack([(made * IS_TRUE).sum(2), (made * ~IS_TRUE).sum(2), strategy.doubts])


class WinningChance:
    """A softmax over the seats. A seat's logit is two curves over its total: by its seat, and by its turn to claim."""

    def __init__(self, game: Game) -> None:
        players, target = game.players, game.settings.target
        knots = np.unique([-target, 0, (target - 1) // 2, target - 2, target - 1])
        self._lowest, self._seats = -2 * target, np.arange(players)
        ramps = ((np.arange(self._lowest, target)[:, None] - knots[:-1]) / np.diff(knots)).clip(max=1)
        self._ramps = np.column_stack([np.ones(len(ramps)), ramps[:, 0], ramps[:, 1:].clip(0)])
        self._weights = np.zeros((2, players, len(knots)))
        self._weights[0, :, 1:] = 2 * np.diff(knots) / target  # a first guess
        self._curvature = np.zeros((self._weights.size,) * 2)

    def __call__(self, totals: Indexes, openers: Indexes) -> Floats:
        """Return the responder's chance at the opening of a duel, given [..., seat] and [...]."""
        return self._shares(totals, openers)[..., 0]

    def fit(self, totals: Indexes, openers: Indexes, targets: Floats) -> None:
        """Take a Gauss-Newton step on the cross-entropy."""
        shares = self._shares(totals, openers)
        chance = shares[:, 0]
        rivals = ((self._seats == 0) - shares) / np.maximum(1 - chance, 1e-9)[:, None]
        by_seat = self._ramps[self._levels(totals)] * rivals[..., None]
        by_turn = np.take_along_axis(by_seat, (self._seats + openers[:, None])[..., None] % len(self._seats), 1)
        slopes = np.hstack([by_seat, by_turn]).reshape(len(chance), -1)  # of the responder's log-odds
        curvature = slopes.T * (chance * (1 - chance)) @ slopes / len(chance) + _RIDGE * np.eye(slopes.shape[1])
        self._curvature = curvature + _MEMORY * (self._curvature - curvature) * self._curvature.any()
        step = np.linalg.solve(self._curvature, (targets - chance) @ slopes / len(chance))
        step /= max(1, np.abs(slopes @ step).max())  # a trust region, without which chances near 0 make it diverge
        self._weights += _STEP * step.reshape(self._weights.shape)

    def _shares(self, totals: Indexes, openers: Indexes) -> Floats:
        (by_seat, by_turn), levels = self._weights @ self._ramps.T, self._levels(totals)
        turns = (self._seats - openers[..., None]) % len(self._seats)
        shares: Floats = softmax(by_seat[self._seats, levels] + by_turn[turns, levels], axis=-1)
        return shares

    def _levels(self, totals: Indexes) -> Indexes:
        levels: Indexes = (totals - self._lowest).clip(0, len(self._ramps) - 1)
        return levels


class FittedResponse:
    def __init__(self, game: Game) -> None:
        self._options, self._chances = game.settings, chances(game.settings.open_die)
        self._winning = WinningChance(game)
        self._seats = seats = np.arange(game.players)
        winners = np.column_stack([seats, np.roll(seats, -1)])  # [holder, who wins the duel]
        self._moves = (winners[..., None] == seats) * 1 - (winners[:, ::-1, None] == seats)
        self._next_openers = winners if game.settings.winner_starts else winners[:, ::-1]
        self._rng = np.random.default_rng(0)
        self._totals, self._openers = np.zeros((_MATCHES, game.players), np.int64), np.resize(seats, _MATCHES)
        self._duels = np.zeros(_MATCHES, np.int64)

    def respond(self, play: Floats, totals: Indexes, reverses: Masks) -> tuple[Floats, Floats, NDArray[np.int8]]:
        """Play one duel as well as can be from each row of totals, after which the direction of play may reverse.

        Returns:
            The responder's chance of winning by [row, holder, who wins the duel], that by [row, holder, rung] before
            the dice land, and its claim by [row, rung, face, pair].
        """
        after, openers = self._turned(totals[:, None, None] + self._moves, self._next_openers, reverses[:, None, None])
        has_won = after >= self._options.target
        ends = np.where(has_won.any(-1), has_won[..., 0], self._winning(after, openers))
        values = np.empty((*totals.shape, MACHACEK + 1))
        claims = np.empty((len(totals), MACHACEK, *self._chances.shape), np.int8)
        _respond(play, self._chances, ends, values, claims)
        return ends, values, claims

    def learn(self, play: Floats) -> Floats:
        """Play a duel of each match. Return the gradient by the play of the responder's chances in them."""
        period, players = self._options.reversal_period, len(self._seats)
        reverses = (self._duels + 1) % period == 0 if period else np.zeros(_MATCHES, np.bool_)
        ends, values, claims = self.respond(play, self._totals, reverses)
        self._winning.fit(self._totals.repeat(players, 0), np.tile(self._seats, _MATCHES), values[..., 0].ravel())
        odds, gradient = np.zeros(ends.shape), np.zeros(play.shape)
        _follow(play, self._chances, ends, values, claims, self._openers, odds, gradient)
        self._move_on(odds, reverses)
        return gradient

    def _move_on(self, odds: Floats, reverses: Masks) -> None:
        target, reach = self._options.target, odds.reshape(_MATCHES, -1).cumsum(1)
        end = np.divmod((reach > self._rng.random((_MATCHES, 1)) * reach[:, -1:]).argmax(1), 2)
        strides = self._rng.integers(-(-target // _LONGEST_UNSKIPPED), size=(_MATCHES, 1)) + 1
        totals, openers = self._turned(self._totals + strides * self._moves[end], self._next_openers[end], reverses)
        goes_on = totals.max(1) < target
        self._totals, self._duels = totals * goes_on[:, None], (self._duels + 1) * goes_on
        self._openers = np.where(goes_on, openers, self._rng.choice(self._seats, _MATCHES))

    def _turned(self, totals: Indexes, openers: Indexes, reverses: Masks) -> tuple[Indexes, Indexes]:
        mirrored = -self._seats % len(self._seats)
        totals = np.where(reverses[..., None], totals[..., mirrored], totals)
        return totals, np.where(reverses, mirrored[openers], openers)


@rule
def gain_from_doubting(truth: Any, bluff: Any, won: Any, lost: Any, believed: Any) -> Any:
    """`won` and `lost` are values after the holder's win and loss."""
    return truth * (won - believed) + bluff * (lost - believed)


@kernel
def _respond(play: Floats, chance: Floats, ends: Floats, values: Floats, claims: NDArray[np.int8]) -> None:
    players, best = values.shape[1], np.empty(chance.shape[1])
    passes = ((play[TRUTH] + play[BLUFF]) * (1 - play[DOUBT])).sum(1)
    wins, losses = (play[TRUTH] * play[DOUBT]).sum(1).sum(1), (play[BLUFF] * play[DOUBT]).sum(1).sum(1)
    for row in range(len(ends)):
        for rung in range(MACHACEK - 1, -1, -1):
            for holder in range(players):
                judge, value = (holder + 1) % players, 0.0
                won, lost = ends[row, holder, HOLDER_WINS], ends[row, holder, JUDGE_WINS]
                believed = values[row, judge, 1:]  # by claim
                believed[-1] = won + ANOTHER_MACHACEK * (lost - won)
                if holder == 0:
                    for face in range(len(chance)):
                        _claim(play[DOUBT, rung, face], rung, won, lost, believed, best, claims[row, rung, face])
                        for pair in range(len(best)):
                            value += chance[face, pair] * best[pair]
                elif judge == 0:
                    for face in range(len(chance)):
                        for claim in range(rung, MACHACEK):
                            truth, bluff = play[TRUTH, rung, face, claim], play[BLUFF, rung, face, claim]
                            value += max(truth * won + bluff * lost, (truth + bluff) * believed[claim])
                else:
                    value = wins[rung] * won + losses[rung] * lost
                    for claim in range(rung, MACHACEK):
                        value += passes[rung, claim] * believed[claim]
                values[row, holder, rung] = value


@rule
def _claim(doubts: Floats, rung: int, won: float, lost: float, believed: Floats, best: Floats, claims: Any) -> None:
    """Write each pair's best claim, and its value. A bluff is worth the same whatever the dice."""
    bluff, most = rung, -np.inf
    for claim in range(rung, MACHACEK):
        value = believed[claim] + doubts[claim] * (lost - believed[claim])
        if value > most:
            bluff, most = claim, value
    best[:], claims[:] = most, bluff
    for claim in range(rung, MACHACEK):
        value, pair = believed[claim] + doubts[claim] * (won - believed[claim]), TRUE_PAIR[claim]
        if value > best[pair]:
            best[pair], claims[pair] = value, claim


@kernel
def _follow(
    play: Floats,
    chance: Floats,
    ends: Floats,
    values: Floats,
    claims: NDArray[np.int8],
    openers: Indexes,
    odds: Floats,
    gradient: Floats,
) -> None:
    """Go up the ladder from each opener. Add to the odds of the duel's ends, and to the gradient."""
    players = values.shape[1]
    reach, own = np.empty((players, MACHACEK + 1)), np.empty((2, MACHACEK))
    for row in range(len(ends)):
        reach[:] = 0.0
        reach[openers[row], 0] = 1.0
        for index in range(MACHACEK * players):
            rung, holder = divmod(index, players)
            judge, here, value = (holder + 1) % players, reach[holder, rung], values[row, holder, rung]
            won, lost = ends[row, holder, HOLDER_WINS], ends[row, holder, JUDGE_WINS]
            for face in range(len(chance) if here > _NEGLIGIBLE else 0):
                if holder == 0:
                    own[:] = 0.0
                    for pair, claim in enumerate(claims[row, rung, face]):
                        own[TRUTH if TRUE_PAIR[claim] == pair else BLUFF, claim] += chance[face, pair]
                for claim in range(rung, MACHACEK):
                    truth = here * (play[TRUTH, rung, face, claim] if holder else own[TRUTH, claim])
                    bluff = here * (play[BLUFF, rung, face, claim] if holder else own[BLUFF, claim])
                    believed = values[row, judge, claim + 1]
                    gain = gain_from_doubting(truth, bluff, won, lost, believed)
                    doubt = play[DOUBT, rung, face, claim] if judge else 1.0 * (gain > 0)
                    reach[judge, claim + 1] += (truth + bluff) * (1 - doubt)
                    odds[row, holder, HOLDER_WINS] += truth * doubt
                    odds[row, holder, JUDGE_WINS] += bluff * doubt
                    if holder:
                        gradient[TRUTH, rung, face, claim] += here * (believed + doubt * (won - believed) - value)
                        gradient[BLUFF, rung, face, claim] += here * (believed + doubt * (lost - believed) - value)
                    if judge:
                        gradient[DOUBT, rung, face, claim] += gain
        for holder in range(players):
            believed = reach[(holder + 1) % players, MACHACEK]
            odds[row, holder, HOLDER_WINS] += believed * (1 - ANOTHER_MACHACEK)
            odds[row, holder, JUDGE_WINS] += believed * ANOTHER_MACHACEK
