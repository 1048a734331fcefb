import csv
import json
import sys
from unittest import mock

import numpy as np
import pytest
from pydantic import BaseModel, Field
from support import run_cli

import kostky
from kostky.training.algorithms import ALGORITHMS
from kostky.training.loading import load_config

GAME = kostky.make_game("jednicka", target=20)


class Inner(BaseModel):
    width: int = 2


class Settings(BaseModel):
    holds: tuple[int, ...] = (4, 8, 12)
    rate: float = Field(0.1, gt=0, alias="lambda")
    inner: Inner = Inner()
    crash_at: int | None = None


def hold_at(points):
    weights = np.zeros((len(GAME.observation_names), 2))
    weights[GAME.observation_names.index("turn_points"), 1] = 20
    return kostky.network_agent(GAME, [(weights, [0, 0.5 - points])], greedy=True)


def holding(job):
    for number, points in enumerate(job.settings.holds):
        if points == job.settings.crash_at and not (job.folder / "mended").exists():
            raise FileNotFoundError("my own file")
        job.checkpoint(100.0 * number, hold_at(points), hold=np.float32(points))


@pytest.fixture(autouse=True)
def registered():
    with mock.patch.dict(ALGORITHMS):
        kostky.register_algorithm("holding", holding, settings=Settings)
        yield


def train(out, algorithm="holding", **overrides):
    overrides = {"algorithm": algorithm, "gap": True, "strength_games": 20} | overrides
    return kostky.train(GAME, out=out, overrides=overrides, resume=True)


def log(folder):
    return list(csv.DictReader((folder / "progress.csv").read_text().splitlines()))


def test_each_checkpoint_is_measured_logged_and_kept(tmp_path):
    run = train(tmp_path, keep_checkpoints=True)
    expected = [kostky.gap(GAME, hold_at(points)) for points in (4, 8, 12)]
    assert run.gaps == expected == [kostky.gap(GAME, tmp_path / f"checkpoints/{n}.safetensors") for n in (0, 100, 200)]
    assert [(row["steps"], float(row["gap"]), row["hold"]) for row in log(tmp_path)] == [
        (steps, gap.mean, hold)
        for steps, gap, hold in zip(("0", "100", "200"), expected, ("4.0", "8.0", "12.0"), strict=True)
    ]
    assert kostky.gap(GAME, run.agent) == expected[-1]


def test_a_finished_run_is_not_called_again(tmp_path):
    first = train(tmp_path)
    kostky.register_algorithm("holding", lambda job: pytest.fail("called"), settings=Settings)
    again = kostky.train(tmp_path, resume=True)
    assert (again.measurements, again.gaps) == (first.measurements, first.gaps)


def test_an_agent_that_no_file_holds_is_measured_while_it_lives(tmp_path):
    def living(job):
        job.checkpoint(1, hold_at(4))
        job.checkpoint(2, lambda observations, masks: np.zeros(len(masks), int))

    kostky.register_algorithm("living", living)
    run = train(tmp_path, "living")
    assert kostky.gap(GAME, run.agent) == run.gaps[1] != run.gaps[0]
    assert not (tmp_path / "last.safetensors").exists()
    with pytest.raises(kostky.Refusal, match="only measured while it lived"):
        _ = train(tmp_path, "living").agent


def test_a_crash_shows_its_traceback_and_keeps_the_checkpoints(tmp_path):
    settings = [word for pair in ("target=20", "algorithm=holding", "crash_at=12") for word in ("--set", pair)]
    crashed = run_cli("train", "jednicka", *settings, "--out", tmp_path)
    assert crashed.code == 1 and 'raise FileNotFoundError("my own file")' in crashed.err
    assert len(log(tmp_path)) == 2 and (tmp_path / "last.safetensors").exists()
    (tmp_path / "mended").touch()
    assert json.loads(run_cli("train", "--resume", tmp_path, "--json").out)["steps"] == 200
    assert [row["steps"] for row in log(tmp_path)] == ["0", "100", "200"]


def test_a_function_that_resumes_by_itself_keeps_its_earlier_checkpoints(tmp_path):
    def in_two_sittings(job):
        is_second = (job.folder / "progress.csv").exists()
        job.checkpoint(2 if is_second else 1, "random")
        assert is_second

    kostky.register_algorithm("twice", in_two_sittings)
    with pytest.raises(AssertionError):
        train(tmp_path, "twice")
    assert [measurement.steps for measurement in train(tmp_path, "twice").measurements] == [1, 2]


def test_settings_are_read_like_ours():
    overrides = {"algorithm": "holding", "steps": "1e3", "holds": "5, 6", "holding.lambda": "3e-4", "inner.width": "7"}
    config = load_config(GAME, overrides)[1]
    assert isinstance(config.settings, Settings)
    assert config.resolved()["holding"] == {
        "steps": 1000, "holds": [5, 6], "rate": 3e-4, "inner": {"width": 7}, "crash_at": None
    }  # fmt: skip


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"hodls": [1]}, "Did you mean 'holds'"),
        ({"holding.hodls": [1]}, "Did you mean 'holds'"),
        ({"inner.widht": 1}, "Did you mean 'width'"),
        ({"rate": 0}, r"holding\.rate cannot be 0"),
        ({"rate": float("inf")}, "finite"),
        ({"crash_at": True}, "must be a number"),
    ],
)
def test_bad_settings_are_refused_before_any_work(tmp_path, overrides, cause):
    with pytest.raises(kostky.Refusal, match=cause):
        train(tmp_path / "run", **overrides)
    assert not any(tmp_path.iterdir())


def test_a_setting_without_a_default_is_asked_only_of_its_own_algorithm():
    class Strict(BaseModel):
        needed: int

    kostky.register_algorithm("strict", holding, settings=Strict)
    assert "strict" not in load_config(GAME)[1].resolved()
    with pytest.raises(kostky.Refusal, match=r"strict\.needed is missing"):
        load_config(GAME, {"algorithm": "strict"})


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda job: None, "ended without an agent"),
        (lambda job: [job.checkpoint(5, "random") for _ in range(2)], "must grow"),
        (lambda job: job.checkpoint(0.5, "random"), "whole number"),
        (lambda job: job.checkpoint(1, 3), "not an agent"),
        (lambda job: job.checkpoint(1, "random", gap=0), "cannot be called 'gap'"),
        (lambda job: job.checkpoint(1, "random", loss="low"), "must be a number"),
    ],
)
def test_a_bad_checkpoint_is_refused(tmp_path, function, cause):
    kostky.register_algorithm("bad", function)
    with pytest.raises(kostky.Refusal, match=cause):
        train(tmp_path, "bad")


@pytest.mark.parametrize(
    "arguments", [("PPO", holding), ("seed", holding), ("a.b", holding), ("mine", 3), ("mine", holding, dict)]
)
def test_a_bad_registration_is_refused(arguments):
    with pytest.raises(kostky.Refusal):
        kostky.register_algorithm(*arguments)


def test_it_needs_neither_torch_nor_tensorboard(tmp_path, monkeypatch):
    for library in ("torch", "tensorboard", "stable_baselines3", "sb3_contrib"):
        monkeypatch.setitem(sys.modules, library, None)
    assert len(train(tmp_path).gaps) == 3 and not (tmp_path / "tensorboard").exists()


def test_a_configs_agents_reach_the_job(tmp_path, monkeypatch):
    jobs = []
    kostky.register_algorithm("seeing", lambda job: (jobs.append(job), job.checkpoint(1, job.init)))
    (tmp_path / "study").mkdir()
    kostky.save_agent(hold_at(4), tmp_path / "study" / "4.safetensors")
    text = "game: jednicka\noptions: {target: 20}\nalgorithm: seeing\ninit: 4.safetensors\n"
    (tmp_path / "study" / "mine.yaml").write_text(text + "opponent: {optimal: 1, 4.safetensors: 3}\n")
    monkeypatch.chdir(tmp_path)
    run = kostky.train("study/mine.yaml", out="run")
    assert jobs[0].opponent.name == f"mixture(0.25 optimal, 0.75 {tmp_path / 'study' / '4.safetensors'})"
    assert kostky.gap(GAME, run.agent) == kostky.gap(GAME, hold_at(4))

    rival = hold_at(8)
    train(tmp_path / "live", "seeing", opponent=rival, init=run)
    assert jobs[1].opponent is rival
    with pytest.raises(kostky.Refusal, match=r"Give it to kostky\.train again"):
        kostky.train(tmp_path / "live", resume=True)
