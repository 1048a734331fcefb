"""A sweep's workers as processes on this machine.

The standard pools will not do: when one process dies, ProcessPoolExecutor fails every job and Pool waits for ever.
"""

import importlib.metadata
import multiprocessing
import os
import signal
import threading
from collections import Counter, deque
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait

from ...envs.support.errors import needs_extra
from ...envs.support.host import core_count
from ..algorithms import ALGORITHMS
from .worker import ATTEMPTS, DIED, Endings, Job, work


def in_processes(jobs: Sequence[Job], workers: int | None = None) -> Endings:
    """Train in the runs' own folders, so that a run that is stopped carries on from its last checkpoint."""
    if any(ALGORITHMS[job.config["algorithm"]].needs_torch for job in jobs):
        with needs_extra("train"):
            importlib.metadata.version("sb3-contrib")
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # the workers fill the cores already
    workers = workers or max(1, core_count() // max(job.config["threads"] for job in jobs))
    waiting, deaths = deque(jobs), Counter[object]()
    idle: list[_Worker] = []
    busy: dict[_Worker, Job] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < workers:
                worker = idle.pop() if idle else _Worker()
                busy[worker] = waiting.popleft()
                with suppress(OSError):  # a dead worker is noticed below
                    worker.pipe.send(busy[worker])
            ready = wait([worker.pipe for worker in busy])
            worker = next(worker for worker in busy if worker.pipe in ready)
            job = busy.pop(worker)
            try:
                error = worker.pipe.recv()
                idle.append(worker)
            except (EOFError, OSError):
                worker.stop()
                deaths[job.folder] += 1
                if deaths[job.folder] < ATTEMPTS:
                    waiting.appendleft(job)
                    continue
                error = DIED
            yield job, error
    finally:
        for worker in (*idle, *busy):
            worker.stop()


class _Worker:
    """A process that takes job after job, since importing torch takes seconds."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end,))  # no daemon, so it may have processes too
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)  # inherited, so Ctrl-C is the sweep's alone to answer
        try:
            self._process.start()
        finally:
            signal.signal(signal.SIGINT, handler)
            far_end.close()

    def stop(self) -> None:
        self._process.kill()  # a run's files are written atomically
        self._process.join()
        self.pipe.close()


def _serve(pipe: Connection) -> None:
    os.dup2(2, 1)  # what a user's game prints must not end up in the sweep's JSON
    threading.Thread(target=_end_with_the_sweep, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(work(pipe.recv()))


def _end_with_the_sweep() -> None:
    """An orphan would keep its run locked against the restarted sweep."""
    if sweep := multiprocessing.parent_process():
        sweep.join()
        os._exit(1)
