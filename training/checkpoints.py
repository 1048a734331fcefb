"""What a run writes at a checkpoint, and reading that back."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from ..agents.learned.agent import LearnedAgent
from ..agents.learned.agent_file import LAST
from ..agents.learned.network import Arrays
from ..envs.catalog import find_rules
from ..envs.support.errors import Refusal
from ..envs.support.run_files import CHECKPOINT_FILE, PROGRESS_FILE
from ..evaluation.results.runs import CHECKPOINT, read_log
from .config import validated
from .history import Entry
from .journal import Journal
from .run import Run
from .run_agents import go_back, mend_agents, mend_best, save_agents, steps_of


def save_checkpoint(run: Run, entry: Entry, agent: LearnedAgent | None, arrays: Arrays) -> None:
    """The checkpoint goes last: a run that is killed before it repeats the stretch, and writes the same files again."""
    if run.history and run.history[-1].measurement.steps >= entry.measurement.steps:
        go_back(run, entry.measurement.steps)
    run.history.append(entry)
    save_agents(run, entry, agent, is_best=run.history.best is entry)
    save_state(run, arrays)


def save_state(run: Run, arrays: Arrays, *, has_returned: bool = False) -> None:
    run.log.write(run.history)
    header = {"config": run.config.resolved(), "state_layout": _state_layout(run), "has_returned": has_returned}
    CHECKPOINT.write(run.folder / CHECKPOINT_FILE, arrays, run.journal.write(run.history) | header)


def restore_checkpoint(run: Run, restore: Callable[[Arrays], LearnedAgent | None]) -> bool:
    """Take up the run's history, give its trainer's state to `restore`, and return whether the run is finished."""
    path = run.folder / CHECKPOINT_FILE
    if not path.exists():
        if (run.folder / PROGRESS_FILE).exists() and len(read_log(run.folder)) != 1:
            raise Refusal(f"Cannot resume without {path}: starting over would overwrite the run's agents.")
        return False
    arrays, header = CHECKPOINT.read(path)

    @cache
    def restored() -> LearnedAgent | None:
        if arrays and header["state_layout"] != _state_layout(run):
            raise Refusal("Its games in progress were saved by another version of kostky.")
        return restore(arrays)

    try:
        _check_config(run, header)
        run.history = run.journal.read(header)
        is_finished = bool(header["has_returned"]) if run.config.is_own else _is_at_end(run, run.history[-1])
        if is_finished or restored():
            mend_agents(run, restored)
        else:  # a trainer that keeps no state will replace its last agent anyway
            mend_best(run)
    except (LookupError, TypeError, ValueError, RuntimeError) as error:
        raise Refusal(f"Cannot resume from {path}. {error}") from error
    if is_finished and not ((run.folder / PROGRESS_FILE).exists() and len(read_log(run.folder)) == len(run.history)):
        run.log.write(run.history)
    return is_finished


def final_entry(run: Run) -> Entry | None:
    """Return None unless the run is finished, and has its agent. A learner's checkpoint is large, and is not read."""
    with suppress(LookupError, TypeError, ValueError):
        last = Entry.from_row(read_log(run.folder)[-1], run.config.gap_games)
        is_finished = _is_at_end(run, last)
        if run.config.is_own:
            header = CHECKPOINT.read(run.folder / CHECKPOINT_FILE)[1]
            logged, last = last, Journal(run.folder).read(header)[-1]
            is_finished = header["has_returned"] and logged.measurement.steps == last.measurement.steps
        if is_finished and not (last.is_stored and steps_of(run.folder / LAST) is None):
            return last
    return None


def _is_at_end(run: Run, entry: Entry) -> bool:
    return bool(run.config.spent(entry.measurement.steps, entry.measurement.decisions) >= run.config.settings.steps)


def _check_config(run: Run, header: dict[str, Any]) -> None:
    saved = header["config"]
    if find_rules(saved["game"]).name == run.game.name:  # a bare name may have come to mean another version
        saved |= {"game": run.config.game}
    if run.config.is_own and "history" not in header:  # as the run's record is upgraded
        saved |= {"greedy": None}
    if validated(saved, "its config").resolved() != run.config.resolved():
        raise Refusal("It belongs to a run with another config.")


def _state_layout(run: Run) -> str:
    """Name the layout of a game in progress, which a checkpoint holds as bytes."""
    return str(run.game.model.state_dtype)
