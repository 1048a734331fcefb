"""A Nash equilibrium of two-player Macháček.

Winning a duel is never worse than losing it, so the equilibrium of a match is that of one duel at every total.
A duel has many equilibria. On each rung this is the one that earns most against a rival who plays that rung at random.
"""

import numpy as np
from numpy.typing import NDArray

from ....envs.engine.model import BareStates
from ....envs.game import Game
from ....envs.games.machacek import MACHACEK
from ....envs.support.progress import Progress
from ...agent import Floats, Masks, Observations
from ...solving.solution import Cost, Solution, Tables
from .duel import IS_TRUE, Ladder, Strategy, chances, open_throw, points_with_dice
from .match import duel_odds, match_values

VERSION = 2
_ROUNDING = 1e-12


def cost(game: Game) -> Cost | None:
    return Cost.QUICK if game.players == 2 else None


def compute(game: Game, progress: Progress) -> Tables:
    chance = chances(game.settings.open_die)
    claims = np.zeros((MACHACEK, *chance.shape, MACHACEK))
    doubts = np.ones((MACHACEK, len(chance), MACHACEK))
    values = np.zeros((MACHACEK + 1, 2))
    values[MACHACEK] = chance.sum(0) @ open_throw(2)
    for rung in reversed(range(MACHACEK)):
        claims[rung, ..., rung:], doubts[rung, :, rung:] = _solve_rung(chance, IS_TRUE[:, rung:], values[rung + 1 :, 1])
        progress(1 - rung / MACHACEK)
        values[rung] = np.einsum("fh,fhp->p", chance, points_with_dice(claims[rung], doubts[rung], values))
    return {"claims": claims, "doubts": doubts}


def load(game: Game, tables: Tables) -> Solution:
    return Equilibrium(game, Strategy(tables["claims"], 1 - tables["doubts"], tables["doubts"]))


def _solve_rung(chance: Floats, is_true: Floats, if_believed: Floats) -> tuple[Floats, Floats]:
    """Return claims [face, pair, claim] and doubts [face, claim], where a believed claim ends play at a known value."""
    from ...solving.sequence_form.equilibrium import equilibrium  # scipy is slow to import
    from ...solving.sequence_form.sequences import SequenceForm

    # The claimant has a view for each throw, and then the judge one for each open face and claim.
    (faces, pairs), claims = chance.nonzero(), is_true.shape[1]
    throws, actions = len(faces), max(claims, 2)
    counts = np.repeat([0, claims, 2], [1, throws, len(chance) * claims])
    owners = np.repeat([-1, 0, 1], [1, throws, len(chance) * claims])
    throw, claim, doubted = np.indices((throws, claims, 2)).reshape(3, -1)
    ends = np.column_stack(
        [(1 + throw) * actions + claim, (1 + throws + faces[throw] * claims + claim) * actions + doubted]
    )
    points = np.where(doubted, 2.0 * is_true[pairs[throw], claim] - 1, if_believed[claim])
    payoffs = np.outer(chance[faces, pairs][throw] * points, [1, -1])
    form = SequenceForm(np.arange(actions) < counts[:, None], (owners == [[0], [1]]) - 1, ends, payoffs)
    claimant, judge = equilibrium(form, lambda _: None)
    made = np.zeros((*chance.shape, claims))
    made[faces, pairs] = claimant[owners == 0, :claims]
    return made, judge[owners == 1, 1].reshape(-1, claims)


class Equilibrium(Solution):
    def __init__(self, game: Game, strategy: Strategy) -> None:
        o, stack = game.settings, Strategy(*(table[None] for table in strategy))
        self._match_values, at_best, at_worst = (
            match_values(duel_odds(o.open_die, *seats).repeat(2 * o.target - 1, axis=0), o.winner_starts)
            for seats in [(stack, stack), (None, stack), (stack, None)]
        )
        self._ladder = Ladder(game, strategy)
        # The game's value lies between what best responders get from the two seats.
        super().__init__(game, self._match_values[o.target, 0], np.abs(at_best - at_worst).max() + _ROUNDING)

    def weights(self, observations: Observations, masks: Masks) -> Floats:
        return self._ladder(observations, masks)

    def _values(self, states: BareStates) -> Floats:
        o = self.game.settings
        total, running = states["scores"][:, 0] + o.target, states["winners"] == 0
        won = self._match_values[:, int(not o.winner_starts)].take(total + 1, mode="clip")
        lost = self._match_values[:, int(o.winner_starts)].take(total - 1, mode="clip")
        value = (won + lost + self._ladder.points(states)[:, 0] * (won - lost)) / 2 * running
        return np.column_stack([value, -value])

    def luck(self, states: BareStates, hands: NDArray[np.int64]) -> Floats:
        after = states.copy()
        luck: Floats = self.game.model.move(after, hands) + self.values(after) - self.values(states)
        return luck
