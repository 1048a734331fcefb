"""Runs of a user's algorithm: crashes, restarts, callbacks, what they cost, and agents that only the user can load."""

import csv
import json
import shutil
import time
from contextlib import suppress
from pathlib import Path
from unittest import mock

import numba
import numpy as np
import pytest
from support import run_cli

import kostky
from kostky.agents.run_loaders import LOADERS
from kostky.envs.support import files, host
from kostky.evaluation import suite as protocol
from kostky.evaluation.reporting.curves import settings_of
from kostky.evaluation.reporting.report import _read, _to_play
from kostky.training import checkpoints, recorder
from kostky.training.algorithms import ALGORITHMS
from kostky.training.history import Entry
from kostky.training.migrations import say_once
from kostky.training.sweeps.sweep import Sweep
from kostky.training.sweeps.worker import work

GAME = kostky.make_game("jednicka", target=20)


class Crash(Exception):
    pass


@pytest.fixture(autouse=True)
def registries(monkeypatch):
    monkeypatch.setattr(protocol, "TASKS", {"jednicka": protocol.Task("jednicka", {"target": 20})})
    with mock.patch.dict(ALGORITHMS), mock.patch.dict(LOADERS):
        yield


def hold_at(points, greedy=True):
    """Up to 20, the more points it holds at, the stronger it is."""
    return kostky.network_agent(GAME, [(np.array([[0, 20], [0, 0], [0, 0]]), [0, 0.5 - points])], greedy=greedy)


def points_of(agent):
    views = [[points / 20, 0, 0] for points in range(21)]
    return kostky.make_agent(agent, GAME).probabilities(views, np.ones((21, 2), bool))[:, 1].argmax()


def train(folder, function, *, seed=0, callback=None, registered=None, **overrides):
    kostky.register_algorithm("mine", function, **registered or {})
    overrides = {"algorithm": "mine", "strength_games": 500} | overrides
    return kostky.train(GAME, seed=seed, out=folder, overrides=overrides, resume=True, callback=callback)


def sitting(folder, holds, crashes=False, **keys):
    """Report an agent at each of these steps."""

    def function(job):
        for steps, points in holds.items():
            job.checkpoint(steps, hold_at(points))
        if crashes:
            raise Crash

    with suppress(Crash):
        return train(folder, function, **keys)


def logged(folder, column="steps"):
    return [row[column] for row in csv.DictReader((folder / "progress.csv").read_text().splitlines())]


@pytest.mark.parametrize("greedy", [None, True, False])
def test_an_agent_plays_as_the_config_says_and_else_as_it_is(greedy, tmp_path):
    given = hold_at(3, greedy=greedy is False)
    run = train(tmp_path, lambda job: job.checkpoint(1, given), gap=True, greedy=greedy)
    assert run.gaps == [kostky.gap(GAME, hold_at(3, greedy=bool(greedy)))] == [kostky.gap(GAME, tmp_path)]
    assert json.loads((tmp_path / "run.json").read_text())["config"]["greedy"] is greedy


def test_starting_over_loses_no_agent(tmp_path):
    sitting(tmp_path, {1: 4, 2: 18, 3: 9}, crashes=True, keep_checkpoints=True)
    sitting(tmp_path, {1: 2}, crashes=True, keep_checkpoints=True)
    assert points_of(tmp_path / "checkpoints/3.safetensors") == 9
    sitting(tmp_path, {2: 3}, keep_checkpoints=True)
    assert {path.stem: points_of(path) for path in tmp_path.glob("checkpoints/*")} == {"1": 2, "2": 3}
    replaced = {path.stem: points_of(path) for path in tmp_path.glob("replaced/1/**/*.safetensors")}
    assert replaced == {"1": 4, "2": 18, "3": 9, "best": 18, "last": 9}
    assert (logged(tmp_path), logged(tmp_path / "replaced/1")) == (["1", "2"], ["1", "2", "3"])


@pytest.mark.parametrize("keep", [False, True])
def test_the_best_agent_goes_back_with_the_run(keep, tmp_path):
    sitting(tmp_path, {1: 8, 2: 4, 3: 18}, crashes=True, keep_checkpoints=keep)
    run = sitting(tmp_path, {3: 2}, keep_checkpoints=keep)
    assert points_of(tmp_path / "best.safetensors") == 8 and not (tmp_path / ".bests").exists()
    assert kostky.train(tmp_path, resume=True).measurements == run.measurements


def test_a_function_with_nothing_left_to_do_finishes_the_run(tmp_path):
    sitting(tmp_path, {1: 4, 2: 8}, crashes=True)
    with mock.patch.object(checkpoints, "save_state", side_effect=Crash):  # killed while it writes the third
        sitting(tmp_path, {3: 18})
    run = sitting(tmp_path, {})
    assert [each.steps for each in run.measurements] == [1, 2, 3] and points_of(run.agent) == 18


def test_a_checkpoint_writes_as_much_late_as_early(tmp_path, monkeypatch):
    written, write_bytes = [], Path.write_bytes
    monkeypatch.setattr(Path, "write_bytes", lambda path, data: written.append(len(data)) or write_bytes(path, data))
    monkeypatch.setattr(Entry, "row", mock.create_autospec(Entry.row, side_effect=Entry.row))
    run = train(tmp_path, lambda job: [job.checkpoint(n, "random", loss=n / 7) for n in range(40)], strength_games=2)
    assert abs(written[-2] - written[5]) <= 8 and Entry.row.call_count <= 41
    assert kostky.train(tmp_path, resume=True).history == run.history and len(logged(tmp_path, "loss")) == 40


def test_a_run_at_the_limits_of_checkpoints_and_figures_can_be_read(tmp_path):
    run = sitting(tmp_path, {0: 4})
    figures = {f"{number:_>64}": -1 / 3e100 for number in range(32)}
    run.history += [Entry(run.measurements[0]._replace(steps=steps), None, figures) for steps in range(1, 10_000)]
    checkpoints.save_state(run, {})
    assert sitting(tmp_path, {9999: 8}).history[:-1] == run.history[:-1]


def test_cpu_seconds_leave_out_compiling_and_measuring(tmp_path, monkeypatch):
    now = [0]

    def spend(seconds):
        now[0] += seconds

    def function(job):
        for steps in 1, 2:
            spend(3)
            with numba.core.compiler_lock.global_compiler_lock:  # which numba holds to compile
                spend(14)
            job.checkpoint(steps, "random")

    monkeypatch.setattr(time, "process_time", lambda: now[0])
    monkeypatch.setattr(recorder, "_strength", lambda *both, play=recorder._strength: spend(5) or play(*both))
    assert [each.cpu_seconds for each in train(tmp_path, function).measurements] == [3, 6]


def test_a_reader_that_locks_a_file_as_on_windows_ends_no_run(tmp_path, monkeypatch):
    refusals, replace = {"last.safetensors": 5, "progress.csv": 4}, Path.replace

    def replace_unless_open(scratch, path):
        if refusals.get(path.name):
            refusals[path.name] -= 1
            raise PermissionError(13, "Access is denied")
        return replace(scratch, path)

    monkeypatch.setattr(Path, "replace", replace_unless_open)
    monkeypatch.setattr(files.time, "sleep", lambda _: None)
    assert points_of(sitting(tmp_path, {1: 4, 2: 8, 3: 9})) == 9
    assert logged(tmp_path) == ["1", "2", "3"] and not any(refusals.values())


def test_hints_are_quoted_for_the_systems_shell(monkeypatch):
    words = "kostky", r"runs\my run", r"runs\pig"
    monkeypatch.setattr(host, "sys", mock.Mock(platform="win32"))
    assert host.command_line(*words) == r'kostky "runs\my run" runs\pig'
    monkeypatch.setattr(host, "sys", mock.Mock(platform="linux"))
    assert host.command_line(*words) == r"kostky 'runs\my run' 'runs\pig'"


@pytest.mark.parametrize("name", ["run.json", "progress.csv", "../run/Run.json"])
def test_no_result_replaces_a_runs_own_file(name, tmp_path):
    folder = sitting(tmp_path / "run", {1: 4}).folder
    command = "evaluate", "jednicka", folder, "--set", "target=20", "--games", 2, "--out"
    assert "a run's own files" in run_cli(*command, folder / name).err
    assert run_cli(*command, folder / "score.json").code == 0 and logged(folder) == ["1"]


def test_a_crashed_run_and_a_copy_are_no_further_seeds(tmp_path):
    good = [sitting(tmp_path / f"seed-{seed}", {1: 4, 2: 18}, seed=seed).folder for seed in (0, 1)]
    copy = shutil.copytree(good[0], tmp_path / "copy")
    given = [*good, str(good[0]), copy, good[1] / "last.safetensors"]
    assert [score.agent for score in kostky.suite({"jednicka": given}).scores] == list(map(str, good))
    with pytest.raises(kostky.Refusal, match="agents of one run"):
        kostky.suite({"jednicka": [good[0], good[0] / "best.safetensors"]})

    sitting(tmp_path / "seed-2", {1: 4, 10**6: 4}, crashes=True, seed=2)
    assert "seed-2 has not finished" in run_cli("evaluate", "suite", tmp_path).err
    settings = settings_of(_read([tmp_path, good[1]])[1][GAME])
    assert [(each.label, len(each.curves)) for each in settings] == [("mine", 2), ("mine (unfinished)", 1)]


def test_a_callback_sees_each_checkpoint_and_can_stop_the_run(tmp_path):
    seen = []

    def callback(run):
        seen.append((run.measurements[-1].steps, points_of(run.agent)))
        return np.int64(len(seen)) < 2

    def careless(job):
        for steps in 1, 2, 3:
            with suppress(Exception):
                job.checkpoint(steps, hold_at(4 * steps))

    train(tmp_path / "own", careless, callback=callback)
    assert seen == [(1, 4), (2, 8)] and len(train(tmp_path / "own", careless).measurements) == 3

    brief = {"steps": 2048, "envs": 16, "checkpoints": 2, "strength_games": 2}
    stopped = kostky.train(GAME, out=tmp_path / "ours", overrides=brief, callback=lambda run: False)
    with pytest.raises(kostky.Refusal, match="has not finished"):
        kostky.suite({"jednicka": stopped})
    assert [each.decisions for each in kostky.train(stopped.folder, resume=True).measurements] == [1024, 2048]


def table_agent(points):
    return lambda observations, masks: (GAME.features(observations)["turn_points"] >= points).astype(int)


def tabular(job):
    for steps in 1, 2:
        (job.folder / "last.safetensors").write_text(str(8 * steps))  # its own file, whatever the name
        job.checkpoint(steps, table_agent(8 * steps), decisions=600_000 * steps)


def test_a_folder_stands_for_the_agent_that_load_gives(tmp_path, caplog):
    registered = {"load": lambda folder, game: table_agent(int((folder / "last.safetensors").read_text()))}
    train(tmp_path, tabular, registered=registered | {"track": "model-free"})
    wanted = kostky.gap(GAME, table_agent(16))
    assert kostky.gap(GAME, tmp_path) == kostky.gap(GAME, kostky.train(tmp_path, resume=True).agent) == wanted
    scored = kostky.suite({"jednicka": tmp_path})
    assert (scored.scores[0].gap, scored.scores[0].agent, scored.track) == (wanted, str(tmp_path), "model-free")
    assert _to_play(settings_of(_read([tmp_path])[1][GAME]), are_few=True) == [tmp_path]
    with pytest.raises(kostky.Refusal, match="was made for"):
        kostky.gap("jednicka", tmp_path)
    assert "no file can hold" not in caplog.text


def test_a_run_and_a_sweep_say_at_once_that_they_keep_no_agent(tmp_path, caplog):
    said = []
    say_once.cache_clear()
    train(tmp_path / "run", tabular, callback=lambda run: said.append(caplog.text.count("no file can hold")))
    assert said == [1, 1]
    (tmp_path / "plan.yaml").write_text("games: [jednicka]\nset: {algorithm: mine, target: 20, strength_games: 2}")

    def elsewhere(jobs):
        for job in jobs:
            error = work(job)
            caplog.clear()
            yield job, error

    Sweep(tmp_path / "plan.yaml", tmp_path / "sweep").carry_out(elsewhere, (), print)
    assert "mine gave an agent that no file can hold" in caplog.text


def test_the_suite_names_its_budget_and_track_and_who_overspent(tmp_path):
    def spending(decisions):
        def function(job):
            job.checkpoint(5, hold_at(8), decisions=decisions)

        return train(tmp_path / str(decisions), function, seed=decisions, registered={"track": "rules"})

    within, over = spending(1_016_000), spending(2_000_000)
    assert [kostky.suite({"jednicka": run}).budget for run in (within, over, "heuristic")] == [10**6, 10**7, None]
    scored = kostky.suite({"jednicka": [within, over]}, budget=1e6)
    assert (scored.track, [score.decisions for score in scored.overspent]) == ("rules", [2_000_000])
    shown = run_cli("evaluate", "suite", tmp_path, "--budget", "1e6").out
    assert "Budget: at most 1,000,000 decisions. Track: rules." in shown and f"Over the budget: {over.folder}" in shown
    for keys, cause in ({"track": "model-free"}, "learned with the rules"), ({"budget": 5}, "1e6 or 1e7"):
        with pytest.raises(kostky.Refusal, match=cause):
            kostky.suite({"jednicka": within}, **keys)
