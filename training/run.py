"""A run folder: what is in it, and who may write to it."""

import csv
import importlib.metadata
import io
import json
import platform
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from ..agents.learned.agent_file import BEST, LAST, load_agent, save_agent
from ..agents.learned.network import LearnedAgent
from ..agents.learned.tensor_file import TensorFormat
from ..envs.catalog import find_rules
from ..envs.support import formats
from ..envs.support.errors import Refusal, quote
from ..envs.support.files import read_file, write_file
from ..envs.version import VERSION
from ..evaluation.results.runs import PROGRESS_FILE, RUN_FILE, is_run, read_record
from .config import Config, flattened, validated
from .learners.learner import Learner

CHECKPOINT = TensorFormat(formats.CHECKPOINT, max_bytes=2**31)
CHECKPOINT_FILE = "checkpoint.safetensors"

_LOCK_FILE = ".lock"
_SCRATCH = re.compile(r"\.[0-9a-f]{32}\.\w+")  # what a kill leaves of an atomic write
_LIBRARIES = ("numpy", "numba", "gymnasium", "torch", "stable-baselines3", "sb3-contrib", "jax")


class Measurement(NamedTuple):
    """A row of progress.csv."""

    steps: int
    seconds: float
    strength: float  # the mean return against the heuristic, or solo
    strength_low: float
    strength_high: float
    cpu_seconds: float


class Run:
    """What `train` returns. `agent` is the last agent, and `folder` holds everything else."""

    def __init__(self, folder: Path, config: Config) -> None:
        self.folder = folder
        self.config = config
        self.game = config.played
        self.measurements: list[Measurement] = []

    @cached_property
    def agent(self) -> LearnedAgent:
        return load_agent(self.folder, self.game)

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"<Run of {self.game!r} in {self.folder}>"


def read_config(folder: Path) -> Config:
    return validated(read_record(folder)["config"], str(folder / RUN_FILE))


def check_folder(run: Run, resume: bool) -> None:
    """Refuse a folder that this run must not write to."""
    folder = run.folder
    if not is_run(folder):
        if folder.exists() and not (folder.is_dir() and all(map(_is_leftover, folder.iterdir()))):
            raise Refusal(f"{folder} exists and is not an empty folder. Choose another place for the run.")
    elif not resume:
        raise Refusal(f"{folder} holds a run, which is never overwritten. Resume it, or choose another folder.")
    else:
        saved, given = flattened(read_config(folder).resolved()), flattened(run.config.resolved())
        for key in (key for key in saved if saved[key] != given.get(key)):
            raise Refusal(
                f"The run in {folder} has {key}={quote(saved[key])}, not {quote(given.get(key))}, and its config "
                f"cannot change. To carry on as it was: kostky train --resume {folder}"
            )


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make a folder, and keep other processes out. The lock dies with the process."""
    lock = FileLock(folder / _LOCK_FILE, timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise Refusal(f"Another process is training in {folder}.") from None
    except OSError as error:
        raise Refusal(f"Cannot write to {folder}: {error.strerror or error}.") from error
    try:
        yield
    finally:
        lock.release()


@contextmanager
def claimed(run: Run, resume: bool) -> Iterator[None]:
    """Make the run's folder, or take it up again."""
    folder = run.folder
    with locked(folder):
        check_folder(run, resume)
        for path in folder.iterdir():
            if _SCRATCH.fullmatch(path.name):
                path.unlink()
        if not is_run(folder):
            write_file(folder / RUN_FILE, json.dumps(_record(run.config), indent=2) + "\n")
        if not (folder / "config.yaml").exists():
            write_file(folder / "config.yaml", run.config.as_yaml())
        yield


def save_checkpoint(run: Run, learner: Learner, agent: LearnedAgent, measurement: Measurement) -> None:
    """The checkpoint goes last: a run that is killed before it repeats the stretch, and writes the same files again."""
    is_best = all(measurement.strength >= earlier.strength for earlier in run.measurements)
    run.measurements.append(measurement)
    for name in (BEST, LAST) if is_best else (LAST,):
        save_agent(run.folder / name, agent, config=run.config.resolved(), seed=run.config.seed, steps=learner.steps)
    write_file(run.folder / PROGRESS_FILE, _as_csv(run.measurements))
    header = {"measurements": run.measurements, "config": run.config.resolved(), "state_layout": _state_layout(run)}
    CHECKPOINT.write(run.folder / CHECKPOINT_FILE, learner.save(), header)


def restore_checkpoint(run: Run, learner: Learner) -> None:
    path = run.folder / CHECKPOINT_FILE
    if not path.exists():
        progress = run.folder / PROGRESS_FILE
        if progress.exists() and read_file(progress, "log", 2**24).count(b"\n") > 2:  # past the first checkpoint
            raise Refusal(f"Cannot resume without {path}: starting over would overwrite the run's agents.")
        return
    arrays, header = CHECKPOINT.read(path)
    try:
        saved = header["config"]
        if find_rules(saved["game"]).name == run.game.name:  # a bare name may have come to mean another version
            saved |= {"game": run.config.game}
        if validated(saved, "its config").resolved() != run.config.resolved():
            raise Refusal("It belongs to a run with another config.")
        run.measurements = [Measurement(*row) for row in header["measurements"]]
        if run.measurements[-1].steps < run.config.settings.steps:
            if header["state_layout"] != _state_layout(run):
                raise Refusal("Its games in progress were saved by another version of kostky.")
            learner.restore(arrays)
    except (LookupError, TypeError, ValueError, RuntimeError) as error:
        raise Refusal(f"Cannot resume from {path}. {error}") from error


def _state_layout(run: Run) -> str:
    """Name the layout of a game in progress, which a checkpoint holds as bytes."""
    return str(run.game.machine.state_dtype)


def _is_leftover(path: Path) -> bool:
    return path.name == _LOCK_FILE or bool(_SCRATCH.fullmatch(path.name))


def _record(config: Config) -> dict[str, Any]:
    versions = {"kostky": VERSION, "python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[library] = importlib.metadata.version(library)
    played = config.played
    game = {"game": played.name, "game_version": played.rules.version, "options": played.options, "seed": config.seed}
    return {"format": formats.RUN.version, **game, "config": config.resolved(), "versions": versions}


def _as_csv(measurements: Sequence[Measurement]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([Measurement._fields, *measurements])
    return text.getvalue()
