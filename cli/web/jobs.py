"""Slow work, such as a first compile or solve, in threads of its own. The page asks again until it is done."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from typing import Any, TypeVar

from ...envs.support.progress import listener
from .._wording import for_players

T = TypeVar("T")

_PATIENCE = 0.5  # seconds for which the request that starts a job waits for it


class Working(Exception):
    """The answer is not ready yet."""

    def __init__(self, task: str, share: float | None, seconds: float) -> None:
        self.progress = {"task": for_players(task), "share": share, "seconds": int(seconds)}


class _Job:
    def __init__(self, task: str, work: Callable[[], Any]) -> None:
        self.task, self.started = task, time.monotonic()
        self.share: float | None = None
        self.future: Future[Any] = Future()
        self.is_wanted = True
        threading.Thread(target=self._run, args=[work], daemon=True).start()  # Ctrl-C must not wait for a solve

    def _run(self, work: Callable[[], Any]) -> None:
        listener.set(self._hear)
        try:
            self.future.set_result(work())
        except Exception as error:
            self.future.set_exception(error)

    def _hear(self, task: str, share: float) -> None:
        if not self.is_wanted:
            raise CancelledError
        self.task, self.share = task, share


class Jobs:
    def __init__(self) -> None:
        self._jobs: dict[str, _Job] = {}
        self._lock = threading.Lock()

    def result(self, task: str, work: Callable[[], T]) -> T:
        """Start the task if it is new. Return its result, or raise `Working`. One that failed is tried again."""
        with self._lock:
            is_new = task not in self._jobs
            job = self._jobs[task] = _Job(task, work) if is_new else self._jobs[task]
        if not wait([job.future], _PATIENCE * is_new).done:
            raise Working(job.task, job.share, time.monotonic() - job.started)
        if job.future.exception():
            self._jobs.pop(task, None)
        result: T = job.future.result()
        return result

    def cancel(self) -> None:
        """Stop each job at its next report of progress."""
        for job in list(self._jobs.values()):
            job.is_wanted = False
