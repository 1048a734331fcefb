"""What an environment asks of whoever plays the other seats."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from .state import State


@dataclass(frozen=True)
class Decisions:
    """Games that wait for one policy, a row each."""

    observations: NDArray[np.float32]
    masks: NDArray[np.bool_]
    seats: NDArray[np.int64]
    bits: NDArray[np.uint64]  # random, from the seat's own stream: a policy uses no other randomness
    episodes: NDArray[np.uint64]  # random, and fixed for an episode
    state: Callable[[int], State]  # a copy of a row's true state, secrets included
    memory: Callable[[int], dict[str, Any]] = lambda _: {}  # what a row's seat has kept since its episode began

    def some(self, rows: NDArray[np.int64]) -> "Decisions":
        arrays = (array[rows] for array in (self.observations, self.masks, self.seats, self.bits, self.episodes))
        return Decisions(*arrays, lambda row: self.state(rows[row]), lambda row: self.memory(rows[row]))  # type: ignore[call-arg, arg-type]


class Policy(Protocol):
    compiled: int  # RANDOM or HEURISTIC if the engine can play it, else OUTSIDE

    def choose(self, decisions: Decisions) -> NDArray[np.int64]:
        """Return an action of the game for each row."""
