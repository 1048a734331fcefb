"""`reset(options=...)` plays on from a state, and warns of what it cannot change."""

import warnings

import gymnasium
import numpy as np
import pytest
from support import play

import kostky

ID, THROW, STOP = "kostky/Jednicka-v0", 0, 1
MAKERS = {
    "single": lambda **settings: gymnasium.make(ID, target=10, **settings),
    "vector": lambda **settings: gymnasium.make_vec(ID, 2, target=10, **settings),
    "sb3": lambda **settings: kostky.sb3_env("jednicka", num_envs=2, target=10, **settings),
    "aec": lambda: kostky.aec_env("jednicka", target=10),
    "parallel": lambda: kostky.parallel_env("jednicka", target=10),
}
every_adapter = pytest.mark.parametrize("kind", MAKERS)


def pig(*script):
    return play("jednicka", *script, target=10)


def about_to_win():
    return pig("throw", [4], "stop", "throw", [6], "throw", [5])


def reset(kind, env, options):
    """Return what the seat to act sees, in the first game."""
    if kind == "sb3":
        env.set_options(options)
        return env.reset()[0]
    result = env.reset(options=options)
    if kind in ("aec", "parallel"):
        return env.observe(f"player_{env.game_state.seat}")["observation"]
    return result[0] if kind == "single" else result[0][0]


@every_adapter
def test_play_goes_on_from_a_state(kind):
    env, state = MAKERS[kind](), about_to_win()
    assert reset(kind, env, {"state": state}).tolist() == state.observation().tolist()
    if kind == "aec":
        env.step(STOP)
        assert env.rewards == {"player_0": -1, "player_1": 1}
    elif kind == "parallel":
        assert env.step({"player_1": STOP})[1] == {"player_0": -1, "player_1": 1}
    else:
        _, rewards, ended, *_ = env.step(STOP if kind == "single" else np.full(2, STOP))
        assert np.all(rewards == 1) and np.all(ended)
    assert state.key() == about_to_win().key()
    assert reset(kind, env, None)[:2].tolist() == [0, 0]  # and only once


def test_opponents_move_first_if_the_caller_has_another_seat():
    env = MAKERS["single"](seat=0)
    env.reset(options={"state": about_to_win()})
    assert env.step(THROW)[1:3] == (-1, True)


def test_dice_that_are_due_land_by_the_seed():
    def first_seen(seed):
        return env.reset(seed=seed, options={"state": pig("throw")})[0].tolist()

    env = MAKERS["single"]()
    assert first_seen(1) == first_seen(1)
    assert len({str(first_seen(seed)) for seed in range(30)}) > 3


def test_a_solo_game_pays_only_what_is_still_to_come():
    env = gymnasium.make(ID, players=1, target=10)
    state = play("jednicka", "throw", [1], "throw", [1], "throw", [5], "throw", [5], players=1, target=10)
    env.reset(options={"state": state})
    assert env.step(STOP)[1:3] == (-1, True)


@pytest.mark.parametrize("gather", [list, lambda states: kostky.States(states)], ids=["list", "States"])
def test_each_game_of_a_vector_may_have_its_own_state(gather):
    states = [about_to_win(), pig("throw", [3])]
    expected = [state.observation().tolist() for state in states]
    vector, sb3 = MAKERS["vector"](), MAKERS["sb3"]()
    assert vector.reset(options={"state": gather(states)})[0].tolist() == expected
    only_first = {"state": gather(states[::-1]), "reset_mask": np.array([True, False])}
    assert vector.reset(options=only_first)[0].tolist() == [expected[1]] * 2
    for options in {"state": gather(states)}, [{"state": state} for state in states]:
        sb3.set_options(options)
        assert sb3.reset().tolist() == expected
    sb3.set_options([{}, {"state": states[1]}])
    assert sb3.reset()[:, 0].tolist() == [0, expected[1][0]]
    with pytest.raises(ValueError, match="one for each of the 2 games"):
        vector.reset(options={"state": gather(states * 2)})


def test_the_native_vector_plays_on_as_sync_vector_env_does():
    native, sync = MAKERS["vector"](), gymnasium.make_vec(ID, 2, "sync", target=10)
    for envs in native, sync:
        envs.reset(seed=2, options={"state": pig("throw", [3], "stop", "throw")})
    for _ in range(30):
        assert native.step(np.zeros(2, int))[0].tolist() == sync.step(np.zeros(2, int))[0].tolist()


@every_adapter
def test_a_state_that_cannot_be_played_on_is_refused(kind):
    finished, env = about_to_win(), MAKERS[kind]()
    finished.apply("stop")
    for state, message in (finished, "over|finished"), (play("jednicka"), r"jednicka\(\)"), ("state", "State"):
        with pytest.raises(ValueError, match=message):
            reset(kind, env, {"state": state})


@every_adapter
@pytest.mark.parametrize("key", ["target", "players", "opponent", "seed"])
def test_what_reset_cannot_change_gets_a_warning(kind, key):
    with pytest.warns(UserWarning, match=f"reset ignores.* {key}") as caught:
        reset(kind, MAKERS[kind](), {key: 1})
    assert caught[0].filename == __file__


@every_adapter
def test_other_keys_are_left_to_wrappers(kind):
    with warnings.catch_warnings(action="error"):
        reset(kind, MAKERS[kind](), {"minari_autoseed": False, "state": None})
