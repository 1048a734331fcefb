"""What `evaluate` and `gap` return. Each gives the JSON that is stored, and the tables that are shown."""

import platform
from collections.abc import Sequence
from typing import Annotated, Literal, Self

import numba
import numpy as np
from pydantic import Field, JsonValue, model_validator

from ...envs.limits import MAX_PLAYERS
from ...envs.support.formats import RESULT
from ...envs.version import VERSION
from ..fields import Count, High, Low, Name, Number, Record, Text
from ..statistics.intervals import Estimate
from ..statistics.tally import win_share
from .tables import Shown, TextTable, assignments, cells

MAP_CELLS = 40  # along an axis
MAP_ACTIONS = 8
MAX_KINDS = 64  # of moves
WORST_MISTAKES = 10
_MISTAKES_SHOWN = 5
_PARTS_SHOWN = 6

_Cells = Annotated[list[Annotated[str, Field(pattern=f"^[0-{MAP_ACTIONS - 1}.]*$")]], Field(max_length=MAP_CELLS)]


def versions() -> dict[str, str]:
    return {"kostky": VERSION, "numpy": np.__version__, "numba": numba.__version__, "python": platform.python_version()}


class Gap(Estimate, Shown):
    """How far an agent is from perfect play, in units of the return. It is infinite for a race that never ends.

    Attributes:
        mean: The gap.
        low: The lower end of its 95% interval. It equals `mean` if the gap is exact.
        high: The upper end.
        method: `"exact"`, `"exploitability"`, which is exact too, or `"regret"`, which is sampled.
        games: How many games were played, if it is sampled.
    """

    mean: High
    low: High
    method: Literal["exact", "regret", "exploitability"]
    games: Count | None = None

    @classmethod
    def exactly(cls, gap: float, method: Literal["exact", "exploitability"]) -> Self:
        gap = max(0.0, float(gap))  # rounding may put perfect play just below 0
        return cls(mean=gap, low=gap, high=gap, method=method)

    def __str__(self) -> str:
        return ("{} ({} to {}, by regret)" if self.games else f"{{}} ({self.method})").format(*self.as_text())

    def as_text(self) -> tuple[str, str, str]:
        return f"{self.mean:.4g}", f"{self.low:.4g}", f"{self.high:.4g}"

    def cells(self) -> tuple[str, str]:
        return cells(self) if self.games else (self.as_text()[0], "")

    def tables(self) -> list[TextTable]:
        return [TextTable("Gap to perfect play", ("gap", "95% interval", "method"), [(*self.cells(), self.method)])]


class Mistake(Record):
    """One of the costliest choices in a match.

    Attributes:
        position: The position, drawn as text.
        features: The observation's features that are not 0, by name.
        move: The name of the action that was played.
        best: The name of the best action.
        cost: The expected return that the choice lost.
    """

    position: Text
    features: dict[Name, int]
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


class _Part(Record):
    decisions: Count
    mistakes: Count
    per_game: Number


class RegretPart(_Part):
    """The regret of some of the choices: their `name`, `decisions`, `mistakes` and cost `per_game`."""

    name: Name


class KindRegret(_Part):
    """The regret of the choices where one kind of move was `played` and one was `best`."""

    played: Name
    best: Name


class Regret(Record):
    """What the agent's choices cost against perfect play, in units of the return.

    `by_kind`, `by_played`, `by_best` and `by_phase` are lists of parts that each add up to the whole. A part has its
    `per_game`, `decisions` and `mistakes`, and a `name`.

    Attributes:
        per_game: The mean cost in a game.
        per_decision: The mean cost of a choice.
        decisions: How many decisions offered a choice.
        mistakes: How many of them cost more than the solver's error.
        worst: The ten costliest distinct mistakes, each a `Mistake`.
        by_kind: By the pair of `played` and `best`, which replace `name`. The costliest comes first.
        by_phase: By the phase of the game: early, middle and late.
        policy_map: The agent's commonest action and the optimal one, over two features. It may be None.
        why_no_map: The reason, if it is.
    """

    per_game: Number
    per_decision: Number
    decisions: Count
    mistakes: Count
    worst: Annotated[list[Mistake], Field(max_length=WORST_MISTAKES, repr=False)]
    by_kind: list[KindRegret] = Field([], max_length=MAX_KINDS**2, repr=False)
    by_phase: list[RegretPart] = Field([], max_length=3, repr=False)
    policy_map: PolicyMap | None = Field(repr=False)
    why_no_map: Text | None = Field(None, repr=False)

    @property
    def by_played(self) -> list[RegretPart]:
        """The parts by the kind of move that was played, the costliest first."""
        return self._grouped("played")

    @property
    def by_best(self) -> list[RegretPart]:
        """The parts by the kind of move that was best, the costliest first."""
        return self._grouped("best")

    def in_words(self) -> str:
        return (
            f"Regret: {self.per_game:.3g} a game and {self.per_decision:.3g} a decision; "
            f"{self.mistakes:,} of {self.decisions:,} decisions were mistakes."
        )

    def tables(self) -> list[TextTable]:
        """Return where the regret lies, or nothing if there is none."""
        if not (self.mistakes and self.by_kind and self.per_game > 0):
            return []
        worst = self.by_kind[0]
        mix_up = f"the wrong {worst.best}" if worst.played == worst.best else f"{worst.played} in place of {worst.best}"
        note = f"The largest part, {worst.per_game / self.per_game:.0%}, is from playing {mix_up}."
        no_map = f"There is no policy map: {self.why_no_map}." if self.why_no_map else ""
        return [
            self._table("Regret by the kind of move played", "played", self.by_played),
            self._table("Regret by the kind of move that was best", "best", self.by_best, note),
            self._table("Regret by the phase of the game", "phase", self.by_phase, no_map),
        ]

    def _grouped(self, side: str) -> list[RegretPart]:
        groups: dict[str, list[KindRegret]] = {}
        for part in self.by_kind:
            groups.setdefault(getattr(part, side), []).append(part)
        return sorted((_summed(*group) for group in groups.items()), key=lambda part: -part.per_game)

    def _table(self, title: str, heading: str, parts: list[RegretPart], note: str = "") -> TextTable:
        if len(parts) > _PARTS_SHOWN + 1:
            parts = [*parts[:_PARTS_SHOWN], _summed(f"{len(parts) - _PARTS_SHOWN} others", parts[_PARTS_SHOWN:])]
        rows = [
            (p.name, f"{p.per_game:.3g}", f"{p.per_game / self.per_game:.1%}", f"{p.mistakes:,}", f"{p.decisions:,}")
            for p in parts
        ]
        return TextTable(title, (heading, "a game", "share", "mistakes", "decisions"), rows, note)


def _summed(name: str, parts: Sequence[_Part]) -> RegretPart:
    sums = {field: sum(getattr(part, field) for part in parts) for field in _Part.model_fields}
    return RegretPart(name=name, **sums)


class Exact(Record):
    mean: Low
    exploitability: Number | None


class Result(Estimate, Shown):
    """One agent's match, as `evaluate` returns it. `to_dict()` gives it as JSON values, and a notebook shows a table.

    Attributes:
        mean: The agent's mean return over all seats, as played.
        low: The lower end of its 95% interval.
        high: The upper end.
        adjusted: The luck-adjusted return, with its own `mean`, `low` and `high`.
        win_share: The return as a share of the wins, with `win_share_low` and `win_share_high`. None in solo play.
        by_seat: The return in each seat.
        exact: The `mean` and `exploitability` without sampling, where they are quick to compute.
        regret: What the agent's choices cost against perfect play, and where, in a solved game.
        gap: The distance from perfect play, where `exact` or `regret` gives it.
        saving: How many times as many games plain counting would need for the same variance.
        games: How many were played.
        mean_length: The decisions in a game, of all seats together.
        truncated: How many games were cut off at `max_steps`.
        illegal_actions: How many the agent played. `opponent_illegal_actions` counts the others'.
        notes: Why a figure that the game allows is missing for these agents.
        valued_by: The agent whose values measured the luck.
        agent: The agent's name. `opponents` has the others', in turn order.
        game: The game's name, with its `game_version` and `options`.
        seed: As given to `evaluate`, like `illegal_action` and `max_steps`.
        versions: Those of kostky, numpy, numba and Python.
    """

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

    @property
    def rivals(self) -> str:
        names = self.opponents[:1] if len(set(self.opponents)) == 1 else self.opponents
        return ", ".join(names)

    @property
    def pairing(self) -> str:
        return f"{self.agent} against {self.rivals}" if self.opponents else f"{self.agent} alone"

    @property
    def all_illegal_actions(self) -> int:
        return self.illegal_actions + self.opponent_illegal_actions

    def as_share(self, mean: float) -> float:
        return win_share(mean, len(self.opponents) + 1)

    def returns(self) -> list[tuple[str, float, Estimate | None]]:
        """Return how each figure for the return was found, its mean and its interval. The best comes first."""
        sampled = [("luck-adjusted", self.adjusted), ("as played", self)]
        exact = [("exactly", self.exact.mean, None)] if self.exact else []
        return [*exact, *((how, estimate.mean, estimate) for how, estimate in sampled if estimate)]

    def tables(self) -> list[TextTable]:
        parts = self.regret.tables() if self.regret else []
        return [table for table in (self._returns_table(), *parts, self.mistakes_table(_MISTAKES_SHOWN)) if table.rows]

    def mistakes_table(self, most: int | None = None) -> TextTable:
        rows = [
            (f"{m.cost:.3g}", m.move, m.best, assignments(m.features) or "all are 0")
            for m in (self.regret.worst[:most] if self.regret else [])
        ]
        return TextTable("Worst mistakes", ("cost", "played", "best", "position (features that are not 0)"), rows)

    def _returns_table(self) -> TextTable:
        """The best figure leads, and only that is given as a share of wins too."""
        returns = self.returns()
        rows = [(f"Return, {how}", *(cells(ends) if ends else (f"{mean:z.6f}", ""))) for how, mean, ends in returns]
        if self.gap:
            rows.insert(1, (f"Gap to perfect play ({self.gap.method})", *self.gap.cells()))
        if self.opponents:
            how, mean, ends = returns[0]
            interval = f"{self.as_share(ends.low):.2%} to {self.as_share(ends.high):.2%}" if ends else ""
            rows.insert(1, (f"Win share, {how}", f"{self.as_share(mean):.2%}", interval))
        if self.opponents:
            rows += [(f"Return in seat {seat}", *cells(estimate)) for seat, estimate in enumerate(self.by_seat)]
        title = f"{self.pairing} in {self.game} ({assignments(self.options)}): {self.games:,} games, seed {self.seed}"
        return TextTable(title, ("", "mean", "95% interval"), rows, "\n".join(self._remarks()))

    def _remarks(self) -> list[str]:
        lines = []
        if self.saving is not None and (self.adjusted or self.opponents):
            lines.append(f"Saving: plain counting needs {self.saving:,.1f} times as many games for the same variance.")
        if self.exact and self.exact.exploitability is not None:
            lines.append(f"Exploitability, exactly: {self.exact.exploitability:z.6f}.")
        if self.regret and self.regret.decisions:
            lines.append(self.regret.in_words())
        lines.append(
            f"A game takes {self.mean_length:,.1f} steps. Truncated games: {self.truncated:,}. "
            f"Illegal actions: {self.illegal_actions:,}"
            + (f", and {self.opponent_illegal_actions:,} by opponents." if self.opponent_illegal_actions else ".")
        )
        if self.truncated:
            lines.append("Truncated games have no result: the intervals span their worst and best case.")
        return lines + self.notes
