"""The same seed and actions give the same game in every adapter."""

import copy
import pickle
from itertools import permutations

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import DummyVecEnv
from variants import GAMES, environment_id, every_game, pick

import kostky


def careless_actions(masks, rng):
    """Mostly legal actions."""
    return np.array([pick(mask, rng) if rng.random() < 0.95 else rng.integers(len(mask)) for mask in masks])


def uniform(observations, masks):
    return masks / masks.sum(1, keepdims=True)


def assert_same(one, other):
    assert data_equivalence(one, other, exact=True)


@every_game
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    "settings",
    [{"max_steps": 25}, {"players": 3, "opponent": [uniform, "heuristic"], "reward": "lead", "max_episode_steps": 7}],
    ids=["compiled", "python"],
)
def test_the_native_vector_equals_sync_vector_env(name, mode, settings):
    native = gymnasium.make_vec(environment_id(name), 3, autoreset_mode=mode, **settings)
    sync = gymnasium.make_vec(environment_id(name), 3, "sync", {"autoreset_mode": mode}, **settings)
    assert not isinstance(native, gymnasium.vector.SyncVectorEnv)
    assert (native.observation_space, native.action_space) == (sync.observation_space, sync.action_space)
    rng, episodes = np.random.default_rng(0), 0
    assert_same(native.reset(seed=5), sync.reset(seed=5))
    for _ in range(40):
        assert_same(native.action_masks(), np.array(sync.call("action_masks")))
        actions = careless_actions(native.action_masks(), rng)
        result = native.step(actions)
        assert_same(result, sync.step(actions))
        ended = result[2] | result[3]
        episodes += ended.sum()
        if mode is AutoresetMode.DISABLED and ended.any():
            assert_same(native.reset(options={"reset_mask": ended}), sync.reset(options={"reset_mask": ended}))
    assert episodes >= 3


@every_game
def test_the_native_sb3_env_equals_dummy_vec_env(name):
    native = kostky.sb3_env(name, num_envs=3, max_steps=25)
    dummy = DummyVecEnv([lambda: gymnasium.make(environment_id(name), max_steps=25)] * 3)
    rng, episodes = np.random.default_rng(0), 0
    assert native.seed(7) == dummy.seed(7)
    assert_same(native.reset(), dummy.reset())
    for _ in range(60):
        masks = native.env_method("action_masks")
        assert_same(masks, dummy.env_method("action_masks"))
        actions = careless_actions(masks, rng)
        expected = dummy.step(actions)
        for info in expected[3]:
            del info["action_mask"]
        assert_same(native.step(actions), expected)
        episodes += expected[2].sum()
    assert episodes >= 3
    assert_same(native.reset(), dummy.reset())  # the seed is used once


class Recorder:
    def __init__(self):
        self.moves = []

    def act(self, state, rng):
        self.moves.append((state.seat, state.observation(), pick(state.action_mask(), rng)))
        return self.moves[-1][2]


@every_game
def test_gymnasium_and_pettingzoo_deal_the_same_game(name):
    recorder, rng, over = Recorder(), np.random.default_rng(0), False
    single = gymnasium.make(environment_id(name), opponent=recorder, players=3, max_steps=150)
    aec, parallel = kostky.aec_env(name, players=3), kostky.parallel_env(name, players=3)
    single.reset(seed=11), aec.reset(seed=11)
    seen, _ = parallel.reset(seed=11)
    while not over:
        over = any(single.step(recorder.act(single.unwrapped.game_state, rng))[2:4])
    for seat, observation, action in recorder.moves:
        agent = f"player_{seat}"
        assert aec.agent_selection == agent
        assert_same(aec.last()[0]["observation"], observation)
        assert_same(seen[agent], aec.observe(agent))
        aec.step(action)
        seen, *_ = parallel.step(dict.fromkeys(parallel.agents, 0) | {agent: action})
    assert aec.game_state.key() == parallel.game_state.key() == single.unwrapped.game_state.key()


@pytest.mark.parametrize(
    ("name", "agent"),
    [(name, "random") for name in GAMES]
    + [(name, "heuristic") for name in GAMES if kostky.make_game(name).rules.heuristic_draws == 1],
)
def test_a_compiled_opponent_plays_as_it_does_from_python(name, agent):
    from_python = kostky.make_agent(agent, name).probabilities
    one, other = (gymnasium.make_vec(environment_id(name), 16, opponent=spec) for spec in (agent, from_python))
    assert_same(one.reset(seed=0), other.reset(seed=0))
    for _ in range(60):
        actions = one.sample_actions()
        assert_same(one.step(actions), other.step(actions))


def test_a_compiled_heuristic_that_draws_lots_keeps_to_its_probabilities():
    game = kostky.make_game("machacek", target=1)
    result = kostky.evaluate(game, "heuristic", "random", games=200_000, luck=False, regret=False, exact=False)
    first, second = (kostky.exact_returns(game, seats) for seats in permutations(["heuristic", "random"]))
    assert result.mean == pytest.approx((first[0] + second[1]) / 2, abs=0.008)


@every_game
def test_a_batch_shows_what_its_states_do(name):
    batch = kostky.make_batch(name, size=4, seed=0, players=3, max_steps=30)
    step = batch.reset()
    for _ in range(70):
        for row in range(4):
            state = batch.state(row)
            assert step.seats[row] == state.seat
            assert_same((step.observations[row], step.masks[row]), (state.observation(), state.action_mask()))
        step = batch.step(batch.sample_actions())
        ended = np.count_nonzero(step.terminated | step.truncated)
        assert step.final_observations.shape == (ended, 3, len(batch.game.observation_names))


def _stepper(kind, name):
    """Return an environment after reset, and a function that steps such an environment and returns its outputs."""
    if kind == "single":
        env = gymnasium.make(environment_id(name), max_steps=20)
        env.reset(seed=0)

        def step(env):
            result = env.step(env.unwrapped.action_masks().argmax())
            return (result, env.reset()) if result[2] or result[3] else result

        return env, step
    if kind == "vector":
        env = gymnasium.make_vec(environment_id(name), 3, autoreset_mode="SameStep", max_steps=5)
        env.reset(seed=0)
        return env, lambda env: env.step(env.sample_actions())
    if kind == "sb3":
        env = kostky.sb3_env(name, num_envs=3, seed=0, max_steps=5)
        env.reset()
        return env, lambda env: env.step(env.action_masks().argmax(1))
    if kind == "batch":
        env = kostky.make_batch(name, size=3, seed=0, max_steps=5)
        env.reset()

        def step(env):
            result = env.step(env.sample_actions())
            return tuple(getattr(result, field) for field in result.__slots__)

        return env, step
    env = (kostky.aec_env if kind == "aec" else kostky.parallel_env)(name)
    env.reset(seed=0)

    def step(env):
        if env.game_state.is_over:
            env.reset()
        action = env.game_state.legal_actions()[0]
        return env.step(dict.fromkeys(env.agents, action)) if kind == "parallel" else (env.step(action), env.last())

    return env, step


every_adapter = pytest.mark.parametrize("kind", ["single", "vector", "sb3", "batch", "aec", "parallel"])


@every_game
@every_adapter
def test_copies_keep_the_game_in_progress(name, kind):
    env, step = _stepper(kind, name)
    step(env)
    copies = copy.deepcopy(env), pickle.loads(pickle.dumps(env))
    expected = [step(env) for _ in range(12)]
    for duplicate in copies:
        assert_same([step(duplicate) for _ in range(12)], expected)


def _mutable_parts(value):
    if isinstance(value, dict | list | np.ndarray):
        yield value
    if isinstance(value, dict | list | tuple) or getattr(value, "dtype", None) == np.dtype(object):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _mutable_parts(item)


@every_game
@every_adapter
def test_outputs_belong_to_the_caller(name, kind):
    (env, step), (vandalised, _) = _stepper(kind, name), _stepper(kind, name)
    kept, snapshots = [], []
    for _ in range(12):
        kept.append(step(env))
        snapshots.append(copy.deepcopy(kept[-1]))
        result = step(vandalised)
        assert_same(result, kept[-1])
        for part in list(_mutable_parts(result)):
            part.fill(1) if isinstance(part, np.ndarray) else part.clear()
    assert_same(kept, snapshots)
    parts = list(_mutable_parts(kept))
    assert len({id(part) for part in parts}) == len(parts)
