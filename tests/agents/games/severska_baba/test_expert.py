import pickle
from functools import cache

import numpy as np
import pytest
from random_play import random_states
from support import play

import kostky
from kostky.agents.games.severska_baba.expert import RacesExpert
from kostky.envs.dice import FIRST_HAND, PROBABILITY
from kostky.envs.games.severska_baba.state import PHASES

GAME = "severska_baba"


@cache
def expert(**options):
    return kostky.make_agent("expert", kostky.make_game(GAME, **options))


def choice(agent, state):
    return state.game.action_names[agent.act(state, np.random.default_rng(0))]


def test_with_one_rival_it_loses_nothing_to_perfect_play():
    game = kostky.make_game(GAME, target=7)
    regret = kostky.evaluate(game, RacesExpert(game), games=30, luck=False).regret
    assert regret.decisions > 200
    assert regret.per_game < 1e-5


def test_among_three_it_beats_the_heuristic():
    assert kostky.evaluate(expert(players=3, target=8).game, expert(players=3, target=8), games=120).adjusted.low > 0


@pytest.mark.parametrize("options", [{"players": 8, "target": 4, "skill": (0, 5, 2, 0, 0, 1, 0, 0)}, {"target": 26}])
def test_it_finishes_games_under_any_options(options):
    agent = expert(**options)
    assert not kostky.evaluate(agent.game, agent, "random", games=8).truncated


def test_luck_has_mean_zero_over_the_hands():
    agent = expert(players=3, target=8)
    states = random_states(agent.game, 6)
    states = states.compress(states["dice_to_throw"] > 0)
    states = np.concatenate([states.compress(states["phase"] == phase)[-10:] for phase in range(len(PHASES))])
    hands = [np.arange(FIRST_HAND[dice], FIRST_HAND[dice + 1]) for dice in states["dice_to_throw"]]
    rows, hands = np.repeat(np.arange(len(states)), [len(part) for part in hands]), np.concatenate(hands)
    luck = agent.luck(states.take(rows), hands)
    assert np.abs(luck).max() > 0.2
    assert np.abs(luck.sum(1)).max() < 1e-12
    assert np.abs(np.bincount(rows, luck[:, 0] * PROBABILITY[hands])).max() < 3e-6


def test_it_gambles_when_any_rival_is_about_to_win():
    agent = pickle.loads(pickle.dumps(expert(players=3)))
    for scores, action in {(10, 0, 0): "stop", (10, 19, 0): "throw", (10, 0, 19): "throw"}.items():
        state = play(GAME, "throw", [1, 1, 1, 1, 3, 4], *["save:fehu"] * 4, players=3)
        state.records["scores"][0, :3] = scores
        assert choice(agent, state) == action


def test_in_a_long_race_it_still_banks_a_good_turn():
    state = play(GAME, "throw", [1, 1, 1, 3, 3, 4], *["save:fehu"] * 3, "save:algiz", target=10**6)
    assert choice(expert(target=10**6), state) == "stop"
