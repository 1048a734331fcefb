"""The size of a solo game's returns, which may be a few turns or hundreds of points."""

from ...agents.simple import HeuristicAgent
from ...envs.game import Game
from ...evaluation.match import play_match


def reward_unit(game: Game, units_a_game: int, games: int = 256) -> float:
    """Return the reward that a network sees as 1, so that the heuristic earns at most so many. With rivals it is 1."""
    if game.players > 1:
        return 1.0
    usual = play_match(game, [HeuristicAgent(game, "heuristic")], games=games, seed=0, purpose="unit").mean
    return max(1.0, abs(usual) / units_a_game)
