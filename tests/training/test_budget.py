"""The key `decisions` gives a run's length in one unit for all algorithms."""

from unittest import mock

import pytest
from pydantic import BaseModel

import kostky
from kostky.evaluation.results.runs import read_run
from kostky.training.algorithms import ALGORITHMS, make_learner
from kostky.training.checkpoints import final_entry
from kostky.training.loading import load_config

GAME = kostky.make_game("jednicka", target=20)
BRIEF = {"decisions": 12_000, "checkpoints": 2, "strength_games": 2}
SMALL = {
    "maskable_ppo": {"envs": 16, "n_steps": 8},
    "dqn": {"envs": 64},
    "lookahead": {"envs": 32},
    "equilibrium": {"n_steps": 256, "batch_size": 16},
    "response_ppo": {"envs": 16, "n_steps": 8},
}


@pytest.mark.parametrize("algorithm", SMALL)
def test_a_run_stops_at_its_budget_and_resumes_to_the_same_end(algorithm, tmp_path):
    overrides = BRIEF | {"algorithm": algorithm} | SMALL[algorithm]
    whole = kostky.train(GAME, out=tmp_path / "whole", overrides=overrides)
    assert [each.decisions for each in whole.measurements] == pytest.approx([6200, 12_200], abs=200)
    assert final_entry(whole) and read_run(whole.folder).is_finished()

    half = kostky.train(GAME, out=tmp_path / "half", overrides=overrides, callback=lambda _: False)
    assert not final_entry(half) and not read_run(half.folder).is_finished()
    for _ in range(2):
        resumed = kostky.train(half.folder, resume=True)
        assert [each.decisions for each in resumed.measurements] == [each.decisions for each in whole.measurements]


def test_sb3s_schedules_span_the_budget():
    schedules = {"algorithm": "maskable_ppo", "learning_rate": 0.01, "ent_coef": 0.1, "final_ent_coef": 0}
    learner = make_learner(load_config(GAME, BRIEF | SMALL["maskable_ppo"] | schedules)[1])
    learner.learn(9000, lambda _: None)
    assert learner.steps < 6000
    assert (learner.model.lr_schedule(0), learner.model.ent_coef) == pytest.approx((0.0025, 0.025), rel=0.1)


def test_it_replaces_a_files_steps_but_is_refused_beside_them(tmp_path):
    (path := tmp_path / "config.yaml").write_text("game: jednicka\nppo: {steps: 5e6}")
    config = load_config(path, {"decisions": 1e6})[1]
    with pytest.raises(kostky.Refusal, match="steps would have no effect: decisions sets"):
        load_config(path, {"decisions": 1e6, "steps": 2e6})
    path.write_text(config.as_yaml())
    assert load_config(path)[1].resolved() == config.resolved() and config.settings.steps == 10**6
    path.write_text("game: jednicka\ndecisions: 1e6\nppo: {steps: 5e6}")
    with pytest.raises(kostky.Refusal, match="steps would have no effect"):
        load_config(path)


def test_a_users_algorithm_is_told_the_budget_unless_it_has_a_setting_of_that_name(tmp_path):
    class Own(BaseModel):
        decisions: int = 1

    def learn(job):
        told.append((job.steps, job.decisions, getattr(job.settings, "decisions", None)))
        job.checkpoint(1, "random")

    told = []
    with mock.patch.dict(ALGORITHMS):
        for name, settings in ("plain", None), ("own", Own):
            kostky.register_algorithm(name, learn, settings=settings)
            kostky.train(GAME, out=tmp_path / name, overrides=BRIEF | {"algorithm": name})
    assert told == [(12_000, 12_000, None), (10**6, None, 12_000)]
