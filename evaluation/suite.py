"""One score over the games with real decisions, by a fixed protocol."""

import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ..agents.agent import Agent, Floats
from ..agents.learned.agent_file import AGENT_FILE
from ..agents.lookup import NAMES, make_agent
from ..agents.solving.expert import first_expert
from ..agents.solving.solution import OptimalAgent
from ..envs.catalog import find_rules
from ..envs.engine.streams import seed_key
from ..envs.game import Game, make_game
from ..envs.support.errors import Refusal, one_of, quote
from .evaluate import counting_games, judge
from .match import Schedule
from .results.records import MAX_SEEDS, Result, Score, Suite
from .results.runs import is_run, read_run, runs_and_json_files
from .statistics.intervals import TAIL

# Any change below needs a new number. Each agent meets `expert_v1` under default options.
PROTOCOL = 1
GAMES: dict[str, dict[str, Any]] = {
    name: {"players": 2}
    for name in ("jednadvacet", "jednicka", "deset_tisic", "vrhcaby", "mezi_kozy", "machacek", "severska_baba")
}
SCHEDULE = Schedule(games=4_000, seed=0, illegal_action="raise", max_steps=10_000, purpose="suite")

_RESAMPLES = 2_000


def suite(agents: Mapping[str, Any] | Any) -> Suite:
    """Score agents from 0 (random) to 1 (optimal, or expert where there is no solution).

    `agents` maps a game's name to a list of agents, one for each training seed. Games may be left out. An agent that
    can play every game, such as "heuristic", may be given alone.
    """
    entries = _entries(agents if isinstance(agents, Mapping) else dict.fromkeys(GAMES, agents))
    scores, baselines = [], []
    with counting_games("the suite", SCHEDULE.games * sum(len(made) + 1 for made in entries.values())) as progress:
        for game, made in entries.items():
            expert = first_expert(game)
            reference: Literal["optimal", "expert"] = "optimal" if isinstance(expert, OptimalAgent) else "expert"
            baseline, *matches = (
                judge([agent, expert], [agent.name, reference], SCHEDULE, expert, progress)
                for agent in (make_agent("random", game), *made)
            )
            baselines.append(baseline)
            scores.append([Score(**_scaled(match, baseline), reference=reference, match=match) for match in matches])
    mean, low, high = interquartile_mean([np.array([score.mean for score in seeds]) for seeds in scores])
    return Suite(
        protocol=PROTOCOL,
        mean=mean,
        low=low,
        high=high,
        missing=[name for name in GAMES if all(game.name != name for game in entries)],
        scores=[score for seeds in scores for score in seeds],
        baselines=baselines,
    )


def interquartile_mean(by_game: Sequence[Floats]) -> tuple[float, float | None, float | None]:
    """Return the mean of the middle half of all scores, each game weighing the same, and its 95% interval.

    The bootstrap resamples seeds within each game, so it has nothing to go by if no game has two.
    """
    weights = np.concatenate([np.full(len(seeds), 1 / len(seeds) / len(by_game)) for seeds in by_game])

    def middle(scores: Floats) -> Floats:
        order = scores.argsort(1, kind="stable")
        within = np.diff(weights[order].cumsum(1).clip(0.25, 0.75), axis=1, prepend=0.25)
        means: Floats = 2 * (within * np.take_along_axis(scores, order, 1)).sum(1)
        return means

    mean = float(middle(np.concatenate(by_game)[None])[0])
    if len(weights) == len(by_game):
        return mean, None, None
    rng = np.random.default_rng(seed_key("bootstrap", SCHEDULE.seed))
    resampled = np.hstack([rng.choice(seeds, (_RESAMPLES, len(seeds))) for seeds in by_game])
    low, high = np.quantile(middle(resampled), [TAIL, 1 - TAIL]).tolist()
    return mean, low, high


def entries_from_text(texts: Sequence[str]) -> dict[str, list[str]]:
    """Sort a command line's agents by game."""
    entries: dict[str, list[str]] = {}
    for text in texts:
        for game, agent in _entered(text):
            entries.setdefault(game, []).append(agent)
    return entries


def _entered(text: str) -> Iterator[tuple[str, str]]:
    path = Path(text)
    if text in NAMES or not os.path.lexists(text):
        game, equals, agent = text.partition("=")
        yield from [(find_rules(game).name, agent)] if equals else ((name, text) for name in GAMES)
    elif not path.is_dir():
        yield str(AGENT_FILE.read(path)[1].get("game")), text
    elif runs := [found for found in runs_and_json_files(path) if is_run(found)]:
        yield from ((read_run(folder).game.name, str(folder)) for folder in runs)
    else:
        raise Refusal(f"The folder {text} holds no runs.")


def _entries(agents: Mapping[str, Any]) -> dict[Game, list[Agent]]:
    """Make every agent before any match, so that a bad one is refused at once."""
    given = {one_of("game of the suite", name, GAMES): specs for name, specs in agents.items()}
    if not given:
        raise Refusal(f"The suite needs an agent for at least one of {', '.join(GAMES)}.")
    entries = {}
    for name in filter(given.__contains__, GAMES):
        game, specs = make_game(name, **GAMES[name]), given[name]
        specs = specs if isinstance(specs, list | tuple) else [specs]
        if not 1 <= len(specs) <= MAX_SEEDS:
            raise Refusal(f"The suite takes from 1 to {MAX_SEEDS} agents a game, not {len(specs):,} for {quote(name)}.")
        entries[game] = [make_agent(spec, game) for spec in specs]
    return entries


def _scaled(match: Result, baseline: Result) -> dict[str, float]:
    """The reference returns 0 against itself, so a score is the share of `random`'s deficit that is made up."""
    own, random = match.best_estimate, baseline.best_estimate
    corners = [1 - ours / theirs for ours, theirs in product((own.low, own.high), (random.low, random.high))]
    return {"mean": 1 - own.mean / random.mean, "low": min(corners), "high": max(corners)}
