import base64
import csv
import json
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import pytest
from support import run_cli

import kostky
from kostky.evaluation.results.storage import load

SAMPLES = [Path(__file__).parents[2] / "samples" / f"{kind}-v1.json" for kind in ("result", "tournament", "suite")]
NAME = "<b>=1+1"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.addresses, self.images = set(), [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]
        self.images += [value for name, value in attributes if name == "alt"]

    def handle_data(self, text):
        self.texts += [text.strip()] if text.strip() else []


def report(tmp_path, *arguments):
    output = run_cli("report", *arguments, "--out", tmp_path / "page.html")
    assert output.code == 0, output.err
    return Page((tmp_path / "page.html").read_text("utf-8"))


@pytest.fixture(scope="module")
def page_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    report(folder, *SAMPLES)
    return folder / "page.html"


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    for seed in (0, 1):
        overrides = {
            "algorithm": "selfplay_ppo",
            "steps": 1024,
            "envs": 16,
            "checkpoints": 2,
            "greedy": False,  # or it might play so short a race perfectly
        }
        kostky.train(kostky.make_game("jednicka", target=20), seed=seed, out=folder / f"s{seed}", overrides=overrides)
    (folder / "unstarted").mkdir()
    shutil.copy(folder / "s0" / "run.json", folder / "unstarted")
    (folder / "sweep.json").write_text('{"format": 1}')
    return folder


def test_the_page_shows_results_ratings_and_scores(page_file):
    page, result = Page(page_file.read_text("utf-8")), json.loads(SAMPLES[0].read_text("utf-8"))
    assert {"Results", "Ratings", "Head to head", "Worst mistakes", "Suite, protocol 1: 0 is random"} <= set(page.texts)
    assert {f"{result['mean']:.3f}", f"{result['regret']['worst'][0]['cost']:.3g}"} <= set(page.texts)
    assert "The agent's choices beside the optimal ones" in page.images


def test_the_page_is_self_contained_and_a_name_stays_text(page_file):
    page = Page(page_file.read_text("utf-8"))
    assert page.addresses and all(address.startswith(("data:", "#")) for address in page.addresses)
    assert NAME in page.texts and not page.tags & {"b", "script", "link"}


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_a_browser_shows_the_name_as_text(page_file, tmp_path):
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update --dump-dom" + " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *flags.split(), f"--user-data-dir={tmp_path}", page_file.as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    assert "<td>&lt;b&gt;=1+1</td>" in dom and "<b>" not in dom


def test_a_match_fills_both_sides_of_the_matrix(page_file):
    tints = re.findall(r"rgba\((\d+)[^>]*>(-?[\d.]+)<small>", page_file.read_text("utf-8").split("Head to head")[1])
    assert sorted(float(mean) for _, mean in tints) == sorted(-float(mean) for _, mean in tints)
    assert {(red, float(mean) > 0) for red, mean in tints} == {("0", True), ("213", False)}


def test_agents_that_share_a_name_each_get_a_row(tmp_path):
    means = []
    for agent in ("random", "heuristic"):
        arguments = ["--set", "target=20", "--games", 50, "--name", "mine", "--out", tmp_path / f"{agent}.json"]
        run_cli("evaluate", "jednicka", agent, *arguments)
        means.append(load(tmp_path / f"{agent}.json").best_estimate.as_text()[0])
    texts = report(tmp_path, tmp_path).texts
    matrix = texts[texts.index("Head to head") :]
    assert [matrix[matrix.index(f"mine ({tmp_path / agent}.json)") + 1] for agent in ("random", "heuristic")] == means


def test_gaps_are_drawn_with_bands_and_given_as_pdf_and_csv(tmp_path):
    gaps = {0.1: [("4", "0.5"), ("1", "0"), ("2", "inf")], 0.2: [("8", "7")]}  # by rate: two checkpoints a seed
    for rate, seeds in gaps.items():
        for seed, (first, second) in enumerate(seeds):
            (folder := tmp_path / "runs" / f"{rate}-{seed}").mkdir(parents=True)
            config = {"algorithm": "=mine", "seed": seed, "=mine": {"rate": rate, "same": 1}}
            record = {"format": 1, "game": "jednicka", "options": {"target": 20}, "config": config}
            (folder / "run.json").write_text(json.dumps(record))
            rows = f"10,0,{seed},{first}\n20,0,{seed + 3},{second}\n"
            (folder / "progress.csv").write_text("steps,strength,cpu_seconds,gap\n" + rows)
    page = report(tmp_path, tmp_path / "runs", "--games", 20, "--charts", tmp_path / "charts")
    assert {"Gap by training steps", "Gap by CPU time"} <= set(page.images)
    assert sum(address.startswith("data:application/pdf") for address in page.addresses) == len(page.images)
    drawn = b"".join(base64.b64decode(each.partition(",")[2]) for each in page.addresses if "image/svg" in each[:20])
    assert b"gap to perfect play" in drawn and b"mathdefault" not in drawn
    [by_time] = (tmp_path / "charts").glob("*gap-by-CPU-time.csv")
    assert by_time.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
    assert list(csv.reader(by_time.read_text().splitlines()))[:4] == [
        ["setting", "cpu_seconds", "median_gap", "lowest_gap", "highest_gap", "seeds"],
        ["'=mine rate=0.1", "1.0", "2.0", "1.0", "4.0", "3"],
        ["'=mine rate=0.1", "4.0", "0.5", "0.0", "inf", "3"],
        ["'=mine rate=0.2", "0.0", "8.0", "8.0", "8.0", "1"],
    ]


def test_odd_names_and_unbounded_intervals_are_drawn(tmp_path):
    arguments = ["--set", "players=1", "--set", "target=20", "--games", 5, "--name", r"_$\frac$ 骰"]
    assert run_cli("evaluate", "jednicka", "random", *arguments, "--out", tmp_path / "solo.json").code == 0
    page = report(tmp_path, tmp_path)
    assert r"_$\frac$ 骰" in page.texts and any(text.startswith("-inf to") for text in page.texts)
    assert "Head to head" not in page.texts


def test_a_folder_of_runs_is_played_and_its_curves_are_drawn(sweep, tmp_path):
    page = report(tmp_path, sweep, sweep / "s0", "--games", 200)
    result = kostky.evaluate(kostky.make_game("jednicka", target=20), sweep / "s1", "optimal", games=200)
    assert f"{result.exact.mean:.5f}" in page.texts
    assert page.images.count("Strength by decisions") == 1
    assert [text for text in page.texts if text.startswith("How ")] == [f"How {sweep / s} plays" for s in ("s0", "s1")]


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("progress.csv", "", "empty or damaged"),
        ("progress.csv", "steps,strength\n5,nan\n", "empty or damaged"),
        ("progress.csv", "steps,seconds,strength\n5,", "empty or damaged"),
        ("run.json", '{"game": ', "cut short"),
        ("run.json", '{"name": 1}', "another program's"),
        ("run.json", '{"format": 9, "game": "jednicka", "options": {}, "config": {}}', "format 9"),
    ],
)
def test_a_damaged_run_is_refused_and_the_old_page_stays(sweep, tmp_path, file, content, message):
    shutil.copytree(sweep / "s0", tmp_path / "run")
    (tmp_path / "run" / file).write_text(content)
    (tmp_path / "page.html").write_text("old")
    output = run_cli("report", tmp_path / "run", "--out", tmp_path / "page.html")
    assert output.code == 2 and file in output.err and message in output.err
    assert (tmp_path / "page.html").read_text() == "old"


def test_nothing_to_report_is_refused(tmp_path):
    assert "no runs or result files" in run_cli("report", tmp_path).err
    assert "No such file" in run_cli("report", tmp_path / "missing.json").err
    assert "must end in .html" in run_cli("report", SAMPLES[0], "--out", tmp_path / "result.json").err
