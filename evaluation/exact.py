"""Policy evaluation for any agents: every state that they can reach is visited, and nothing is sampled."""

from collections.abc import Sequence
from typing import Any

from ..agents.agent import Agent
from ..agents.lookup import make_agent, make_agents
from ..agents.solving.analysis import Analysis, analysis_of
from ..envs.game import Game, make_game
from ..envs.support.errors import Refusal, quote
from .results.records import Exact, Gap


def exact_returns(game: str | Game, agents: Any) -> tuple[float, ...]:
    """Compute each seat's expected return, without sampling.

    There is no step limit: endless play counts 0, or -inf in a solo race.

    Args:
        game: A game's name, or a `Game`, for any number of players.
        agents: One agent for every seat, or a list with one a seat.

    Returns:
        The returns, by seat.

    Raises:
        Refusal: If the game is past the limits, or an agent's probabilities do not follow from its observation.
    """
    game = make_game(game)
    return _evaluable(game).returns([seated(agents, game)])[0]


def exploitability(game: str | Game, agents: Any) -> float:
    """Compute what a seat gains by a best response while the others play on, as a mean over the seats.

    That is NashConv divided by the number of players. It is 0 for a Nash equilibrium, and at most 1.

    Args:
        game: A game's name, or a `Game`, for two or more players.
        agents: One agent for every seat, or a list with one a seat.

    Returns:
        The exploitability, in units of the return.

    Raises:
        Refusal: If the game is solo or past the limits, or an agent's probabilities do not follow from its observation.
    """
    game = make_game(game)
    if game.players == 1:
        raise Refusal("Exploitability needs two players. Solo, compare exact_returns with the value that solve gives.")
    return _evaluable(game).exploitability(seated(agents, game))


def best_response(game: str | Game, agent: Any) -> Any:
    """Compute the agent that earns most at a table of copies of this one, in any seat.

    Args:
        game: A game's name, or a `Game`, for two or more players.
        agent: The agent in all other seats, or a list with one a seat.

    Returns:
        An `Agent`, whose mean return over the seats is the exploitability. Given a list, it returns a list of each
        seat's best response to the agents in the others.

    Raises:
        Refusal: If the game is solo or past the limits, or an agent's probabilities do not follow from its observation.
    """
    game = make_game(game)
    if game.players == 1:
        raise Refusal("A best response needs two players. Solo, the best agent is 'optimal'.")
    analysis, seats = _evaluable(game), range(game.players)
    agents = seated(agent, game)
    if isinstance(agent, list | tuple):
        return [analysis.best_response(agents, [seat]) for seat in seats]
    return analysis.best_response(agents, seats)


def table_figures(game: Game, agents: Any) -> tuple[tuple[float, ...], float | None]:
    """Return `exact_returns` and, with rivals, `exploitability`. Each agent is asked only once."""
    analysis = _evaluable(game)
    table = seated(agents, game)
    return analysis.figures(table) if game.players > 1 else (analysis.returns([table])[0], None)


def seated(agents: Any, game: Game) -> list[Agent]:
    """Make an agent for each seat, from one for all or from a list."""
    if not isinstance(agents, list | tuple):
        return [make_agent(agents, game)] * game.players
    if len(agents) != game.players:
        raise Refusal(
            f"{game!r} takes one agent for every seat, or a list of {game.players}, one a seat, not {quote(agents)}."
        )
    return make_agents(agents, game)


def exact_figures(analysis: Analysis, agents: Sequence[Agent]) -> Exact:
    """Return the first agent's mean over the seats and, with rivals, its exploitability. Each is asked only once."""
    if len(agents) == 1:
        return Exact(mean=analysis.mean_returns(agents)[0], exploitability=None)
    exploitability, mean = analysis.mean_returns(analysis.against_copies(agents[0]), agents)
    return Exact(mean=mean, exploitability=exploitability)


def exact_gap(analysis: Analysis, agent: Agent, mean: float | None = None) -> Gap:
    """Return what an agent loses alone or against "optimal". `mean` is its exact return there, if that is known."""
    optimal, players = analysis.optimal(), analysis.game.players
    if mean is None:
        (mean,) = analysis.mean_returns([agent, optimal][:players])
    perfect = optimal.solution.value if players == 1 else 0  # over both seats
    return Gap.exactly(perfect - mean, "exact")


def _evaluable(game: Game) -> Analysis:
    """Refuse a game that has no policy evaluation before any agent is made, which may take a solve."""
    analysis = analysis_of(game)
    _ = analysis.policy_evaluation
    return analysis
