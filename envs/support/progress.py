"""Messages and progress, which go through the logger "kostky". A short task shows no progress."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Progress = Callable[[float], None]  # is told the share of the work that is done
# Is told each task and share of this thread, to show them somewhere else. It may raise to stop the work.
listener: ContextVar[Callable[[str, float], None]] = ContextVar("listener", default=lambda task, share: None)

_QUIET_SECONDS = 3.0
_SECONDS_A_LINE = 15.0  # in a log; a terminal redraws one line


class _Console(logging.Handler):
    """Writes to stderr, unless the program's own logging already does."""

    def emit(self, record: logging.LogRecord) -> None:
        others = logger.handlers + (logging.root.handlers if logger.propagate else [])
        if sys.stderr and not any(getattr(other, "stream", None) in (sys.stderr, sys.stdout) for other in others):
            print(f"kostky: {record.getMessage()}", file=sys.stderr, flush=True)


logger = logging.getLogger("kostky")
logger.addHandler(_Console())
logger.setLevel(logger.level or logging.INFO)


@contextmanager
def reporting(task: str) -> Iterator[Progress]:
    started, listen = time.monotonic(), listener.get()
    redraws = logger.isEnabledFor(logging.INFO) and sys.stderr and sys.stderr.isatty()
    due, shown, status = started + _QUIET_SECONDS, False, "stopped"

    def line(status: str) -> str:
        return f"{task}: {status} after {time.monotonic() - started:.0f} s"

    def progress(share: float) -> None:
        nonlocal due, shown
        listen(task, abs(share))
        if time.monotonic() >= due:
            if redraws:
                print(f"kostky: {line(f'{abs(share):4.0%}')}", end="\r", file=sys.stderr, flush=True)
            else:
                logger.info(line(f"{abs(share):4.0%}"))
            due, shown = time.monotonic() + (0.25 if redraws else _SECONDS_A_LINE), True

    try:
        yield progress
        status = "done"
    finally:
        if shown:
            logger.info(line(status))
