"""Showing how a run is getting on: a bar or lines on stderr."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from ..evaluation.statistics.intervals import Estimate
from .history import Entry
from .run import Run


class Clock:
    """The time that a run has taken."""

    def __init__(self) -> None:
        self._wall_start, self._cpu_start = time.perf_counter(), time.process_time()

    def carry_on_from(self, run: Run) -> None:
        """Add the time of earlier sittings."""
        if run.history:
            self._wall_start -= run.history[-1].measurement.seconds
            self._cpu_start -= run.history[-1].measurement.cpu_seconds

    @contextmanager
    def stopped(self) -> Iterator[None]:
        seconds, cpu_seconds = self.seconds(), self.cpu_seconds()
        yield
        self._wall_start, self._cpu_start = time.perf_counter() - seconds, time.process_time() - cpu_seconds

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
        left = f", {timedelta(seconds=round(max(self._total - steps, 0) / speed))} left" if speed else ""
        return f"{speed:,.0f} steps/s{left}" + (f", {standing(self._run.history[-1])}" if self._run.history else "")


def standing(entry: Entry) -> str:
    last = entry.measurement
    strength = Estimate(mean=last.strength, low=last.strength_low, high=last.strength_high)
    return f"strength {strength}" + (f", gap {entry.gap}" if entry.gap else "")
