"""Record optimal play of Jednička as a Minari dataset, with its masks, and read it back.

Needs `pip install 'minari[create,hdf5]'`. Datasets go to MINARI_DATASETS_PATH, or else to ~/.minari/datasets.
"""

import argparse

import gymnasium
import minari
import numpy as np

import kostky


class SameKeys(minari.StepDataCallback):
    """Minari wants the same keys in every info, and `illegal_action` is there only after one."""

    def __call__(self, env, obs, info, **step):
        return super().__call__(env, obs, {"illegal_action": False} | info, **step)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--games", type=int, default=200)
parser.add_argument("--target", type=int, default=100)
parser.add_argument("--slips", type=float, default=0.05, help="the share of actions drawn at random, legal or not")
parser.add_argument("--name", default="kostky/jednicka/optimal-v0")
arguments = parser.parse_args()

env = gymnasium.make("kostky/Jednicka-v0", target=arguments.target, illegal_action="substitute")
env = minari.DataCollector(env, step_data_callback=SameKeys, record_infos=True)
agent, rng = kostky.make_agent("optimal", env.unwrapped.game), np.random.default_rng(0)
for seed in range(arguments.games):
    (observation, info), over = env.reset(seed=seed), False
    while not over:
        action = agent.probabilities([observation], [info["action_mask"]])[0].argmax()
        action = rng.integers(env.action_space.n) if rng.random() < arguments.slips else action
        observation, _, terminated, truncated, info = env.step(action)
        over = terminated or truncated
env.create_dataset(arguments.name, algorithm_name="optimal, with slips", description=__doc__.splitlines()[0])

dataset = minari.load_dataset(arguments.name)
twin, illegal = dataset.recover_environment(), 0
for episode, details in zip(dataset, dataset.storage.get_episode_metadata(dataset.episode_indices), strict=True):
    twin.reset(seed=int(details["seed"]))
    assert np.array_equal([twin.step(action)[0] for action in episode.actions], episode.observations[1:])
    masks = episode.infos["action_mask"]  # like the observations: one from reset, and then one a step
    assert len(masks) == len(episode.observations)
    illegal += episode.infos["illegal_action"].sum()
print(f"{dataset.total_episodes} games replayed, with {dataset.total_steps} steps and {illegal} illegal actions")
