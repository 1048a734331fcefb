"""Picks a game's solver, and keeps its solutions."""

import json
import shlex
from functools import lru_cache

import numpy as np

from ...envs.contract import Rules
from ...envs.game import Game, make_game
from ...envs.support.errors import Refusal
from ...envs.support.progress import Progress, reporting
from ..games.registry import specialist_for
from .cache import entry_for, solved_by
from .general import solver as general
from .solution import Cost, OptimalAgent, Solution, Tables, Unsolvable


def solve(game: str | Game) -> Solution:
    """Return perfect play for a game of one or two players. Solutions are cached on disk."""
    game = make_game(game)
    solution = _solved(game, game.rules)
    if isinstance(solution, str):
        raise Unsolvable(f"There is no optimal agent for {game!r}: {solution}. 'expert' is a strong agent for it.")
    return solution


def optimal_agent(game: Game) -> OptimalAgent:
    """Return the optimal agent, without ever starting a slow solve."""
    return (_solved_before(game) if solve_cost(game) is Cost.SLOW else solve(game)).agent


def solve_cost(game: Game) -> Cost | None:
    """Say whether a game can be solved, and at what cost. The answer depends only on its rules and options.

    A specialised solver has a formula. For any other game the rule is that it fits the general solver's limits, which
    count states and moves and never seconds. Only trying tells.
    """
    if solver := specialist_for(game).solver:
        return solver.cost(game)
    solution = _solved(game, game.rules)
    if isinstance(solution, str):
        return None
    return Cost.QUICK if solution.error_bound <= 1e-6 * max(1, abs(solution.value)) else Cost.INEXACT


@lru_cache(8)
def _solved(game: Game, rules: Rules) -> Solution | str:
    """Return the solution, or why there is none. `rules` tells apart users' games that took the same name."""
    with reporting(f"solving {game!r}") as progress:
        if (solver := specialist_for(game).solver) and solver.cost(game):
            return solved_by(solver, game, progress)
        if reason := general.objection(game):
            return reason
        entry = entry_for(game, general.VERSION, rules=general.rules_fingerprint(game), limits=general.LIMITS)
        tables = entry.read_or_compute(lambda: _tables_or_refusal(game, progress))
    return tables["refusal"].tobytes().decode() if "refusal" in tables else general.GeneralSolution(game, tables)


def _tables_or_refusal(game: Game, progress: Progress) -> Tables:
    """Finding that a game is too large takes seconds, so that is worth caching too."""
    try:
        return general.compute(game, progress)
    except Unsolvable as reason:
        return {"refusal": np.frombuffer(str(reason).encode(), np.uint8)}


@lru_cache(2)
def _solved_before(game: Game) -> Solution:
    solver = specialist_for(game).solver
    assert solver
    tables = entry_for(game, solver.VERSION).read()
    if tables is None:
        raise Refusal(
            f"The optimal agent for {game!r} needs a solve of {Cost.SLOW.value}. "
            f"Run `{_command(game)}` once, or play 'expert'."
        )
    return solver.load(game, tables)


def _command(game: Game) -> str:
    words = ["kostky", "solve", game.name]
    for name, value in game.settings.model_dump(mode="json", exclude_defaults=True).items():
        text = json.dumps(value, separators=(",", ":")).replace('"', "")
        words += ["--set", f"{name}={text}"]
    return shlex.join(words)
