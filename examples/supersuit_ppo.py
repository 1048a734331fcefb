"""SB3's PPO plays every seat of Jednička, through SuperSuit's vector of PettingZoo environments."""

import argparse

import supersuit
from stable_baselines3 import PPO
from stable_baselines3.common.utils import set_random_seed

import kostky

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=500_000)
parser.add_argument("--target", type=int, default=100)
arguments = parser.parse_args()
game = kostky.make_game("jednicka", target=arguments.target)

# SuperSuit's vector passes no masks on to MaskablePPO, so an illegal action becomes a legal one.
env = kostky.parallel_env(game, illegal_action="substitute")
# Its wrappers take a Box and no Dict.
env = supersuit.observation_lambda_v0(env, lambda seen, _: seen["observation"], lambda space: space["observation"])
envs = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(env), 8, base_class="stable_baselines3")

# PPO(seed=...) would call a method that this vector lacks.
set_random_seed(0)
envs.venv.reset(seed=0)
model = PPO("MlpPolicy", envs, learning_rate=3e-3, n_steps=128, batch_size=512, gamma=1.0).learn(arguments.steps)

for name, agent in ("random", "random"), ("learned", model), ("optimal", "optimal"):
    first = kostky.exact_returns(game, [agent, "heuristic"])[0]
    second = kostky.exact_returns(game, ["heuristic", agent])[1]
    print(f"{name}: return {(first + second) / 2:+.3f} against the heuristic")
