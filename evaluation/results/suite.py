"""What `suite` returns."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue

from ...envs.support.formats import RESULT
from ..fields import Count, Name, Number
from ..statistics.intervals import Estimate
from .records import Gap, Result, versions
from .tables import Shown, TextTable, cells

MAX_SEEDS = 100  # agents for one task
BUDGETS = (10**6, 10**7)  # decisions of all seats, in one run

_LEEWAY = 1.05  # a learner finishes its last rollout


class Score(Estimate):
    """One agent in one game of protocol 1, which is only read: from 0 for `random` to 1 for `reference`."""

    reference: Literal["optimal", "expert"]
    match: Result = Field(repr=False)

    def row(self) -> tuple[str, ...]:
        return self.match.game, self.match.agent, *cells(self), self.reference, f"{self.match.truncated:,}"


class GapScore(Estimate):
    """One agent in one task of protocol 2: the digits of perfection that it has reached."""

    task: Name
    game: Name
    options: dict[Name, JsonValue] = Field(repr=False)
    agent: Name
    gap: Gap
    random_gap: Gap = Field(repr=False)
    versions: dict[Name, Name] = Field(default_factory=versions, repr=False)
    decisions: Count | None = Field(None, repr=False)  # of all seats, in its training; None where that is not known

    def row(self) -> tuple[str, ...]:
        interval = f"{self.low:.2f} to {self.high:.2f}" if self.gap.games or self.random_gap.games else ""
        return self.task, self.agent, f"{self.mean:.2f}", interval, f"{self.gap.mean:.3g}"


def overspends(score: GapScore, budget: int) -> bool:
    return (score.decisions or 0) > _LEEWAY * budget


_SCORES = Field(min_length=1, max_length=100 * MAX_SEEDS)


class Suite(Shown):
    """The scores of some agents on the benchmark's tasks.

    Attributes:
        protocol: Which tasks were played, and how they were scored.
        mean: The mean score over tasks, of the mean over seeds.
        low: The lower end of its 95% interval.
        high: The upper end.
        missing: The protocol's tasks that were not entered.
        scores: For each agent its `task`, `agent`, `gap`, `random_gap`, `decisions`, and its score as `mean`.
        budget: The decisions of all seats that a run was allowed, if that is known.
        track: `"model-free"` or `"rules"`, if that is known.
        baselines: Only in a stored result of protocol 1, the `Result` of `"random"` in each game.
    """

    format: Literal["kostky-suite"] = "kostky-suite"
    format_version: int = RESULT.version
    protocol: Count
    mean: Number  # in protocol 1, interquartile
    low: Number | None  # in protocol 1 these two need several agents for a game
    high: Number | None
    missing: Annotated[list[Name], Field(max_length=100)]  # tasks of the protocol that were not entered
    scores: Annotated[list[Score], _SCORES] | Annotated[list[GapScore], _SCORES]
    baselines: Annotated[list[Result], Field(max_length=100, repr=False)]  # in protocol 1, `random` in each game
    budget: Count | None = Field(None, repr=False)
    track: Name | None = Field(None, repr=False)

    @property
    def overspent(self) -> list[GapScore]:
        """The scores of the runs that passed the budget by more than 5%."""
        return [s for s in self.scores if isinstance(s, GapScore) and self.budget and overspends(s, self.budget)]

    def tables(self) -> list[TextTable]:
        return [self.scores_table()]

    def scores_table(self) -> TextTable:
        rows = [score.row() for score in self.scores]
        by_gap = isinstance(self.scores[0], GapScore)
        note = f"{'Mean' if by_gap else 'Interquartile mean'}: {self.mean:z.3f}"
        if self.low is None or self.high is None:
            note += ". An interval needs several agents a game, one for each training seed."
        else:
            note += f" (95% interval {self.low:z.3f} to {self.high:z.3f})."
            if len({row[0] for row in rows}) == len(rows):
                note += " With one agent a task, that covers the sampling but not training's seeds."
        if self.missing:
            note += f"\nThis is not the whole suite, which also has {', '.join(self.missing)}."
        if by_gap:
            note += self._terms()
            header = ("task", "agent", "score", "95% interval", "gap")
            return TextTable(f"Suite, protocol {self.protocol}: digits of perfection, from 0 to 4", header, rows, note)
        columns = ("game", "agent", "score", "95% interval", "1 is", "truncated")
        return TextTable(f"Suite, protocol {self.protocol}: 0 is random", columns, rows, note)

    def _terms(self) -> str:
        budget = f"at most {self.budget:,} decisions" if self.budget else "not known"
        lines = [f"Budget: {budget}. Track: {self.track or 'not known'}."] if self.budget or self.track else []
        lines += [f"Over the budget: {score.agent}, with {score.decisions:,} decisions." for score in self.overspent]
        if self.budget and (unknown := sum(getattr(score, "decisions", None) is None for score in self.scores)):
            lines.append(f"The decisions of {unknown:,} agent(s) are not on record, and were not checked.")
        return "".join(f"\n{line}" for line in lines)
