"""Runs grouped into settings, and each setting's learning curve over its seeds."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from statistics import fmean, median
from typing import Any, Literal, NamedTuple

from ...envs.game import Game
from ..baselines import baseline_curves, baseline_names, task_of
from ..fields import as_name
from ..results.runs import Checkpoint, StoredRun
from ..results.tables import TextTable

Along = Literal["decisions", "steps", "cpu_seconds"]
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
    shows_strength: bool = True  # a baseline measured it from too few games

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
    """Group the runs of one game, best first. A label has the algorithm, and the keys that vary among its settings.

    Runs that have not finished are a group of their own, or they would pass for seeds that did badly.
    """
    groups: dict[tuple[str, bool, str | None], dict[StoredRun, Sequence[Checkpoint]]] = {}
    for run, curve in curves.items():
        groups.setdefault((run.recipe, run.is_finished(), run.victim), {})[run] = curve
    by_algorithm: dict[str, dict[tuple[str, bool, str | None], dict[str, str]]] = {}
    for group in groups:
        config = json.loads(group[0])
        by_algorithm.setdefault(str(config.get("algorithm", "run")), {})[group] = dict(_flat(config))
    settings = []
    for algorithm, configs in by_algorithm.items():
        keys = dict.fromkeys(key for config in configs.values() for key in config)
        varied = [key for key in keys if len({config.get(key) for config in configs.values()}) > 1]
        for group, config in configs.items():
            own = (f"{key.rpartition('.')[2]}={config[key]}" for key in varied if key in config)
            _, is_finished, victim = group
            remarks = [f"(strength against {victim})"] * bool(victim) + ["(unfinished)"] * (not is_finished)
            label = " ".join([algorithm, *own, *remarks])
            settings.append(Setting(as_name(label), groups[group]))
    return sorted(settings, key=lambda each: (median(each.last("gap") or [math.inf]), -median(each.last("strength"))))


def baseline_settings(game: Game) -> list[Setting]:
    """Return the shipped baselines that learned this game. A label names the algorithm, if the baseline does not."""
    settings, task = [], task_of(game)
    for name in baseline_names():
        if task and (curves := baseline_curves(name, task)):
            algorithm, _ = next(iter(curves))
            runs = {StoredRun(Path("shipped baseline"), game, "{}", seed): curve for (_, seed), curve in curves.items()}
            label = name if name.startswith(algorithm) else f"{name} ({algorithm})"
            settings.append(Setting(label, runs, shows_strength=False))
    return settings


def budget_axis(settings: Sequence[Setting]) -> Along:
    """Return the decisions of all seats, unless a run of an earlier release did not count them."""
    rows = (row for each in settings for curve in each.curves.values() for row in curve)
    return "steps" if any(row.decisions is None for row in rows) else "decisions"


def settings_table(settings: Sequence[Setting]) -> TextTable:
    def spread(values: Sequence[float]) -> str:
        ends = f"\n{min(values):.3g} to {max(values):.3g}" if len(values) > 1 else ""
        return f"{median(values):.3g}{ends}" if values else ""

    rows = [
        (
            f"{each.label}\n{as_name(str(next(iter(each.curves)).folder))}",
            f"{len(each.curves):,}",
            *(f"{median(counts):,.0f}" if (counts := each.last(name)) else "" for name in ("steps", "decisions")),
            spread(each.last("cpu_seconds")),
            spread(each.last("strength")) if each.shows_strength else "",
            spread(each.last("gap")),
            ", ".join(sorted(set(each.last("gap_method")))),
        )
        for each in settings[:_MOST_ROWS]
    ]
    note = "At the last checkpoint: the median over seeds, and the lowest to the highest."
    if len(settings) > _MOST_ROWS:
        note += f" These are the best {_MOST_ROWS} of {len(settings):,} settings."
    return TextTable(
        "Runs", ("setting", "seeds", "steps", "decisions", "CPU seconds", "strength", "gap", "method"), rows, note
    )


def _flat(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in config.items():
        if isinstance(value, dict) and key != "opponent":
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
