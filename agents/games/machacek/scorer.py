"""Exact scores in two-player Macháček, for any agent that gives its probabilities.

An agent sees nothing of a chain but the claim to beat, and its judge sees that too. So a best responder gains nothing
by remembering more, and is found rung by rung at each total. It always does best to win the duel at hand: the only
way to the target leads through the total that this win gives.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ....envs.game import Game
from ...solving.solution import Unsolvable
from ...solving.specialist import Seating
from .duel import strategy_of
from .match import duel_odds, match_values

MAX_TARGET = 200
_CHEAP_TARGET = 25
_TOTALS_A_BATCH = 8


def covers(game: Game) -> bool:
    return game.players == 2


def is_cheap(game: Game) -> bool:
    return bool(game.settings.target <= _CHEAP_TARGET)


def value(game: Game, agents: Seating) -> float:
    """Return seat 0's expected return. A match that never ends counts 0."""
    o, odds = game.settings, []
    for totals in _totals(game):
        strategies = (
            strategy_of(agent, own) if agent else None for agent, own in zip(agents, (totals, -totals), strict=True)
        )
        odds.append(duel_odds(o.open_die, *strategies))
    return float(match_values(np.concatenate(odds), o.winner_starts)[o.target, 0])


def _totals(game: Game) -> Iterator[NDArray[np.int64]]:
    target = game.settings.target
    if target > MAX_TARGET:
        raise Unsolvable(f"its target is over {MAX_TARGET}")
    for lowest in range(1 - target, target, _TOTALS_A_BATCH):
        yield np.arange(lowest, min(lowest + _TOTALS_A_BATCH, target))
