import math

import numpy as np
import pytest
from scipy import stats

from kostky.evaluation.statistics.intervals import Estimate, Moments


def test_merged_moments_are_those_of_the_whole_sample():
    values = 1000 + np.random.default_rng(0).exponential(size=500)
    merged = Moments().merged(Moments.of(values[:7])).merged(Moments.of(values[7:])).merged(Moments())
    sums = [500 * stats.moment(values, order) for order in (2, 3)]
    assert merged == pytest.approx((500, values.mean(), *sums, values.min(), values.max()))


def interval_of_wins(wins, games):
    moments = Moments.of((np.arange(games) < wins).astype(float))
    return moments.lower_bound(0), moments.upper_bound(1)


@pytest.mark.parametrize(("wins", "games"), [(0, 1000), (1, 1000), (5, 1000), (500, 1000), (1000, 1000), (3, 10)])
def test_wins_and_losses_get_the_clopper_pearson_interval(wins, games):
    assert interval_of_wins(wins, games) == pytest.approx(tuple(stats.binomtest(wins, games).proportion_ci()))


@pytest.mark.parametrize("games", [1, 2, 3, 5, 10, 30, 200])
def test_any_chance_of_winning_is_covered_however_few_the_games(games):
    low, high = np.array([interval_of_wins(wins, games) for wins in range(games + 1)]).T
    chances = np.linspace(0.0005, 0.9995, 1000)[:, None]
    coverage = (stats.binom.pmf(np.arange(games + 1), games, chances) * ((low <= chances) & (chances <= high))).sum(1)
    assert coverage.min() >= 0.95


def test_an_end_is_the_quantile_of_dirichlet_weighted_means():
    rng = np.random.default_rng(1)
    values = -rng.exponential(0.05, 40) * (rng.random(40) < 0.3)
    means = rng.dirichlet(np.ones(41), 100_000) @ np.append(values, -1)
    assert Moments.of(values).lower_bound(-1) == pytest.approx(np.quantile(means, 0.025), rel=0.02)


def test_many_games_get_the_normal_interval():
    values = np.random.default_rng(2).uniform(-1, 1, 100_000)
    assert Moments.of(values).upper_bound(1) - values.mean() == pytest.approx(1.96 * stats.sem(values), rel=0.01)


def test_the_largest_match_keeps_its_precision():
    games = 10**12
    assert Moments(games, 0, 0, 0, 0, 0).lower_bound(-1) * games == pytest.approx(math.log(0.025), rel=1e-3)
    assert Moments(games, 0, games, 0, -1, 1).upper_bound(1) * games**0.5 == pytest.approx(1.96, rel=1e-3)


def test_an_end_without_a_bound_is_null_in_json():
    estimate = Estimate(mean=-3, low=-math.inf, high=-2)
    assert estimate.to_dict() == {"mean": -3, "low": None, "high": -2}
    assert Estimate(**estimate.to_dict()) == estimate
