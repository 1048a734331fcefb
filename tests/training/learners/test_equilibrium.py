import importlib
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest

import kostky
from kostky.envs.engine.index import START
from kostky.envs.support.errors import Refusal
from kostky.training.algorithms import make_learner
from kostky.training.learners.equilibrium import graph
from kostky.training.learners.equilibrium.regrets import play
from kostky.training.loading import load_config

BRIEF = {"algorithm": "equilibrium", "steps": 2_000_000, "n_steps": 5000, "batch_size": 256, "layers": [48]}


def learner_of(game, **overrides):
    return make_learner(load_config(game, BRIEF | overrides)[1])


def trained(game, **overrides):
    learner = learner_of(game, **overrides)
    learner.learn((BRIEF | overrides)["steps"], lambda _: None)
    return learner.agent()


def test_a_duel_is_learned_and_then_played_at_every_total():
    agent = trained("machacek", target=3, train_on={"target": 1})
    assert kostky.exploitability(agent.game, agent) < 0.08 < 0.3 < kostky.exploitability(agent.game, "heuristic")
    model = agent.game.model
    states = model.start(2)
    model.move(states, kostky.HANDS.index((3, 5)))
    states["scores"][1, :2] = 2, -2
    level, ahead = agent.probabilities(model.observations(states), model.masks(states))
    assert level == pytest.approx(ahead)


def test_a_users_game_is_learned(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "examples")
    importlib.import_module("liars_dice")
    agent = trained("liars_dice")
    assert kostky.exploitability("liars_dice", agent) < 0.2 < 0.7 < kostky.exploitability("liars_dice", "random")


def test_the_critic_finds_each_seats_value():
    """With a target of 1, whoever first throws no 1 wins: the seats' chances are as 36 to 6 to 1."""
    learner = learner_of("jednicka", players=3, target=1)
    rivals = learner._rivals["copies"]
    play(learner._graph, learner._tables, rivals, 0, 0.5, 1.0, 100_000)
    assert rivals.values[START] == pytest.approx((3 * np.array([36, 6, 1]) / 43 - 1) / 2, abs=1e-3)


def test_play_against_the_opponent_profits_by_its_faults():
    agent = trained("machacek", target=1, opponent_share=0.9, n_steps=2500)
    first, second = (kostky.exact_returns(agent.game, seats) for seats in ([agent, "heuristic"], ["heuristic", agent]))
    assert (first[0] + second[1]) / 2 > 0.5 * kostky.exploitability(agent.game, "heuristic")


def test_a_lead_bonus_tells_the_loser_of_a_duel_from_a_bystander():
    duel = kostky.make_game("machacek", players=3, target=1)
    plain, paid = (graph.write_out(duel, bonus)[0].rewards for bonus in (0, 2))
    assert np.unique(np.sort(paid - plain), axis=0).tolist() == [[-3, 0, 3], [0, 0, 0]]


def test_nodes_and_views_keep_the_order_that_stored_checkpoints_have():
    nodes, views, _ = graph.write_out(kostky.make_game("machacek", target=1), 0)
    as_in_release_0_2 = [609201547, 3205707129, 1376778919]
    assert [zlib.crc32(array.tobytes()) for array in (views.numbers, nodes.slots, nodes.children)] == as_in_release_0_2


def test_a_game_past_the_table_is_refused(monkeypatch):
    monkeypatch.setattr(graph, "MAX_STATES", 5000)
    with pytest.raises(Refusal, match=r"machacek\(target=1\) has over 5,000 states.*train_on"):
        learner_of("machacek_duel")


@pytest.mark.parametrize(
    ("game", "overrides", "cause"),
    [
        ("jednicka", {"players": 1}, "equilibrium needs rivals"),
        ("machacek", {"train_on": {"players": 3}}, "features or actions are not those of"),
        ("machacek", {"train_on": {"goal": 1}}, "goal"),
        ("machacek", {"exploration": 2}, "equilibrium.exploration cannot be 2"),
    ],
)
def test_what_cannot_be_learned_is_refused(game, overrides, cause):
    with pytest.raises(Refusal, match=cause):
        load_config(game, BRIEF | overrides)


def test_a_mixture_is_met_one_member_at_a_time(monkeypatch):
    game, met = kostky.make_game("jednicka", target=10), []
    config = load_config(game, BRIEF | {"opponent_share": 0.8, "n_steps": 10})[1]
    learner = make_learner(config, kostky.make_agent(kostky.mixture(["random", "heuristic"], [1, 3]), game))
    monkeypatch.setattr(sys.modules[type(learner).__module__], "play", lambda *given: met.append(given[2]) or 0)
    monkeypatch.setattr(learner, "_distil", lambda *_: 0)
    learner.learn(20_000, lambda _: None)
    shares = [np.mean([each is rivals for each in met]) for rivals in learner._rivals.values()]
    assert shares == pytest.approx([0.2, 0.2, 0.6], abs=0.03)

    class Actor:
        def act(self, state, rng):
            return 0

    with pytest.raises(Refusal, match="equilibrium needs its opponent's probabilities"):
        make_learner(config, kostky.make_agent(Actor(), game))


def test_throws_are_steps_but_no_decisions():
    learner = learner_of("jednicka", target=10, exploration=1, final_exploration=1)
    learner.learn(10_000, lambda _: None)
    assert 5000 < learner.decisions < 9000  # each throw follows a decision, and some decisions are to stop
