import numpy as np
import pytest
from support import carry_on, legal, play

import kostky

FIVE_UP = ("throw", [3, 3, 3])


def test_three_of_a_kind_gain_five_without_a_bet():
    state = play("mezi_kozy", *FIVE_UP)
    assert (state.scores, state.seat) == ((5, 0), 1)


def test_neighbouring_goats_cost_a_point():
    state = play("mezi_kozy", *FIVE_UP, "throw", [5, 5, 4], players=1)
    assert (state.scores, legal(state)) == ((4,), {"throw"})


@pytest.mark.parametrize(("die", "total"), [(1, 2), (2, 2), (3, 8), (4, 8), (5, 2), (6, 2)])
def test_after_5_2_4_only_a_3_or_a_4_wins(die, total):
    assert play("mezi_kozy", *FIVE_UP, "throw", [5, 2, 4], "bet:3", [die], players=1).scores == (total,)


def test_any_bet_may_be_made_with_no_points_and_the_total_stops_at_0():
    state = play("mezi_kozy", "throw", [1, 1, 3])
    assert legal(state) == {f"bet:{points}" for points in range(1, 6)}
    assert carry_on(state, "bet:5", [6]).scores == (0, 0)


def test_a_negative_total_has_no_floor_but_its_observation_has():
    state = play("mezi_kozy", *["throw", [1, 1, 3], "bet:5", [6]] * 2, players=1, target=2, allow_negative=True)
    assert (state.scores, state.game.features(state.observation())["score"]) == ((-10,), -6)


def test_reaching_the_target_wins_at_once():
    assert play("mezi_kozy", *FIVE_UP * 4, players=1).returns == (-4,)
    assert play("mezi_kozy", *FIVE_UP * 7).returns == (1, -1)


@pytest.mark.parametrize(
    ("triples", "goats", "target", "bet"),
    [(0, [1, 1, 3], 20, 5), (1, [1, 1, 4], 20, 1), (1, [1, 1, 5], 20, 5), (1, [1, 1, 6], 7, 2)],
)
def test_the_heuristic_bets_by_the_odds_the_floor_and_the_target(triples, goats, target, bet):
    state = play("mezi_kozy", *FIVE_UP * triples, "throw", goats, players=1, target=target)
    action = kostky.make_agent("heuristic", state.game).act(state, np.random.default_rng(0))
    assert state.game.action_names[action] == f"bet:{bet}"
