"""One self-contained HTML page from results and runs."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

from ...agents.learned.agent_file import LAST, stored_as
from ...agents.run_loaders import loadable
from ...agents.solving.analysis import analysis_of
from ...envs.catalog import find_rules, list_games
from ...envs.game import Game, make_game
from ...envs.support.errors import Refusal, needs_extra
from ...envs.support.progress import logger, reporting
from ...envs.support.run_files import PROGRESS_FILE
from ...envs.version import VERSION
from ..baselines import ALL_TASKS, baselines_table, by_task, task_of
from ..evaluate import evaluate
from ..fields import as_name
from ..results.records import Result
from ..results.runs import Checkpoint, StoredRun, is_run, read_run, runs_and_json_files
from ..results.storage import MAX_RESULT_BYTES, NotAResult, Stored, load
from ..results.suite import GapScore, Suite
from ..results.tables import TextTable, assignments
from ..results.tournament import Tournament
from ..suite import PROTOCOL
from . import charts
from .charts import Chart
from .curves import Setting, baseline_settings, budget_axis, settings_of, settings_table
from .matrix import Matrix, head_to_head, matches_of, told_apart
from .overview import overview_table, provenance_table

MAX_RESULTS, MAX_RUNS = 200, 10_000
MAX_TOTAL_BYTES = 4 * MAX_RESULT_BYTES

_FEW_RUNS = 200  # of so many, all are drawn, and all that have no gap of their own are played
_MOST_GAMES = 20  # of more runs, those of so many games are
_MOST_PLAYED = 3  # settings of a game, each by its first seed, where not all are played
_MOST_BARS = 64  # in one chart; the table beside it has every row
_MOST_PORTRAITS = 12  # agents of one game whose maps and mistakes are shown


class Report(NamedTuple):
    page: str
    charts: dict[str, Chart]  # by a name for their files


class Portrait(NamedTuple):
    """How one agent plays."""

    result: Result
    chart: Chart | None
    mistakes: TextTable


@dataclass
class Chapter:
    """All that concerns one game under one set of options."""

    game: str
    options: Mapping[str, Any]
    sources: list[tuple[str, Result | Tournament]] = field(default_factory=list)  # with where each comes from
    settings: list[Setting] = field(default_factory=list)
    top: Result | None = None  # the expert in the match that strength measures; None if the runs are only listed

    @property
    def results(self) -> list[Result]:
        return [stored for _, stored in self.sources if isinstance(stored, Result)]

    @property
    def tournaments(self) -> list[Tournament]:
        return [stored for _, stored in self.sources if isinstance(stored, Tournament)]

    @property
    def matches(self) -> list[Result]:
        return [match for _, stored in self.sources for match in matches_of(stored)]

    @property
    def title(self) -> str:
        return find_rules(self.game).title if self.game in list_games() else self.game

    def results_chart(self) -> Chart:
        bars = [(result.pairing, result.best_estimate) for result in self._distinct_results[:_MOST_BARS]]
        return charts.intervals(bars, "mean return", [0] if self.results[0].opponents else [])

    @property
    def axis(self) -> str:
        return "decisions" if budget_axis(self.settings) == "decisions" else "training steps"

    def gap_charts(self) -> list[Chart]:
        measured = [setting for setting in self.settings if setting.last("gap")]
        return (
            [charts.gap_curves(measured, budget_axis(self.settings)), charts.gap_curves(measured, "cpu_seconds")]
            if measured
            else []
        )

    def strength_chart(self) -> Chart:
        assert self.top is not None
        unit = "mean return" + (" against heuristic" if self.top.opponents else "")
        if any(run.victim for setting in self.settings for run in setting.curves):
            unit += ", unless labelled"
        shown = [setting for setting in self.settings if setting.shows_strength]
        return charts.strength_curves(shown, unit, (self.top.agent, self.top.best_estimate.mean))

    def head_to_head(self) -> Matrix:
        return head_to_head(self._distinct)

    def portraits(self) -> Iterator[Portrait]:
        erring = [result for result in self._distinct_results if result.regret and result.regret.worst]
        first = {result.agent: result for result in reversed(erring)}
        for result in [result for result in erring if first[result.agent] is result][:_MOST_PORTRAITS]:
            policy_map = result.regret and result.regret.policy_map
            chart = charts.policy_maps(policy_map, result.agent) if policy_map else None
            yield Portrait(result, chart, result.mistakes_table())

    @cached_property
    def _distinct(self) -> list[Result | Tournament]:
        return told_apart(self.sources)

    @property
    def _distinct_results(self) -> list[Result]:
        return [stored for stored in self._distinct if isinstance(stored, Result)]


def report(paths: Sequence[Path], *, games: int = 10_000, seed: int = 0, baselines: bool = False) -> Report:
    """Return the page for result files, run folders and folders of them. Runs' agents are evaluated first."""
    with needs_extra("report"):
        import jinja2
    chapters: dict[tuple[str, str], Chapter] = {}
    drawn: dict[str, Chart] = {}

    def chapter(game: str, options: Mapping[str, Any]) -> Chapter:
        with suppress(Refusal, TypeError):  # a known game may have gained an option since
            options = make_game(game, **options).options
        return chapters.setdefault((game, json.dumps(options, sort_keys=True)), Chapter(game, options))

    def file_name(chart: Chart, *words: str) -> str:
        name = "-".join([f"{len(drawn) + 1:02}", *re.findall(r"\w+", " ".join(words), re.ASCII)])[:80]
        drawn[name] = chart
        return name

    results, runs = _read(paths)
    for path, stored in results.items():
        if not isinstance(stored, Suite):
            first = matches_of(stored)[0]
            chapter(first.game, first.options).sources.append((as_name(str(path)), stored))
    suites = {as_name(str(path)): stored for path, stored in results.items() if isinstance(stored, Suite)}
    beside = _beside_baselines(suites, runs) if baselines else None
    are_few = sum(map(len, runs.values())) <= _FEW_RUNS
    for number, (game, curves) in enumerate(runs.items()):
        own = chapter(game.name, game.options)
        own.settings = settings_of(curves)
        if are_few or number < _MOST_GAMES:
            _play(own, game, _to_play(own.settings, are_few), games, seed)
        if baselines:  # they come early enough to be drawn
            shipped = baseline_settings(game)
            room = charts.MOST_CURVES - len(shipped)
            own.settings[room:room] = shipped

    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    template = environment.from_string(resources.files(__package__).joinpath("report.html").read_text("utf-8"))
    page = template.render(
        chapters=list(chapters.values()),
        suites=list(suites.values()),
        beside=beside,
        assignments=assignments,
        overview_table=overview_table,
        provenance_table=provenance_table,
        settings_table=settings_table,
        ratings_chart=lambda played: charts.intervals([(r.agent, r) for r in played.ratings], "rating"),
        suite_chart=_suite_chart,
        file_name=file_name,
        most_curves=charts.MOST_CURVES,
        version=VERSION,
    )
    return Report(page, drawn)


def _read(paths: Sequence[Path]) -> tuple[dict[Path, Stored], dict[Game, dict[StoredRun, list[Checkpoint]]]]:
    found: dict[str, tuple[Path, bool]] = {}  # each once, and whether it was named itself
    for given in paths:
        for path in runs_and_json_files(given) if given.is_dir() else [given]:
            found.setdefault(os.path.realpath(path), (path, path == given))
    folders = {path for path, _ in found.values() if is_run(path)}
    if len(folders) > MAX_RUNS:
        raise Refusal(f"A report takes up to {MAX_RUNS:,} runs, not {len(folders):,}.")
    results: dict[Path, Stored] = {}
    runs: dict[Game, dict[StoredRun, list[Checkpoint]]] = {}
    size = 0
    with reporting("reading the runs") as progress:
        for done, (path, is_named) in enumerate(found.values()):
            progress(done / len(found))
            if path not in folders:
                with suppress(*[NotAResult] * (not is_named)):
                    results[path] = load(path)
                    size += path.stat().st_size
            elif is_named or (path / PROGRESS_FILE).exists():
                run = read_run(path)
                runs.setdefault(run.game, {})[run] = run.curve()
            else:
                logger.warning(f"leaving out {as_name(str(path))}, which has no checkpoint yet.")
            if len(results) > MAX_RESULTS or size > MAX_TOTAL_BYTES:
                raise Refusal(f"A report takes up to {MAX_RESULTS} results, of {MAX_TOTAL_BYTES:,} bytes.")
    if not results and not runs:
        raise Refusal(f"There are no runs or result files in {', '.join(map(str, paths))}.")
    return results, {game: _each_seed_once(curves) for game, curves in runs.items()}


def _beside_baselines(suites: Mapping[str, Suite], games: Iterable[Game]) -> TextTable:
    own = {name: by_task(suite) for name, suite in suites.items() if suite.protocol == PROTOCOL}
    tasks = {*filter(None, map(task_of, games)), *(task for scores in own.values() for task in scores)}
    if not tasks & ALL_TASKS.keys():
        raise Refusal(f"There are baselines only for runs and suites of these tasks: {', '.join(ALL_TASKS)}.")
    table = baselines_table(list(tasks), own)
    hint = "" if own else " For a column of your own, also give the result of `kostky evaluate suite --out`."
    return table._replace(note=f"{table.note} After @ is the budget of decisions.{hint}")


def _each_seed_once(curves: Mapping[StoredRun, list[Checkpoint]]) -> dict[StoredRun, list[Checkpoint]]:
    """Of a run and its copies, keep the one that has come furthest."""
    kept: dict[object, StoredRun] = {}
    for run in sorted(curves, key=lambda run: -curves[run][-1].steps):
        if (first := kept.setdefault(run.identity, run)) is not run:
            logger.warning(f"leaving out {as_name(str(run.folder))}, which repeats {as_name(str(first.folder))}.")
    return {run: curve for run, curve in curves.items() if kept[run.identity] is run}


def _to_play(settings: Sequence[Setting], are_few: bool) -> list[Path]:
    """A run that measured its gap has said how good it is, so a few of those are enough to show how they play."""
    stored = [
        [run.folder for run in each.curves if stored_as(run.folder / LAST).exists() or loadable(run.folder)]
        for each in settings
    ]
    firsts = [folders[0] for folders in stored if folders][:_MOST_PLAYED]
    unmeasured = [folders for each, folders in zip(settings, stored, strict=True) if are_few and not each.last("gap")]
    return sorted({*firsts, *(folder for folders in unmeasured for folder in folders)})


def _play(chapter: Chapter, game: Game, folders: Sequence[Path], games: int, seed: int) -> None:
    expert, results = analysis_of(game).expert(), []
    chapter.top = evaluate(game, expert, games=games, seed=seed, regret=False, exact=False)
    for folder in folders:
        results.append(evaluate(game, folder, games=games, seed=seed, exact=False))
        if game.players > 1:
            results.append(evaluate(game, folder, expert, games=games, seed=seed, regret=False))
    chapter.sources += [("played here", result) for result in (*results, chapter.top)]


def _suite_chart(suite: Suite) -> Chart:
    rows = zip(suite.scores_table().rows, suite.scores[:_MOST_BARS], strict=False)
    bars = [(f"{task}: {agent}", score) for (task, agent, *_), score in rows]
    return charts.intervals(bars, "score", [0, 4 if isinstance(suite.scores[0], GapScore) else 1])
