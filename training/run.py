"""A run folder: what is in it, and who may write to it."""

import importlib.metadata
import json
import platform
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from ..agents.agent import Agent
from ..agents.learned.agent_file import load_agent
from ..envs.support import files, formats
from ..envs.support.errors import Refusal, quote
from ..envs.support.files import write_file
from ..envs.version import VERSION
from ..evaluation.results.records import Gap
from ..evaluation.results.runs import RUN_FILE, is_run, read_record
from .config import Config, flattened, validated
from .history import History, Measurement

CHECKPOINT_FILE = "checkpoint.safetensors"
KEPT_FOLDER = "checkpoints"

_LOCK_FILE = ".lock"
_SCRATCH = re.compile(r"\.[0-9a-f]{32}\.\w+")  # what a kill leaves of an atomic write
_LIBRARIES = ("numpy", "numba", "gymnasium", "torch", "stable-baselines3", "sb3-contrib", "jax")


class Run:
    """What `train` returns. `agent` is the last agent, and `folder` holds everything else."""

    def __init__(self, folder: Path, config: Config, objects: dict[str, Any] | None = None) -> None:
        self.folder = folder
        self.config = config
        self.game = config.played
        self.history = History()
        self.objects = objects or {}  # agents that the config names, but cannot hold
        self.live_agent: Agent | None = None  # the last one, if no file can hold it

    @property
    def measurements(self) -> list[Measurement]:
        return [entry.measurement for entry in self.history]

    @property
    def gaps(self) -> list[Gap]:
        """One for each checkpoint, if the config has `gap: true`."""
        return [entry.gap for entry in self.history if entry.gap]

    @cached_property
    def agent(self) -> Agent:
        if self.live_agent is None and self.history and not self.history[-1].is_stored:
            raise Refusal(f"No file could hold the agent of {self.folder}, so it was only measured while it lived.")
        return self.live_agent or load_agent(self.folder, self.game)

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
        for key in (key for key in saved | given if saved.get(key) != given.get(key)):
            raise Refusal(
                f"The run in {folder} has {key}={quote(saved.get(key))}, not {quote(given.get(key))}, and its config "
                f"cannot change. To carry on as it was: kostky train --resume {folder}"
            )


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make a folder, and keep other processes out. The lock dies with the process."""
    with ExitStack() as held:
        try:
            held.enter_context(files.locked(folder / _LOCK_FILE, wait=0))
        except TimeoutError:
            raise Refusal(f"Another process is training in {folder}.") from None
        except OSError as error:
            raise Refusal(f"Cannot write to {folder}: {error.strerror or error}.") from error
        yield


@contextmanager
def claimed(run: Run, resume: bool) -> Iterator[None]:
    """Make the run's folder, or take it up again."""
    folder = run.folder
    with locked(folder):
        check_folder(run, resume)
        for path in (*folder.iterdir(), *folder.glob(f"{KEPT_FOLDER}/.*")):
            if _SCRATCH.fullmatch(path.name):
                path.unlink()
        if not is_run(folder):
            write_file(folder / RUN_FILE, json.dumps(_record(run.config), indent=2) + "\n")
        if not (folder / "config.yaml").exists():
            write_file(folder / "config.yaml", run.config.as_yaml())
        yield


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
