"""Finds a game's `Turns`. They are kept apart from its `Specialist`, so that no learner comes by a solver."""

from ....envs.catalog import BUILT_IN, find_rules
from ....envs.game import Game
from ....envs.support.errors import Refusal
from .contract import Turns


def turns_of(game: Game) -> Turns:
    match game.name if game.name in BUILT_IN and game.rules == find_rules(game.name) else None:
        case "deset_tisic":
            from ...games.deset_tisic.turn_values import TURNS
        case "severska_baba":
            from ...games.severska_baba.turn_values import TURNS
        case "vrhcaby":
            from ...games.vrhcaby.turn_values import TURNS
        case _:
            raise Refusal(
                f"turn_values needs a search of the turn, and {game.name} has none. deset_tisic, severska_baba and "
                "vrhcaby have one. Try the algorithm lookahead."
            )
    if game.players > 2:
        raise Refusal(f"turn_values learns games for one or two, not {game.players}. Try the algorithm lookahead.")
    return TURNS
