"""How minigames end. The secret ones are played at random, which is their equilibrium."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....envs.engine.model import BareStates
from ....envs.game import Game
from ....envs.games.severska_baba.duels import NOBODY, settle, stake
from ....envs.games.severska_baba.state import HIT, LOKI, MAX_SKILL, RUNE_DUEL, VALKYRIE, next_seat
from ....envs.jit import kernel, rule
from ...agent import Floats

WAYS = 5  # in which a minigame may end
_FACES = np.arange(1, 7)
LOW_AND_HIGH = (1, 6)  # a last die from each half, for Skalugási's points


def _contest_table() -> Floats:
    """Return the challenger's chance by [lead in skill + MAX_SKILL, the challenger's die or 0 before it lands]."""
    leads = np.arange(-MAX_SKILL, MAX_SKILL + 1)[:, None, None] + _FACES[:, None] - _FACES
    wins, ties = (leads > 0).mean(2), (leads == 0).mean(2)
    afresh = wins.mean(1, keepdims=True) / (1 - ties.mean(1, keepdims=True))
    return np.hstack([afresh, wins + ties * afresh])


_CONTEST = _contest_table()
_FIRST_TO_FEHU = 6 / 11
_LONE_HIT = 1 / 6 * 5 / 6


def endings(game: Game, states: BareStates) -> tuple[BareStates, Floats]:
    """Return the ways that each minigame in progress may end, as WAYS * n states and (n, WAYS) probabilities."""
    ended, probabilities = states.repeat(WAYS), np.empty(len(states) * WAYS)
    _end_all(ended, game.model.options, probabilities)
    return ended, probabilities.reshape(-1, WAYS)


@rule
def end(s: Any, o: Any, way: int) -> float:
    """End a minigame, and return the chance of that way: two win it, two lose it, and the last is a draw."""
    challenger, challenged = s.on_turn, next_seat(s, o)
    wins, losses = odds(s.phase, s.skills[challenger] - s.skills[challenged], s.to_beat, s.seat != challenger)
    winner = challenger if way < 2 else challenged if way < 4 else NOBODY
    settle(s, o, winner, stake(o, s.phase, LOW_AND_HIGH[way % 2]))
    return wins / 2 if way < 2 else losses / 2 if way < 4 else 1 - wins - losses


@rule
def odds(phase: int, skill_lead: int, to_beat: int, answering: bool) -> tuple[float, float]:
    """Return the challenger's chances to win and to lose."""
    if phase == VALKYRIE:
        return _LONE_HIT, _LONE_HIT
    if phase == LOKI:
        wins = 0.5
    elif phase == RUNE_DUEL:
        wins = 1 - _FIRST_TO_FEHU if answering else _FIRST_TO_FEHU
    elif phase == HIT:
        wins = 1.0 - answering
    else:
        wins = _CONTEST[skill_lead + MAX_SKILL, to_beat]
    return wins, 1 - wins


@kernel
def _end_all(states: BareStates, options: NDArray[Any], probabilities: Floats) -> None:
    for row in range(len(states)):
        probabilities[row] = end(states[row], options[0], row % WAYS)
