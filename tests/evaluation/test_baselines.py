"""The shipped baselines: that they are what the sweep and the docs say, and that users' results go beside them."""

import csv
import json
import re
from collections import Counter
from pathlib import Path
from statistics import fmean

import pytest
from support import run_cli

import kostky
from kostky.evaluation.baselines import ALL_TASKS, THREE_PLAYERS, baseline_curves, baseline_names, baseline_scores
from kostky.evaluation.results.runs import TRACKS
from kostky.evaluation.suite import TASKS
from kostky.training.sweeps.file import SweepFile
from kostky.training.yaml_file import read_yaml

ROOT = Path(__file__).parents[2]
LEARNED = [name for name in baseline_names() if "@" in name]


def test_the_table_in_the_docs_is_what_ships():
    page = (ROOT / "docs" / "benchmark.md").read_text("utf-8")
    table = page.partition("<!-- baselines -->\n")[2].partition("<!--")[0]
    header, _, *lines = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in table.splitlines())
    rows = {task: dict(zip(header[1:], cells, strict=True)) for task, *cells in lines}
    means = rows.pop("mean of protocol 2")
    assert (header[2:], list(rows)) == (baseline_names(), list(ALL_TASKS))
    for name, suite in kostky.baselines().items():
        cells = {task: f"{fmean(s.mean for s in seeds):.2f}" for task, seeds in baseline_scores(name).items()}
        assert {task: row[name] for task, row in rows.items() if row[name]} == cells
        assert means[name] == ("" if suite.missing else f"**{suite.mean:.2f}** ({suite.low:.2f} to {suite.high:.2f})")


@pytest.mark.parametrize("name", LEARNED)
def test_a_baseline_has_three_seeds_that_spent_its_budget(name):
    suite, budget = kostky.baselines()[name], float(name.partition("@")[2])
    assert suite.budget == budget and {score.task for score in suite.scores} <= TASKS.keys()
    for task, scores in baseline_scores(name).items():
        curves = baseline_curves(name, task)
        assert [(TRACKS[algorithm], seed) for algorithm, seed in curves] == [(suite.track, seed) for seed in range(3)]
        for score, curve in zip(scores, curves.values(), strict=True):
            assert budget <= score.decisions == curve[-1].decisions <= 1.05 * budget
            assert curve[-1].gap == pytest.approx(score.gap.mean, rel=1e-4)


def test_what_ships_has_as_many_tasks_as_in_the_sweep():
    sweep = SweepFile.model_validate(read_yaml(ROOT / "configs" / "sweeps" / "baselines.yaml", "sweep"))
    points = [part.set | point for part in sweep.parts() for point in sweep.points(part.vary)]
    curves = [(name, baseline_curves(name, task)) for name in LEARNED for task in baseline_scores(name)]
    shipped = Counter((next(iter(seeds))[0], float(name.partition("@")[2])) for name, seeds in curves)
    assert shipped == Counter((point["algorithm"], point["decisions"]) for point in points)


@pytest.mark.parametrize("agent", ["heuristic", "pretrained"])
def test_a_fixed_agent_still_has_its_shipped_score(agent):
    assert baseline_scores(agent).keys() == ALL_TASKS.keys()
    for score in kostky.suite({"jednadvacet": agent, "machacek_duel": agent}).scores:
        assert score.mean == pytest.approx(baseline_scores(agent)[score.task][0].mean, abs=0.005)


@pytest.fixture(scope="module")
def mine(tmp_path_factory):
    """Three seeds that have hardly learned, and their suite."""
    folder = tmp_path_factory.mktemp("mine")
    brief = {"decisions": 1000, "envs": 128, "checkpoints": 1, "strength_games": 2, "gap": True}
    for seed in range(3):
        kostky.train("jednadvacet", seed=seed, out=folder / "runs" / str(seed), overrides=brief)
    assert run_cli("evaluate", "suite", folder / "runs", "--out", folder / "mine.json").code == 0
    return folder


def test_a_baseline_is_compared_in_the_other_sides_tasks(mine):
    own = json.loads((mine / "mine.json").read_text())["mean"]
    theirs = fmean(score.mean for score in baseline_scores("maskable_ppo@1e6")["jednadvacet"])
    found = kostky.compare(mine / "mine.json", "maskable_ppo@1e6")
    assert found.difference == pytest.approx(own - theirs) and len(found.tasks) == 1
    assert "A is in the track rules, and B in the track model-free." in found.caveats
    swapped = json.loads(run_cli("compare", "maskable_ppo@1e6", mine / "runs", "--json").out)
    assert swapped["difference"] == pytest.approx(theirs - own)


def test_two_baselines_are_compared_in_the_protocols_tasks():
    found, suites = kostky.compare("rules@1e6", "maskable_ppo@1e6"), kostky.baselines()
    assert found.difference == pytest.approx(suites["rules@1e6"].mean - suites["maskable_ppo@1e6"].mean)
    assert found.p_value < 0.05


def test_a_fifth_of_a_digit_is_found_between_nearly_perfect_agents():
    """Their sampled gaps have intervals that reach far upwards, though they scatter by only 0.03 digits."""
    suite = kostky.baselines()["rules@1e6"]
    worse = [score.model_copy(update={"mean": score.mean - 0.2}) for score in suite.scores]
    found = kostky.compare("rules@1e6", suite.model_copy(update={"scores": worse}))
    assert 0.1 < found.low < 0.2 < found.high < 0.3


def test_runs_for_three_meet_their_baselines_by_the_games_name():
    assert all(name == repr(task.game) for name, task in THREE_PLAYERS.items())


def test_the_report_shows_scores_and_curves_beside_the_baselines(mine, tmp_path):
    written = "--out", tmp_path / "page.html", "--charts", tmp_path
    assert run_cli("report", mine / "runs", mine / "mine.json", "--baselines", "--games", 20, *written).code == 0
    table = (tmp_path / "page.html").read_text("utf-8").partition("Beside the baselines")[2].partition("</table>")[0]
    header, row = (re.findall(r"<t[hd][^>]*>([^<]*)", line) for line in table.split("<tr>")[1:])
    own = json.loads((mine / "mine.json").read_text())["mean"]
    assert header[2:] == baseline_names() and row[:3] == ["jednadvacet", f"{own:.2f}", "2.01"]

    points = list(csv.DictReader(next(tmp_path.glob("*gap-by-decisions.csv")).read_text("utf-8").splitlines()))
    last = {point["setting"]: float(point["highest_gap"]) for point in points}
    worst = max(score.gap.mean for score in baseline_scores("maskable_ppo@1e6")["jednadvacet"])
    assert last["maskable_ppo@1e6"] == pytest.approx(worst, rel=1e-4)
    assert {"lookahead", "rules@1e6 (lookahead)"} <= last.keys()
    assert "@" not in next(tmp_path.glob("*strength.csv")).read_text("utf-8")


def test_what_has_no_baseline_is_refused(tmp_path):
    brief = {"target": 10, "decisions": 1000, "envs": 128, "checkpoints": 1, "strength_games": 2}
    kostky.train("jednicka", out=tmp_path / "run", overrides=brief)
    with pytest.raises(kostky.Refusal, match=r"rules@1e6 has no runs in jednicka\(target=10\)"):
        kostky.compare(tmp_path / "run", "rules@1e6")
    with pytest.raises(kostky.Refusal, match=r"no runs at rules@1e5\. The baselines are .*rules@1e6"):
        kostky.compare("heuristic", "rules@1e5")
    refused = run_cli("report", tmp_path / "run", "--baselines", "--out", tmp_path / "page.html")
    assert refused.code and "baselines only for" in refused.err
