"""Finds a game's specialist. Each is imported only when it is wanted, since its tables take time to build."""

from ...envs.catalog import BUILT_IN, find_rules
from ...envs.game import Game
from ..solving.specialist import Specialist


def specialist_for(game: Game) -> Specialist:
    match game.name if game.name in BUILT_IN and game.rules == find_rules(game.name) else None:
        case "deset_tisic":
            from .deset_tisic import SPECIALIST
        case "jednicka":
            from .jednicka import SPECIALIST
        case "machacek":
            from .machacek import SPECIALIST
        case "severska_baba":
            from .severska_baba import SPECIALIST
        case "vrhcaby":
            from .vrhcaby import SPECIALIST
        case _:
            return Specialist()
    return SPECIALIST
