import numpy as np
import pytest
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

import kostky
from kostky.envs.engine.streams import slot_keys
from kostky.envs.policy import Decisions
from kostky.training.algorithms import make_learner
from kostky.training.learners.sb3.self_play import Pool
from kostky.training.learners.sb3.settings import SelfPlay
from kostky.training.loading import load_config
from kostky.training.recipes import shipped_configs


def learner_after(config, steps, **overrides):
    learner = make_learner(load_config(config, {"algorithm": "maskable_ppo"} | overrides)[1])
    learner.learn(steps, lambda _: None)
    return learner


def positions(game):
    batch = kostky.make_batch(game, size=200, seed=0)
    step = batch.reset()
    for _ in range(9):
        step = batch.step(batch.sample_actions())
    return step.observations, step.masks


@pytest.mark.parametrize("algorithm", ["maskable_ppo", "ppo", "a2c", "dqn"])
def test_each_algorithm_learns_jednicka(tmp_path, algorithm):
    overrides = {"algorithm": algorithm, "target": 20, "steps": 80_000, "envs": 64, "checkpoints": 1}
    ppo = {"ent_coef": 0.01, "final_ent_coef": 0}
    overrides |= {"a2c": {}, "dqn": {"target_update_interval": 2000, "train_freq": 2}}.get(algorithm, ppo)
    run = kostky.train("jednicka", out=tmp_path, overrides=overrides)
    assert kostky.exploitability(run.game, run.agent) < 0.3 < 0.6 < kostky.exploitability(run.game, "random")


def test_a_solo_game_is_learned(tmp_path):
    overrides = {"algorithm": "maskable_ppo", "players": 1, "steps": 60_000, "envs": 256, "checkpoints": 1}
    run = kostky.train("nasobek", out=tmp_path, overrides=overrides)
    assert kostky.exact_returns(run.game, [run.agent])[0] > 0.97 * kostky.solve(run.game).value


def test_self_play_makes_machacek_harder_to_exploit_and_keeps_it_mixed(tmp_path):
    overrides = {"steps": 400_000, "envs": 256, "batch_size": 512, "layers": [64], "learning_rate": 0.01}
    overrides |= {
        "ent_coef": 0.3,
        "final_ent_coef": 0.1,
        "checkpoints": 2,
        "strength_games": 10,
        "algorithm": "maskable_ppo",
    }
    run = kostky.train("machacek_duel", out=tmp_path, overrides=overrides)
    assert kostky.exploitability(run.game, run.agent) < 0.3 < 0.9 < kostky.exploitability(run.game, "random")
    assert run.agent.probabilities(*positions(run.game)).max(1).min() < 0.6


def test_self_play_learns_severska_baba_among_three():
    shares = {"latest": 0.4, "snapshots": 0.4}
    learner = learner_after("severska_baba", 40_000, players=3, target=8, envs=128, layers=[32], **shares)
    agent = learner.agent().with_greedy(True)
    result = kostky.evaluate(agent.game, agent, "random", games=600, luck=False, regret=False, exact=False)
    assert result.low > 0.1


@pytest.mark.parametrize("name", shipped_configs())
def test_every_config_runs_with_maskable_ppo_and_builds_its_own_learner(name):
    learner = learner_after(name, 1, envs=4)
    assert learner.steps == 4 * learner.model.n_steps
    config = load_config(name)[1]
    assert make_learner(config).agent().game == config.played


@pytest.mark.parametrize("algorithm", ["maskable_ppo", "ppo", "dqn"])
def test_the_saved_agent_plays_as_the_model_does(algorithm):
    learner = learner_after("jednadvacet", 6000, algorithm=algorithm, envs=64, one_hot=32, greedy=algorithm == "dqn")
    agent = learner.agent()
    seen = positions(agent.game)
    expected = kostky.make_agent(learner.model, agent.game).probabilities(*seen)
    assert np.ptp(expected) > 0.01
    np.testing.assert_allclose(agent.probabilities(*seen), expected, atol=1e-5)


def test_the_quick_policy_equals_the_original():
    learner = learner_after("machacek_duel", 8000, envs=128)
    policy = learner.model.policy
    observations, masks = positions(learner.agent().game)
    observations = torch.tensor(observations)
    with torch.no_grad():
        actions, _, log_probabilities = policy(observations, action_masks=masks)
        expected = MaskableActorCriticPolicy.evaluate_actions(policy, observations, actions, masks)
        torch.testing.assert_close(policy.evaluate_actions(observations, actions, masks), expected)
        torch.testing.assert_close(log_probabilities, expected[1])

        row, draws = masks.sum(1).argmax(), 20_000
        torch.manual_seed(0)
        drawn = policy(observations[[row] * draws], action_masks=masks[[row] * draws])[0]
        odds = policy.get_distribution(observations[[row]], masks[[row]]).distribution.probs[0]
    assert masks[row, drawn].all()
    np.testing.assert_allclose(np.bincount(drawn, minlength=len(odds)) / draws, odds, atol=0.01)


def test_the_pool_keeps_the_newest_snapshots_frozen():
    learner = learner_after("jednicka", 512, envs=64, snapshots=1, pool_size=2, averaging=0)
    weights = []
    for steps in (1024, 1536, 2048):
        weights.append(learner.agent().contents()[0]["weight0"].copy())
        learner.learn(steps, lambda _: None)
    np.testing.assert_array_equal([agent.contents()[0]["weight0"] for agent in learner.pool.snapshots], weights[1:])
    np.testing.assert_array_equal(
        learner.pool.latest.contents()[0]["weight0"], learner.agent().contents()[0]["weight0"]
    )
    assert not np.array_equal(weights[1], weights[2])


class Always:
    def __init__(self, action):
        self.action, self.calls = action, 0

    def choose(self, decisions):
        self.calls += 1
        return np.full(len(decisions.bits), self.action)


def test_the_pool_draws_by_episode_and_asks_each_agent_once():
    agents, size = [Always(action) for action in range(4)], 20_000
    pool = Pool(SelfPlay(latest=0.1, snapshots=0.4), agents[3])
    pool.latest = agents[0]
    pool.snapshots.extend(agents[1:3])
    rows = np.arange(size)
    episodes = slot_keys("test", 0, rows)
    first, second = (
        pool.choose(Decisions(rows, rows, rows, slot_keys("bits", n, rows), episodes, None)) for n in (0, 1)
    )
    np.testing.assert_array_equal(first, second)
    np.testing.assert_allclose(np.bincount(first) / size, [0.1, 0.2, 0.2, 0.5], atol=0.015)
    assert [agent.calls for agent in agents] == [2] * 4


def test_neighbouring_seeds_share_no_game():
    keys = [learner_after("jednicka", 1, envs=64, seed=seed)._env.slots.records["seed"] for seed in (0, 1)]
    assert len(np.union1d(*keys)) == 128
