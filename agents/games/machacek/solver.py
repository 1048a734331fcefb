"""A Nash equilibrium of two-player Macháček.

Winning a duel is never worse than losing it, so the equilibrium of a match is that of one duel at every total.
"""

import numpy as np
from numpy.typing import NDArray

from ....envs.engine.machine import States
from ....envs.game import Game
from ....envs.games.machacek import MACHACEK
from ....envs.support.progress import Progress
from ...agent import Floats, Masks, Observations
from ...solving.solution import Cost, Solution, Tables
from .duel import IS_TRUE, Ladder, Strategy, chances, open_throw, points_with_dice
from .match import duel_odds, match_values

VERSION = 1
_ROUNDING = 1e-12


def cost(game: Game) -> Cost | None:
    return Cost.QUICK if game.players == 2 else None


def compute(game: Game, progress: Progress) -> Tables:
    chance = chances(game.settings.open_die)
    claims = np.zeros((MACHACEK, *chance.shape, MACHACEK))
    doubts = np.ones((MACHACEK, len(chance), MACHACEK))
    worth = np.zeros((MACHACEK + 1, 2))
    worth[MACHACEK] = chance.sum(0) @ open_throw(2)
    for rung in reversed(range(MACHACEK)):
        for face, pairs in enumerate(chance > 0):
            claims[rung, face, pairs, rung:], doubts[rung, face, rung:] = _solve_rung(
                chance[face, pairs] / chance[face].sum(), IS_TRUE[pairs, rung:], worth[rung + 1 :, 1]
            )
        worth[rung] = np.einsum("fh,fhp->p", chance, points_with_dice(claims[rung], doubts[rung], worth))
    return {"claims": claims, "doubts": doubts}


def load(game: Game, tables: Tables) -> Solution:
    return Equilibrium(game, Strategy(tables["claims"], 1 - tables["doubts"], tables["doubts"]))


def _solve_rung(chance: Floats, is_true: Floats, if_believed: Floats) -> tuple[Floats, Floats]:
    """Find doubts that hold down the best claim of each pair. The duals say how often the claims are made."""
    from scipy.optimize import linprog

    pairs, claims = is_true.shape
    gain_from_doubt = 2.0 * is_true - 1 - if_believed
    doubt_columns = (gain_from_doubt[:, :, None] * np.eye(claims)).reshape(-1, claims)
    result = linprog(
        np.concatenate([np.zeros(claims), chance]),
        A_ub=np.hstack([doubt_columns, -np.repeat(np.eye(pairs), claims, axis=0)]),
        b_ub=-np.tile(if_believed, pairs),
        bounds=[(0, 1)] * claims + [(None, None)] * pairs,
        method="highs-ds",
        options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
    )
    made = np.maximum(-result.ineqlin.marginals, 0).reshape(pairs, claims)
    # A claim that the open die rules out may never be made, which would leave the answer to it arbitrary.
    return made / made.sum(1, keepdims=True), np.where(is_true.any(0), result.x[:claims].clip(0, 1), 1.0)


class Equilibrium(Solution):
    def __init__(self, game: Game, strategy: Strategy) -> None:
        o, stack = game.settings, Strategy(*(table[None] for table in strategy))
        self._values, at_best, at_worst = (
            match_values(duel_odds(o.open_die, *seats).repeat(2 * o.target - 1, axis=0), o.winner_starts)
            for seats in [(stack, stack), (None, stack), (stack, None)]
        )
        self._ladder = Ladder(game, strategy)
        # The game's value lies between what best responders get from the two seats.
        super().__init__(game, self._values[o.target, 0], np.abs(at_best - at_worst).max() + _ROUNDING)

    def weights(self, observations: Observations, masks: Masks) -> Floats:
        return self._ladder.weights(observations)

    def values(self, states: States) -> Floats:
        o = self.game.settings
        total, running = states["scores"][:, 0] + o.target, states["winners"] == 0
        won = self._values[:, int(not o.winner_starts)].take(total + 1, mode="clip")
        lost = self._values[:, int(o.winner_starts)].take(total - 1, mode="clip")
        value = (won + lost + self._ladder.points(states)[:, 0] * (won - lost)) / 2 * running
        return np.column_stack([value, -value])

    def luck(self, states: States, hands: NDArray[np.int64]) -> Floats:
        after = states.copy()
        luck: Floats = self.game.machine.move(after, hands) + self.values(after) - self.values(states)
        return luck

    def _action_values(self, numbers: NDArray[np.int32]) -> Floats:
        raise NotImplementedError  # `action_values` refuses a game with secrets
