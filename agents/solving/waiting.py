"""Keeps progress and Ctrl-C alive during long work."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from ...envs.support.progress import Progress

R = TypeVar("R")


def part_of(progress: Progress, done: int, parts: int) -> Progress:
    """Return the progress of the next of so many equal parts."""
    return lambda share: progress((done + share) / parts)


def interruptibly(work: Callable[[], R], tick: Callable[[], None]) -> R:
    """Return `work()`, which must release the GIL. After Ctrl-C it ends unseen, or dies with the process."""
    future: Future[R] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="kostky", daemon=True).start()
    while wait([future], timeout=0.2).not_done:
        tick()
    return future.result()
