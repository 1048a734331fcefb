"""The benchmark's baselines, as they ship: each seed's scores and learning curves. `make baselines` writes them."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean

from ..envs.game import Game
from .results.runs import WITH_RULES, Checkpoint
from .results.storage import load
from .results.suite import GapScore, Suite
from .results.tables import TextTable
from .suite import TASKS, Task, mean_digits

FOLDER = Path(__file__).with_name("baseline_data")  # with a folder for each baseline
SUITE_FILE, THREE_PLAYERS_FILE, CURVES_FILE = "suite.json", "three_players.json", "curves.csv"

THREE_PLAYERS = {  # tasks outside protocol 2, named as `compare` names any other game
    "machacek(players=3, target=3)": Task("machacek", {"players": 3, "target": 3}),
    "jednicka(players=3)": Task("jednicka", {"players": 3}),
}
ALL_TASKS = TASKS | THREE_PLAYERS

Scores = dict[str, list[GapScore]]  # by task, one for each seed


def baselines() -> dict[str, Suite]:
    """Return the benchmark's baselines, which ship with the package.

    Returns:
        A `Suite` for each name. A name such as `"selfplay_ppo@1e6"` gives the algorithm and its budget of decisions,
        and `compare` takes it as either side.
    """
    return {name: _suite(FOLDER / name / SUITE_FILE) for name in baseline_names()}


def baseline_names() -> list[str]:
    """Return the fixed agents, then the model-free track, then the one with the rules."""
    names = [path.parent.name for path in FOLDER.glob(f"*/{SUITE_FILE}")]
    return sorted(names, key=lambda name: ("@" in name, name.startswith(WITH_RULES), name))


def baseline_suite(name: str, tasks: Iterable[str]) -> Suite:
    """Return a baseline with the scores of those of these tasks that it has. Its mean remains the protocol's."""
    scores = baseline_scores(name)
    kept = [score for task in tasks for score in scores.get(task, ())]
    return _suite(FOLDER / name / SUITE_FILE).model_copy(update={"scores": kept})


def baseline_scores(name: str) -> Scores:
    suites = map(_suite, sorted((FOLDER / name).glob("*.json")))
    return {task: seeds for suite in suites for task, seeds in by_task(suite).items()}


def baseline_curves(name: str, task: str) -> dict[tuple[str, int], list[Checkpoint]]:
    """Return a baseline's curves in one task, by algorithm and seed. A fixed agent has none."""
    path, curves = FOLDER / name / CURVES_FILE, dict[tuple[str, int], list[Checkpoint]]()
    for row in csv.DictReader(path.read_text("utf-8").splitlines() if path.exists() else ()):
        if row["task"] == task:
            checkpoint = Checkpoint.model_validate({column: cell for column, cell in row.items() if cell})
            curves.setdefault((row["algorithm"], int(row["seed"])), []).append(checkpoint)
    return curves


def task_of(game: Game) -> str | None:
    return next((name for name, task in ALL_TASKS.items() if task.name == game.name and task.game == game), None)


def by_task(suite: Suite) -> Scores:
    """Return the scores of a suite of protocol 2."""
    scores: Scores = {}
    for score in suite.scores:
        assert isinstance(score, GapScore)
        scores.setdefault(score.task, []).append(score)
    return scores


def baselines_table(tasks: Sequence[str], others: Mapping[str, Scores]) -> TextTable:
    """Return a row for each task, and a column for each of `others` and each baseline."""
    columns = [*others.items(), *((name, baseline_scores(name)) for name in baseline_names())]
    counted = [task for task in TASKS if task in tasks]

    def row(task: str) -> list[str]:
        return [task, *(_over_seeds(scores.get(task, [])) for _, scores in columns)]

    def mean(scores: Scores) -> str:
        if not scores.keys() >= {*counted}:
            return ""
        whole = mean_digits([scores[task] for task in counted])
        return f"{whole.mean:.2f}\n{whole.low:.2f} to {whole.high:.2f}"

    means = [["mean", *(mean(scores) for _, scores in columns)]] if len(counted) > 1 else []
    rows = [*map(row, counted), *means, *(row(task) for task in THREE_PLAYERS if task in tasks)]
    note = "Digits of perfection, from 0 to 4: the mean over seeds, and the lowest to the highest."
    note += " The mean over the tasks above it has its 95% interval." * bool(means)
    return TextTable("Beside the baselines", ["task", *(name for name, _ in columns)], rows, note)


def _over_seeds(scores: Sequence[GapScore]) -> str:
    digits = [score.mean for score in scores]
    ends = f"\n{min(digits):.2f} to {max(digits):.2f}" if len(digits) > 1 else ""
    return f"{fmean(digits):.2f}{ends}" if digits else ""


def _suite(path: Path) -> Suite:
    suite = load(path)
    assert isinstance(suite, Suite)
    return suite
