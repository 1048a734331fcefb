"""What a folder in agents/games offers for its game. The general solver and scorer serve where it offers nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from ...envs.game import Game
from ...envs.support.progress import Progress
from ..agent import Agent, Expert
from .solution import Cost, Solution, Tables

Seating = Sequence[Agent | None]  # an agent a seat, or None for the best response to the others


class Solver(Protocol):
    VERSION: int  # part of the cache's key

    def cost(self, game: Game) -> Cost | None:
        """Return None for options that this solver does not cover."""

    def compute(self, game: Game, progress: Progress) -> Tables:
        """Do the slow part, whose result is cached."""

    def load(self, game: Game, tables: Tables) -> Solution: ...


class Scorer(Protocol):
    def covers(self, game: Game) -> bool: ...

    def is_cheap(self, game: Game) -> bool:
        """Return whether a score takes a few seconds at most, whoever plays."""

    def value(self, game: Game, agents: Seating) -> float:
        """Return seat 0's exact expected return, or raise `Unsolvable` with the reason."""


@dataclass(frozen=True, kw_only=True)
class Specialist:
    solver: Solver | None = None
    scorer: Scorer | None = None
    expert: Callable[[Game], Expert] | None = None  # where no solve is quick
    # What "expert" was in 0.1, which never changes: the optimal agent if it was quick to solve then, or else this.
    expert_v1: Callable[[Game], Expert] | None = None
    had_solver_in_v1: Callable[[Game], bool] = lambda game: True
