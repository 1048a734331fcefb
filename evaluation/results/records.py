"""What `evaluate`, `gap`, `tournament` and `suite` return. `to_dict` gives each as the JSON that is stored."""

import platform
from typing import Annotated, Literal, Self

import numba
import numpy as np
from pydantic import Field, JsonValue, model_validator

from ...envs.limits import MAX_PLAYERS
from ...envs.support.formats import RESULT
from ...envs.version import VERSION
from ..fields import Count, High, Low, Name, Number, Record, Text
from ..statistics.intervals import Estimate

MAX_AGENTS = 32  # in a tournament
MAX_SEEDS = 100  # agents for one game of the suite
MAP_CELLS = 40  # along an axis
MAP_ACTIONS = 8
WORST_MISTAKES = 10

_Cells = Annotated[list[Annotated[str, Field(pattern=f"^[0-{MAP_ACTIONS - 1}.]*$")]], Field(max_length=MAP_CELLS)]


def versions() -> dict[str, str]:
    return {"kostky": VERSION, "numpy": np.__version__, "numba": numba.__version__, "python": platform.python_version()}


class Shown(Record):
    def _repr_html_(self) -> str:
        """A notebook shows what the command line prints."""
        from .tables import tables_of  # which imports this module

        return "".join(table.as_html() for table in tables_of(self))


class Gap(Estimate, Shown):
    """How far an agent is from perfect play, in units of the return. It is infinite for a race that never ends."""

    mean: High
    low: High
    method: Literal["exact", "regret", "exploitability"]
    games: Count | None = None  # that were played, if it is sampled

    @classmethod
    def exactly(cls, gap: float, method: Literal["exact", "exploitability"]) -> Self:
        gap = max(0.0, float(gap))  # rounding may put perfect play just below 0
        return cls(mean=gap, low=gap, high=gap, method=method)

    def __str__(self) -> str:
        return ("{} ({} to {}, by regret)" if self.games else f"{{}} ({self.method})").format(*self.as_text())

    def as_text(self) -> tuple[str, str, str]:
        return f"{self.mean:.4g}", f"{self.low:.4g}", f"{self.high:.4g}"


class Mistake(Record):
    position: Text
    features: dict[Name, int]  # those that are not 0
    move: Name
    best: Name
    cost: Number


class Axis(Record):
    feature: Name
    first: Annotated[int, Field(ge=-(2**31), le=2**31)]  # the lowest value in the first cell
    step: Annotated[int, Field(ge=1, le=2**32)]


class PolicyMap(Record):
    """The commonest choice by two features, in rows upwards. A digit indexes `actions`, and a dot was never met."""

    across: Axis
    up: Axis
    actions: Annotated[list[Name], Field(max_length=MAP_ACTIONS)]
    agent: _Cells
    optimal: _Cells

    @model_validator(mode="after")
    def _is_a_grid(self) -> Self:
        rows = self.agent + self.optimal
        width, *others = {len(row) for row in rows} or {0}
        if others or not 0 < width <= MAP_CELLS or len(self.agent) != len(self.optimal):
            raise ValueError("its rows do not make two equal grids")
        if max(map(max, rows)) >= str(len(self.actions)):
            raise ValueError("a cell names no action")
        return self


class Regret(Record):
    """What the agent's choices cost against perfect play, in units of the return."""

    per_game: Number
    per_decision: Number
    decisions: Count  # that offered a choice
    mistakes: Count
    worst: Annotated[list[Mistake], Field(max_length=WORST_MISTAKES, repr=False)]
    policy_map: PolicyMap | None = Field(repr=False)


class Exact(Record):
    mean: Low
    exploitability: Number | None


class Result(Estimate, Shown):
    """One agent's match. `mean`, `low` and `high` are its return over all seats, with luck left in."""

    format: Literal["kostky-result"] = "kostky-result"
    format_version: int = RESULT.version
    game: Name
    game_version: Count
    options: dict[Name, JsonValue]
    agent: Name
    opponents: Annotated[list[Name], Field(max_length=MAX_PLAYERS - 1)]  # in turn order after the agent
    games: Count
    seed: Count
    illegal_action: Name
    max_steps: Count
    win_share: Number | None  # these three are None in solo play
    win_share_low: Number | None
    win_share_high: Number | None
    adjusted: Estimate | None
    valued_by: Name | None
    saving: Number | None  # None where no variance is left, or games were truncated
    by_seat: Annotated[list[Estimate], Field(max_length=MAX_PLAYERS)]
    mean_length: Number  # in decisions of all seats
    truncated: Count
    illegal_actions: Count
    opponent_illegal_actions: Count
    exact: Exact | None
    regret: Regret | None
    gap: Gap | None = None
    notes: Annotated[list[Text], Field(max_length=10)]
    versions: dict[Name, Name] = Field(default_factory=versions)

    @property
    def best_estimate(self) -> Estimate:
        return self.adjusted or self


class Rating(Estimate):
    """On the Elo scale, about a mean of 0."""

    agent: Name


class Tournament(Shown):
    format: Literal["kostky-tournament"] = "kostky-tournament"
    format_version: int = RESULT.version
    ratings: Annotated[list[Rating], Field(max_length=MAX_AGENTS)]  # strongest first
    matches: Annotated[list[Result], Field(min_length=1, max_length=MAX_AGENTS**2, repr=False)]


class Score(Estimate):
    """One agent in one game, from 0 for `random` to 1 for `reference`."""

    reference: Literal["optimal", "expert"]
    match: Result = Field(repr=False)


class GapScore(Estimate):
    """One agent in one task of protocol 2: the digits of perfection that it has reached."""

    task: Name
    game: Name
    options: dict[Name, JsonValue] = Field(repr=False)
    agent: Name
    gap: Gap
    random_gap: Gap = Field(repr=False)
    versions: dict[Name, Name] = Field(default_factory=versions, repr=False)


_SCORES = Field(min_length=1, max_length=100 * MAX_SEEDS)


class Suite(Shown):
    format: Literal["kostky-suite"] = "kostky-suite"
    format_version: int = RESULT.version
    protocol: Count
    mean: Number  # in protocol 1, interquartile
    low: Number | None  # in protocol 1 these two need several agents for a game
    high: Number | None
    missing: Annotated[list[Name], Field(max_length=100)]  # tasks of the protocol that were not entered
    scores: Annotated[list[Score], _SCORES] | Annotated[list[GapScore], _SCORES]
    baselines: Annotated[list[Result], Field(max_length=100, repr=False)]  # in protocol 1, `random` in each game
