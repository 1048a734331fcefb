"""What is kept of a rollout, and its generalised advantages (Schulman and others, 2016) for every seat at once."""

import math
from typing import NamedTuple

import numpy as np
from numpy import float32, uint64
from numpy.typing import NDArray

from ....agents.learned.network import Floats32
from ....envs.jit import kernel, rule
from .sparse import Rows, SparseRows

_KEPT_TOGETHER = 256  # rows


class Rollout(NamedTuple):
    """A row for each decision: one step of all games after another, and then the states in which they stand."""

    legal: SparseRows  # an entry for each legal action, whose value is its logit under the magnet
    seats: NDArray[np.int64]
    actions: NDArray[np.int64]
    probabilities: Floats32  # of the action, when it was taken
    rewards: Floats32  # that the action brought, by absolute seat
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    values: Floats32  # by seat, from the one to act onwards
    advantages: Floats32  # likewise

    @staticmethod
    def empty(rows: int, actions: int, players: int) -> "Rollout":
        seats, taken = np.zeros((2, rows), np.int64)
        rewards, values, advantages = np.zeros((3, rows, players), float32)
        terminated, truncated = np.zeros((2, rows), np.bool_)
        legal, probabilities = SparseRows.empty(rows, actions), np.zeros(rows, float32)
        return Rollout(legal, seats, taken, probabilities, rewards, terminated, truncated, values, advantages)


def minibatches(rows: int, size: int, rng: np.random.Generator) -> list[Rows]:
    """Shuffle the rows in runs, which are read far faster. Neighbouring rows are from independent games anyway."""
    run = math.gcd(rows, size, _KEPT_TOGETHER)
    shuffled = run * rng.permutation(rows // run)[:, None] + np.arange(run)
    return np.array_split(shuffled.ravel(), -(-rows // size))


@kernel
def find_advantages(rollout: Rollout, envs: int, gae_lambda: float) -> None:
    """Those of the last states stay 0, so that their values stand for all that is to come."""
    seats, values, advantages, players = rollout.seats, rollout.values, rollout.advantages, rollout.values.shape[1]
    for number in range(len(seats) - envs - 1, -1, -1):
        row, after = uint64(number), uint64(number + envs)
        goes_on = float32(not rollout.terminated[row])
        is_known = float32(not rollout.truncated[row])  # nothing shows how a truncated game would have gone on
        for ahead in range(players):
            seat = _around(seats[row] + ahead - players, players)
            later = uint64(_around(seat - seats[after], players))
            to_come = goes_on * (values[after, later] + float32(gae_lambda) * advantages[after, later])
            advantages[row, ahead] = is_known * (rollout.rewards[row, uint64(seat)] + to_come - values[row, ahead])


@rule
def _around(seat: int, players: int) -> int:
    """`seat % players`, within one lap and without dividing."""
    return seat + players * (seat < 0)
