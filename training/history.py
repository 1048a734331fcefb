"""What a run has measured at its checkpoints."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from ..evaluation.results.records import Gap

MAX_CHECKPOINTS = 10_000


class Measurement(NamedTuple):
    """A run at one checkpoint.

    Attributes:
        steps: The steps trained so far, as the algorithm counts them.
        seconds: Wall-clock time, without that of measuring the gap.
        strength: The mean return against the run's `opponent`, by default the heuristic, or alone in a solo game.
        strength_low: The lower end of its 95% interval.
        strength_high: The upper end.
        cpu_seconds: The CPU time of learning alone, without compiling, measuring or saving.
        decisions: The decisions of all seats so far. None where a run of an earlier release did not count them.
    """

    steps: int
    seconds: float
    strength: float
    strength_low: float
    strength_high: float
    cpu_seconds: float
    decisions: int | None = None


GAP_COLUMNS = ("gap", "gap_low", "gap_high", "gap_method")
COLUMNS = (*Measurement._fields, *GAP_COLUMNS)


class Entry(NamedTuple):
    measurement: Measurement
    gap: Gap | None = None
    figures: Mapping[str, float] = {}  # of a user's algorithm
    is_stored: bool = True  # a file could hold the agent

    @classmethod
    def from_row(cls, row: Mapping[str, str], gap_games: int) -> Self:
        """Undo `row` as progress.csv holds it, but for the figures."""
        decisions = int(float(row["decisions"])) if row.get("decisions") else None
        figures: list[Any] = [float(row[name]) for name in Measurement._fields[1:-1]]
        measurement = Measurement(int(row["steps"]), *figures)._replace(decisions=decisions)
        if "gap" not in row:
            return cls(measurement)
        mean, low, high, method = (row[name] for name in GAP_COLUMNS)
        fields = {"mean": float(mean), "low": float(low), "high": float(high), "method": method}
        return cls(measurement, Gap.model_validate(fields | {"games": gap_games if method == "regret" else None}))

    @classmethod
    def from_fields(cls, measurement: list[Any], gap: Any, figures: Mapping[str, float], is_stored: bool) -> Self:
        return cls(Measurement(*measurement), gap and Gap.model_validate(gap), figures, is_stored)

    def fields(self) -> list[Any]:
        """Return the arguments of `from_fields`, as JSON holds them."""
        return [self.measurement, self.gap and self.gap.to_dict(), self.figures, self.is_stored]

    def row(self) -> dict[str, Any]:
        gap = (self.gap.mean, self.gap.low, self.gap.high, self.gap.method) if self.gap else ()
        return self.measurement._asdict() | dict(zip(GAP_COLUMNS, gap, strict=False)) | dict(self.figures)

    def as_json(self) -> dict[str, Any]:
        """JSON has no infinity, and a user's figures stay in the log."""
        own = self._replace(figures={}).row()
        return {name: None if isinstance(v, float) and not math.isfinite(v) else v for name, v in own.items()}


class History(list[Entry]):
    _best, _compared = 0, 0  # the index of the best among the first so many

    @classmethod
    def from_header(cls, header: Mapping[str, Any]) -> Self:
        """Read a checkpoint of version 1 or 2, which held the history itself. The first had only the measurements."""
        measurements = header["measurements"]
        details = header.get("details") or [(None, {}, True)] * len(measurements)
        return cls(Entry.from_fields(row, *rest) for row, rest in zip(measurements, details, strict=True))

    def before(self, steps: int) -> "History":
        return History(entry for entry in self if entry.measurement.steps < steps)

    @property
    def best(self) -> Entry:
        """The latest of the strongest. The gap has no say, since it comes from a solver."""
        for index in range(self._compared, len(self)):
            if self[index].measurement.strength >= self[self._best].measurement.strength:
                self._best = index
        self._compared = len(self)
        return self[self._best]
