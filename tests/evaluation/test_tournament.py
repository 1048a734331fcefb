import math
from itertools import combinations, permutations

import numpy as np
import pytest
from scipy import stats

import kostky
from kostky.evaluation.statistics.ratings import Pairing, rate
from kostky.evaluation.statistics.tally import Deals

PIG = kostky.make_game("jednicka", target=15)
ELOS = np.array([150.0, 0.0, -150.0])


def always_throw(observations, masks):
    return np.zeros(len(masks), int)


def simulated(players, deals, rng):
    """Rate three agents whose games are drawn from the model itself."""
    pairings = [Pairing(*pair) for pair in (combinations if players == 2 else permutations)(range(3), 2)]
    for pairing in pairings:
        own, rival = 10 ** (ELOS[[pairing.agent, pairing.rival]] / 400)
        won = rng.random((players, deals)) < own / (own + (players - 1) * rival)
        pairing.add(Deals(np.arange(deals), np.where(won, 1, -1 / (players - 1)), np.zeros_like(won), None, 0))
    return rate(pairings, players, rng)


@pytest.mark.parametrize("players", [2, 4])
def test_ratings_recover_the_strengths_behind_the_games(players):
    ratings = simulated(players, 100_000, np.random.default_rng(0))
    assert [rating.mean for rating in ratings] == pytest.approx(ELOS, abs=1.5)


def test_bootstrap_intervals_cover_the_true_rating():
    rng = np.random.default_rng(1)
    firsts = [simulated(2, 300, rng)[0] for _ in range(100)]
    assert sum(first.low <= ELOS[0] <= first.high for first in firsts) >= stats.binom.ppf(0.01, 100, 0.95)
    spread = np.std([first.mean for first in firsts])
    assert np.mean([first.high - first.low for first in firsts]) == pytest.approx(2 * 1.96 * spread, rel=0.2)


def test_every_two_agents_meet_as_in_evaluate():
    played = kostky.tournament(PIG, {"weak": "random", "best": "optimal", "fair": "heuristic"}, games=4000, seed=3)
    assert [rating.agent for rating in played.ratings] == ["best", "fair", "weak"]
    assert [(m.agent, *m.opponents) for m in played.matches] == [("weak", "best"), ("weak", "fair"), ("best", "fair")]
    alone = kostky.evaluate(PIG, "random", "optimal", games=4000, seed=3)
    assert played.matches[0].adjusted == alone.adjusted


def test_two_agents_differ_by_their_odds():
    played = kostky.tournament(PIG, ["heuristic", "random"], games=20_000, luck=False)
    share = played.matches[0].win_share
    assert played.ratings[0].mean - played.ratings[1].mean == pytest.approx(400 * math.log10(share / (1 - share)), 1e-3)


def test_with_three_players_each_sits_at_a_table_of_the_other():
    played = kostky.tournament(kostky.make_game(PIG, players=3), ["random", "heuristic"], games=900, luck=False)
    assert [match.opponents for match in played.matches] == [["heuristic"] * 2, ["random"] * 2]
    assert played.ratings[0].agent == "heuristic" and played.ratings[0].low > 0


def test_a_clean_sweep_has_finite_ratings_and_endless_games_give_no_verdict():
    assert 400 < kostky.tournament(PIG, ["heuristic", always_throw], games=400, luck=False).ratings[0].mean < 600
    stalled = kostky.tournament(PIG, {"a": always_throw, "b": always_throw}, games=400, max_steps=20)
    assert stalled.ratings[0].low < -400 and stalled.ratings[0].high > 400


@pytest.mark.parametrize(
    ("game", "agents", "message"),
    [
        (PIG, ["random"], "from 2 to 32"),
        (PIG, ["random"] * 33, "from 2 to 32"),
        (PIG, "random", "a list of agents"),
        (PIG, ["random", "random"], "Two agents are called 'random'"),
        (kostky.make_game(PIG, players=1), ["random", "heuristic"], "played alone"),
    ],
)
def test_bad_entries_are_refused(game, agents, message):
    with pytest.raises(ValueError, match=message):
        kostky.tournament(game, agents)
