"""Planning a run and carrying it out, whatever the algorithm."""

import os
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from ..agents.solving.analysis import analysis_of
from ..agents.solving.views import check_view
from ..envs.support.errors import Refusal, quote
from ..evaluation.results.runs import is_run
from .checkpoints import restore_checkpoint
from .loading import Source
from .named_agents import as_text, plan_config
from .own_algorithm import FunctionTrainer
from .progress import Clock, Display
from .recorder import Callback, Recorder, Stopped
from .run import Run, check_folder, claimed, read_config
from .trainer import LearnerTrainer, Trainer
from .unused import Unused, refuse_unused


def train(
    config: Source,
    *,
    seed: int | None = None,
    out: str | os.PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
    resume: bool = False,
    progress: bool = False,
    callback: Callback | None = None,
) -> Run:
    """Train an agent, and store it in a run folder.

    Args:
        config: A game, the name of a shipped config, or a config's path. To resume, also just the run's folder.
        seed: By default the config's.
        out: The run's folder. By default a new one in runs/.
        overrides: Changes to the config, as by `--set`.
        resume: Carry on with the run in `out`, if there is one.
        progress: Show a bar on stderr.
        callback: Is given the `Run` once each checkpoint has been saved. If it returns False, the run stops there,
            unfinished, and can be resumed.

    Returns:
        The `Run`.

    Raises:
        Refusal: If the config is not sound, a key that was set would have no effect, or the folder is taken.
    """
    if not (callback is None or callable(callback)):
        raise Refusal(f"callback must be a function of the run, not {quote(callback)}.")
    run = plan_run(config, seed=seed, out=out, overrides=overrides, resume=resume)
    carry_out(run, resume=resume, progress=progress, callback=callback)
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
    overrides, objects = as_text(overrides)
    beside = [Path(source).expanduser().parent] if isinstance(source, str | os.PathLike) else []
    unused: Unused = {}
    name, config = plan_config(source, overrides, [*beside, Path()], seed, objects=objects, on_unused=unused.update)
    folder = _default_folder(f"{name}-{config.seed}", resume) if out is None else Path(out).expanduser()
    if not (resume and is_run(folder)):  # a run that an earlier release began with such keys carries on
        refuse_unused(unused)
    run = Run(folder, config, objects)
    check_folder(run, resume)
    return run


def carry_out(run: Run, *, resume: bool, progress: bool, callback: Callback | None = None) -> None:
    check_view(run.game)
    if run.config.gap:
        analysis_of(run.game).gap_method()  # refuses a game that has no gap
    learner = run.config.by.learner
    trainer: Trainer = FunctionTrainer(run, learner) if callable(learner) else LearnerTrainer(run)
    with claimed(run, resume):
        if not restore_checkpoint(run, trainer.restore):
            with Clock().running() as clock, Display(run, clock, progress) as display, suppress(Stopped):
                trainer.train(Recorder(run, clock, display, callback))


def _default_folder(name: str, resume: bool) -> Path:
    """Return runs/NAME, then runs/NAME.2 and so on: the first that is free, or to resume, the one before it."""
    taken = None
    for number in count(1):
        folder = Path("runs", name if number == 1 else f"{name}.{number}")
        if not os.path.lexists(folder):
            break
        taken = folder
    return taken if resume and taken else folder
