"""The values that need no search of the dice: of finished games, of the starts of turns, and of minigames.

`starts` is a table of starts.py, with its stones as one axis. Values are to the player on turn.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....envs.engine.model import BareStates
from ....envs.games.severska_baba.state import CHALLENGE, THOR
from ....envs.intrinsics import on_stack
from ....envs.jit import kernel, rule
from ...agent import Floats, Masks
from .duels import WAYS, end
from .starts import Values
from .stones import stones_in


@kernel
def known_values(starts: Values, options: NDArray[Any], states: BareStates, from_table: Masks) -> Floats:
    """Return NaN for the states that must be searched."""
    values, o = np.full(len(states), np.nan), options[0]
    for row, s in enumerate(states):
        if s.winners or from_table[row]:
            values[row] = _between_turns(starts, o, s)
        elif s.phase > THOR:
            value = 0.0
            for way in range(WAYS):
                ended = on_stack(s)
                chance = end(ended, o, way)
                value += _between_turns(starts, o, ended) * (1 if ended.on_turn == s.on_turn else -1) * chance
            values[row] = min(max(value, -1.0), 1.0)
    return values


@kernel
def turns_of(starts: Values, options: NDArray[Any], states: BareStates) -> NDArray[np.int64]:
    """Return flat indexes into (side, the rival's need, need), and -1 in a duel."""
    turns = np.empty(len(states), np.int64)
    for row, s in enumerate(states):
        side, need, rival_need = standing(options[0], s)
        turns[row] = (side * starts.shape[2] + rival_need) * starts.shape[1] + need if s.phase < CHALLENGE else -1
    return turns


@rule
def standing(o: Any, s: Any) -> tuple[int, int, int]:
    """Return the side and the need of the player on turn, and the rival's need."""
    own, rival = s.on_turn, 1 - s.on_turn
    side = s.skills[own] != o.skills[0] and o.skills[0] != o.skills[1]
    return int(side), max(o.target - s.scores[own], 0), max(o.target - s.scores[rival], 0)


@rule
def _between_turns(starts: Values, o: Any, s: Any) -> float:
    if s.winners:
        return 1.0 if s.winners >> s.on_turn & 1 else -1.0
    side, need, rival_need = standing(o, s)
    return min(max(float(starts[side, need, rival_need, stones_in(s) - s.withheld_next + s.withheld]), -1.0), 1.0)
