"""The first expert of Severská bába: a search of the turn's dice, over fitted values of what the turn leaves behind.

standings.py estimates who wins from the totals and stones between turns. graph.py lists every position of a turn, and
search.py solves them all. expert.py plays by that solution, and weighs stones and duels on the real position.

The search is not exact: inside it, stones still to be won have a fixed price, and later changes go uninterrupted.
"""

from .....envs.game import Game
from ....agent import Expert
from .expert import TurnExpert
from .standings import shipped_weights


def make_expert(game: Game) -> Expert:
    return TurnExpert(game, shipped_weights())
