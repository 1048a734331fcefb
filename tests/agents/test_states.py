"""`States` against `State`, one position at a time, and its playouts against exact returns."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from support import play
from variants import every_game

import kostky

PIG = kostky.make_game("jednicka", target=20)


def walk(game, count=60):
    rng, state, found = np.random.default_rng(0), game.new_state(), []
    while len(found) < count:
        found.append(state.copy())
        if state.is_over:
            state = game.new_state()
        elif state.dice_to_throw:
            state.throw(rng)
        else:
            state.apply(int(rng.choice(state.legal_actions())))
    return found


def described(state):
    return state.records.tobytes(), state.rewards


@every_game
def test_members_are_those_of_each_state(name):
    singles = walk(kostky.make_game(name))
    states = kostky.States(singles)
    for member in "seat", "dice_to_throw", "is_over", "scores", "returns", "rewards":
        assert np.array_equal(getattr(states, member), [getattr(state, member) for state in singles])
    assert np.array_equal(states.masks(), [state.action_mask() for state in singles])
    assert np.array_equal(states.observations(), [state.observation() for state in singles])
    assert np.array_equal(states.observations(1), [state.observation(1) for state in singles])
    assert list(map(tuple, states.keys())) == [state.key() for state in singles]


@pytest.mark.parametrize(
    "game", [PIG, kostky.make_game("mezi_kozy", players=1), kostky.make_game("machacek")], ids=repr
)
def test_successors_are_every_action_and_every_throw(game):
    singles, expected = walk(game, 150), []
    for parent, state in enumerate(singles):
        for dice, probability in state.outcomes():
            (child := state.copy()).land(dice)
            expected.append((parent, kostky.HANDS.index(dice), probability, described(child)))
        for action in state.legal_actions():
            (child := state.copy()).apply(action)
            expected.append((parent, action, 1, described(child)))
    after = kostky.States(singles).successors()
    assert (
        list(zip(after.parents, after.moves, after.probabilities, map(described, after.states), strict=True))
        == expected
    )
    assert np.array_equal(after.rewards, after.states.rewards)


def test_selections_are_copies():
    singles = walk(PIG)
    states = kostky.States(singles)
    before = list(map(described, states))
    for rows in slice(3, 9, 2), [5, 5, -1], states.is_over, []:
        assert list(map(described, states[rows])) == [before[row] for row in np.arange(60)[rows]]
    (
        singles[0].apply("throw"),
        states[0].apply("throw"),
        states[:1].apply(0),
        copy.copy(states).throw(np.random.default_rng(0)),
    )
    assert list(map(described, states)) == before == list(map(described, pickle.loads(pickle.dumps(states))))
    assert len(kostky.States([states[:2], singles[3]])) == 3


def test_no_states_have_no_successors_and_no_playouts():
    won = kostky.States([play("jednicka", "throw", [6], "stop", target=5)])
    assert won.playouts("optimal").tolist() == [[1, -1]]
    none = won.successors().states
    assert len(none) == len(none.successors().states) == 0
    assert none.observations().shape == (0, 3) and none.playouts().shape == (0, 2)


def test_states_move_in_place():
    states = kostky.States([PIG.new_state()] * 6000)
    states.apply(0)
    states.throw(np.random.default_rng(0))
    points = PIG.features(states.observations())["turn_points"]
    assert np.bincount(points) / 6000 == pytest.approx([1 / 6, 0, *[1 / 6] * 5], abs=0.02)
    with pytest.raises(ValueError, match=r"State \d+: The action stop is illegal"):
        states.apply(1)
    assert not states.scores.any()
    states.apply((points > 0).astype(int))
    assert np.array_equal(states.scores[:, 0], points)


@pytest.mark.parametrize("agents", [["random"] * 2, ["heuristic", "random"], ["optimal", "heuristic"]])
def test_playouts_average_to_the_exact_returns(agents):
    returns = kostky.States([PIG.new_state()] * 70_000).playouts(agents, seed=1)
    assert returns.mean(0) == pytest.approx(kostky.exact_returns(PIG, agents), abs=0.015)
    assert not np.array_equal(returns[:1000], returns[2**16 :][:1000])


def test_playouts_go_on_from_the_position():
    state = play("jednicka", "throw", [6], "stop", "throw", [5], "throw", target=20, players=1)
    expected = state.returns[0] + kostky.solve(state.game).values(state.records)[0, 0]
    assert kostky.States([state] * 20_000).playouts("optimal").mean() == pytest.approx(expected, abs=0.05)


def test_playouts_follow_their_seed():
    states = kostky.States(walk(PIG))
    assert np.array_equal(states.playouts(seed=3), states.playouts(seed=3))
    assert not np.array_equal(states.playouts(seed=3), states.playouts(seed=4))


def test_playouts_that_do_not_end_are_reported():
    with pytest.warns(UserWarning, match="2 playouts reached max_steps=3"):
        kostky.States([PIG.new_state()] * 2).playouts(max_steps=3)


def test_resampling_redraws_only_what_is_hidden():
    states = kostky.States([play("machacek", [1, 3], "claim:31")] * 50)
    redrawn = states.resample(1, np.random.default_rng(0))
    assert np.array_equal(redrawn.observations(1), states.observations(1))
    assert len(np.unique(redrawn.observations(0), axis=0)) > 10


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda one: kostky.States([]), "at least one"),
        (lambda one: kostky.States(one[0]), r"such as \[state\]"),
        (lambda one: kostky.States([one[0], "state"]), "Give a kostky.State"),
        (lambda one: kostky.States([one[0], play("mezi_kozy")]), "mezi_kozy.*jednicka"),
        (lambda one: kostky.States([one[0], play("jednicka")]), "options must agree"),
        (lambda one: one.observations(2), "seat from 0 to 1"),
        (lambda one: one.apply([0, 0]), "or 1 of them"),
        (lambda one: one.apply(0.0), "action from 0 to 1"),
        (lambda one: one.throw(0), "numpy Generator"),
        (lambda one: one.playouts(["random"]), "a list of 2"),
        (lambda one: one.playouts(seed=-1), "seed"),
        (lambda one: gymnasium.make("kostky/Jednicka-v0").reset(options={"state": one}), "options must agree"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call(kostky.States([PIG.new_state()]))
