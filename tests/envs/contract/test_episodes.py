"""Illegal actions, truncation, rewards, seats and opponents."""

import gymnasium
import numpy as np
import pytest
from variants import GAMES, environment_id, every_game, pick

import kostky

THROW, STOP = 0, 1
SOLO_GAMES = [name for name in GAMES if name not in ("machacek", "severska_baba")]


def pig(**settings):
    return gymnasium.make("kostky/Jednicka-v0", **settings).unwrapped


def finish(env, seed, policy="heuristic"):
    """Play one episode. Return its rewards and the last step."""
    agent, rng, rewards = kostky.make_agent(policy, env.game), np.random.default_rng(seed), []
    env.reset(seed=seed)
    while True:
        state = env.game_state
        step = env.step(0 if state.is_over else agent.act(state, rng))
        rewards.append(step[1])
        if step[2] or step[3]:
            return rewards, step


def always_throw(observations, masks):
    return np.zeros(len(masks), int)


def test_an_illegal_action_forfeits_to_all_the_others():
    env = pig(players=3, seat=0)
    env.reset(seed=0)
    _, reward, terminated, truncated, info = env.step(STOP)
    assert (reward, terminated, truncated, info["illegal_action"]) == (-0.5, True, False, True)
    assert env.game_state.returns == (-0.5, 0.25, 0.25)
    assert info["action_mask"].tolist() == [1, 0]
    assert "illegal_action" not in env.reset()[1]


@pytest.mark.parametrize("name", [name for name in SOLO_GAMES if name != "jednadvacet"])  # where all is legal
def test_a_solo_forfeit_never_pays(name):
    rounds = {"rounds": 5} if name == "nasobek" else {}
    env = gymnasium.make(environment_id(name), players=1, max_steps=99, **rounds).unwrapped
    env.reset(seed=3)
    total = sum(env.step(env.action_masks().nonzero()[0][-1])[1] for _ in range(2))
    while env.action_masks().all():
        total += env.step(0)[1]
    _, reward, terminated, _, info = env.step(env.action_masks().argmin())
    assert terminated and info["illegal_action"]
    assert total + reward == (-100 if env.game.rules.race else 0)


def test_substitute_plays_the_first_legal_action():
    env, twin = pig(seat=0, illegal_action="substitute"), pig(seat=0)
    env.reset(seed=1), twin.reset(seed=1)
    observation, _, terminated, _, info = env.step(STOP)
    assert info["illegal_action"] and not terminated
    assert observation.tolist() == twin.step(THROW)[0].tolist()
    assert "illegal_action" not in env.step(THROW)[4]


def test_raise_names_the_legal_actions_and_moves_no_game():
    env = pig(seat=0, illegal_action="raise")
    env.reset(seed=0)
    with pytest.raises(ValueError, match="stop is illegal: seat 0 may take throw"):
        env.step(STOP)
    batch = kostky.make_batch("jednicka", size=2, seed=0, illegal_action="raise")
    batch.reset()
    with pytest.raises(ValueError, match="Game 1: The action stop is illegal"):
        batch.step([THROW, STOP])
    assert batch.state(0).key() == batch.game.new_state().key()


def test_every_adapter_reports_a_forfeit():
    batch, aec, parallel = kostky.make_batch("pig", size=2, seed=0), kostky.aec_env("pig"), kostky.parallel_env("pig")
    batch.reset(), aec.reset(), parallel.reset()
    step = batch.step([THROW, STOP])
    assert step.illegal_actions.tolist() == step.terminated.tolist() == [False, True]
    assert step.rewards.tolist() == [[0, 0], [-1, 1]]
    assert not batch.step([THROW, THROW]).illegal_actions.any()
    aec.step(STOP)
    assert aec.last()[1:] == (-1, True, False, {"illegal_action": True})
    _, rewards, _, _, infos = parallel.step({"player_0": STOP, "player_1": THROW})
    assert (rewards, infos["player_0"]) == ({"player_0": -1, "player_1": 1}, {"illegal_action": True})


@pytest.mark.parametrize("action", [-1, 2, 2**70, 0.0, "throw", None, True, [0]])
def test_an_action_outside_the_space_always_raises(action):
    for env in pig(illegal_action="substitute"), kostky.aec_env("jednicka"):
        env.reset(seed=0)
        with pytest.raises(ValueError, match="from 0 to 1"):
            env.step(action)


@pytest.mark.parametrize("actions", [[0, 2], [-1, 0], [0.0, 0.0], [0], [[0, 0]], np.array([0, 2**63], np.uint64)])
def test_batched_actions_outside_the_space_always_raise(actions):
    vector, sb3 = gymnasium.make_vec("kostky/Jednicka-v0", 2), kostky.sb3_env("pig", num_envs=2)
    for env in vector, sb3, kostky.make_batch("pig", size=2):
        env.reset()
        with pytest.raises(ValueError, match=r"outside 0 to 1|must be 2 integers"):
            env.step(actions)


def test_max_steps_counts_the_decisions_of_all_seats():
    aec = kostky.aec_env("jednicka", max_steps=7)
    aec.reset(seed=0)
    for _ in range(7):
        assert not any(aec.truncations.values())
        aec.step(THROW)
    assert all(aec.truncations.values()) and not any(aec.terminations.values())
    assert set(aec.rewards.values()) == {0}


def test_gymnasium_truncates_at_the_callers_next_decision():
    for seed in range(20):
        env = pig(max_steps=7, opponent=always_throw)
        rewards, step = finish(env, seed, always_throw)
        assert step[2:4] == (False, True) and len(rewards) <= 7
        assert env.game_state.seat == env.seat and step[4]["action_mask"][THROW]


def test_a_game_that_ends_on_the_last_step_is_terminated():
    assert finish(gymnasium.make("kostky/Nasobek-v0", max_steps=2, seat=1).unwrapped, 0)[1][2:4] == (True, False)
    batch = kostky.make_batch("nasobek", size=1, max_steps=2)
    batch.reset(), batch.step([THROW])
    step = batch.step([THROW])
    assert step.terminated[0] and not step.truncated[0]


@every_game
@pytest.mark.parametrize("reward", ["outcome", "lead"])
def test_rewards_add_up_to_the_return(name, reward):
    env = gymnasium.make(environment_id(name), players=3, reward=reward).unwrapped
    rewards, step = finish(env, seed=2)
    assert step[2]
    assert sum(rewards) == pytest.approx(env.game_state.returns[env.seat])
    if reward == "outcome":
        assert not any(rewards[:-1])


def test_lead_pays_the_change_in_the_lead():
    batch = kostky.make_batch("zlate_stoleti", size=1, seed=0, reward="lead")
    batch.reset()
    paid = sum(batch.step([THROW]).rewards[0] for _ in range(3))
    first, second = batch.state(0).scores
    assert first != second
    assert paid == pytest.approx([(first - second) / 100, (second - first) / 100])


@pytest.mark.parametrize("name", SOLO_GAMES)
def test_solo_games_pay_as_they_go(name):
    env = gymnasium.make(environment_id(name), players=1).unwrapped
    rewards, _ = finish(env, seed=4)
    assert sum(rewards) == env.game_state.returns[0]
    if env.game.rules.race:
        assert set(rewards) <= {0, -1} and rewards[-1] == -1
    else:
        assert min(rewards) >= 0 and sum(rewards) == env.game_state.scores[0]


def test_a_game_lost_before_the_first_decision_is_reported_by_the_first_step():
    env = gymnasium.make_vec("kostky/Jednicka-v0", 3000, target=1, seat=1, illegal_action="raise")
    _, info = env.reset(seed=0)
    over = np.array([env.game_state(row).is_over for row in range(3000)])
    assert over.mean() == pytest.approx(5 / 6, abs=0.03)
    assert (info["action_mask"] == [1, 0]).all()
    _, rewards, terminated, _, info = env.step(over.astype(int))
    assert terminated[over].all() and (rewards[over] == -1).all() and "illegal_action" not in info


def test_seats_are_drawn_evenly_and_opponents_follow_in_turn_order():
    class Spy:
        def __init__(self, distance):
            self.distance = distance

        def act(self, state, rng):
            seats.append((state.seat - env.seat) % 3 - self.distance)
            return THROW

    env, seats, callers = gymnasium.make("kostky/Mary-v0", players=3, opponent=[Spy(1), Spy(2)]).unwrapped, [], []
    for seed in range(150):
        env.reset(seed=seed), env.step(THROW)
        callers.append(env.seat)
    assert set(seats) == {0}
    assert np.bincount(callers).min() > 30


def test_an_opponent_is_called_once_for_all_waiting_games():
    def opponent(observations, masks):
        sizes.append(len(masks))
        return always_throw(observations, masks)

    sizes, env = [], gymnasium.make_vec("kostky/Mary-v0", 500, opponent=opponent, seat=0)
    env.reset(seed=0), env.step(np.zeros(500, int))
    assert sizes == [500]


@every_game
def test_every_payoff_reaches_last(name):
    env, rng = kostky.aec_env(name, players=3), np.random.default_rng(0)
    heuristic, received = kostky.make_agent("heuristic", env.game), dict.fromkeys(env.possible_agents, 0)
    env.reset(seed=0)
    for agent in env.agent_iter():
        _, reward, over, _, _ = env.last()
        received[agent] += reward
        for idle in set(env.agents) - {agent}:
            assert env.observe(idle)["action_mask"].nonzero()[0].tolist() == [0]
        env.step(None if over else heuristic.act(env.game_state, rng))
        if not over and env.game_state.is_over:
            assert tuple(env.rewards.values()) == pytest.approx(env.game_state.returns)
    assert tuple(received.values()) == pytest.approx(env.game_state.returns)


def test_final_observations_are_every_seats_last_view():
    batch, rng = kostky.make_batch("jednicka", size=64, seed=0, target=10), np.random.default_rng(0)
    step, ended = batch.reset(), 0
    for _ in range(30):
        before, actions = [batch.state(row) for row in range(64)], [pick(mask, rng) for mask in step.masks]
        step = batch.step(actions)
        for row, views in zip(step.terminated.nonzero()[0], step.final_observations, strict=True):
            before[row].apply(actions[row])
            assert views.tolist() == [before[row].observation(seat).tolist() for seat in range(2)]
            assert tuple(step.rewards[row]) == before[row].returns
            ended += 1
    assert ended > 64


def test_masks_are_bool_except_where_gymnasium_samples_with_them():
    env = pig()
    _, info = env.reset(seed=0)
    assert (env.action_masks().dtype, info["action_mask"].dtype) == (bool, np.int8)
    assert env.action_space.sample(info["action_mask"]) == THROW
    assert kostky.make_batch("pig", size=1).reset().masks.dtype == bool


def test_sb3_make_vec_env_and_its_mask_lookup():
    from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
    from stable_baselines3.common.env_util import make_vec_env

    for env in make_vec_env("kostky/Jednicka-v0", 2), kostky.sb3_env("pig", num_envs=2, render_mode="rgb_array"):
        env.reset()
        assert is_masking_supported(env) and not env.has_attr("nonsense")
        assert get_action_masks(env).tolist() == [[True, False]] * 2
        assert env.render().dtype == np.uint8


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"illegal_action": "ignore"}, "forfeit, substitute, raise"),
        ({"reward": "dense"}, "outcome, lead"),
        ({"reward": "lead", "players": 1}, "needs rivals"),
        ({"max_steps": 0}, "from 1 to 100,000,000"),
        ({"seat": 2}, "from 0 to 1"),
        ({"opponent": "heuristics"}, "Did you mean 'heuristic'"),
        ({"opponent": ["random"] * 2}, "a list of 1"),
        ({"render_mode": "svg"}, "ansi, human, rgb_array"),
        ({"num_envs": 10**9}, "from 1 to 1,048,576"),
        ({"autoreset_mode": "never"}, "NextStep, SameStep, Disabled"),
        ({"goal": 5}, "players, target"),
    ],
)
def test_wrong_settings_are_refused_with_the_valid_ones(settings, message):
    with pytest.raises(ValueError, match=message):
        gymnasium.make_vec("kostky/Jednicka-v0", **settings)


def test_stepping_before_reset_is_refused():
    for env, action in (pig(), 0), (kostky.aec_env("pig"), 0), (kostky.make_batch("pig", size=1), [0]):
        with pytest.raises(gymnasium.error.ResetNeeded, match=r"reset\(\)"):
            env.step(action)
