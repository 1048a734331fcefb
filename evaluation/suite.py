"""One score over the games with real decisions, by a fixed protocol."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from ..agents.agent import Agent
from ..agents.learned.agent_file import AGENT_FILE, differing_options
from ..agents.lookup import NAMES, make_agent
from ..agents.solving.expert import first_expert
from ..agents.solving.solution import OptimalAgent
from ..envs.catalog import find_rules
from ..envs.engine.streams import seed_key
from ..envs.game import Game, make_game
from ..envs.support.errors import Refusal, one_of, quote, whole_number
from ..envs.support.progress import reporting
from .evaluate import counting_games, judge
from .gap import gap_of
from .match import Schedule
from .results.records import MAX_SEEDS, Gap, GapScore, Result, Score, Suite
from .results.runs import is_run, read_run, runs_and_json_files
from .statistics import over_seeds
from .statistics.intervals import Estimate


class Task(NamedTuple):
    name: str  # of the game
    options: dict[str, Any]
    games: int = 4_000  # wherever a figure is sampled

    @property
    def game(self) -> Game:
        return make_game(self.name, **self.options)


# Any change to these needs a new protocol. In the first, each agent meets `expert_v1`. The second measures its gap.
_TWO = {"players": 2}
TASKS = {
    1: {
        name: Task(name, _TWO)
        for name in ("jednadvacet", "jednicka", "deset_tisic", "vrhcaby", "mezi_kozy", "machacek", "severska_baba")
    },
    2: {
        "jednadvacet": Task("jednadvacet", _TWO, 20_000),
        "jednicka": Task("jednicka", _TWO, 20_000),
        "mezi_kozy": Task("mezi_kozy", _TWO, 20_000),
        "deset_tisic": Task("deset_tisic", _TWO, 10_000),
        "deset_tisic_choose": Task("deset_tisic", _TWO | {"keep": "choose"}, 10_000),
        "vrhcaby": Task("vrhcaby", {"players": 1, "rounds": 19}, 2_000),
        "machacek": Task("machacek", _TWO),
        "machacek_duel": Task("machacek", _TWO | {"target": 1}),
        "severska_baba": Task("severska_baba", _TWO, 4_000),
    },
}
SCHEDULE = Schedule(seed=0, illegal_action="raise", max_steps=10_000, purpose="suite")
MOST_DIGITS = 4
_RANDOM_GAMES = 1_000  # in protocol 2, where its gap is so wide that few games fix it

Entries = dict[str, list[Agent]]


def suite(agents: Mapping[str, Any] | Any, *, protocol: int = 1) -> Suite:
    """Score agents on the games with real decisions.

    Protocol 1 scores from 0 (random) to 1 (optimal, or expert where there was no solution). Protocol 2 scores the
    digits of perfection, from 0 to 4: log10 of the random agent's gap over the agent's.

    `agents` maps a task's name to a list of agents, one for each training seed. A game's name stands for its default
    task, and tasks may be left out. An agent that can play every game, such as "heuristic", may be given alone.
    """
    tasks = _tasks(protocol)
    entries = _entries(agents if isinstance(agents, Mapping) else dict.fromkeys(tasks, agents), tasks)
    missing = [name for name in tasks if name not in entries]
    if protocol == 1:
        scores, baselines = _against_experts(entries, tasks)
        whole = dict(over_seeds.over_seeds(scores, over_seeds.interquartile_mean, (0, 1), _bootstrap()))
        if all(len(seeds) == 1 for seeds in scores):
            whole |= {"low": None, "high": None}
        return Suite(protocol=1, **whole, missing=missing, scores=_joined(scores), baselines=baselines)
    digits = _by_gaps(entries, tasks)
    return Suite(protocol=2, **dict(mean_digits(digits)), missing=missing, scores=_joined(digits), baselines=[])


def mean_digits(by_task: Sequence[Sequence[GapScore]]) -> Estimate:
    whole = over_seeds.over_seeds(by_task, over_seeds.mean, (0, MOST_DIGITS), _bootstrap())
    return Estimate(mean=whole.mean, low=max(whole.low, 0), high=min(whole.high, MOST_DIGITS))


def digits_of_perfection(gap: Gap, random: Gap) -> Estimate:
    def digits(own: float, reference: float) -> float:
        return 0.0 if own >= reference else MOST_DIGITS if own <= 0 else min(math.log10(reference / own), MOST_DIGITS)

    return Estimate(
        mean=digits(gap.mean, random.mean), low=digits(gap.high, random.low), high=digits(gap.low, random.high)
    )


def entries_from_text(texts: Sequence[str], protocol: int = 1) -> dict[str, list[str]]:
    """Sort a command line's agents by task."""
    entries: dict[str, list[str]] = {}
    for text in texts:
        for task, agent in _entered(text, _tasks(protocol)):
            entries.setdefault(task, []).append(agent)
    return entries


def _tasks(protocol: int) -> dict[str, Task]:
    return TASKS[whole_number("The protocol", protocol, min(TASKS), max(TASKS))]


def _entered(text: str, tasks: Mapping[str, Task]) -> Iterator[tuple[str, str]]:
    path = Path(text)
    if text in NAMES or not os.path.lexists(text):
        task, equals, agent = text.partition("=")
        if equals:
            yield task if task in tasks else find_rules(task).name, agent
        else:
            yield from ((name, text) for name in tasks)
    elif not path.is_dir():
        header = AGENT_FILE.read(path)[1]
        yield _task_of(str(header.get("game")), header.get("options", {}), tasks), text
    elif runs := [read_run(found) for found in runs_and_json_files(path) if is_run(found)]:
        yield from ((_task_of(run.game.name, run.game.options, tasks), str(run.folder)) for run in runs)
    else:
        raise Refusal(f"The folder {text} holds no runs.")


def _task_of(game: str, options: Mapping[str, Any], tasks: Mapping[str, Task]) -> str:
    """An agent that fits no task goes to its game's, whose refusal names the options that differ."""
    fitting = (name for name, task in tasks.items() if task.name == game and not differing_options(options, task.game))
    return next(fitting, game)


def _entries(agents: Mapping[str, Any], tasks: Mapping[str, Task]) -> Entries:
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
        entries[name] = [make_agent(spec, tasks[name].game) for spec in specs]
    return entries


def _against_experts(entries: Entries, tasks: Mapping[str, Task]) -> tuple[list[list[Score]], list[Result]]:
    scores, baselines = [], []
    games = sum(tasks[name].games * (len(agents) + 1) for name, agents in entries.items())
    with counting_games("the suite", games) as progress:
        for name, agents in entries.items():
            game, schedule = tasks[name].game, SCHEDULE._replace(games=tasks[name].games)
            expert = first_expert(game)
            reference: Literal["optimal", "expert"] = "optimal" if isinstance(expert, OptimalAgent) else "expert"
            baseline, *matches = (
                judge([agent, expert], [agent.name, reference], schedule, expert, progress)
                for agent in (make_agent("random", game), *agents)
            )
            baselines.append(baseline)
            scores.append([Score(**_scaled(match, baseline), reference=reference, match=match) for match in matches])
    return scores, baselines


def _scaled(match: Result, baseline: Result) -> dict[str, float]:
    """The reference returns 0 against itself, so a score is the share of `random`'s deficit that is made up."""
    own, random = match.best_estimate, baseline.best_estimate
    corners = [1 - ours / theirs for ours, theirs in product((own.low, own.high), (random.low, random.high))]
    return {"mean": 1 - own.mean / random.mean, "low": min(corners), "high": max(corners)}


def _by_gaps(entries: Entries, tasks: Mapping[str, Task]) -> list[list[GapScore]]:
    scores: list[list[GapScore]] = []
    with reporting("the suite") as progress:
        for name, agents in entries.items():
            task, random = tasks[name], _random_gap(tasks[name].game)
            about = {"task": name, "game": task.name, "options": task.game.options, "random_gap": random}
            scores.append([])
            for agent in agents:
                gap = gap_of(agent, SCHEDULE._replace(games=task.games))
                fields = about | dict(digits_of_perfection(gap, random)) | {"agent": agent.name, "gap": gap}
                scores[-1].append(GapScore.model_validate(fields))
                progress(sum(map(len, scores)) / sum(map(len, entries.values())))
    return scores


@cache
def _random_gap(game: Game) -> Gap:
    return gap_of(make_agent("random", game), SCHEDULE._replace(games=_RANDOM_GAMES))


def _bootstrap() -> np.random.Generator:
    return np.random.default_rng(seed_key("bootstrap", SCHEDULE.seed))


def _joined(scores: Sequence[Sequence[Any]]) -> list[Any]:
    return [score for seeds in scores for score in seeds]
