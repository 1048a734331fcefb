"""The training loop, whatever the algorithm: learn for a stretch, measure, save."""

import os
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

from ..agents.agent import Agent
from ..agents.lookup import make_agent, make_agents
from ..envs.support.errors import Refusal
from ..evaluation.match import play_match
from ..evaluation.results.runs import is_run
from ..evaluation.statistics.intervals import Estimate
from .algorithms import make_learner
from .config import Config, Source, load_config
from .learners.learner import Learner
from .progress import Clock, Display
from .run import Measurement, Run, check_folder, claimed, read_config, restore_checkpoint, save_checkpoint
from .tensorboard_log import TensorBoardLog


def train(
    config: Source,
    *,
    seed: int | None = None,
    out: str | os.PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
    resume: bool = False,
    progress: bool = False,
) -> Run:
    """Train an agent from a game, the name of a shipped config or a config's path, and return the run.

    `overrides` change the config as `--set` does, and `seed` is by default the config's. The run goes into `out`, by
    default a new folder in runs/. `resume` carries on with the run there, if there is one; `config` may then be just
    the run's folder. `progress` shows a bar on stderr.
    """
    run = plan_run(config, seed=seed, out=out, overrides=overrides, resume=resume)
    carry_out(run, resume=resume, progress=progress)
    return run


def plan_run(
    source: Source,
    *,
    seed: int | None = None,
    out: str | os.PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
    resume: bool = False,
) -> Run:
    """Check all that can be checked without writing anything."""
    if resume and isinstance(source, str | os.PathLike) and is_run(folder := Path(source).expanduser()):
        if seed is not None or out is not None or overrides:
            raise Refusal(f"The run in {folder} is resumed as it was, so it takes no other seed, folder or setting.")
        return Run(folder, read_config(folder))
    if resume and isinstance(source, str | os.PathLike) and len(Path(source).parts) > 1 and not os.path.isfile(source):
        raise Refusal(f"There is no run or config at {source}.")
    name, config = load_config(source, overrides, seed)
    run = Run(_default_folder(f"{name}-{config.seed}", resume) if out is None else Path(out).expanduser(), config)
    check_folder(run, resume)
    return run


def carry_out(run: Run, *, resume: bool, progress: bool) -> None:
    learner = make_learner(run.config, make_agent(run.config.opponent, run.game))
    with claimed(run, resume):
        restore_checkpoint(run, learner)
        if not run.measurements or run.measurements[-1].steps < run.config.settings.steps:
            _learn(run, learner, progress)


def _learn(run: Run, learner: Learner, progress: bool) -> None:
    config, clock = run.config, Clock(run)
    log = TensorBoardLog(run)
    with Display(run, clock, progress) as display:
        for checkpoint in range(1, config.checkpoints + 1):
            until = config.settings.steps * checkpoint // config.checkpoints
            if learner.steps >= until:
                continue
            figures = learner.learn(until, display.advance)
            agent = learner.agent()
            strength = _strength(agent, config)
            seconds, cpu_seconds = round(clock.seconds(), 3), round(clock.cpu_seconds(), 3)
            measurement = Measurement(learner.steps, seconds, strength.mean, strength.low, strength.high, cpu_seconds)
            log.add(measurement, figures)
            save_checkpoint(run, learner, agent, measurement)
            display.checkpoint(learner.steps)


def _strength(agent: Agent, config: Config) -> Estimate:
    """Every checkpoint is dealt the same dice, which neither training nor `evaluate` ever throws."""
    game = config.played
    agents = make_agents([agent] + ["heuristic"] * (game.players - 1), game)
    return play_match(game, agents, games=config.strength_games, seed=config.seed, purpose="strength")


def _default_folder(name: str, resume: bool) -> Path:
    """Return runs/NAME, then runs/NAME.2 and so on: the first that is free, or to resume, the one before it."""
    taken = None
    for number in count(1):
        folder = Path("runs", name if number == 1 else f"{name}.{number}")
        if not os.path.lexists(folder):
            break
        taken = folder
    return taken if resume and taken else folder
