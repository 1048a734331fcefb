"""Every game passes the checkers of Gymnasium, Stable-Baselines3 and PettingZoo."""

import gymnasium
import pettingzoo
import pettingzoo.test
import pytest
from gymnasium.utils.env_checker import check_env
from stable_baselines3.common.env_checker import check_env as check_sb3_env
from variants import environment_id, every_game, every_variant

import kostky

pytestmark = [
    pytest.mark.filterwarnings("error"),
    pytest.mark.filterwarnings("ignore:Observation numpy array is all zeros"),  # as it is before anyone has scored
    pytest.mark.filterwarnings("ignore:Environment's state numpy array is all zeros"),
    pytest.mark.filterwarnings("ignore:Observation is a single number"),  # solo Jednadvacet has only the total
    # PettingZoo says this of every masked environment but those on a list of its own.
    pytest.mark.filterwarnings("ignore:Observation (is not a NumPy array|space for each agent probably)"),
]


@every_variant
def test_gymnasium_and_sb3(game):
    env = gymnasium.make(environment_id(game.name), **game.options)
    check_env(env.unwrapped, skip_render_check=game.players == 8)
    check_sb3_env(env)


@every_variant
def test_pettingzoo_api(game):
    pettingzoo.test.api_test(kostky.aec_env(game), num_cycles=30)
    pettingzoo.test.parallel_api_test(kostky.parallel_env(game), num_cycles=30)


@every_game
def test_pettingzoo_seeds_rendering_and_state(name):
    def aec(**settings):
        return pettingzoo.make("aec", environment_id(name), **settings)

    def parallel():
        return pettingzoo.make("parallel", environment_id(name))

    pettingzoo.test.seed_test(aec, num_cycles=30)
    pettingzoo.test.parallel_seed_test(parallel, num_cycles=30)
    pettingzoo.test.render_test(aec)
    pettingzoo.test.state_test(aec(), parallel(), num_cycles=10)


@pytest.mark.parametrize(
    ("style", "observation_key", "mask_key", "dtype"),
    [
        ("pettingzoo", "observation", "action_mask", "int8"),
        ("rllib", "observations", "action_mask", "float32"),
        ("tianshou", "obs", "mask", "bool"),
        ("torchrl", "observation", "action_mask", "bool"),
    ],
)
def test_dict_mask(style, observation_key, mask_key, dtype):
    env = kostky.DictMask(gymnasium.make("kostky/Jednicka-v0", seat=0), style=style)
    for observation in env.reset(seed=0)[0], env.step(0)[0]:
        assert observation in env.observation_space
        assert set(observation) == {observation_key, mask_key}
        assert observation[mask_key].dtype == dtype
    assert observation[mask_key].tolist() == env.unwrapped.action_masks().tolist()
    assert gymnasium.make(env.spec).observation_space == env.observation_space
