"""One self-contained HTML page from results and runs."""

import json
import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import NamedTuple

from ...agents.solving.expert import expert_agent
from ...envs.catalog import find_rules, list_games
from ...envs.support.errors import Refusal, needs_extra
from ...envs.support.progress import logger
from ...envs.version import VERSION
from ..evaluate import evaluate
from ..fields import as_name
from ..results import tables
from ..results.records import Result, Suite, Tournament
from ..results.runs import PROGRESS_FILE, Checkpoint, StoredRun, is_run, read_run, runs_and_json_files
from ..results.storage import MAX_RESULT_BYTES, NotAResult, load
from ..statistics.intervals import Estimate
from . import charts

MAX_SOURCES = 200
MAX_TOTAL_BYTES = 4 * MAX_RESULT_BYTES

_MOST_BARS = 64  # in one chart, and columns in a matrix; the table beside it has every row
_MOST_PORTRAITS = 12  # agents of one game whose maps and mistakes are shown


class Cell(NamedTuple):
    mean: str
    interval: str
    tint: str


class Matrix(NamedTuple):
    rivals: list[str]
    rows: list[tuple[str, list[Cell | None]]]


class Portrait(NamedTuple):
    """How one agent plays."""

    result: Result
    chart: str | None
    mistakes: tables.TextTable


@dataclass
class Chapter:
    """All that concerns one game under one set of options."""

    results: list[Result] = field(default_factory=list)
    tournaments: list[Tournament] = field(default_factory=list)
    curves: dict[str, list[list[Checkpoint]]] = field(default_factory=dict)
    top: Result | None = None  # the expert in the match that the curves measure

    @property
    def matches(self) -> list[Result]:
        return self.results + [match for tournament in self.tournaments for match in tournament.matches]

    @property
    def title(self) -> str:
        game = self.matches[0].game
        return find_rules(game).title if game in list_games() else game

    def results_chart(self) -> str:
        bars = [(tables.pairing(result), result.best_estimate) for result in self.results[:_MOST_BARS]]
        return charts.intervals(bars, "mean return", [0] if self.results[0].opponents else [])

    def curves_chart(self) -> str:
        assert self.top is not None
        unit = "mean return" + (" against heuristic" if self.top.opponents else "")
        return charts.learning_curves(self.curves, unit, (self.top.agent, self.top.best_estimate.mean))

    def head_to_head(self) -> Matrix:
        """With two players a match also fills the rival's row. Of two matches of one pair, the longer counts."""
        found: dict[tuple[str, str], Estimate] = {}
        for match in sorted((match for match in self.matches if match.opponents), key=lambda match: match.games):
            estimate = found[match.agent, tables.rivals(match)] = match.best_estimate
            if match.opponents != [match.agent] and len(match.opponents) == 1:
                mirrored = Estimate(mean=-estimate.mean, low=-estimate.high, high=-estimate.low)
                found[match.opponents[0], match.agent] = mirrored
        rated = [rating.agent for played in self.tournaments for rating in played.ratings]
        agents = list(dict.fromkeys(rated + [match.agent for match in self.results if match.opponents]))
        rivals = list(dict.fromkeys(rated + [tables.rivals(match) for match in self.results if match.opponents]))
        rivals = rivals[:_MOST_BARS]
        rows = [(agent, [_cell(found.get((agent, rival))) for rival in rivals]) for agent in agents[:MAX_SOURCES]]
        return Matrix(rivals, rows)

    def portraits(self) -> Iterator[Portrait]:
        first = {result.agent: result for result in reversed(self.results) if result.regret and result.regret.worst}
        for result in [result for result in self.results if first.get(result.agent) is result][:_MOST_PORTRAITS]:
            policy_map = result.regret and result.regret.policy_map
            chart = charts.policy_maps(policy_map, result.agent) if policy_map else None
            yield Portrait(result, chart, tables.mistakes_table(result))


def report(paths: Sequence[Path], *, games: int = 10_000, seed: int = 0) -> str:
    """Return the page for result files, run folders and folders of them. A run's agent is evaluated first."""
    with needs_extra("report"):
        import jinja2
    chapters: dict[tuple[str, str], Chapter] = {}

    def chapter(game: str, options: object) -> Chapter:
        return chapters.setdefault((game, json.dumps(options, sort_keys=True)), Chapter())

    sources, suites, runs = _read(paths), [], dict[StoredRun, list[Checkpoint]]()
    for source in sources:
        if isinstance(source, StoredRun):
            runs[source] = source.curve()
        elif isinstance(source, Suite):
            suites.append(source)
        elif isinstance(source, Tournament):
            chapter(source.matches[0].game, source.matches[0].options).tournaments.append(source)
        else:
            chapter(source.game, source.options).results.append(source)
    for game in dict.fromkeys(run.game for run in runs):
        _add_runs(chapter(game.name, game.options), {r: c for r, c in runs.items() if r.game == game}, games, seed)

    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    page = environment.from_string(resources.files(__package__).joinpath("report.html").read_text("utf-8"))
    return page.render(
        chapters=list(chapters.values()),
        suites=suites,
        tables=tables,
        ratings_chart=lambda played: charts.intervals([(r.agent, r) for r in played.ratings], "rating"),
        suite_chart=_suite_chart,
        version=VERSION,
    )


def _read(paths: Sequence[Path]) -> list[Result | Tournament | Suite | StoredRun]:
    sources: list[Result | Tournament | Suite | StoredRun] = []
    seen, size = set(), 0
    for given in paths:
        for path in runs_and_json_files(given) if given.is_dir() else [given]:
            if (place := os.path.realpath(path)) in seen:
                continue
            seen.add(place)
            if path != given and is_run(path) and not (path / PROGRESS_FILE).exists():
                logger.warning(f"leaving out {as_name(str(path))}, which has no checkpoint yet.")
                continue
            try:
                sources.append(read_run(path) if is_run(path) else load(path))
            except NotAResult:
                if path == given:
                    raise
                continue
            if len(sources) > MAX_SOURCES or (size := size + path.stat().st_size) > MAX_TOTAL_BYTES:
                raise Refusal(f"A report takes up to {MAX_SOURCES} results and runs, of {MAX_TOTAL_BYTES:,} bytes.")
    if not sources:
        raise Refusal(f"There are no runs or result files in {', '.join(map(str, paths))}.")
    return sources


def _add_runs(chapter: Chapter, runs: dict[StoredRun, list[Checkpoint]], games: int, seed: int) -> None:
    game = next(iter(runs)).game
    expert = expert_agent(game)
    chapter.top = evaluate(game, expert, games=games, seed=seed, regret=False, exact=False)
    for run in runs:
        chapter.results.append(evaluate(game, run.folder, games=games, seed=seed, exact=False))
        if game.players > 1:
            chapter.results.append(evaluate(game, run.folder, expert, games=games, seed=seed, regret=False))
    chapter.results.append(chapter.top)
    for recipe in dict.fromkeys(run.recipe for run in runs):
        alike = [run for run in runs if run.recipe == recipe]
        label = str(alike[0].folder) + (f" and others ({len(alike)} seeds)" if len(alike) > 1 else "")
        chapter.curves[as_name(label)] = [runs[run] for run in alike]


def _suite_chart(suite: Suite) -> str:
    rows = zip(tables.suite_table(suite).rows, suite.scores[:_MOST_BARS], strict=False)
    bars = [(f"{task}: {agent}", score) for (task, agent, *_), score in rows]
    return charts.intervals(bars, "score", [0, 1])


def _cell(estimate: Estimate | None) -> Cell | None:
    """Tint only a result that its interval tells from even."""
    if estimate is None:
        return None
    mean, low, high = estimate.as_text()
    colour = "0,114,178" if estimate.low > 0 else "213,94,0"
    depth = 0 if estimate.low <= 0 <= estimate.high else 0.1 + 0.35 * math.sqrt(min(abs(estimate.mean), 1))
    return Cell(mean, f"{low} to {high}", f"rgba({colour},{depth:.2f})")
