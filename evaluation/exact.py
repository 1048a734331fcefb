"""Exact scores for any agents: every state that they can reach is visited, and nothing is sampled."""

from collections.abc import Sequence
from typing import Any

from ..agents.agent import Agent
from ..agents.games.registry import specialist_for
from ..agents.lookup import make_agent, make_agents
from ..agents.solving.general import scorer as general
from ..agents.solving.general.solver import objection
from ..agents.solving.solution import Unsolvable
from ..agents.solving.specialist import Scorer, Seating
from ..envs.game import Game, make_game
from ..envs.support.errors import Refusal, quote


def exact_returns(game: str | Game, agents: Sequence[Any]) -> tuple[float, ...]:
    """Return each seat's expected return, given one agent a seat.

    There is no step limit: endless play counts 0, or -inf in a solo race.
    """
    game = make_game(game)
    if not isinstance(agents, list | tuple) or len(agents) != game.players:
        raise Refusal(f"{game!r} takes a list of {game.players} agent(s), one a seat, not {quote(agents)}.")
    _scorer(game)  # refuses before any agent is solved
    return returns_of(make_agents(agents, game))


def exploitability(game: str | Game, agent: Any) -> float:
    """Return what the best reply to an agent earns on average, over both seats. It is 0 for perfect play."""
    game = make_game(game)
    if game.players == 1:
        raise Refusal("Exploitability needs two players. Solo, compare exact_returns with the value that solve gives.")
    _scorer(game)
    return exploitability_of(make_agent(agent, game))


def returns_of(agents: Sequence[Agent]) -> tuple[float, ...]:
    value = _value(agents[0].game, agents)
    return (value, 0.0 - value)[: len(agents)]


def exploitability_of(agent: Agent) -> float:
    return (_value(agent.game, [None, agent]) - _value(agent.game, [agent, None])) / 2


def is_cheap(game: Game) -> bool:
    """Return whether exact scores take a few seconds at most, whoever plays. It depends only on rules and options."""
    try:
        return _scorer(game).is_cheap(game)
    except Unsolvable:
        return False


def _scorer(game: Game) -> Scorer:
    scorers: list[Scorer | None] = [specialist_for(game).scorer, general]
    for scorer in scorers:
        if scorer and scorer.covers(game):
            return scorer
    raise _refusal(game, objection(game))


def _value(game: Game, agents: Seating) -> float:
    scorer = _scorer(game)
    try:
        return scorer.value(game, agents)
    except Unsolvable as reason:
        raise _refusal(game, reason) from None


def _refusal(game: Game, reason: object) -> Unsolvable:
    return Unsolvable(f"{game!r} cannot be scored exactly: {reason}. Use evaluate, which samples games.")
