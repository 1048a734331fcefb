import pickle
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import kostky
from kostky.agents.learned.agent_file import load_agent, save_agent
from kostky.agents.learned.encoders import KeyEncoder
from kostky.agents.learned.lookahead import LookaheadAgent, Scale
from kostky.agents.learned.network import MLP
from kostky.envs.dice import PROBABILITY, SIZE
from kostky.envs.support.errors import Refusal
from kostky.training.learners.lookahead.games import Games, throws
from kostky.training.learners.lookahead.settings import LookaheadSettings
from kostky.training.loading import load_config

GAMES = [
    kostky.make_game("jednicka", players=3, target=12),
    kostky.make_game("mezi_kozy", players=1, target=6),
    kostky.make_game("vrhcaby", players=1, rounds=3),
    kostky.make_game("severska_baba", target=5),
]


def untrained(game, lead_bonus=0.0):
    rng, ramps = np.random.default_rng(0), KeyEncoder(game, 8)
    layers = [(rng.normal(0, 0.3, shape), np.zeros(shape[1])) for shape in pairwise([ramps.size, 16, game.players])]
    return LookaheadAgent(game, "untrained", ramps, MLP(layers, ramps.size, game.players), Scale(2.0, lead_bonus))


def played(game, steps, **settings):
    games = Games(untrained(game).lookahead, LookaheadSettings(exploration=0.5, **settings), 10_000)
    rng = np.random.default_rng(1)
    for _ in range(steps):
        games.step(rng)
    return games


def positions(game, size=200):
    batch = kostky.make_batch(game, size=size, seed=0)
    step = batch.reset()
    for _ in range(7):
        step = batch.step(batch.sample_actions())
    return step.observations, step.masks


def value(agent, record):
    """The network's opinion of one state, worked out apart from the code under test."""
    players, outputs = agent.game.players, agent.network(agent.lookahead.encoder(agent.game.model.keys(record)))[0]
    if record["winners"][0]:
        return np.zeros(players)
    if players == 1:
        return 2.0 * outputs
    return np.roll((players * np.exp(outputs) / np.exp(outputs).sum() - 1) / (players - 1), record["seat"][0])


def value_of_play(agent, record):
    if record["winners"][0] or record["dice_to_throw"][0]:
        return value(agent, record)
    model = agent.game.model
    after = model.successors(record)
    action_values = after.rewards + [value(agent, after.states[[row]]) for row in range(len(after.states))]
    return agent.probabilities(model.observations(record), model.masks(record))[0, after.moves] @ action_values


def test_ramps_fill_one_after_another():
    game = kostky.make_game("jednadvacet", players=1, target=20)
    score_ramps = KeyEncoder(game, 4)(np.array([[0, 0], [12, 0], [20, 0]], np.int32))[:, 2:6]
    assert score_ramps == pytest.approx(np.array([[0, 0, 0, 0], [1, 1, 0.4, 0], [1, 1, 1, 1]]))


@pytest.mark.parametrize("most", [1, 6, 50, 462])
@pytest.mark.parametrize("dice", [0, 1, 3, 6])
def test_hands_are_exact_where_few_and_else_unbiased(dice, most):
    rows = 2000
    parents, hands, weights = throws(np.full(rows, dice, np.int32), most, (np.arange(rows) + 0.5) / rows)
    assert np.bincount(parents).max() <= most
    assert np.bincount(parents, weights) == pytest.approx(1)
    tolerance = 1e-12 if (dice == SIZE).sum() <= most else 1 / (rows * most)
    means = np.bincount(hands, weights, len(SIZE)) / rows
    assert means == pytest.approx(PROBABILITY * (dice == SIZE), abs=tolerance)


@pytest.mark.parametrize("game", GAMES, ids=repr)
def test_only_equal_states_are_merged(game):
    states = played(game, 12, envs=500, hands=1).states
    keys, rows, copies = untrained(game).lookahead.merged(states)
    labelled = np.column_stack([keys, states["seat"]])
    assert np.array_equal(labelled[rows][copies], labelled)
    assert len(rows) == len(np.unique(labelled, axis=0)) < len(states)


@pytest.mark.parametrize("game", GAMES[:3], ids=repr)
def test_the_agent_takes_the_best_afterstate_that_its_mask_allows(game):
    agent, (observations, masks) = untrained(game), positions(game, 40)
    masks[masks.sum(1) > 2, -1] = False
    for observation, mask, action in zip(
        observations, masks, agent.probabilities(observations, masks).argmax(1), strict=True
    ):
        record = game.model.restore(observation[None])
        after = game.model.successors(record, mask[None])
        action_values = after.rewards + [value(agent, after.states[[row]]) for row in range(len(after.states))]
        own = dict(zip(after.moves, action_values[:, record["seat"][0]], strict=True))
        assert own[action] == pytest.approx(max(own.values()), abs=1e-4)


@pytest.mark.parametrize("game", GAMES, ids=repr)
def test_a_target_is_the_exact_expectation_over_the_next_throw(game):
    agent, games = untrained(game), played(game, 9, envs=6, hands=462)
    states = games.states.copy()
    expected = games.step(np.random.default_rng(2)).expected
    assert states["dice_to_throw"].any()
    for row, found in enumerate(expected):
        record = states[[row]]
        if record["dice_to_throw"][0]:
            after = game.model.successors(record)
            action_values = after.rewards + [
                value_of_play(agent, after.states[[hand]]) for hand in range(len(after.states))
            ]
            assert found == pytest.approx(after.probabilities @ action_values, abs=1e-4)
        else:
            assert found == pytest.approx(value_of_play(agent, record), abs=1e-4)


def test_full_returns_are_right_on_average_whatever_the_network():
    game = kostky.make_game("jednadvacet", players=1, target=1, max_dice=1)  # six turns on average
    settings = LookaheadSettings(envs=4096, n_steps=64, hands=6, td_lambda=1)
    keys, returns = Games(untrained(game).lookahead, settings, 10_000).rollout(np.random.default_rng(0))
    assert not keys[:4096, -1].any() and returns[:4096].mean() == pytest.approx(-6, abs=0.4)


def test_a_lead_bonus_pays_for_points_gained_on_the_rivals():
    state = GAMES[0].model.start()
    state["seat"], state["turn_points"] = 1, 8
    options = untrained(GAMES[0], lead_bonus=0.1).lookahead.expand(state)
    assert options.action_values - options.values == pytest.approx(np.array([[0, 0, 0], [-0.4, 0.8, -0.4]]))
    assert options.values.any() and options.values.sum(1) == pytest.approx(0)


def test_secrets_are_made_and_guessed_at_random_and_nothing_else_is():
    game = kostky.make_game("severska_baba", minigames=["loki", "valkyrie"])
    agent, batch, seen = untrained(game), kostky.make_batch(game, size=500, seed=0), set()
    step = batch.reset()
    for _ in range(40):
        step = batch.step(batch.sample_actions())
        features, odds = game.features(step.observations), agent.probabilities(step.observations, step.masks)
        secret = (features["phase_loki"] | features["phase_valkyrie"]) > 0
        assert odds[secret] == pytest.approx(step.masks[secret] / step.masks[secret].sum(1, keepdims=True))
        assert (odds[~secret].max(1) == 1).all()
        seen |= set(zip(features["phase_loki"][secret], features["answering"][secret], strict=True))
    assert len(seen) == 4


def train(folder, game, **overrides):
    brief = {"algorithm": "lookahead", "steps": 60_000, "envs": 128, "batch_size": 128, "layers": [32, 32]}
    return kostky.train(game, out=folder, overrides=brief | {"checkpoints": 1, "strength_games": 10} | overrides)


def test_self_play_comes_close_to_perfect_jednicka(tmp_path):
    run = train(tmp_path, "jednicka", target=20)
    assert kostky.exploitability(run.game, run.agent) < 0.02 < 0.4 < kostky.exploitability(run.game, "random")


def test_a_solo_race_is_learned_from_sampled_hands(tmp_path):
    run = train(tmp_path, "jednadvacet", players=1, hands=4, steps=200_000)
    learned, random = (kostky.exact_returns(run.game, [agent])[0] for agent in (run.agent, "random"))
    best = kostky.solve(run.game).value
    assert best - learned < 0.1 * (best - random)


def test_an_agent_survives_a_file_and_a_pickle(tmp_path):
    game, path = GAMES[2], tmp_path / "agent.safetensors"
    agent, asked = untrained(game), positions(game)
    save_agent(path, agent, config={}, seed=0, steps=0)
    for copy in load_agent(path, game), pickle.loads(pickle.dumps(agent)):
        assert np.array_equal(copy.probabilities(*asked), agent.probabilities(*asked))
    for settings, cause in [({"ramps": 2}, "do not lead"), ({"unit": "nan"}, "positive")]:
        with pytest.raises(Refusal, match=cause):
            LookaheadAgent.rebuild(game, "damaged", agent.contents()[0], agent.contents()[1] | settings)


def test_a_file_of_format_1_still_plays_as_when_it_was_saved():
    sample = Path(__file__).parents[2] / "samples" / "agent-lookahead-v1.safetensors"
    game = kostky.make_game("jednicka", target=30)
    assert kostky.exact_returns(game, [sample, "optimal"])[0] == pytest.approx(0.13583, abs=1e-4)


@pytest.mark.parametrize(
    ("game", "overrides", "cause"),
    [
        ("machacek", {}, "machacek cannot restore"),
        ("jednicka", {"hands": 462}, "envs × hands may be at most"),
        ("jednicka", {"td_lambda": 2}, "lookahead.td_lambda cannot be 2"),
    ],
)
def test_what_cannot_be_learned_is_refused(game, overrides, cause):
    with pytest.raises(Refusal, match=cause):
        load_config(game, {"algorithm": "lookahead"} | overrides)
