"""Finds a game's own code. Nothing is listed here: the modules of `games/NAME/` are known by their names.

Each is imported only when it is asked for, so a learner that takes `turn_values` never comes by a solver.
"""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Literal

from ..envs.catalog import BUILT_IN, find_rules
from ..envs.game import Game

Role = Literal["solver", "policy_evaluation", "multiplayer", "expert", "exploiter", "turn_values"]


def own_module(game: Game, role: Role) -> Any:
    """Return None where the game has no such module. Nor has a user's game that took a built-in name."""
    is_built_in = game.name in BUILT_IN and game.rules == find_rules(game.name)
    return _module(game.name, role) if is_built_in else None


def games_with(role: Role) -> list[str]:
    return sorted(name for name in BUILT_IN if _path(name, role))


@cache
def _module(name: str, role: Role) -> Any:
    return (path := _path(name, role)) and import_module(path)


def _path(name: str, role: Role) -> str | None:
    folder = f"{__package__}.games.{name}"
    return f"{folder}.{role}" if find_spec(folder) and find_spec(f"{folder}.{role}") else None
