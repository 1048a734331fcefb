"""Episodes that start from a given position."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..game import Game
from ..state import State
from ..support.errors import Refusal, quote
from .layout import ANY_SEAT, DECIDING
from .machine import BareStates
from .streams import split


def starting_states(game: Game, given: Any, count: int) -> BareStates:
    """Return `count` bare states, given one `State` for all, or one each in a list or a `kostky.States`."""
    parts = [given] if isinstance(given, State) or not isinstance(given, Sequence) or hasattr(given, "game") else given
    for part in parts:
        if not (hasattr(part, "game") and hasattr(part, "records")):
            raise Refusal(f"A game can start from a kostky.State, not from {quote(part)}.")
        if part.game != game:
            raise Refusal(f"That state is of {part.game!r}, and this environment plays {game!r}.")
    states = [part.records for part in parts] * (count if isinstance(given, State) else 1)
    if (found := sum(map(len, states))) != count:
        raise Refusal(f"Give one state, or one for each of the {count} games, not {found}.")
    joined: BareStates = np.frombuffer(bytearray().join(states), game.machine.state_dtype)
    if joined["winners"].any():
        raise Refusal("That state's game is over, so nothing is left to play. Give an unfinished state.")
    return joined


def place(slots: NDArray[np.void], rows: NDArray[np.int64], states: BareStates) -> None:
    """Begin these rows' next episodes as `loops.restart` does. A seat that is left to chance is the one to act."""
    slots["episodes"][rows] += 1
    rekey(slots, rows)
    wanted = slots["wanted_first"][rows]
    slots["first"][rows] = np.where(wanted == ANY_SEAT, states["seat"], wanted)
    for name in "steps", "throws", "throws_turn", "called", "illegal":
        slots[name][rows] = 0
    slots["status"][rows], slots["state"][rows] = DECIDING, states


def rekey(slots: NDArray[np.void], rows: Any) -> None:
    """Derive the streams of the episodes in progress from the slots' seeds."""
    slots["key"][rows] = split(slots["seed"][rows], slots["episodes"][rows])  # type: ignore[arg-type]


def earned_before(game: Game, states: BareStates) -> NDArray[np.float64]:
    """Return what an episode from each state must not pay again. Only a lone player earns before the end."""
    return game.machine.returns(states)[:, 0]
