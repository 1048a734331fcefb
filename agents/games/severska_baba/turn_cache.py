"""Decides when backward induction over a turn is quicker than a depth-first search, and keeps what it found.

In a long match each turn comes up with many different stones, so the values of its rethrows are worth having for all.
And where both seats hold many attack stones, even a single position leads to most of the turn.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....envs.engine.model import BareStates
from ....envs.engine.threads import in_parallel
from ....envs.game import Game
from .backward_induction import BackwardInduction, Values, needs_left
from .graph import turn_of
from .stones import LANES

Numbers = NDArray[np.int64]

MANY = 48  # questions about one turn, for which induction over the part that they lead to is the quicker
_OFTEN = 300  # questions about a turn, whose search takes about a third of the time of an induction
_LARGE_BATCH = 1_500  # of questions; it foretells a long match, so they count for more
_MOST_TURNS, _TURNS_AT_ONCE = 450, 24  # of 0.4 MB and 30 ms each
_MANY_ATTACK_STONES = 3


class SolvedTurns(NamedTuple):
    values: Values  # by (row, rethrow, lane)
    rows: NDArray[np.int64]  # by turn, or -1
    rethrows: NDArray[np.int64]  # by node, or -1
    whole_turn: int  # or -1
    whole: Values  # by (node, lane)
    quarters: NDArray[np.uint8]  # by component: those of `whole` that are solved


class TurnCache:
    """A turn is a flat index into the first two axes of `leaves`: the standing and the need."""

    def __init__(self, game: Game, leaves: Values) -> None:
        self._game, self._leaves, self._induction = game, leaves, BackwardInduction(game)
        turn, turns = turn_of(game), leaves.shape[0] * leaves.shape[1]
        rethrows = np.full(len(turn.keys), -1)
        rethrows[turn.rethrows] = np.arange(len(turn.rethrows))
        room = np.empty((min(turns, _MOST_TURNS), len(turn.rethrows), LANES), np.float32)  # takes memory as it fills
        self._solved = SolvedTurns(room, np.full(turns, -1), rethrows, -1, room[0], np.zeros(0, np.uint8))
        self._questions = np.zeros(turns, np.int64)

    def asked(self, states: BareStates, turns: Numbers, nodes: Numbers, lanes: Numbers) -> SolvedTurns:
        """Take note of questions, and solve what they call for. What it returns holds until the next call."""
        is_large = len(turns) >= MANY or _lead_far(states)
        if (turns == turns[0]).all() and (is_large or turns[0] == self._solved.whole_turn):
            self.solved(int(turns[0]), nodes, lanes)
        else:
            weight = (1 + len(turns) // _LARGE_BATCH) ** 2
            self._questions += np.bincount(turns, minlength=len(self._questions)) * weight
            self._solve_rethrows(np.flatnonzero((self._questions >= _OFTEN) & (self._solved.rows < 0)))
        return self._solved

    def solved(self, turn: int, nodes: Numbers, lanes: Numbers) -> Values:
        """Return a turn's values by (node, lane), as far as these positions lead. They last until another turn's."""
        if turn != self._solved.whole_turn:
            self._solved = self._solved._replace(whole_turn=-1)  # Ctrl-C may come before the next line is done
            whole, quarters = self._induction.begin(self._leaves_of(turn))
            self._solved = self._solved._replace(whole_turn=turn, whole=whole, quarters=quarters)
        self._induction.extend(nodes, lanes)
        return self._solved.whole

    def _solve_rethrows(self, turns: NDArray[np.int64]) -> None:
        def work(start: int, stop: int) -> None:
            induction = BackwardInduction(self._game)
            for row, turn in enumerate(turns[start:stop], taken + start):
                self._solved.values[row] = induction.rethrows(self._leaves_of(turn))
                self._solved.rows[turn] = row

        taken = int(self._solved.rows.max()) + 1
        if count := min(len(turns), len(self._solved.values) - taken, _TURNS_AT_ONCE):
            in_parallel(work, count, smallest=2)

    def _leaves_of(self, turn: int) -> Values:
        standing, need = divmod(int(turn), self._leaves.shape[1])
        leaves: Values = self._leaves[standing, needs_left(need)]
        return leaves


def _lead_far(states: BareStates) -> bool:
    rivals, both = states["attack"][np.arange(len(states)), 1 - states["on_turn"]], states["attack"][:, :2].sum(1)
    return bool((rivals * (both >= _MANY_ATTACK_STONES)).any())
