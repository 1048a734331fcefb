"""Intervals against exact values, over many seeds."""

import numpy as np
import pytest
from scipy import stats

import kostky
from kostky.agents.agent import Valuer

SEEDS = 200
FEWEST_COVERED = stats.binom.ppf(0.01, SEEDS, 0.95)
PIG = kostky.make_game("jednicka", target=10)
CHANCE = ["modre_oci", "dvojice_a_trojice", "suda_nebo_licha", "nasobek", "mary", "zlate_stoleti", "veska"]


class Superstition(Valuer):
    """Values that have nothing to do with winning, and are not even zero-sum."""

    def __init__(self, game):
        self.game = game

    def values(self, states):
        return np.cos(states["turn_points"][:, None] * 2.0 + states["scores"][:, : self.game.players]) + 0.7


def slipping(game, rate):
    optimal = kostky.make_agent("optimal", game)
    return lambda seen, masks: (1 - rate) * optimal.probabilities(seen, masks) + rate * masks / masks.sum(1)[:, None]


def truth(game, agent, opponent):
    if opponent is None:
        return kostky.exact_returns(game, [agent])[0]
    return (kostky.exact_returns(game, [agent, opponent])[0] + kostky.exact_returns(game, [opponent, agent])[1]) / 2


def repeated(game, agent, opponent, **keywords):
    return [kostky.evaluate(game, agent, opponent, seed=s, regret=False, exact=False, **keywords) for s in range(SEEDS)]


def assert_covered(value, results):
    assert sum(result.low <= value <= result.high for result in results) >= FEWEST_COVERED
    assert sum(result.adjusted.low <= value <= result.adjusted.high for result in results) >= FEWEST_COVERED


def width(estimate):
    return estimate.high - estimate.low


@pytest.mark.parametrize("games", [2, 10, 400])
def test_a_weak_agent(games):
    assert_covered(truth(PIG, "random", "heuristic"), repeated(PIG, "random", "heuristic", games=games))


def test_an_almost_optimal_agent_whose_losses_are_often_not_seen():
    agent = slipping(PIG, 0.002)
    value, results = truth(PIG, agent, "optimal"), repeated(PIG, agent, "optimal", games=300)
    assert value < -1e-4
    assert sum(result.saving is None for result in results) > SEEDS / 5  # where a normal interval would be a point
    assert_covered(value, results)


def test_a_wrong_value_function_costs_width_but_adds_no_bias():
    value = truth(PIG, "random", "heuristic")
    results = repeated(PIG, "random", "heuristic", games=400, luck=Superstition(PIG))
    assert_covered(value, results)
    means = [result.adjusted.mean for result in results]
    assert abs(np.mean(means) - value) < 3 * stats.sem(means)
    assert all(result.saving < 1 and result.valued_by == "Superstition" for result in results)


def test_truncated_games():
    results = repeated(PIG, "random", "heuristic", games=400, max_steps=5)
    assert all(result.truncated > 100 for result in results)
    assert_covered(truth(PIG, "random", "heuristic"), results)


@pytest.mark.parametrize(
    ("name", "options", "games"),
    [
        ("jednicka", {"target": 10}, 3),
        ("jednicka", {"target": 10}, 30),
        ("suda_nebo_licha", {"rerolls": 1}, 2),
        ("suda_nebo_licha", {"rerolls": 1}, 100),
    ],
)
def test_solo_races_and_scores(name, options, games):
    game = kostky.make_game(name, players=1, **options)
    agent = slipping(game, 0.01)
    assert_covered(truth(game, agent, None), repeated(game, agent, None, games=games))


def test_the_solvers_error_bound_widens_the_interval():
    valuer = Superstition(PIG)
    before = kostky.evaluate(PIG, "random", games=400, luck=valuer, exact=False).adjusted
    valuer.error_bound = 0.01
    after = kostky.evaluate(PIG, "random", games=400, luck=valuer, exact=False).adjusted
    assert (after.low, after.high) == pytest.approx((before.low - 0.01, before.high + 0.01))


def test_luck_adjustment_saves_fifty_times_the_games_in_jednicka():
    result = kostky.evaluate("jednicka", "heuristic", "optimal", games=6_000, regret=False, exact=False)
    assert result.saving > 50
    assert (2 * 1.96 / 6_000**0.5 / width(result.adjusted)) ** 2 > 50


@pytest.mark.parametrize("name", CHANCE)
def test_no_agent_is_found_better_in_a_game_of_pure_chance(name):
    results = repeated(name, "random", "heuristic", games=100, luck=False)
    assert sum(result.low <= 0 <= result.high for result in results) >= FEWEST_COVERED


def test_nor_with_luck_taken_out_or_in_a_tournament():
    game = kostky.make_game("veska", parts=1)  # the one game of chance in which agents differ, in the number they pick
    assert_covered(0, repeated(game, "random", "heuristic", games=20))
    played = [kostky.tournament(game, ["random", "heuristic"], games=100, seed=s, luck=False) for s in range(SEEDS)]
    assert sum(t.ratings[0].low <= 0 for t in played) >= FEWEST_COVERED
    assert sum(t.ratings[0].mean > 0 for t in played) > SEEDS / 2
