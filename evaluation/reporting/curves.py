"""Runs grouped into settings, and each setting's learning curve over its seeds."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from statistics import fmean, median
from typing import Any, Literal, NamedTuple

from ..fields import as_name
from ..results.runs import Checkpoint, StoredRun
from ..results.tables import TextTable

Along = Literal["steps", "cpu_seconds"]
Measure = Literal["gap", "strength"]

_MOST_ROWS = 200


class Point(NamedTuple):
    """The nth checkpoint of a setting, over the seeds that reached it."""

    place: float  # their mean steps or CPU seconds
    median: float
    lowest: float
    highest: float
    seeds: int


class Setting(NamedTuple):
    """Runs that differ only in their seed."""

    label: str
    curves: Mapping[StoredRun, Sequence[Checkpoint]]

    def band(self, measure: Measure, along: Along) -> list[Point]:
        points = []
        for reached in zip_longest(*self.curves.values()):
            pairs = [(getattr(each, along), getattr(each, measure)) for each in reached if each]
            if pairs := [pair for pair in pairs if None not in pair]:
                places, values = zip(*pairs, strict=True)
                points.append(Point(fmean(places), median(values), min(values), max(values), len(values)))
        return points

    def last(self, name: str) -> list[Any]:
        """Return a column of the last checkpoints, for the seeds that have it."""
        return [value for curve in self.curves.values() if (value := getattr(curve[-1], name)) is not None]


def settings_of(curves: Mapping[StoredRun, Sequence[Checkpoint]]) -> list[Setting]:
    """Group the runs of one game, best first. A label has the algorithm, and the keys that vary among its settings."""
    groups: dict[str, dict[StoredRun, Sequence[Checkpoint]]] = {}
    for run, curve in curves.items():
        groups.setdefault(run.recipe, {})[run] = curve
    by_algorithm: dict[str, dict[str, dict[str, str]]] = {}
    for recipe in groups:
        config = json.loads(recipe)
        by_algorithm.setdefault(str(config.get("algorithm", "run")), {})[recipe] = dict(_flat(config))
    settings = []
    for algorithm, configs in by_algorithm.items():
        keys = dict.fromkeys(key for config in configs.values() for key in config)
        varied = [key for key in keys if len({config.get(key) for config in configs.values()}) > 1]
        for recipe, config in configs.items():
            own = (f"{key.rpartition('.')[2]}={config[key]}" for key in varied if key in config)
            settings.append(Setting(as_name(" ".join([algorithm, *own])), groups[recipe]))
    return sorted(settings, key=lambda each: (median(each.last("gap") or [math.inf]), -median(each.last("strength"))))


def settings_table(settings: Sequence[Setting]) -> TextTable:
    def spread(values: Sequence[float]) -> str:
        ends = f"\n{min(values):.3g} to {max(values):.3g}" if len(values) > 1 else ""
        return f"{median(values):.3g}{ends}" if values else ""

    rows = [
        (
            f"{each.label}\n{as_name(str(next(iter(each.curves)).folder))}",
            f"{len(each.curves):,}",
            f"{median(each.last('steps')):,.0f}",
            *(spread(each.last(name)) for name in ("cpu_seconds", "strength", "gap")),
            ", ".join(sorted(set(each.last("gap_method")))),
        )
        for each in settings[:_MOST_ROWS]
    ]
    note = "At the last checkpoint: the median over seeds, and the lowest to the highest."
    if len(settings) > _MOST_ROWS:
        note += f" These are the best {_MOST_ROWS} of {len(settings):,} settings."
    return TextTable("Runs", ("setting", "seeds", "steps", "CPU seconds", "strength", "gap", "method"), rows, note)


def _flat(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in config.items():
        if isinstance(value, dict) and key != "opponent":
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
