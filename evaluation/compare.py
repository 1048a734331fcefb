"""Is A better than B? A test over training's seeds, within each task."""

import math
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import ndtri

from ..agents.lookup import NAMES
from ..envs.engine.streams import seed_key
from ..envs.support.errors import Refusal, quote
from .baselines import baseline_names, baseline_suite, by_task
from .entrants import entrants
from .results.comparison import Comparison, TaskDifference
from .results.runs import StoredRun, is_run, read_run, runs_and_json_files
from .results.storage import load
from .results.suite import GapScore, Suite
from .statistics.difference import Seeds, difference_of
from .statistics.intervals import TAIL
from .suite import MOST_DIGITS, PROTOCOL, TASKS, Task, entries_of, scored

_UNEVEN = 1.25  # the ratio of two sides' decisions that is worth a word


def compare(a: Any, b: Any) -> Comparison:
    """Test whether one algorithm is better than another, over the seeds of each within each task.

    Args:
        a: A `Suite` or its JSON file; a run, a folder of runs or a list of those; or what `suite` takes. Runs may be
            of any game that has a gap. Each task needs at least two seeds, unless its agent is a fixed one such as
            `"heuristic"`.
        b: The same for the other side, with the same tasks. A name such as `"heuristic"` plays the other side's,
            and that of a shipped baseline, such as `"selfplay_ppo@1e6"`, gives its seeds in those.

    Returns:
        The `Comparison`, with `difference`, `low`, `high` and `p_value`. A positive difference favours `a`.

    Raises:
        Refusal: If the sides' tasks differ, a run is unfinished, or a side has one seed or several settings in a task.
    """
    tasks = dict(TASKS)  # and the other games that runs have learned
    given = [_given(side, tasks) for side in (a, b)]
    names = next((list(_agents_by_task(side)) for side in given if not isinstance(side, str)), list(TASKS))
    given = [_baseline(side, names) if isinstance(side, str) and side not in NAMES else side for side in given]
    listed = [_agents_by_task(side) for side in given if not isinstance(side, str)]
    if odd := listed and listed[0].keys() ^ listed[-1].keys():
        raise Refusal(f"Both sides need the same tasks, and only one has {', '.join(sorted(odd))}.")
    for side in listed:
        for task, agents in side.items():
            if len(agents) == 1 and agents[0] not in NAMES:
                raise Refusal(f"One seed cannot show how training scatters. Give at least two a side in {task}.")
    first, second = (_suite(dict.fromkeys(names, side) if isinstance(side, str) else side, tasks) for side in given)
    ours, theirs = by_task(first), by_task(second)
    pairs = {task: (seeds_of(ours[task]), seeds_of(theirs[task])) for task in names}
    found = difference_of(list(pairs.values()), np.random.default_rng(seed_key("permutations", 0)))
    return Comparison(
        difference=found.difference,
        low=max(found.low, -MOST_DIGITS),
        high=min(found.high, MOST_DIGITS),
        p_value=found.p_value,
        tasks=[
            TaskDifference(task=task, a=x.mean(), b=y.mean(), seeds_a=len(x), seeds_b=len(y))
            for task, ((x, _), (y, _)) in pairs.items()
        ],
        caveats=list(_caveats(first, second, has_few_seeds=math.isinf(found.low))),
    )


def _given(side: Any, tasks: dict[str, Task]) -> Suite | dict[str, list[Any]] | str:
    """Return a suite, the agents of each task, or a name for all tasks. Games of runs are added to `tasks`."""
    if isinstance(side, str) and (side in NAMES or side in baseline_names()):
        return side
    if isinstance(side, Mapping):
        return {task: [entrant.spec for entrant, _ in seeds] for task, seeds in entries_of(side, TASKS).items()}
    if isinstance(side, str | os.PathLike) and os.path.isfile(path := Path(side).expanduser()):
        side = load(path)
    if isinstance(side, Suite):
        if side.protocol != PROTOCOL:
            raise Refusal(f"A suite of protocol {side.protocol} cannot be compared. Score its agents again.")
        return side
    found: dict[str, list[StoredRun]] = {}
    for run in _runs(side if isinstance(side, list | tuple) else [side]):
        name = next((name for name, task in tasks.items() if task.game == run.game), repr(run.game))
        tasks.setdefault(name, Task(run.game.name, run.game.options))
        found.setdefault(name, []).append(run)
    for runs in found.values():
        if other := next((run for run in runs if run.recipe != runs[0].recipe), None):
            raise Refusal(
                f"{runs[0].folder} and {other.folder} differ in more than their seed. Give one setting a side."
            )
    return {name: [each.spec for each in entrants([run.folder for run in runs])] for name, runs in found.items()}


def _baseline(name: str, tasks: Sequence[str]) -> Suite:
    suite = baseline_suite(name, tasks)
    if lacking := [task for task in tasks if task not in by_task(suite)]:
        raise Refusal(f"The baseline {name} has no runs in {', '.join(lacking)}. Compare on the other tasks.")
    return suite


def _runs(places: Sequence[Any]) -> Iterator[StoredRun]:
    for place in places or [places]:
        if not isinstance(place, str | os.PathLike):
            raise Refusal(f"compare takes a suite, its file, runs or folders of runs, not {quote(place)}.")
        folders = list(filter(is_run, runs_and_json_files(Path(place).expanduser())))
        if not folders:
            raise Refusal(f"There are no runs at {os.fspath(place)}. The baselines are {', '.join(baseline_names())}.")
        yield from map(read_run, folders)


def _agents_by_task(side: Suite | dict[str, list[Any]]) -> dict[str, list[Any]]:
    return (
        {task: [s.agent for s in seeds] for task, seeds in by_task(side).items()} if isinstance(side, Suite) else side
    )


def _suite(side: Suite | Mapping[str, Any], tasks: Mapping[str, Task]) -> Suite:
    return side if isinstance(side, Suite) else scored(entries_of(side, tasks), tasks)


def seeds_of(scores: Sequence[GapScore]) -> Seeds:
    """Return one side's scores in a task, with their standard error of sampling.

    That is read from the lower end of a gap's interval. The upper end allows for an unseen game that is as bad as can
    be, which for a strong agent is over ten times the error. The random agent's gap is the same on both sides, so its
    error cancels.
    """
    ends = [(max(score.gap.low, sys.float_info.min), score.gap.mean) for score in scores]
    margins = [math.log10(mean) - math.log10(low) if low < mean else 0 for low, mean in ends]
    margins = [min(margin, score.high - score.low) for margin, score in zip(margins, scores, strict=True)]
    return Seeds(np.array([score.mean for score in scores]), float(np.mean(margins) / ndtri(1 - TAIL)))


def _caveats(a: Suite, b: Suite, has_few_seeds: bool) -> Iterator[str]:
    if has_few_seeds:
        yield "So few seeds can never show a difference. In a single task, take at least four a side."
    if a.track and b.track and a.track != b.track:
        yield f"A is in the track {a.track}, and B in the track {b.track}."
    ours, theirs = by_task(a), by_task(b)
    for task in ours:
        spent = [max(score.decisions or 0 for score in side[task]) for side in (ours, theirs)]
        if max(spent) > _UNEVEN * min(spent) > 0:
            yield f"In {task}, A learned from {spent[0]:,} decisions, and B from {spent[1]:,}."
