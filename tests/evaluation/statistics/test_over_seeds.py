import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from kostky.evaluation.statistics.intervals import Estimate
from kostky.evaluation.statistics.over_seeds import interquartile_mean, mean, over_seeds

SIMULATION = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "suite_coverage.py"))


def summed(by_game, summary=interquartile_mean, error=0.0):
    estimates = [[Estimate(mean=s, low=s - error, high=s + error) for s in seeds] for seeds in by_game]
    return over_seeds(estimates, summary, (0, 1), np.random.default_rng(0))


def test_the_interquartile_mean_trims_a_quarter_at_each_end():
    scores = np.random.default_rng(0).normal(size=(4, 5))
    assert summed(scores).mean == pytest.approx(stats.trim_mean(scores.ravel(), 0.25))


@pytest.mark.parametrize("summary", [mean, interquartile_mean])
def test_a_game_weighs_the_same_however_many_seeds_it_has(summary):
    assert summed([np.zeros(9), np.ones(1)], summary).mean == pytest.approx(0.5)


def test_seeds_that_agree_get_the_clopper_pearson_bound():
    whole = summed([np.ones(5)], mean)
    assert (whole.low, whole.high) == pytest.approx((0.025 ** (1 / 5), 1), abs=0.005)
    assert summed([np.ones(2)] * 6).low < 1  # a quarter of all runs could fail unseen, as 0.75 ** 12 > 0.025


def test_one_seed_a_game_gets_the_sampling_error_of_the_mean():
    whole = summed([[0.5]] * 4, mean, error=0.1)
    assert (whole.low, whole.high) == pytest.approx((0.45, 0.55), abs=0.005)


@pytest.mark.parametrize("population", SIMULATION["POPULATIONS"])
@pytest.mark.parametrize("summary", [mean, interquartile_mean])
def test_the_interval_holds_the_truth_from_two_seeds(population, summary):
    assert SIMULATION["coverage"](population, summary, seeds=2, studies=100)[0] >= 0.93
