"""Seeds, generators and copies mean the same in every adapter."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest

import kostky

ID, THROW = "kostky/Jednicka-v0", 0
MAKERS = {
    "single": lambda: gymnasium.make(ID),
    "vector": lambda: gymnasium.make_vec(ID, 2),
    "aec": lambda: kostky.aec_env("jednicka"),
    "parallel": lambda: kostky.parallel_env("jednicka"),
    "sb3": lambda: kostky.sb3_env("jednicka", num_envs=2),
}
every_adapter = pytest.mark.parametrize("kind", MAKERS)
with_np_random = pytest.mark.parametrize("kind", ["single", "vector", "aec", "parallel"])


def throws(kind, env):
    """Throw on and on. Two runs with dice of their own agree less than once in 10^20."""
    seen = []
    for _ in range(40):
        if kind == "aec":
            env.step(THROW)
        elif kind == "parallel":
            env.step(dict.fromkeys(env.agents, THROW))
        else:
            seen.append(env.step(THROW if kind == "single" else np.zeros(2, int))[0].tolist())
        seen += [env.state().tolist()] if kind in ("aec", "parallel") else []
    return seen


def game(kind, env, seed=None):
    if kind == "sb3":
        if seed is not None:
            env.seed(seed)
        env.reset()
    else:
        env.reset(seed=seed)
    return throws(kind, env)


@every_adapter
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_copies_of_a_new_environment_throw_their_own_dice(kind, duplicate):
    original = MAKERS[kind]()
    assert game(kind, duplicate(original)) != game(kind, duplicate(original))


@with_np_random
@pytest.mark.parametrize("asked_first", [False, True])
def test_the_reported_seed_replays_the_games(kind, asked_first):
    env, twin = MAKERS[kind](), MAKERS[kind]()
    early = env.np_random_seed if asked_first else None
    played = [game(kind, env), game(kind, env)]
    assert early in (None, env.np_random_seed)
    assert [game(kind, twin, env.np_random_seed), game(kind, twin)] == played


@pytest.mark.parametrize("kind", ["vector", "sb3"])
def test_each_game_of_a_vector_reports_the_seed_that_replays_it(kind):
    envs = MAKERS[kind]()
    played = game(kind, envs)
    for row, seed in enumerate(envs.get_attr("np_random_seed")):
        assert game("single", MAKERS["single"](), seed)[:5] == [step[row] for step in played[:5]]


def test_a_vector_that_was_seeded_game_by_game_reports_all_its_seeds():
    envs = MAKERS["vector"]()
    played = game("vector", envs, [7, None])
    assert envs.np_random_seed[0] == 7
    assert game("vector", MAKERS["vector"](), envs.np_random_seed) == played


@with_np_random
@pytest.mark.parametrize("generator", [np.random.default_rng, np.random.RandomState])
def test_an_assigned_generator_deals_the_games(kind, generator):
    def games(earlier_seed, number):
        env = MAKERS[kind]()
        env.reset(seed=earlier_seed)
        env.np_random = generator(number)
        played = [game(kind, env), game(kind, env)]
        assert env.np_random_seed == -1 and played[0] != played[1]
        return played

    assert games(0, 1) == games(5, 1) != games(0, 2)


@with_np_random
def test_an_assigned_generator_takes_over_a_game_in_progress(kind):
    def rollout(number):
        branch = copy.deepcopy(env)
        branch.np_random = np.random.default_rng(number)
        return throws(kind, branch)

    env = MAKERS[kind]()
    env.reset(seed=0)
    assert rollout(1) == rollout(1) != rollout(2)
    env.np_random = np.random.default_rng(1)
    assert game(kind, env, seed=3) == game(kind, MAKERS[kind](), seed=3)  # a seed takes over again


@pytest.mark.parametrize("kind", ["vector", "sb3"])
def test_generators_may_be_assigned_to_the_games_of_a_vector(kind):
    def played(number):
        envs = MAKERS[kind]()
        envs.set_attr("np_random", np.random.default_rng(number))
        return game(kind, envs)

    assert played(1) == played(1) != played(2)


@every_adapter
def test_numpy_numbers_and_generators_are_seeds(kind):
    def played(seed):
        return game(kind, MAKERS[kind](), seed)

    assert played(3) == played(np.array(3)) == played(np.uint8(3))
    for generator in np.random.RandomState, np.random.default_rng, np.random.SeedSequence:
        assert played(generator(3)) == played(generator(3)) != played(generator(4))


@every_adapter
@pytest.mark.parametrize("seed", [-1, 0.5, np.array(0.5), True])
def test_what_is_no_seed_is_refused(kind, seed):
    with pytest.raises(ValueError, match="The seed must be a whole number"):
        game(kind, MAKERS[kind](), seed)


def test_a_number_is_no_generator():
    with pytest.raises(ValueError, match="Give a seed to reset"):
        MAKERS["single"]().np_random = 3
