import subprocess
import sys

import numpy as np
import pytest

import kostky
from kostky.envs.support.errors import Refusal
from kostky.training.algorithms import make_learner
from kostky.training.learners.selfplay_ppo.rollout import find_advantages
from kostky.training.loading import load_config

BRIEF = {"algorithm": "selfplay_ppo", "steps": 300_000, "envs": 256, "batch_size": 512, "layers": [32]}


def learner_of(game, **overrides):
    return make_learner(load_config(game, BRIEF | overrides)[1])


def trained(game, **overrides):
    learner = learner_of(game, **overrides)
    learner.learn((BRIEF | overrides)["steps"], lambda _: None)
    return learner.agent()


def test_full_returns_go_to_the_seats_that_earn_them():
    """With a target of 1, stopping wins at once."""
    learner = learner_of("jednicka", players=3, target=1, n_steps=32)
    learner._play(learner._batch.reset(), np.random.default_rng(0))
    find_advantages(rollout := learner._rollout, 256, 1.0)
    returns, stops = rollout.values + rollout.advantages, rollout.actions == 1
    assert returns[stops] == pytest.approx(np.tile([1, -0.5, -0.5], (stops.sum(), 1)), abs=1e-5)
    first = returns[:256]  # of seat 0 onwards, in games that all end
    assert np.sort(first) == pytest.approx(np.tile([-0.5, -0.5, 1], (256, 1)), abs=1e-4)
    assert first[:, 0].mean() > 0 > first[:, 2].mean()


def test_self_play_comes_close_to_perfect_jednicka():
    agent = trained("jednicka", target=20)
    assert kostky.exploitability(agent.game, agent) < 0.05 < 0.4 < kostky.exploitability(agent.game, "random")


def test_a_solo_race_is_learned():
    agent = trained("jednicka", target=30, players=1, spread=16)
    learned, random = (kostky.exact_returns(agent.game, [player])[0] for player in (agent, "random"))
    best = kostky.solve(agent.game).value
    assert best - learned < 0.1 * (best - random)


def test_a_game_with_secrets_is_learned():
    agent = trained("machacek", target=1, steps=600_000)
    assert kostky.exploitability(agent.game, agent) < 0.25 < 0.9 < kostky.exploitability(agent.game, "random")


def test_defaults_follow_from_the_game_and_the_length_and_are_recorded():
    def recorded(game, **overrides):
        section = load_config(game, {"algorithm": "selfplay_ppo"} | overrides)[1].resolved()["selfplay_ppo"]
        return [section[key] for key in ("envs", "batch_size", "magnet", "ramps")]

    assert recorded("jednadvacet", envs=2**16)[:2] == [2**16, 2**16]
    assert recorded("mezi_kozy") == [1024, 2048, 0, 20]
    assert recorded("machacek", decisions=1e6) == [256, 512, 0.8, 0]
    assert recorded("severska_baba", steps=1e9) == [4096, 8192, 0, 20]  # its section has no magnet
    assert recorded("machacek", envs=10, magnet=0, ramps=3) == [10, 20, 0, 3]


def test_a_restored_learner_has_its_magnet():
    first, second = (learner_of("machacek", target=1) for _ in range(2))
    first.learn(50_000, lambda _: None)
    second.restore(first.save())
    for learner in first, second:
        learner.learn(60_000, lambda _: None)
    assert (first.agent().network.layers[0][0] == second.agent().network.layers[0][0]).all()


@pytest.mark.parametrize("algorithm", ["selfplay_ppo", "lookahead", "maskable_ppo", "dqn"])
def test_a_learner_starts_from_a_saved_agent_that_is_built_like_its_own(algorithm):
    def made(seed, layers=8, algorithm=algorithm):
        return make_learner(load_config("jednicka", {"algorithm": algorithm, "layers": layers, "envs": 64}, seed)[1])

    saved, learner = made(1).agent(), made(2)
    learner.start_from(saved)
    learner.learn(1, lambda _: None)
    before, after, other = (agent.network.layers[0][0] for agent in (saved, learner.agent(), made(2).agent()))
    assert np.abs(after - before).mean() < 0.2 * np.abs(other - before).mean()
    with pytest.raises(Refusal, match=r"init has layers=\[8\], and the config has \[4\]"):
        made(0, layers=4).start_from(saved)
    with pytest.raises(Refusal, match="init is an agent of the kind"):
        learner.start_from(made(0, algorithm="selfplay_ppo" if algorithm == "lookahead" else "lookahead").agent())


@pytest.mark.parametrize("earlier", [{}, {"ramps": 0}, {"target": 10}, {"ramps": 5}])
def test_a_start_keeps_the_policy_whatever_its_ramps(earlier):
    saved = trained("mezi_kozy", steps=20_000, greedy=False, **earlier)
    learner = learner_of("mezi_kozy", greedy=False)
    learner.start_from(saved)
    batch = kostky.make_batch(saved.game, size=200, seed=0)
    *_, step = batch.reset(), *(batch.step(batch.sample_actions()) for _ in range(9))
    before, after = (agent.probabilities(step.observations, step.masks) for agent in (saved, learner.agent()))
    assert after == pytest.approx(before, abs=1e-3) and before.std(0).max() > 0.1


def test_our_own_learners_need_no_torch(tmp_path):
    code = """
import sys, kostky
sys.modules.update(dict.fromkeys(["torch", "stable_baselines3", "sb3_contrib", "tensorboard"]))
for algorithm in "selfplay_ppo", "equilibrium", "lookahead":
    brief = {"algorithm": algorithm, "target": 10, "steps": 1000, "checkpoints": 1, "strength_games": 10}
    print(len(kostky.train("jednicka", overrides=brief).measurements))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=tmp_path)
    assert done.stdout.split() == ["1"] * 3, done.stderr


def test_networks_that_are_no_numbers_are_refused():
    learner = learner_of("jednicka")
    learner._critic.parameters[0][0] = np.nan
    with pytest.raises(Refusal, match="learning rate is too high"):
        learner.learn(1, lambda _: None)


def test_a_rollout_past_the_memory_is_refused():
    with pytest.raises(Refusal, match="envs × n_steps may be at most"):
        learner_of("machacek", envs=2**16, n_steps=64)
