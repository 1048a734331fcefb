"""An SB3 model is played as it trained, or refused. The truth is always the model's own `predict` or distribution."""

import pickle

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import ARS, QRDQN, TRPO, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnvWrapper, VecFrameStack, VecMonitor, VecNormalize

import kostky

pytestmark = pytest.mark.filterwarnings("error:This .* model")

ID, GAME = "kostky/Jednicka-v0", kostky.make_game("jednicka", target=20)
OBSERVATIONS = np.random.default_rng(0).integers(1, 20, (300, 3)).astype(np.float32) / 20
MASKS = np.ones((300, 2), bool)
ROLLOUT = {"n_steps": 16, "batch_size": 16}
ALGORITHMS = {PPO: ROLLOUT, MaskablePPO: ROLLOUT, TRPO: ROLLOUT, A2C: {}, DQN: {"buffer_size": 99}}
ALGORITHMS[QRDQN] = ALGORITHMS[DQN]


def vector():
    return kostky.sb3_env(GAME, num_envs=4, illegal_action="substitute")


def single():
    return gymnasium.make(ID, target=20, illegal_action="substitute")


def trained(algorithm, env, policy="MlpPolicy"):
    """Train briefly, then scramble the weights until the action depends on the observation."""
    model = algorithm(policy, env, seed=0, **ALGORITHMS.get(algorithm, ROLLOUT)).learn(64)
    while len(set(predicted(model, in_space(model))[:8])) < 2:
        for weights in model.policy.parameters():
            torch.nn.init.normal_(weights, std=0.5)
    return model


def in_space(model):
    space = model.observation_space
    return {key: MASKS if "mask" in key else OBSERVATIONS for key in space} if space.shape is None else OBSERVATIONS


def best(model):
    return kostky.make_agent(model, GAME).probabilities(OBSERVATIONS, MASKS).argmax(1).tolist()


def predicted(model, seen):
    return model.predict(seen, deterministic=True)[0].tolist()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_model_sees_normalised_observations_also_once_loaded(algorithm, tmp_path):
    envs = VecNormalize(vector())
    model = trained(algorithm, VecMonitor(envs))
    expected = predicted(model, envs.normalize_obs(OBSERVATIONS))
    assert best(model) == expected != predicted(model, OBSERVATIONS)
    assert best(pickle.loads(pickle.dumps(kostky.make_agent(model, GAME)))) == expected

    model.save(tmp_path / "model"), envs.save(tmp_path / "statistics")
    assert best(algorithm.load(tmp_path / "model", VecNormalize.load(tmp_path / "statistics", vector()))) == expected
    for env in None, VecNormalize(vector()):
        with pytest.raises(ValueError, match="Load it with its statistics"):
            best(algorithm.load(tmp_path / "model", env))


def test_a_model_that_normalised_only_rewards_needs_no_statistics(tmp_path):
    model = trained(PPO, VecNormalize(vector(), norm_obs=False))
    model.save(tmp_path / "model")
    assert best(model) == best(PPO.load(tmp_path / "model")) == predicted(model, OBSERVATIONS)
    with pytest.warns(UserWarning, match="trained under VecNormalize"):  # loading with `env` erases the evidence
        best(PPO.load(tmp_path / "model", vector()))


@pytest.mark.parametrize("style", ["pettingzoo", "rllib", "tianshou", "torchrl"])
@pytest.mark.parametrize("algorithm", [MaskablePPO, DQN])
def test_a_model_that_trained_through_dict_mask(algorithm, style):
    model = trained(algorithm, kostky.DictMask(single(), style=style), "MultiInputPolicy")
    assert best(model) == predicted(model, in_space(model))


def test_dict_mask_and_normalisation_in_either_order():
    outer = VecNormalize(kostky.DictMask(vector()))
    model = trained(PPO, outer, "MultiInputPolicy")
    assert best(model) == predicted(model, outer.normalize_obs({"observation": OBSERVATIONS, "action_mask": MASKS}))
    inner = VecNormalize(vector())
    model = trained(PPO, kostky.DictMask(inner), "MultiInputPolicy")
    assert best(model) == predicted(model, {"observation": inner.normalize_obs(OBSERVATIONS), "action_mask": MASKS})


class Shifted(VecEnvWrapper):
    shift = 0

    def reset(self):
        return self.venv.reset() + self.shift

    def step_wait(self):
        observations, *rest = self.venv.step_wait()
        return observations + self.shift, *rest


@pytest.mark.parametrize(
    ("env", "message"),
    [
        (lambda: VecFrameStack(vector(), 2), "frame stack"),
        (lambda: gymnasium.wrappers.FrameStackObservation(single(), 2), "frame stack"),
        (lambda: gymnasium.wrappers.NormalizeObservation(single()), "under NormalizeObservation"),
        (lambda: gymnasium.wrappers.TransformObservation(single(), np.flip, None), "under TransformObservation"),
        (lambda: gymnasium.wrappers.TransformAction(single(), lambda action: 1 - action, None), "TransformAction"),
    ],
)
def test_wrappers_that_we_cannot_repeat_are_refused(env, message):
    with pytest.raises(ValueError, match=message):
        best(PPO("MlpPolicy", env()))


def test_a_wrapper_of_ones_own_gets_a_warning_or_is_found_out():
    env = Shifted(vector())
    with pytest.warns(UserWarning, match="wrong if Shifted changes either"):
        best(trained(PPO, env))
        env.shift = -1
        with pytest.raises(ValueError, match="never gives"):
            best(trained(PPO, env))


def test_harmless_wrappers_pass_in_silence():
    def wrapped():
        return gymnasium.wrappers.FlattenObservation(gymnasium.wrappers.TransformReward(single(), abs))

    model = trained(PPO, VecMonitor(DummyVecEnv([wrapped])))
    assert best(model) == predicted(model, OBSERVATIONS)


def test_ars_is_refused():
    with pytest.raises(ValueError, match="ARS model gives neither"):
        best(ARS("LinearPolicy", vector()))


def test_a_recurrent_model_keeps_a_memory_for_each_game():
    """Each game's opponent moves as `predict` does when it is told of that game's episodes alone."""

    def as_predicted(observations, masks):
        action, memory[0] = model.predict(envs.normalize_obs(observations), memory[0], deterministic=True)
        forgetful.append(action != predicted(model, envs.normalize_obs(observations)))
        return action * masks[:, 1]

    envs, memory, forgetful = VecNormalize(vector()), [None], []
    model = trained(RecurrentPPO, envs, "MlpLstmPolicy")
    torch.nn.init.normal_(model.policy.lstm_actor.weight_hh_l0, std=3)  # so that what it remembers counts
    torch.nn.init.zeros_(model.policy.action_net.bias)
    agent = kostky.make_agent(model, GAME, greedy=True)
    together = gymnasium.make_vec(ID, 3, opponent=agent, target=20, max_steps=12, autoreset_mode="SameStep")
    together.reset(seed=0)
    seen = np.array([together.step(np.zeros(3, int))[0] for _ in range(25)])
    for row in range(3):
        alone, memory[0] = gymnasium.make(ID, opponent=as_predicted, target=20, max_steps=12), None
        alone.reset(seed=row)
        for expected in seen[:, row]:
            observation, _, terminated, truncated, _ = alone.step(0)
            if terminated or truncated:
                memory[0] = None
                observation, _ = alone.reset()
            assert observation.tolist() == expected.tolist()
    print(len(forgetful), np.mean(forgetful))
    assert np.mean(forgetful) > 0.1
    assert kostky.evaluate(GAME, model, model, games=20, max_steps=30).games == 20
    with pytest.raises(ValueError, match="remembers"):
        kostky.exact_returns(GAME, [model, "random"])


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("finish", [lambda answer: answer, torch.Tensor.float], ids=["narrow", "widened"])
def test_a_function_may_answer_in_half_precision(dtype, finish):
    def policy(observations, masks):
        return finish(torch.tensor(observations[:, :2], requires_grad=True).to(dtype).softmax(1))

    found = kostky.make_agent(policy, GAME).probabilities(OBSERVATIONS, MASKS)
    assert found == pytest.approx(torch.tensor(OBSERVATIONS[:, :2]).softmax(1).numpy(), abs=0.01)
    assert found.sum(1) == pytest.approx(1)
    with pytest.raises(ValueError, match="add up to 1"):
        best(lambda observations, masks: policy(observations, masks) * 0.9)
