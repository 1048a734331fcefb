"""Showing how a run is getting on: a bar or lines on stderr."""

import time
from datetime import timedelta
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from ..evaluation.statistics.intervals import Estimate
from .run import Measurement, Run


class Clock:
    """The time that a run has taken, earlier sittings included."""

    def __init__(self, run: Run) -> None:
        last = run.measurements[-1] if run.measurements else None
        self._wall_start = time.perf_counter() - (last.seconds if last else 0)
        self._cpu_start = time.process_time() - (last.cpu_seconds if last else 0)

    def seconds(self) -> float:
        return time.perf_counter() - self._wall_start

    def cpu_seconds(self) -> float:
        return time.process_time() - self._cpu_start


class Display:
    """A live bar on a terminal, and otherwise a line at each checkpoint."""

    def __init__(self, run: Run, clock: Clock, shown: bool) -> None:
        self._run, self._clock, self._total = run, clock, run.config.settings.steps
        self._console = Console(stderr=True, markup=False, highlight=False, quiet=not shown)
        columns = BarColumn(12), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
        self._bar = Progress(*columns, console=self._console, disable=not (shown and self._console.is_terminal))
        self._task = self._bar.add_task("starting", total=self._total)

    def __enter__(self) -> Self:
        if not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def advance(self, steps: int) -> None:
        if steps and not self._bar.disable:
            self._bar.update(self._task, completed=steps, description=self._status(steps))

    def checkpoint(self, steps: int) -> None:
        self.advance(steps)
        if self._bar.disable:
            self._console.print(f"{steps:,} of {self._total:,} steps, {self._status(steps)}", soft_wrap=True)

    def _status(self, steps: int) -> str:
        speed = steps / self._clock.seconds()
        left = timedelta(seconds=round(max(self._total - steps, 0) / speed))
        status = f"{speed:,.0f} steps/s, {left} left"
        return f"{status}, strength {strength(self._run.measurements[-1])}" if self._run.measurements else status


def strength(measurement: Measurement) -> Estimate:
    return Estimate(mean=measurement.strength, low=measurement.strength_low, high=measurement.strength_high)
