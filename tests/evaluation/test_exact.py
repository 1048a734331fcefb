import numpy as np
import pytest
from mazes import LOSE, WIN, hand_over, maze, stay

import kostky
from kostky.agents.solving.general import scorer
from kostky.agents.solving.limits import Limits
from kostky.envs.support.errors import Refusal
from kostky.evaluation import exact


def hold_at(game, points):
    def policy(observations, masks):
        seen = game.features(observations)
        wins = seen["score"] + seen["turn_points"] >= game.options["target"]
        return ((seen["turn_points"] >= points) | wins).astype(int)

    return policy


def second_action_with(chance):
    return lambda observations, masks: np.where(masks[:, 1:], [1 - chance, chance], [1.0, 0.0])


def win_share(game, agent, rival):
    first, second = kostky.exact_returns(game, [agent, rival])[0], kostky.exact_returns(game, [rival, agent])[1]
    return (1 + (first + second) / 2) / 2


def test_the_figures_of_neller_and_presser():
    game = kostky.make_game("jednicka")
    assert round((1 + kostky.exact_returns(game, ["optimal", "optimal"])[0]) / 2, 4) == 0.5306
    assert 100 * win_share(game, hold_at(game, 20), "optimal") == pytest.approx(46.00, abs=0.01)
    assert round(100 * win_share(game, "heuristic", "optimal"), 2) == 49.54


@pytest.mark.parametrize(
    ("name", "options"), [("jednicka", {"target": 15}), ("mezi_kozy", {"target": 6}), ("mary", {"rerolls": 1})]
)
def test_stochastic_agents_score_what_they_do_in_play(name, options):
    game = kostky.make_game(name, **options)
    played = kostky.evaluate(game, "random", "heuristic", games=200_000, luck=False, regret=False, exact=False)
    assert 2 * win_share(game, "random", "heuristic") - 1 == pytest.approx(played.mean, abs=played.high - played.low)


def test_a_worked_example():
    # Left wins one time in three and else hands over; right loses. At random: v = (1/3 - 2v/3)/2 - 1/2.
    game = maze(([WIN] * 2 + [hand_over(0)] * 4, LOSE))
    assert kostky.exact_returns(game, ["random", "random"]) == pytest.approx((-1 / 4, 1 / 4))
    # The best reply always goes left: a = 1/3 + 2b/3 when it starts, and b = 1/2 + (-1/3 + 2a/3)/2 when it does not.
    assert kostky.exploitability(game, "random") == pytest.approx((5 / 7 + 4 / 7) / 2)


def test_a_best_reply_does_better_than_perfect_play():
    game = kostky.make_game("jednicka", target=20)
    timid = hold_at(game, 4)
    assert kostky.exploitability(game, timid) > 2 * win_share(game, "optimal", timid) - 1 > 0


def test_endless_play_counts_zero_or_minus_infinity():
    duel, never = kostky.make_game("jednicka", target=12), second_action_with(0.0)
    assert kostky.exact_returns(duel, [never, never]) == (0, 0)
    assert kostky.exact_returns(duel, [never, "random"]) == pytest.approx((-1, 1))
    assert kostky.exploitability(duel, never) == pytest.approx(1)
    assert kostky.exact_returns(kostky.make_game(duel, players=1), [never]) == (-np.inf,)


def test_play_that_is_only_sometimes_endless():
    rooms = ([WIN] * 5 + [stay(1)], LOSE), (stay(1), stay(1))
    assert kostky.exact_returns(maze(*rooms), ["heuristic", "heuristic"])[0] == pytest.approx(5 / 6)
    assert kostky.exact_returns(maze(*rooms, players=1), ["heuristic"]) == (-np.inf,)


@pytest.mark.parametrize("chance", [1e-3, 1e-15, 1e-60])
def test_a_tiny_chance_of_finishing_keeps_its_digits(chance):
    room = (hand_over(0), WIN)
    assert kostky.exact_returns(maze(room, players=1), [second_action_with(chance)])[0] == pytest.approx(-1 / chance)
    first = 1 / (1 + 3 * (1 - chance))
    agents = [second_action_with(chance), second_action_with(3 * chance)]
    assert kostky.exact_returns(maze(room), agents)[0] == pytest.approx(2 * first - 1)


def test_a_large_component_that_is_hardly_ever_left():
    # Forty sixes running finish. Any other face costs a turn, and a room keeps the player on a 1.
    count = 40
    ladder = [[hand_over(room)] + [hand_over(0)] * 4 + [stay(room + 1)] for room in range(count)]
    ladder[-1][-1] = WIN
    turns = kostky.exact_returns(maze(*[(door, door) for door in ladder], players=1), ["heuristic"])[0]
    assert turns == pytest.approx(-(1 + 5 * sum(5**room for room in range(count))))


def test_past_the_limit_evaluate_is_named(monkeypatch):
    monkeypatch.setattr(scorer, "LIMITS", Limits(moves=1000))
    with pytest.raises(Refusal, match=r"limit of 1,000 moves at [\d,]+ states.*evaluate"):
        kostky.exact_returns(kostky.make_game("mezi_kozy", target=3, allow_negative=True), ["random", "random"])


@pytest.mark.parametrize(
    "game",
    [
        kostky.make_game("jednicka", players=3),
        kostky.make_game("severska_baba"),
        kostky.make_game("mezi_kozy", target=3, allow_negative=True),
    ],
)
def test_what_cannot_be_exact_names_evaluate(game):
    assert not exact.is_cheap(game)
    with pytest.raises(Refusal, match="evaluate"):
        kostky.exact_returns(game, ["random"] * game.players)
    with pytest.raises(Refusal, match="evaluate"):
        kostky.exploitability(game, "random")


def test_bad_agents_are_refused():
    game, rng = kostky.make_game("jednicka", target=10), np.random.default_rng(0)

    class Searcher:
        def act(self, state, rng):
            return 0

    for agents, message in [
        (["random"], "list of 2"),
        ("random", "list of 2"),
        ([Searcher(), "random"], "only has act"),
        ([lambda observations, masks: rng.integers(masks.sum(1)), "random"], "two different answers"),
    ]:
        with pytest.raises(Refusal, match=message):
            kostky.exact_returns(game, agents)
    with pytest.raises(Refusal, match="two players"):
        kostky.exploitability(kostky.make_game(game, players=1), "random")


def test_cheapness_follows_the_size(monkeypatch):
    assert exact.is_cheap(kostky.make_game("mezi_kozy"))
    assert exact.is_cheap(kostky.make_game("machacek"))
    monkeypatch.setattr(scorer, "CHEAP", Limits(moves=1000))
    assert not exact.is_cheap(kostky.make_game("mezi_kozy", target=21))
