import numpy as np
import pytest

import kostky
from kostky.training.algorithms import make_learner
from kostky.training.loading import load_config

BRIEF = {"algorithm": "turn_values", "steps": 60_000, "envs": 64, "layers": "32", "batch_size": 64}
BRIEF |= {"buffer_size": 512, "gradient_steps": 2, "learning_rate": 4e-3, "checkpoints": 1, "strength_games": 10}


def learner(name, seed=0, **overrides):
    return make_learner(load_config(name, BRIEF | overrides, seed)[1])


def learned(name, **overrides):
    made = learner(name, **overrides)
    before = made.agent()
    made.learn((BRIEF | overrides)["steps"], lambda steps: None)
    return before, made.agent()


def regret(agent):
    rival = "optimal" if agent.game.players > 1 else None
    return kostky.evaluate(agent.game, agent, rival, games=300, luck=False, exact=False).regret.per_game


@pytest.mark.parametrize(
    ("name", "options", "most"),
    [
        ("deset_tisic", {"target": 2000, "keep": "choose"}, 0.003),
        ("deset_tisic", {"target": 1000, "players": 1, "ending": "exact"}, 0.1),
        ("vrhcaby_solo", {"figures": ["sixes", "poker", "straight", "pyramid"], "rounds": 6}, 0.3),
    ],
    ids=str,
)
def test_it_learns_to_play_nearly_perfectly(name, options, most):
    before, after = learned(name, **options)
    assert regret(after) < most < regret(before) / 3


def test_a_restored_learner_goes_on_as_the_saved_one_does_and_a_seed_decides_all():
    def weights(made, *stops):
        for stop in stops:
            made.learn(stop, lambda steps: None)
        return made.agent().contents()[0]["weight1"]

    first, again, restored, other = (learner("vrhcaby", seed, rounds=4) for seed in (0, 0, 0, 1))
    weights(first, 2000)
    restored.restore(first.save())
    np.testing.assert_array_equal(weights(first, 4000), weights(restored, 4000))
    np.testing.assert_array_equal(weights(first), weights(again, 2000, 4000))
    assert not np.array_equal(weights(first), weights(other, 2000, 4000))


def test_a_run_can_start_from_a_saved_agent(tmp_path):
    brief = BRIEF | {"target": 1000, "steps": 2000}
    first = kostky.train("deset_tisic", out=tmp_path / "first", overrides=brief)
    still = brief | {"init": str(first.folder), "learning_rate": 0}
    second = kostky.train("deset_tisic", out=tmp_path / "second", overrides=still, seed=1)
    np.testing.assert_array_equal(second.agent.contents()[0]["weight1"], first.agent.contents()[0]["weight1"])


@pytest.mark.parametrize(
    ("name", "overrides", "message"),
    [
        ("jednicka", {}, "jednicka has none.*lookahead"),
        ("vrhcaby", {"players": 3}, "one or two, not 3"),
        ("deset_tisic", {"target": 100_000}, "at most 50,000"),
        ("deset_tisic", {"buffer_size": 0}, "buffer_size"),
    ],
)
def test_what_it_cannot_learn_is_refused_before_any_work(name, overrides, message):
    with pytest.raises(kostky.Refusal, match=message):
        load_config(name, BRIEF | overrides)
