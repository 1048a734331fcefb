"""Score the runs of configs/sweeps/baselines.yaml, ship the baselines, and write the table of docs/benchmark.md.

    python benchmarks/baselines.py runs/baselines [BASELINE ...]

Runs and their scores are kept in the sweep's folder, and only what is missing is trained or scored. Given baselines,
such as selfplay_ppo@1e6, it works on those alone. The table and the picture are made from all that ships.
"""

import argparse
import re
import shutil
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from kostky.envs.support.files import write_file
from kostky.evaluation import baselines as shipped
from kostky.evaluation.baselines import ALL_TASKS, THREE_PLAYERS, Scores, task_of
from kostky.evaluation.reporting.charts import draw_bands
from kostky.evaluation.reporting.curves import Setting, baseline_settings
from kostky.evaluation.results.runs import TRACKS, WITH_RULES, read_run
from kostky.evaluation.results.storage import as_csv, load, save
from kostky.evaluation.results.suite import GapScore
from kostky.evaluation.suite import TASKS, entries_of, scored, suite_of
from kostky.training.checkpoints import final_entry
from kostky.training.run import Run
from kostky.training.sweeps.sweep import Sweep
from kostky.training.train import carry_out

ROOT = Path(__file__).parents[1]
SWEEP = ROOT / "configs" / "sweeps" / "baselines.yaml"
PAGE, PICTURE = ROOT / "docs" / "benchmark.md", ROOT / "docs" / "images" / "baselines.png"
FIXED = ("heuristic", "pretrained")


def planned(folder: Path) -> dict[str, list[Run]]:
    """Return each baseline's runs. The algorithms that use the rules share out the tasks, and make one baseline."""
    runs: dict[str, list[Run]] = {}
    for _, _, run in sorted(Sweep(SWEEP, folder).trials, key=lambda trial: [*ALL_TASKS].index(task_of(trial.run.game))):
        algorithm, budget = run.config.algorithm, f"{run.config.decisions:.0e}".replace("e+0", "e")
        runs.setdefault(f"{WITH_RULES if TRACKS[algorithm] == WITH_RULES else algorithm}@{budget}", []).append(run)
    return runs


def score(task: str, agent: str | Path, file: Path) -> GapScore:
    if not file.exists():
        started = time.process_time()
        save(scored(entries_of({task: agent}, ALL_TASKS), ALL_TASKS), file)
        print(f"scored {agent} on {task} in {time.process_time() - started:.1f} CPU seconds", flush=True)
    return load(file).scores[0]


def ship_agent(name: str, folder: Path) -> None:
    ship(name, {task: [score(task, name, folder / ".scores" / f"{name}-{task}.json")] for task in ALL_TASKS})


def ship_runs(name: str, runs: list[Run]) -> None:
    scores, rows = {}, []
    for run in runs:
        if not final_entry(run):
            carry_out(run, resume=True, progress=True)
        task, config = task_of(run.game), run.config
        last = score(task, run.folder, run.folder / "score.json")
        scores.setdefault(task, []).append(last.model_copy(update={"agent": f"{config.algorithm}, seed {config.seed}"}))
        rows += [{"task": task, "algorithm": config.algorithm, "seed": config.seed} | row for row in curve(run, last)]
    ship(name, scores, config.decisions, TRACKS[config.algorithm])
    write_file(shipped.FOLDER / name / shipped.CURVES_FILE, as_csv(rows).replace("\r\n", "\n"))


def curve(run: Run, last: GapScore) -> Iterator[dict[str, Any]]:
    """The last gap is the suite's, which is from more games than a checkpoint's."""
    *earlier, final = read_run(run.folder).curve()
    for checkpoint in *earlier, final.model_copy(update={"gap": last.gap.mean, "gap_method": last.gap.method}):
        yield {column: float(f"{value:.5g}") if isinstance(value, float) else value for column, value in checkpoint}


def ship(name: str, scores: Scores, budget: int | None = None, track: str | None = None) -> None:
    shutil.rmtree(shipped.FOLDER / name, ignore_errors=True)
    for file, tasks in (shipped.SUITE_FILE, TASKS), (shipped.THREE_PLAYERS_FILE, THREE_PLAYERS):
        if own := [scores[task] for task in tasks if task in scores]:
            save(suite_of(own, budget, track), shipped.FOLDER / name / file)


def table() -> str:
    def line(task: str, *cells: str) -> list[str]:
        if task == "mean":
            return ["mean of protocol 2", "", *(cell and "**{}** ({})".format(*cell.split("\n")) for cell in cells)]
        return [f"`{task}`", f"{random[task][0].random_gap.mean:.3g}", *(cell.partition("\n")[0] for cell in cells)]

    random, (_, (_, *names), rows, _) = shipped.baseline_scores("heuristic"), shipped.baselines_table([*ALL_TASKS], {})
    lines = [["task", "`random`'s gap", *(f"`{name}`" for name in names)], ["---", *["--:"] * (len(names) + 1)]]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (*lines, *(line(*row) for row in rows)))


def draw() -> None:
    figure = Figure(figsize=(12, 11), layout="constrained")
    names = [name for name in shipped.baseline_names() if name not in FIXED]
    for number, (title, task) in enumerate(ALL_TASKS.items(), 1):
        found: Mapping[str, Setting] = {each.label.split()[0]: each for each in baseline_settings(task.game)}
        settings = [found.get(name, Setting(name, {}))._replace(label=name) for name in names]  # so the colours agree
        axes = figure.add_subplot(4, 3, number, title=title, ylabel="gap")
        lines = dict(draw_bands(axes, settings, "gap", "decisions"))
        axes.set(xscale="log", xlim=(1.5e5, 1.3e7))
        lines["heuristic"] = axes.axhline(shipped.baseline_scores("heuristic")[title][0].gap.mean, color="k", ls=":")
    figure.legend(lines.values(), lines, loc="center", bbox_to_anchor=(0.85, 0.13), frameon=False)
    figure.savefig(PICTURE, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="the sweep's")
    parser.add_argument("names", nargs="*", metavar="BASELINE")
    given = parser.parse_args()
    runs = planned(given.folder)
    if not {*given.names} <= {*FIXED, *runs}:
        parser.error(f"choose from {', '.join([*FIXED, *runs])}")
    for name in given.names or [*FIXED, *runs]:
        if name in FIXED:
            ship_agent(name, given.folder)
        else:
            ship_runs(name, runs[name])
    draw()
    page = PAGE.read_text("utf-8")
    write_file(PAGE, re.sub(r"(?s)(?<=<!-- baselines -->\n).*?(?=<!-- end)", lambda _: table(), page))
    print(f"{time.process_time() / 60:.1f} CPU minutes")


if __name__ == "__main__":
    main()
