"""A key that a user sets takes effect, or is refused."""

import json
from unittest import mock

import pytest
from pydantic import BaseModel

import kostky
from kostky.training.algorithms import ALGORITHMS
from kostky.training.loading import load_config
from kostky.training.migrations import say_once
from kostky.training.sweeps.file import plan_sweep

UNUSED = [
    ("jednicka", "selfplay_ppo", {"opponent": "random"}),
    ("jednicka", "selfplay_ppo", {"opponent": "heuristic"}),
    ("jednicka", "selfplay_ppo", {"self_play": {"latest": 0.5}}),
    ("jednicka", "selfplay_ppo", {"ppo": {"learning_rate": 0.5}}),
    ("jednicka", "lookahead", {"reward": "lead"}),
    ("jednicka", "lookahead", {"greedy": False}),
    ("jednicka", "lookahead", {"lookahead": {"lead_bonus": 1}, "options": {"players": 1}}),
    ("deset_tisic", "turn_values", {"self_play": {"snapshots": 0.5}}),
    ("jednicka", "equilibrium", {"opponent": "optimal"}),
    ("jednicka", "equilibrium", {"max_steps": 50}),
    ("jednicka", "dqn", {"greedy": False}),
    ("jednicka", "ppo", {"opponent": "random", "self_play": {"latest": 1}}),
    ("jednicka", "ppo", {"self_play": {"pool_size": 2}}),
    ("jednicka", "ppo", {"self_play": {"latest": 0.5}, "options": {"players": 1}}),
    ("jednicka", "ppo", {"gap_games": 50}),
    ("jednicka", "mine", {"reward": "lead"}),
]


@pytest.fixture(autouse=True)
def registered():
    class Mine(BaseModel):
        max_steps: int = 3

    say_once.cache_clear()
    with mock.patch.dict(ALGORITHMS):
        kostky.register_algorithm("mine", print, settings=Mine)
        yield


def file(folder, name="config", **keys):
    (path := folder / f"{name}.yaml").write_text(json.dumps(keys))
    return path


@pytest.mark.parametrize(("game", "algorithm", "keys"), UNUSED, ids=str)
def test_a_key_with_no_effect_is_refused_wherever_it_is_set(game, algorithm, keys, tmp_path):
    keys, cause = keys | {"algorithm": algorithm}, f"{next(iter(keys))}.* would have no effect"
    with pytest.raises(kostky.Refusal, match=cause):
        kostky.train(game, out=tmp_path / "run", overrides=keys)
    with pytest.raises(kostky.Refusal, match=cause):
        kostky.train(file(tmp_path, game=game, **keys), out=tmp_path / "run")
    for sweep in {"games": [game], "set": keys}, {"games": ["config.yaml"]}:
        with pytest.raises(kostky.Refusal, match=cause):
            plan_sweep(file(tmp_path, "plan", **sweep), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_files_of_format_1_still_open_and_name_such_a_key(tmp_path, caplog):
    keys = {"algorithm": "lookahead", "reward": "lead"}
    config = load_config(file(tmp_path, format=1, game="jednicka", **keys))[1]
    assert "lookahead passes over reward" in caplog.text
    (tmp_path / "whole.yaml").write_text(config.as_yaml())
    assert load_config(tmp_path / "whole.yaml")[1].resolved() == config.resolved()
    assert len(plan_sweep(file(tmp_path, "plan", format=1, games=["jednicka"], set=keys), tmp_path)) == 1
    assert "none of its runs uses is passed over" in caplog.text


def test_a_runs_own_config_is_strict_when_it_is_edited(tmp_path):
    text = load_config("jednicka")[1].as_yaml()
    (tmp_path / "edited.yaml").write_text(text.replace("reward: outcome", "reward: lead"))
    with pytest.raises(kostky.Refusal, match="reward would have no effect"):
        load_config(tmp_path / "edited.yaml")


def test_a_file_may_be_switched_to_an_algorithm_that_needs_less_of_it(tmp_path):
    path = file(tmp_path, game="jednicka", self_play={"latest": 0.5}, ppo={"envs": 8}, lookahead={"envs": 4})
    assert [load_config(path, changes)[1].settings.envs for changes in ({}, {"algorithm": "lookahead"})] == [8, 4]


def test_a_sweep_trains_once_what_a_key_makes_no_difference_to(tmp_path):
    vary = {"algorithm": ["lookahead", "ppo"], "opponent": ["random", "heuristic"]}
    trials = plan_sweep(file(tmp_path, "plan", games=["jednicka"], vary=vary), tmp_path)
    assert [trial.varied for trial in trials] == [
        {"algorithm": "lookahead"},
        {"algorithm": "ppo", "opponent": "random"},
        {"algorithm": "ppo", "opponent": "heuristic"},
    ]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"games": ["jednicka"], "search_seed": 3}, "needs samples"),
        ({"games": [{"game": "jednicka", "set": {"steps": 2e3}}], "set": {"steps": 3e3}}, "a steps of its own"),
        ({"games": ["config.yaml"]}, "List it under seeds"),
    ],
)
def test_a_sweeps_own_keys_count_too(keys, cause, tmp_path):
    file(tmp_path, game="jednicka", seed=5)
    with pytest.raises(kostky.Refusal, match=cause):
        plan_sweep(file(tmp_path, "plan", **keys), tmp_path)


def test_a_key_reaches_a_users_setting_of_the_same_name_and_an_empty_mapping_clears_one():
    assert load_config("jednicka", {"algorithm": "mine", "max_steps": 7})[1].settings.max_steps == 7
    assert load_config("machacek", {"train_on": {}})[1].settings.train_on == {}
