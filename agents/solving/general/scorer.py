"""Exact scores in any open game of one or two players: every state that the agents can reach is visited."""

from functools import lru_cache

import numpy as np

from ....envs.contract import Rules
from ....envs.game import Game
from ....envs.support.progress import reporting
from ..solution import Unsolvable
from ..specialist import Seating
from .graph import START, Limits, explore
from .solver import LIMITS, cap_error, objection
from .sweeps import DOOMED, NEVER
from .values import TOLERANCE, solve_graph

CHEAP = Limits(memory=400 * 2**20, moves=10_000_000, depth=2_000)  # just above Jednička's default


def covers(game: Game) -> bool:
    return not objection(game)


def is_cheap(game: Game) -> bool:
    return _is_small(game, game.rules)


def value(game: Game, agents: Seating) -> float:
    endless = NEVER if game.players == 1 and game.rules.race else 0.0
    with reporting(f"scoring {game!r}") as progress:
        found = explore(game, agents, LIMITS, lambda share: progress(share / 2))
        work = solve_graph(found.graph, endless, lambda share: progress((1 + share) / 2))
        cap_error(game, found, work, TOLERANCE)
    start = float(work.values[START])
    return -np.inf if start < DOOMED else -start if found.first_seat else start


@lru_cache(64)
def _is_small(game: Game, rules: Rules) -> bool:
    """`rules` tells apart users' games that took the same name."""
    try:
        return not explore(game, [None] * game.players, CHEAP, lambda _: None).caps.names
    except Unsolvable:
        return False
