"""One duel of Macháček, as a ladder.

A believed claim is all that is left of the chain before it. So there is a rung for each claim to beat, and a rung's
value depends only on the rungs above. Arrays are indexed by rung, open face, pair of dice and claim action.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....envs.dice import WITH_DIE
from ....envs.engine.model import BareStates
from ....envs.game import Game
from ....envs.games.machacek import BELIEVE, DOUBT, FIRST_PAIR, MACHACEK, PAIRS, TRUE_HAND
from ...agent import Agent, Floats, Masks, Observations

IS_TRUE = np.arange(len(PAIRS))[:, None] + FIRST_PAIR == TRUE_HAND[1:]  # [pair, claim]


class Strategy(NamedTuple):
    """Action probabilities throughout a duel. Leading axes may stack several strategies."""

    claims: Floats  # [rung, face, pair, claim]
    beliefs: Floats  # [rung, face, claim]
    doubts: Floats


def chances(open_die: bool) -> Floats:
    """Return [face, pair]: how likely each throw is. With hidden dice there is a single face."""
    by_face = np.array([np.bincount(WITH_DIE[face, 1:] - FIRST_PAIR, minlength=len(PAIRS)) for face in range(1, 7)])
    return by_face / 36 if open_die else by_face.sum(0, keepdims=True) / 36


def strategy_of(agent: Agent, totals: NDArray[np.int64]) -> Strategy:
    """Ask the agent, once, about every decision that it can face with each of these totals. Stack the answers."""
    game, model = agent.game, agent.game.model
    chance = chances(game.settings.open_die)
    claiming = np.broadcast_to(chance > 0, (MACHACEK, *chance.shape))
    judging = np.broadcast_to(np.tri(MACHACEK, dtype=bool).T[:, None], (MACHACEK, len(chance), MACHACEK))
    claimants, judges = _positions(game, claiming), _positions(game, judging)
    claimants["hand"] = claiming.nonzero()[2] + FIRST_PAIR
    judges["claim"], judges["holder"] = judging.nonzero()[2] + 1, game.players - 1

    states = np.concatenate([claimants, judges])
    masks, answers = model.masks(states), np.empty((len(totals), len(states), model.actions))
    for row, total in enumerate(totals):  # one total's observations stay in the processor's cache
        states["scores"][:, :2] = total, -total
        answers[row] = agent.exact_probabilities(model.observations(states), masks)
    claims, verdicts = np.split(answers, [len(claimants)], axis=1)

    strategy = Strategy(np.zeros((len(totals), *claiming.shape, MACHACEK)), *np.zeros((2, len(totals), *judging.shape)))
    strategy.claims[:, claiming] = claims[..., :MACHACEK]
    strategy.beliefs[:, judging], strategy.doubts[:, judging] = verdicts[..., BELIEVE], verdicts[..., DOUBT]
    return strategy


def _positions(game: Game, cases: NDArray[np.bool_]) -> BareStates:
    """Return a state with seat 0 to act for each case of [rung, face, anything]."""
    rungs, faces, _ = cases.nonzero()
    states = np.zeros(len(rungs), game.model.state_dtype)
    states["to_beat"], states["open_face"] = rungs, (faces + 1) * game.settings.open_die
    states["duels_to_reversal"] = game.settings.reversal_period
    return states


def open_throw(players: int) -> Floats:
    """Return [pair, place]: the points from throwing against a believed Macháček."""
    points = np.zeros((len(PAIRS), players))
    points[:, 0] = 2.0 * IS_TRUE[:, -1] - 1
    points[:, -1] = -points[:, 0]
    return points


def _judged(doubt: Floats, is_true: Floats, believers_points: Floats) -> Floats:
    points = (1 - doubt)[..., None] * np.roll(believers_points, 1, axis=-1)
    showdown = (doubt * (2.0 * is_true - 1))[..., None]
    place = np.arange(points.shape[-1])
    judged: Floats = points + showdown * (1.0 * (place == 0) - (place == 1))
    return judged


def points_with_dice(claims: Floats, doubts: Floats, values: Floats) -> Floats:
    """Return [face, pair, place]: the points on one rung, given the `values` of each rung before its dice land."""
    points: Floats = np.einsum("fhk,fhkp->fhp", claims, _judged(doubts[:, None], IS_TRUE, values[1:]))
    return points


class Ladder:
    """A strategy that every seat plays, and the points that it leads to. Places count on from the dice's holder."""

    def __init__(self, game: Game, strategy: Strategy) -> None:
        self._game, self._strategy = game, strategy
        chance = chances(game.settings.open_die)
        self._before_dice = np.zeros((MACHACEK + 1, game.players))
        self._with_dice = np.zeros((MACHACEK + 1, *chance.shape, game.players))
        for rung in reversed(range(MACHACEK + 1)):
            self._with_dice[rung] = (
                points_with_dice(strategy.claims[rung], strategy.doubts[rung], self._before_dice)
                if rung < MACHACEK
                else open_throw(game.players)
            )
            self._before_dice[rung] = np.einsum("fh,fhp->p", chance, self._with_dice[rung])
        self._with_open_die = np.einsum("fh,rfhp->rfp", chance * len(chance), self._with_dice)

    def __call__(self, observations: Observations, masks: Masks) -> Floats:
        return weights_of(self._game, Strategy(*(table[None] for table in self._strategy)), observations)

    def points(self, states: BareStates) -> Floats:
        """Return (n, players): what each seat can expect from the duel in progress, given everyone's dice."""
        rung, claim, face = states["to_beat"], states["claim"], _face(self._game, states["open_face"])
        pair = np.maximum(states["hand"] - FIRST_PAIR, 0)
        due = np.where(states["open_face"][:, None], self._with_open_die[rung, face], self._before_dice[rung])
        points = np.where(states["hand"][:, None], self._with_dice[rung, face, pair], due)
        rows = np.flatnonzero(claim)
        doubt = self._strategy.doubts[rung[rows], face[rows], claim[rows] - 1]
        points[rows] = _judged(doubt, IS_TRUE[pair[rows], claim[rows] - 1], self._before_dice[claim[rows]])
        players = self._game.players
        places = (np.arange(players) - states["holder"][:, None]) * (1 - 2 * states["backwards"][:, None]) % players
        return np.take_along_axis(points, places, axis=1)


def weights_of(game: Game, strategies: Strategy, observations: Observations) -> Floats:
    """Play by a stack of strategies: one for each total from the lowest, or a single one for all."""
    seen = game.features(observations)
    total = np.clip(seen["score"] + game.settings.target - 1, 0, len(strategies.claims) - 1)
    rung, face = np.minimum(seen["to_beat_rank"], MACHACEK - 1), _face(game, seen["open_face"])
    pair = np.maximum(WITH_DIE[seen["low_die"], seen["high_die"]] - FIRST_PAIR, 0)
    weights = np.empty((len(rung), len(game.action_names)))
    weights[:, :MACHACEK] = strategies.claims[total, rung, face, pair]
    weights[:, BELIEVE] = strategies.beliefs[total, rung, face, seen["claim_rank"] - 1]
    weights[:, DOUBT] = strategies.doubts[total, rung, face, seen["claim_rank"] - 1]
    return weights


def _face(game: Game, open_face: NDArray[np.int32]) -> NDArray[np.int32]:
    return np.maximum(open_face - 1, 0) * bool(game.settings.open_die)
