"""Configs, runs and sweeps that use names which have changed since 0.2. That release ran make_samples_0_2.py."""

import json
import shutil
from pathlib import Path
from unittest import mock

import pytest
from make_samples_0_2 import OWN, Widths, digest, sampling

import kostky
from kostky.training.algorithms import ALGORITHMS
from kostky.training.loading import load_config
from kostky.training.recipes import shipped_configs
from kostky.training.run import read_config
from kostky.training.sweeps.file import plan_sweep
from kostky.training.sweeps.sweep import Sweep
from kostky.training.sweeps.worker import work

SAMPLES = Path(__file__).parents[1] / "samples" / "release-0.2.0"
RECIPES = json.loads((SAMPLES / "recipes.json").read_text())
RETIRED = sorted(RECIPES.keys() - set(shipped_configs()))


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(SAMPLES, tmp_path / "stored")


def digest_of(name, algorithm=None, **keys):
    resolved = load_config(name, algorithm and {"algorithm": algorithm}, **keys)[1].resolved()
    for key in "normalize_advantage", "magnet", "barrier", "ramps":  # 0.2 had none of these
        if not resolved.get("selfplay_ppo", {}).get(key, True):
            del resolved["selfplay_ppo"][key]
    return digest(resolved)


@pytest.mark.parametrize("name", RECIPES)
def test_the_recipes_kept_for_old_sweeps_are_the_released_ones(name):
    digests = dict(RECIPES[name])
    assert digest_of(name, release="0.2") == digests[digests.pop("own")]
    assert {algorithm: digest_of(name, algorithm, release="0.2") for algorithm in digests} == digests


@pytest.mark.parametrize("name", sorted(RECIPES.keys() - set(RETIRED)))
def test_a_name_with_an_algorithm_gives_the_released_run(name):
    for algorithm in "maskable_ppo", "ppo", "a2c", "dqn":
        assert digest_of(name, algorithm) == RECIPES[name][algorithm]
    changes = {"algorithm": (own := RECIPES[name]["own"])}
    if name in ("machacek_three", "machacek_four"):  # the changelog's step
        changes |= {"opponent_share": 0.9, "lead_bonus": 20, "steps": 3e7}
    if name == "suda_nebo_licha":  # likewise
        changes["steps"] = 1e6
    assert digest(load_config(name, changes)[1].resolved()) == RECIPES[name][own]


@pytest.mark.parametrize("name", sorted(set(RETIRED) - {"jednicka_selfplay"}))
def test_a_retired_name_is_refused_with_the_way_to_the_same_run(name):
    with pytest.raises(kostky.Refusal, match="retired") as refusal:
        kostky.train(name)
    successor = str(refusal.value).partition("train ")[2].rstrip(".")
    assert digest_of(successor) == RECIPES[name][RECIPES[name]["own"]]


def test_a_file_of_format_1_keeps_the_released_defaults(tmp_path):
    text = "game: jednicka\nalgorithm: selfplay_ppo\nselfplay_ppo: {steps: 8e6, spread: 16}\ncheckpoints: 5\n"
    (tmp_path / "old.yaml").write_text(f"format: 1\n{text}")
    (tmp_path / "new.yaml").write_text(text)
    released = RECIPES["jednicka_selfplay"]["selfplay_ppo"]
    assert digest_of(tmp_path / "old.yaml") == digest_of("jednicka_selfplay") == released
    assert digest_of(tmp_path / "new.yaml") != released


@pytest.mark.parametrize("name", ["bare", "retired"])
def test_a_sweep_carries_on_as_it_began(name, stored, caplog):
    path, out = stored / "sweeps" / f"{name}.yaml", stored / "sweeps" / name
    [setting] = out.glob("*/*")
    finished = {file: file.read_bytes() for file in setting.glob("seed-0/*")}
    first_half = (setting / "seed-1" / "progress.csv").read_text().splitlines()[1]

    sweep = Sweep(path, out)
    assert list(sweep.finished) == [setting / "seed-0"] and "began with kostky 0.2" in caplog.text
    sweep.carry_out(lambda jobs: ((job, work(job)) for job in jobs), (), print)
    assert not sweep.errors and list(out.glob("*/*")) == [setting]
    assert finished == {file: file.read_bytes() for file in finished}
    assert (setting / "seed-1" / "progress.csv").read_text().splitlines()[1].startswith(first_half)
    assert read_config(setting / "seed-2").resolved() == read_config(setting / "seed-0").resolved() | {"seed": 2}
    assert len(Sweep(path, out).finished) == 3 and "match none" not in caplog.text


def test_settings_that_an_old_sweep_had_not_reached_keep_their_recipes_and_a_new_folder_gets_todays(stored):
    (path := stored / "sweeps" / "bare.yaml").write_text("games: [machacek, Severská bába, vrhcaby_turns]")
    for out, algorithms in ("bare", "maskable_ppo lookahead"), ("new", "equilibrium turn_values"):
        trials = plan_sweep(path, stored / "sweeps" / out)
        assert [trial.run.config.algorithm for trial in trials] == [*algorithms.split(), "turn_values"]


def test_a_sweep_of_0_1_keeps_a_recipe_that_0_2_tuned(stored):
    out = stored / "sweeps" / "bare"
    for record in out.glob("*/*/*/run.json"):
        record.write_text(record.read_text().replace('"kostky": "0.2.0"', '"kostky": "0.1.0"'))
    (path := stored / "plan.yaml").write_text("games: [veska]\nset: {algorithm: maskable_ppo}")
    assert plan_sweep(path, out)[0].run.config.settings.ent_coef == 0.3


def test_a_sweep_says_when_it_passes_stored_runs_over(stored, caplog):
    path = stored / "sweeps" / "bare.yaml"
    path.write_text(path.read_text().replace("2048", "4096"))
    assert not Sweep(path, path.with_suffix("")).finished
    assert "1 setting(s)" in caplog.text and "config-6d693df4" in caplog.text


@pytest.mark.parametrize("by_its_config", [False, True])
def test_a_run_against_expert_v1_carries_on_against_expert_and_says_so(by_its_config, stored, caplog):
    folder = stored / "against-expert-v1"
    given = {"config": folder.with_suffix(".yaml"), "out": folder} if by_its_config else {"config": folder}
    run = kostky.train(**given, resume=True)
    assert run.config.opponent == "expert" and "expert plays in its place" in caplog.text
    assert [measurement.steps for measurement in run.measurements] == [1024, 2048]


@pytest.mark.parametrize(
    ("opponent", "today"),
    [
        ("[random, expert_v1]", ["random", "expert"]),
        ("{expert: 1, expert_v1: 2, random: 1}", {"expert": 3, "random": 1}),
    ],
)
def test_expert_v1_is_replaced_in_mixtures_and_sweep_files(opponent, today, tmp_path):
    (config := tmp_path / "config.yaml").write_text(f"game: jednicka\nopponent: {opponent}")
    (sweep := tmp_path / "sweep.yaml").write_text(f"games: [jednicka]\nset: {{target: 10, opponent: {opponent}}}")
    assert load_config(config)[1].opponent == plan_sweep(sweep, tmp_path)[0].run.config.opponent == today


@pytest.mark.parametrize("by_its_command", [False, True])
def test_a_users_run_carries_on_though_its_record_has_idle_keys_and_misrecorded_settings(by_its_command, stored):
    folder = stored / "own"
    given = {"config": "jednicka", "out": folder, "overrides": OWN} if by_its_command else {"config": folder}
    with mock.patch.dict(ALGORITHMS):
        kostky.register_algorithm("sampling", sampling, settings=Widths)
        run = kostky.train(**given, resume=True)
        assert kostky.train(folder, resume=True).measurements == run.measurements
    first, second = run.measurements
    assert first.strength == second.strength and not run.agent.greedy  # it samples, as it was measured before
