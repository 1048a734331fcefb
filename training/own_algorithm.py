"""A researcher's own algorithm: one function, which reports its agents to a job."""

import numbers
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from threadpoolctl import threadpool_limits

from ..agents.agent import Agent
from ..agents.learned.agent_file import LAST, stored_as
from ..agents.learned.network import Arrays
from ..agents.lookup import make_agent
from ..agents.run_loaders import LOADERS, Load
from ..envs.game import Game
from ..envs.support.errors import Refusal, one_of, quote, whole_number
from ..evaluation.results.runs import MODEL_FREE, TRACKS, WITH_RULES
from .algorithms import ALGORITHMS, BUILT_IN, Algorithm, spelling
from .checkpoints import save_state
from .config import Config
from .history import COLUMNS, MAX_CHECKPOINTS
from .named_agents import init_of, opponent_of
from .own_settings import as_section
from .recorder import Recorder
from .run import Run
from .run_agents import steps_of, tidy
from .settings import MAX_RUN_STEPS, LearnerSettings

MAX_FIGURES = 32

_NAME = re.compile(r"[A-Za-z][\w-]{0,63}", re.ASCII)
_FIGURE = re.compile(r"[^\W\d][\w/. -]{0,63}")


class Job:
    """What a function that you gave to `register_algorithm` is called with.

    Attributes:
        game: The `Game` to learn.
        seed: The run's seed.
        steps: How long to train.
        decisions: The budget in decisions of all seats, or None. If the config sets one, `steps` is the same number.
        checkpoints: How many calls of `checkpoint` the config asks for.
        settings: The algorithm's section of the config, as an instance of its pydantic model.
        opponent: The config's opponent, as an `Agent`.
        init: The `Agent` to start from, or None.
        folder: The run's folder, where the function may save files of its own.
    """

    def __init__(self, recorder: Recorder, opponent: Agent, init: Agent | None) -> None:
        config = recorder.run.config
        self.game: Game = config.played
        self.seed = config.seed
        self.steps = int(config.settings.steps)
        self.decisions = config.decisions
        self.checkpoints = config.checkpoints
        self.settings = config.settings
        self.opponent, self.init = opponent, init
        self.folder: Path = recorder.run.folder
        self._recorder = recorder
        self._reported: int | None = None
        self._figures: set[str] = set()

    def checkpoint(self, steps: float, agent: Any, *, decisions: float | None = None, **figures: float) -> None:
        """Measure an agent, store it if a file can hold it, and log the figures.

        Args:
            steps: How far the run is. It must grow from one checkpoint to the next.
            agent: Anything that `make_agent` takes. It plays as it is, unless the config sets `greedy`.
            decisions: The decisions of all seats so far, the opponents' included. By default they are `steps`.
            **figures: Up to 32 numbers, for progress.csv and TensorBoard.

        Raises:
            Refusal: If the steps do not grow, or the agent or a figure is not sound.
        """
        with self._recorder.not_learning():
            history, steps = self._recorder.run.history, _count("steps", steps)
            if self._reported is not None and steps <= self._reported:
                raise Refusal(f"A checkpoint's steps must grow, and {steps:,} follows {self._reported:,}.")
            decisions = steps if decisions is None else _count("decisions", decisions)
            logged = {name: _figure(name, value) for name, value in figures.items()}
            if self._reported is None:
                history = history.before(steps)
                self._figures = {name for entry in history for name in entry.figures}
            if len(self._figures | logged.keys()) > MAX_FIGURES or len(history) >= MAX_CHECKPOINTS:
                raise Refusal(f"A run takes up to {MAX_CHECKPOINTS:,} checkpoints, and {MAX_FIGURES} figures by name.")
            made = make_agent(agent, self.game, greedy=self._recorder.run.config.greedy)
            if self._reported is None:
                self._recorder.start_at(steps)
            self._reported, self._figures = steps, self._figures | logged.keys()
            self._recorder.record(steps, decisions, made, figures=logged, diagnostics={}, state={})


class FunctionTrainer:
    """The function keeps its own state, if any, and is simply called again to resume."""

    def __init__(self, run: Run, function: Callable[[Job], object]) -> None:
        self._run, self._function = run, function
        self._opponent, self._init = opponent_of(run.config, run.objects), init_of(run.config, run.objects)

    def restore(self, state: Arrays) -> None:
        return None

    def train(self, recorder: Recorder) -> None:
        run, job = self._run, Job(recorder, self._opponent, self._init)
        with threadpool_limits(run.config.threads):
            self._function(job)
        if job._reported is None:  # an earlier sitting may have done all the work
            stored = steps_of(run.folder / LAST)
            if stored is not None and not (run.history and run.history[-1].measurement.steps == stored):
                job.checkpoint(stored, stored_as(run.folder / LAST))  # it was killed while it wrote this checkpoint
        if not run.history:
            raise Refusal(f"{run.config.algorithm} ended without an agent. Call job.checkpoint(steps, agent).")
        save_state(run, {}, has_returned=True)
        tidy(run)


def register_algorithm(
    name: str,
    function: Callable[[Job], object],
    settings: type[BaseModel] | None = None,
    *,
    load: Load | None = None,
    track: str | None = None,
) -> None:
    """Add an algorithm of your own to configs, runs, sweeps and reports.

    Call this when your module is imported, so that workers find the algorithm by importing that module.

    Args:
        name: What a config's `algorithm` calls it.
        function: Is given a `job`. It learns `job.game` from `job.seed` for `job.steps`, and calls
            `job.checkpoint(steps, agent)` now and then.
        settings: A pydantic model for the config's section `name`, which the function finds in `job.settings`.
        load: For agents that no file of ours can hold, such as a table. `load(folder, game)` returns the last agent
            from what the function saved in `job.folder`. The run's folder then stands for that agent everywhere.
        track: Its track in the benchmark: `"model-free"` if it only plays, or `"rules"` if it also uses the rules or
            the dice's odds.

    Raises:
        Refusal: If the name is taken or is no word, or another argument is of the wrong kind.
    """
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise Refusal(f"An algorithm's name is a word of up to 64 letters, digits, _ and -, not {quote(name)}.")
    ours = [word for known, each in BUILT_IN.items() for word in (known, each.section)]
    if spelling(name) in map(spelling, [*ours, *Config.model_fields, *LearnerSettings.model_fields]):
        raise Refusal(f"The name {name!r} is taken by one of kostky's algorithms or a config's keys. Choose another.")
    if not callable(function):
        raise Refusal(f"An algorithm is a function of a job, not {quote(function)}.")
    if not (load is None or callable(load)):
        raise Refusal(f"load is a function of a run's folder and its game, not {quote(load)}.")
    section, track = as_section(settings), None if track is None else one_of("track", track, (MODEL_FREE, WITH_RULES))
    ALGORITHMS[name] = Algorithm(name, section, function, needs_torch=False, meets_opponent=True)
    TRACKS[name] = track
    LOADERS.pop(name, None)
    if load:
        LOADERS[name] = load


def _count(what: str, number: Any) -> int:
    whole = int(number) if isinstance(number, float) and number.is_integer() else number
    return whole_number(f"A checkpoint's {what}", whole, 0, 2 * MAX_RUN_STEPS)


def _figure(name: str, value: Any) -> float:
    if name in COLUMNS or not _FIGURE.fullmatch(name):
        raise Refusal(f"A figure cannot be called {quote(name)}. Take a word other than {', '.join(COLUMNS)}.")
    number = value.item() if getattr(value, "shape", None) in ((), (1,)) else value  # of numpy, torch or JAX
    if not isinstance(number, numbers.Real):
        raise Refusal(f"The figure {name} must be a number, not {quote(value)}.")
    return float(number)
