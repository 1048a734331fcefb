"""One score over the games with real decisions, by a fixed protocol."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..agents.agent import Agent
from ..agents.learned.agent_file import differing_options, read_agent_file
from ..agents.lookup import NAMES, make_agent
from ..envs.catalog import find_rules
from ..envs.engine.streams import seed_key
from ..envs.game import Game, make_game
from ..envs.support.errors import Refusal, one_of, quote
from ..envs.support.progress import reporting
from .entrants import Entrant, entrants
from .gap import gap_of
from .match import Schedule
from .random_gaps import random_gap
from .results.records import Gap
from .results.runs import MODEL_FREE, WITH_RULES, is_run, read_run, runs_and_json_files
from .results.suite import BUDGETS, MAX_SEEDS, GapScore, Suite, overspends
from .statistics.intervals import Estimate
from .statistics.over_seeds import mean_over_seeds


class Task(NamedTuple):
    name: str  # of the game
    options: dict[str, Any]
    games: int = 4_000  # wherever a figure is sampled

    @property
    def game(self) -> Game:
        return make_game(self.name, **self.options)


# Any change to these needs a new protocol.
PROTOCOL = 2
_TWO = {"players": 2}
TASKS = {
    "jednadvacet": Task("jednadvacet", _TWO, 20_000),
    "jednicka": Task("jednicka", _TWO, 20_000),
    "mezi_kozy": Task("mezi_kozy", _TWO, 20_000),
    "deset_tisic": Task("deset_tisic", _TWO, 10_000),
    "deset_tisic_choose": Task("deset_tisic", _TWO | {"keep": "choose"}, 10_000),
    "vrhcaby": Task("vrhcaby", {"players": 1, "rounds": 19}, 2_000),
    "machacek": Task("machacek", _TWO),
    "machacek_duel": Task("machacek", _TWO | {"target": 1}),
    "severska_baba": Task("severska_baba", _TWO, 4_000),
}
SCHEDULE = Schedule(seed=0, illegal_action="raise", max_steps=10_000, purpose="suite")
MOST_DIGITS = 4

Entries = dict[str, list[tuple[Entrant, Agent]]]


def suite(
    agents: Mapping[str, Any] | Any, *, protocol: int = PROTOCOL, budget: float | None = None, track: str | None = None
) -> Suite:
    """Score agents on the benchmark's nine tasks, from 0 to 4: log10 of the random agent's gap over the agent's.

    Args:
        agents: For each task's name, a list of agents, one for each training seed. Tasks may be left out. An agent
            that can play every game, such as `"heuristic"`, may be given alone. A run that is given twice counts once.
        protocol: Only 2. A program that states it will be refused, rather than scored otherwise, if that changes.
        budget: The decisions of all seats that each run may have learned from: 1e6 or 1e7. By default it is the
            smaller one that the runs keep to. The result names those that overspent.
        track: `"model-free"`, or `"rules"` if training may use the rules and the dice's odds. By default the runs'.

    Returns:
        The `Suite`.

    Raises:
        Refusal: If a task is unknown, an agent does not fit its task or the track, or a run has not finished.
    """
    check_protocol(protocol)
    if budget is not None and budget not in BUDGETS:
        raise Refusal(f"The budget is 1e6 or 1e7 decisions, not {quote(budget)}.")
    if track is not None:
        one_of("track", track, (MODEL_FREE, WITH_RULES))
    entries = entries_of(agents if isinstance(agents, Mapping) else dict.fromkeys(TASKS, agents), TASKS)
    return scored(entries, TASKS, None if budget is None else int(budget), track)


def scored(entries: Entries, tasks: Mapping[str, Task], budget: int | None = None, track: str | None = None) -> Suite:
    entered = [entrant for seeds in entries.values() for entrant, _ in seeds]
    track = _track(entered, track)
    return suite_of(_scores(entries, tasks), budget, track)


def suite_of(by_task: Sequence[Sequence[GapScore]], budget: int | None, track: str | None) -> Suite:
    scores = [score for seeds in by_task for score in seeds]
    if budget is None and all(score.decisions is not None for score in scores):
        budget = next((each for each in BUDGETS if not any(overspends(s, each) for s in scores)), BUDGETS[-1])
    return Suite(
        protocol=PROTOCOL,
        **dict(mean_digits(by_task)),
        missing=[name for name in TASKS if all(score.task != name for score in scores)],
        scores=scores,
        baselines=[],
        budget=budget,
        track=track,
    )


def _track(entered: Sequence[Entrant], stated: str | None) -> str | None:
    with_rules = next((entrant for entrant in entered if entrant.track == WITH_RULES), None)
    if with_rules and stated == MODEL_FREE:
        raise Refusal(f"{os.fspath(with_rules.spec)} learned with the rules, so its track is {WITH_RULES!r}.")
    return stated or (WITH_RULES if with_rules else MODEL_FREE if all(each.track for each in entered) else None)


def check_protocol(protocol: object) -> None:
    if protocol == 1:
        raise Refusal(
            "Protocol 1 is retired, since very exploitable agents could top it. Leave out the protocol, and score "
            "again any agents that you compare. Stored results of protocol 1 still open with `kostky report`."
        )
    if protocol != PROTOCOL:
        raise Refusal(f"The suite's protocol is {PROTOCOL}, not {quote(protocol)}.")


def mean_digits(by_task: Sequence[Sequence[GapScore]]) -> Estimate:
    whole = mean_over_seeds(by_task, (0, MOST_DIGITS), np.random.default_rng(seed_key("bootstrap", SCHEDULE.seed)))
    return Estimate(mean=whole.mean, low=max(whole.low, 0), high=min(whole.high, MOST_DIGITS))


def digits_of_perfection(gap: Gap, random: Gap) -> Estimate:
    def digits(own: float, reference: float) -> float:
        return 0.0 if own >= reference else MOST_DIGITS if own <= 0 else min(math.log10(reference / own), MOST_DIGITS)

    return Estimate(
        mean=digits(gap.mean, random.mean), low=digits(gap.high, random.low), high=digits(gap.low, random.high)
    )


def entries_from_text(texts: Sequence[str]) -> dict[str, list[str]]:
    """Sort a command line's agents by task."""
    entries: dict[str, list[str]] = {}
    for text in texts:
        for task, agent in _entered(text):
            entries.setdefault(task, []).append(agent)
    return entries


def _entered(text: str) -> Iterator[tuple[str, str]]:
    path = Path(text)
    if text in NAMES or not os.path.lexists(text):
        task, equals, agent = text.partition("=")
        if equals:
            yield task if task in TASKS else find_rules(task).name, agent
        else:
            yield from ((name, text) for name in TASKS)
    elif not path.is_dir():
        if not (header := read_agent_file(path)[1]):
            raise Refusal(f"{text} does not say which game it plays. Give it as TASK={text}.")
        yield _task_of(str(header.get("game")), header.get("options", {})), text
    elif runs := [read_run(found) for found in runs_and_json_files(path) if is_run(found)]:
        yield from ((_task_of(run.game.name, run.game.options), str(run.folder)) for run in runs)
    else:
        raise Refusal(f"The folder {text} holds no runs.")


def _task_of(game: str, options: Mapping[str, Any]) -> str:
    """An agent that fits no task goes to its game's, whose refusal names the options that differ."""
    fitting = (name for name, task in TASKS.items() if task.name == game and not differing_options(options, task.game))
    return next(fitting, game)


def entries_of(agents: Mapping[str, Any], tasks: Mapping[str, Task]) -> Entries:
    """Make every agent before any match, so that a bad one is refused at once."""
    names = {task.game: name for name, task in tasks.items()}
    given = {one_of("game of the suite", names.get(key, key), tasks): specs for key, specs in agents.items()}  # type: ignore[call-overload]
    if len(given) < len(agents):
        raise Refusal("A task of the suite is given twice: by its name, and as a game.")
    if not given:
        raise Refusal(f"The suite needs an agent for at least one of {', '.join(tasks)}.")
    entries = {}
    for name in filter(given.__contains__, tasks):
        specs = given[name] if isinstance(given[name], list | tuple) else [given[name]]
        if not 1 <= len(specs) <= MAX_SEEDS:
            raise Refusal(f"The suite takes from 1 to {MAX_SEEDS} agents a game, not {len(specs):,} for {quote(name)}.")
        entries[name] = [(entrant, make_agent(entrant.spec, tasks[name].game)) for entrant in entrants(specs)]
    return entries


def _scores(entries: Entries, tasks: Mapping[str, Task]) -> list[list[GapScore]]:
    scores: list[list[GapScore]] = []
    with reporting("the suite") as progress:
        for name, seeds in entries.items():
            task, random = tasks[name], random_gap(tasks[name].game)
            about = {"task": name, "game": task.name, "options": task.game.options, "random_gap": random}
            scores.append([])
            for entrant, agent in seeds:
                gap = gap_of(agent, SCHEDULE._replace(games=task.games))
                own = {"agent": agent.name, "gap": gap, "decisions": entrant.decisions}
                scores[-1].append(GapScore.model_validate(about | dict(digits_of_perfection(gap, random)) | own))
                progress(sum(map(len, scores)) / sum(map(len, entries.values())))
    return scores
