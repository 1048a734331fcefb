"""Which recipe a name stands for. test_pretrained.py checks that it is its shipped agent's."""

from pathlib import Path

import numpy as np
import pytest

import kostky
from kostky.training.loading import load_config
from kostky.training.migrations import say_once
from kostky.training.recipes import CONFIGS, shipped_configs
from kostky.training.train import plan_run

SAMPLES = Path(__file__).parents[1] / "samples" / "release-0.2.0"


def resolved(name, **overrides):
    return load_config(name, overrides)[1].resolved()


def test_no_name_needs_torch():
    assert not any(load_config(name)[1].by.needs_torch for name in shipped_configs())


@pytest.mark.parametrize("name", shipped_configs())
def test_a_games_options_pick_its_variants_recipe(name):
    config = load_config(name)[1]
    game = config.played
    assert resolved(game) == resolved(game.name, **game.options) == resolved(CONFIGS / f"{name}.yaml")
    assert resolved(game, algorithm=config.algorithm) == config.resolved()


def test_other_options_get_the_nearest_recipe():
    assert resolved("machacek", players=6, open_die=True)["equilibrium"] == resolved("machacek_four")["equilibrium"]
    assert resolved("machacek", players=3, target=3, history=1)["equilibrium"]["train_on"] == {"target": 1}
    assert resolved("machacek_duel", target=10) == resolved("machacek")
    assert resolved("machacek_three", players=2) == resolved("machacek")


@pytest.mark.parametrize(
    ("name", "overrides"),
    [
        ("deset_tisic", {"players": 3}),
        ("deset_tisic", {"players": 3, "keep": "choose"}),
        ("deset_tisic", {"target": 100_000}),
        ("deset_tisic_choose", {"lookahead.steps": 5000}),
        ("vrhcaby", {"players": 4}),
        ("vrhcaby_solo", {"whim": 0.5}),
        ("severska_baba", {"hands": 2}),
        ("jednicka", {"opponent": "optimal"}),
        ("jednicka", {"opponent": "random"}),
        ("jednicka", {"players": 3, "ent_coef": 0.2}),
        ("jednicka", {"ppo": {"steps": 5000}}),
        ("jednicka", {"latest": 0.5}),
        ("jednicka", {"reward": "lead"}),
        ("jednicka", {"envs": 8192}),
        ("machacek", {"opponent": "optimal", "latest": 0}),
        ("machacek", {"players": 3, "algorithm": "maskable_ppo"}),
        ("machacek_duel", {"envs": 64}),
    ],
    ids=str,
)
def test_what_the_best_learner_cannot_take_trains_as_in_0_2(name, overrides, caplog):
    say_once.cache_clear()
    config = load_config(name, overrides)[1]
    assert config.resolved() == load_config(name, overrides, release="0.2")[1].resolved()
    assert (f"trains with {config.algorithm}" in caplog.text) == ("algorithm" not in overrides)


@pytest.mark.parametrize(
    ("init", "target", "algorithm"),
    [(SAMPLES / "against-expert-v1", 10, "maskable_ppo"), ("pretrained", 100, "lookahead")],
    ids=["policy", "lookahead"],
)
def test_init_picks_an_algorithm_that_learns_its_kind(init, target, algorithm, tmp_path):
    game = kostky.make_game("jednicka", target=target)
    for given in init, kostky.make_agent(init, game):
        assert plan_run(game, out=tmp_path, overrides={"init": given}).config.algorithm == algorithm


@pytest.mark.parametrize(
    ("name", "overrides", "cause"),
    [
        ("jednicka", {"gamma": 2}, "ppo.gamma cannot be 2"),
        ("jednicka", {"steps": 2}, "lookahead.steps cannot be 2"),
        ("jednicka", {"targt": 2}, "Did you mean 'target'"),
        ("deset_tisic", {"players": 3, "algorithm": "turn_values"}, "one or two, not 3"),
        (CONFIGS / "deset_tisic.yaml", {"players": 3}, "one or two, not 3"),
    ],
)
def test_what_no_recipe_takes_is_refused_and_a_file_or_a_named_algorithm_is_never_swapped(name, overrides, cause):
    with pytest.raises(kostky.Refusal, match=cause):
        load_config(name, overrides)


def test_init_may_come_from_other_options_if_its_network_fits(tmp_path):
    still = {"init": "pretrained", "learning_rate": 0, "steps": 1000, "envs": 16, "checkpoints": 1, "strength_games": 2}
    run = kostky.train("jednicka", out=tmp_path / "run", overrides=still | {"target": 120})
    first = kostky.make_agent("pretrained", "jednicka")
    np.testing.assert_allclose(run.agent.contents()[0]["weight0"], first.contents()[0]["weight0"])
    with pytest.raises(kostky.Refusal, match="init has weights"):  # so short a range has fewer ramps
        kostky.train("jednicka", out=tmp_path / "refused", overrides=still | {"target": 5})


def test_a_sections_own_keys_count_for_its_algorithm_alone_and_yield_to_overrides(tmp_path):
    (path := tmp_path / "mine.yaml").write_text("game: mary\ncheckpoints: 7\nppo:\ndqn: {checkpoints: 3}")
    changes = {}, {"algorithm": "dqn"}, {"algorithm": "dqn", "checkpoints": 2}
    assert [resolved(path, **overrides)["checkpoints"] for overrides in changes] == [7, 3, 2]


@pytest.mark.parametrize("algorithm", ["selfplay_ppo", "maskable_ppo", "lookahead", "turn_values"])
def test_a_solo_game_does_not_inherit_a_reward_that_needs_rivals(algorithm):
    solo = kostky.make_game("vrhcaby", players=1, rounds=19)
    assert load_config(solo, {"algorithm": algorithm})[1].reward == "outcome"
    with pytest.raises(kostky.Refusal, match="needs rivals"):
        load_config(solo, {"algorithm": algorithm, "reward": "lead"})
