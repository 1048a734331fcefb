"""What the native vectors offer beyond stepping, held to the libraries' own vectors of single environments."""

import copy
import dataclasses
import os
import pickle
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import DummyVecEnv

import kostky
from kostky.envs import catalog

ID = "kostky/Jednicka-v0"
EXAMPLES = Path(__file__).parents[3] / "examples"


def assert_same(one, other):
    assert data_equivalence(one, other, exact=True)


def test_call_and_its_siblings():
    native, sync = (gymnasium.make_vec(ID, 3, mode, render_mode="ansi") for mode in (None, "sync"))
    for envs in native, sync:
        envs.reset(seed=4), envs.step(np.zeros(3, int))
        envs.set_attr("label", ["a", "b", "c"])
    for name in "action_masks", "render":
        assert_same(native.call(name), sync.call(name))
    for name in "seat", "game", "np_random_seed", "render_mode", "observation_space", "action_space", "label":
        assert native.get_attr(name) == sync.get_attr(name)
    assert [state.key() for state in native.call("game_state")] == [state.key() for state in sync.call("game_state")]
    assert native.get_attr("spec")[2].id == ID
    with pytest.raises(AttributeError, match="no 'nonsense', only action_masks"):
        native.call("nonsense")
    with pytest.raises(ValueError, match="a list of 3"):
        native.set_attr("label", [1, 2])


@pytest.mark.parametrize("name", ["target", "opponent", "seat", "render_mode"])
def test_setting_what_would_change_no_play_is_refused(name):
    for envs in gymnasium.make_vec(ID, 2), kostky.sb3_env("jednicka"):
        with pytest.raises(AttributeError, match="fixed at its start"):
            envs.set_attr(name, 1)


def test_sb3s_attributes_and_methods_take_indices():
    native, dummy = kostky.sb3_env("jednicka", num_envs=3), DummyVecEnv([lambda: gymnasium.make(ID)] * 3)
    for envs in native, dummy:
        envs.seed(4), envs.reset(), envs.step(np.zeros(3, int))
        envs.set_attr("label", "b", 1)
    for indices in None, 1, [2, 0]:
        assert native.get_attr("seat", indices) == dummy.get_attr("seat", indices)
        assert_same(*(envs.env_method("action_masks", indices=indices) for envs in (native, dummy)))
    assert native.get_attr("label", 1) == dummy.get_attr("label", 1)


@pytest.mark.parametrize("inner", [None, "sync"])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_dict_mask_on_a_vector_equals_a_vector_of_dict_masks(inner, mode):
    arguments = {"vector_kwargs": {"autoreset_mode": mode}, "vectorization_mode": "sync", "max_steps": 9, "target": 8}
    inside = gymnasium.make_vec(ID, 3, wrappers=[lambda env: kostky.DictMask(env, style="rllib")], **arguments)
    bare = arguments if inner else {"autoreset_mode": mode, "max_steps": 9, "target": 8}
    outside = kostky.DictMask(gymnasium.make_vec(ID, 3, **bare), style="rllib")
    assert outside.observation_space == inside.observation_space
    assert_same(outside.reset(seed=0), inside.reset(seed=0))
    rng, episodes = np.random.default_rng(0), 0
    for _ in range(40):
        assert_same(outside.action_masks(), np.array(inside.call("action_masks")))
        actions = rng.integers(outside.action_masks().sum(1))
        result = outside.step(actions)
        assert_same(result, inside.step(actions))
        ended = result[2] | result[3]
        episodes += ended.sum()
        if mode is AutoresetMode.DISABLED and ended.any():
            assert_same(outside.reset(options={"reset_mask": ended}), inside.reset(options={"reset_mask": ended}))
    assert episodes >= 3
    assert copy.deepcopy(outside).get_attr("seat") == inside.get_attr("seat")


def test_dict_mask_on_an_sb3_vector_equals_a_vector_of_dict_masks():
    inside = DummyVecEnv([lambda: kostky.DictMask(gymnasium.make(ID, max_steps=5))] * 3)
    outside = kostky.DictMask(kostky.sb3_env("jednicka", num_envs=3, max_steps=5))
    assert outside.observation_space == inside.observation_space
    inside.seed(0), outside.seed(0)
    assert_same(outside.reset(), dict(inside.reset()))
    finals = []
    for _ in range(20):
        (seen, _, _, infos), (expected, _, _, their_infos) = (envs.step(np.zeros(3, int)) for envs in (outside, inside))
        assert_same(seen, dict(expected))
        for ours, theirs in zip(infos, their_infos, strict=True):
            assert_same(ours.get("terminal_observation"), theirs.get("terminal_observation"))
            finals += [ours["terminal_observation"]["action_mask"].tolist()] if ours["TimeLimit.truncated"] else []
    assert [1, 1] in finals


def test_dict_mask_passes_masks_on_and_refuses_pettingzoo():
    env = kostky.DictMask(gymnasium.wrappers.TimeLimit(gymnasium.make(ID, seat=0), 5))
    env.reset(seed=0)
    assert copy.deepcopy(env).action_masks().tolist() == [True, False]
    with pytest.raises(ValueError, match="hold the mask already"):
        kostky.DictMask(kostky.aec_env("jednicka"))


SPAWNING = """
import gymnasium
import two_dice_pig
arguments = "kostky/TwoDicePig-v0", 1, "async", {"context": "spawn"}
workers, here = gymnasium.make_vec(*arguments), gymnasium.make_vec(*arguments[:2], "sync")
workers.reset(seed=3), here.reset(seed=3)
assert [workers.step([0])[0].tolist() for _ in range(20)] == [here.step([0])[0].tolist() for _ in range(20)]
assert here.spec.to_json()
workers.close()
"""


def test_a_users_game_reaches_workers_that_never_imported_it():
    variables = os.environ | {"PYTHONPATH": str(EXAMPLES)}
    done = subprocess.run([sys.executable, "-c", SPAWNING], env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.filterwarnings("ignore:Overriding environment")
def test_a_game_that_no_import_registers_travels_with_its_spec(monkeypatch):
    def forget():
        monkeypatch.setattr(catalog, "_registered", {})
        gymnasium.registry.pop("kostky/Typed-v0", None)

    forget()
    kostky.register_game(dataclasses.replace(kostky.make_game("jednicka").rules, name="typed", title="Typed"))
    sent = pickle.dumps(gymnasium.spec("kostky/Typed-v0"))
    forget()
    assert gymnasium.make(pickle.loads(sent)).game.name == "typed"
    forget()
