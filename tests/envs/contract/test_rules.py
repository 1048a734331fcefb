"""Properties of every game under many options."""

import numpy as np
import pytest
from variants import GAMES, every_game, every_variant, pick

import kostky
from kostky.evaluation.match import play_match


def test_there_are_fourteen_games():
    assert len(GAMES) == 14
    assert kostky.list_games()[:14] == GAMES


@every_variant
def test_keeps_the_contract(game):
    kostky.check_game(game, games=40)


@every_variant
def test_batches_stay_in_bounds_and_returns_add_up(game):
    batch, space = kostky.make_batch(game, size=32, seed=0), kostky.aec_env(game).observation_space("player_0")
    low, high = space["observation"].low, space["observation"].high
    step = batch.reset()
    for _ in range(300):
        assert step.masks.any(1).all()
        for observations in step.observations, step.final_observations:
            assert ((low <= observations) & (observations <= high)).all()
        if game.players > 1:
            assert step.rewards.sum(1) == pytest.approx(0, abs=1e-6)
            assert not step.rewards[~step.terminated].any()
        assert not step.illegal_actions.any()
        step = batch.step(batch.sample_actions())


@every_variant
def test_a_state_plays_to_the_end(game):
    rng, heuristic = np.random.default_rng(0), kostky.make_agent("heuristic", game)
    state, paid = game.new_state(), np.zeros(game.players)
    for _ in range(100_000):
        if state.is_over:
            break
        if state.dice_to_throw:
            state.throw(rng)
        else:
            state.apply(heuristic.act(state, rng) if rng.random() < 0.95 else pick(state.action_mask(), rng))
        paid += state.rewards
    assert state.is_over
    assert paid == pytest.approx(state.returns)
    assert state.legal_actions() == state.outcomes() == []
    assert state.action_mask().nonzero()[0].tolist() == [0]


@every_game
def test_the_heuristic_beats_random_where_choices_matter(name):
    game = kostky.make_game(name)
    game = game if game.rules.has_decisions else kostky.make_game(name, rerolls=2)
    agents = [kostky.make_agent(agent, game) for agent in ("heuristic", "random")]
    assert play_match(game, agents, games=10_000, seed=0, purpose="test").low > 0.03


@every_game
@pytest.mark.parametrize("options", [{"players": 9}, {"players": 0}, {"players": 10**6}, {"players": True}])
def test_a_wrong_player_count_is_refused(name, options):
    with pytest.raises(ValueError, match=r"players=.*from [12] to 8"):
        kostky.make_game(name, **options)


@every_game
def test_wrong_options_are_refused_with_the_valid_ones(name):
    defaults = kostky.make_game(name).options
    with pytest.raises(ValueError, match=f"Did you mean 'players'.*{', '.join(defaults)}"):
        kostky.make_game(name, player=2)
    for option in defaults:
        for value in "nonsense", 10**12, -1, 0.5, [None], {}:
            with pytest.raises(ValueError, match=f"{name} cannot take {option}=.*: .*(must|one of)"):
                kostky.make_game(name, **{option: value})


@every_variant
def test_options_make_the_same_game_again(game):
    assert kostky.make_game(game.name, **game.options) == game
