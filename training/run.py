"""A run: its config and its history, and which folder it may take."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from ..agents.agent import Agent
from ..agents.lookup import make_agent
from ..agents.run_loaders import LOADERS
from ..envs.support.errors import Refusal, quote
from ..envs.support.host import command_line
from ..envs.support.run_files import RUN_FILE
from ..evaluation.results.records import Gap
from ..evaluation.results.runs import TRACKS, is_run, is_vacant, locked, prepare, read_record
from .config import Config, flattened, validated
from .history import History, Measurement
from .journal import Journal, ProgressLog
from .unused import unused_among


class Run:
    """A training run, as `train` returns it. It can be passed wherever a path or an agent is wanted.

    Attributes:
        folder: The run's folder, which holds its config, log, agents and checkpoint.
        config: Its whole config.
        game: The `Game` that it learned.
    """

    def __init__(self, folder: Path, config: Config, objects: dict[str, Any] | None = None) -> None:
        self.folder = folder
        self.config = config
        self.game = config.played
        self.history, self.journal, self.log = History(), Journal(folder), ProgressLog(folder)
        self.objects = objects or {}  # agents that the config names, but cannot hold
        self._live_agent: Agent | None = None  # the last one, if no file can hold it

    @property
    def measurements(self) -> list[Measurement]:
        """A `Measurement` for each checkpoint, with its steps, time and strength."""
        return [entry.measurement for entry in self.history]

    @property
    def gaps(self) -> list[Gap]:
        """A `Gap` for each checkpoint, if the config sets `gap`."""
        return [entry.gap for entry in self.history if entry.gap]

    @cached_property
    def agent(self) -> Agent:
        """The agent of the last checkpoint."""
        if self._live_agent is None and not self.keeps_agent:
            raise Refusal(f"No file could hold the agent of {self.folder}, so it was only measured while it lived.")
        return self._live_agent or make_agent(self.folder, self.game)

    @property
    def keeps_agent(self) -> bool:
        """Whether the folder stands for the last agent: a file holds it, or the algorithm has a `load`."""
        return not self.history or self.history[-1].is_stored or self.config.algorithm in LOADERS

    def take_agent(self, live: Agent | None) -> None:
        """Move `agent` on to a new checkpoint's: this one, or else the stored one."""
        self._live_agent = live
        vars(self).pop("agent", None)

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
        if not is_vacant(folder):
            raise Refusal(f"{folder} exists and is not an empty folder. Choose another place for the run.")
    elif not resume:
        raise Refusal(f"{folder} holds a run, which is never overwritten. Resume it, or choose another folder.")
    else:
        saved, given = flattened(read_config(folder).resolved()), flattened(run.config.resolved())
        for key in (key for key in saved | given if saved.get(key) != given.get(key)):
            raise Refusal(
                f"The run in {folder} has {key}={quote(saved.get(key))}, not {quote(given.get(key))}, and its config "
                f"cannot change. To carry on as it was: {command_line('kostky', 'train', '--resume', folder)}"
            )


@contextmanager
def claimed(run: Run, resume: bool) -> Iterator[None]:
    """Make the run's folder, or take it up again."""
    with locked(run.folder):
        check_folder(run, resume)
        about = {"is_own": run.config.is_own, "track": TRACKS.get(run.config.algorithm)}
        about["strength_against"] = "opponent" if _has_victim(run.config) else "heuristic"
        prepare(run.folder, run.game, run.config.resolved(), run.config.as_yaml(), about)
        yield


def _has_victim(config: Config) -> bool:
    return config.opponent != "heuristic" and not unused_among(["opponent"], config)
