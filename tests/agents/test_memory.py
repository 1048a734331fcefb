"""Agents that remember, mixtures, and Macháček's history."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from support import play

import kostky

PIG = kostky.make_game("jednicka", target=20)


class Counter(kostky.Agent):
    """Stops at every third decision of its episode, and checks that its memory is that of this very game."""

    remembers = True

    def action_weights(self, observations, masks, memories):
        for score, memory in zip(self.game.features(observations)["score"], memories, strict=True):
            assert score >= memory.get("score", 0) and (memory or not score)
            memory.update(score=score, decisions=memory.get("decisions", 0) + 1)
        return np.array([[memory["decisions"] % 3 > 0, memory["decisions"] % 3 == 0] for memory in memories])


def rival_scores(env, seed):
    seen = [env.reset(seed=seed)[0].tolist()]
    for _ in range(4):
        seen.append(env.step(int(env.unwrapped.action_masks()[1]))[0].tolist())
    return seen


def test_a_memory_starts_afresh_with_each_episode_even_under_the_same_seed():
    env = gymnasium.make("kostky/Jednicka-v0", opponent=Counter(kostky.make_game("jednicka"), "counter"))
    assert all(rival_scores(env, seed) == rival_scores(env, seed) for seed in range(20))


def test_memories_belong_to_one_game_and_seat_in_vectors_matches_and_tournaments():
    three = kostky.make_game(PIG, players=3)
    agent = Counter(three, "counter")
    envs = gymnasium.make_vec("kostky/Jednicka-v0", 16, opponent=agent, players=3, target=20)
    plain = gymnasium.make_vec("kostky/Jednicka-v0", 16, "sync", opponent=agent, players=3, target=20)
    assert envs.reset(seed=0)[0].tolist() == plain.reset(seed=0)[0].tolist()
    for _ in range(40):
        actions = envs.action_masks()[:, 1].astype(int)
        assert envs.step(actions)[0].tolist() == plain.step(actions)[0].tolist()
    assert kostky.evaluate(three, agent, agent, games=60, luck=False).mean == pytest.approx(0)
    played = kostky.tournament(
        PIG, {"a": Counter(PIG, "a"), "b": Counter(PIG, "b"), "c": "random"}, games=40, luck=False
    )
    assert played.matches[0].mean == 0 and played.matches[1].mean == played.matches[2].mean


def test_act_remembers_until_a_new_episode():
    agent, state, rng = Counter(PIG, "counter"), play("jednicka", "throw", [4], target=20), np.random.default_rng(0)
    assert [agent.act(state, rng) for _ in range(5)] == [0, 0, 1, 0, 0]
    assert (agent.new_episode().act(state, rng), agent.act(state, rng)) == (0, 1)


@pytest.mark.parametrize("agent", [Counter(PIG, "counter"), kostky.mixture(["random", "heuristic"])])
def test_exact_methods_refuse_an_agent_that_remembers(agent):
    with pytest.raises(kostky.Refusal, match="remembers"):
        kostky.exploitability(PIG, agent)
    result = kostky.evaluate(PIG, agent, games=20)
    assert result.exact is None and "remembers" in result.notes[0]


@pytest.mark.parametrize("weights", [[np.nan, 1], [-1, 2], [1, 1, 1]])
def test_a_subclass_that_gives_bad_weights_is_refused(weights):
    class Bad(kostky.Agent):
        def action_weights(self, observations, masks):
            return np.array([weights])

    with pytest.raises(kostky.Refusal, match="'bad' gave"):
        Bad(PIG, "bad").probabilities([[0.5, 0, 0]], [[True, True]])


def always(action):
    return lambda observations, masks: np.where(masks[:, action], action, 0)


@pytest.mark.parametrize(
    "mixed",
    [
        kostky.mixture([always(0), always(1)], [1, 3]),
        kostky.mixture([kostky.mixture([always(0), always(1)]), always(1)]),
        kostky.mixture([always(0), "random", always(1)], np.array([0.5, 0, 1.5])),
    ],
)
def test_a_mixture_plays_one_member_for_a_whole_episode(mixed):
    # One member never banks, and so never wins. A draw at every move would win most games against it.
    game, never_stops = kostky.make_game("jednicka", target=2), always(0)
    result = kostky.evaluate(game, mixed, never_stops, games=4000, luck=False, regret=False, exact=False, max_steps=60)
    assert result.truncated / result.games == pytest.approx(1 / 4, abs=0.025)


@pytest.mark.parametrize("weights", [[1], [1, -1], [0, 0], [1, np.nan], [1, np.inf], "ab", [[1, 1]]])
def test_weights_that_do_not_fit_are_refused(weights):
    with pytest.raises(kostky.Refusal, match="as many weights"):
        kostky.mixture(["random", "heuristic"], weights)


BLUFF = [3, 4], "claim:43", "believe", [1, 5], "claim:65", "doubt"  # seat 1 bluffs, and seat 0 wins and starts
TRUTH = [2, 2], "claim:indian2", "doubt"


def past(state, seat):
    features = state.game.features(state.observation(seat))
    return {
        name: value for name, value in features.items() if value and name not in state.game._plain().observation_names
    }


def test_history_holds_the_last_duels_as_a_seat_saw_them():
    assert past(play("machacek", *BLUFF[:-1], history=2), 0) == {}
    assert past(play("machacek", *BLUFF, *TRUTH, history=2), 1) == {
        "past_claim_1": 38,
        "past_opening_1": 38,
        "past_low_die_1": 2,
        "past_high_die_1": 2,
        "challenged_1": 1,
        "shown_true_1_next1": 1,
        "past_claim_2": 35,
        "past_opening_2": 21,
        "past_to_beat_2": 21,
        "past_believed_2": 1,
        "past_low_die_2": 1,
        "past_high_die_2": 5,
        "shown_false_2": 1,
        "challenged_2_next1": 1,
    }
    assert past(play("machacek", *BLUFF, *TRUTH, history=2), 0) == past(
        play("machacek", [6, 6], *BLUFF[1:], *TRUTH, history=2), 0
    )
    believed = play("machacek", [3, 4], "claim:machacek", "believe", [5, 6], history=2)
    assert {"past_claim_1": 43, "shown_false_1": 1, "past_high_die_1": 6}.items() <= past(believed, 1).items()


@pytest.mark.parametrize("opponent", ["heuristic", "optimal", "pretrained"])
def test_history_changes_neither_the_play_nor_the_usual_features(opponent):
    plain, longer = (gymnasium.make("kostky/Machacek-v0", opponent=opponent, history=k).unwrapped for k in (0, 2))
    columns = [longer.game.observation_names.index(name) for name in plain.game.observation_names]
    plain.reset(seed=1), longer.reset(seed=1)
    longer = copy.deepcopy(pickle.loads(pickle.dumps(longer)))
    for _ in range(40):
        action = int(np.flatnonzero(plain.action_masks())[-1])
        (one, *rest), (other, *others) = plain.step(action)[:3], longer.step(action)[:3]
        assert (one.tolist(), rest) == (other[columns].tolist(), others) and other in longer.observation_space


def test_exact_methods_refuse_a_game_with_history():
    with pytest.raises(kostky.Refusal, match=r"history|remember"):
        kostky.exploitability(kostky.make_game("machacek", history=2), "heuristic")
