"""How a run is getting on: its time, and a line on stderr at each checkpoint."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from typing import Self

from numba.core import event

from ..envs.support.progress import reporting
from ..evaluation.statistics.intervals import Estimate
from .history import Entry, Measurement
from .run import Run


class Clock(event.Listener):  # type: ignore[misc]
    """The time that a run has taken. Its CPU time is that of learning alone, so that algorithms can be compared."""

    def __init__(self) -> None:
        self._wall_start, self._cpu_start = time.perf_counter(), time.process_time()
        self._pauses, self._paused_at, self._lock = 0, 0.0, threading.Lock()

    @contextmanager
    def running(self) -> Iterator[Self]:
        """numba holds its lock while it compiles any function, or loads one from its cache."""
        with event.install_listener("numba:compiler_lock", self):
            yield self

    def on_start(self, _: object = None) -> None:
        with self._lock:
            if not self._pauses:
                self._paused_at = time.process_time()
            self._pauses += 1

    def on_end(self, _: object = None) -> None:
        with self._lock:
            if self._pauses == 1:
                self._cpu_start += time.process_time() - self._paused_at
            self._pauses = max(self._pauses - 1, 0)

    def carry_on_from(self, last: Measurement) -> None:
        """Add the time of earlier sittings."""
        self._wall_start -= last.seconds
        self._cpu_start -= last.cpu_seconds

    @contextmanager
    def not_learning(self) -> Iterator[None]:
        self.on_start()
        try:
            yield
        finally:
            self.on_end()

    @contextmanager
    def stopped(self) -> Iterator[None]:
        seconds = self.seconds()
        with self.not_learning():
            yield
        self._wall_start = time.perf_counter() - seconds

    def seconds(self) -> float:
        return time.perf_counter() - self._wall_start

    def cpu_seconds(self) -> float:
        return (self._paused_at if self._pauses else time.process_time()) - self._cpu_start


class Display(ExitStack):
    """Reports a run as any long task is reported, and adds a line at each checkpoint."""

    def __init__(self, run: Run, clock: Clock, shown: bool) -> None:
        super().__init__()
        self._run, self._clock, self._total = run, clock, run.config.settings.steps
        self._progress = self.enter_context(reporting("training")) if shown else None

    def advance(self, steps: int) -> None:
        if self._progress:
            self._progress(min(steps / self._total, 1))

    def checkpoint(self, steps: int) -> None:
        if self._progress:
            speed = steps / self._clock.seconds()
            left = f", {timedelta(seconds=round(max(self._total - steps, 0) / speed))} left" if speed else ""
            unit = "decisions" if self._run.config.decisions else "steps"
            status = f"{speed:,.0f} {unit}/s{left}, {standing(self._run.history[-1])}"
            print(f"{steps:,} of {self._total:,} {unit}, {status}", file=sys.stderr, flush=True)
        self.advance(steps)


def standing(entry: Entry) -> str:
    last = entry.measurement
    strength = Estimate(mean=last.strength, low=last.strength_low, high=last.strength_high)
    return f"strength {strength}" + (f", gap {entry.gap}" if entry.gap else "")
