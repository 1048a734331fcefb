"""A search that is tabulated makes the very moves that it makes by searching."""

import os
import pickle
from copy import copy
from functools import cache

import gymnasium
import numpy as np
import pytest
from random_play import random_states
from variants import environment_id

import kostky
from kostky.agents import cache as disk, turn_search
from kostky.agents.games.severska_baba.search import BabaSearch
from kostky.agents.games.severska_baba.solver import shipped_tables
from kostky.agents.games.severska_baba.starts import sides
from kostky.agents.games.vrhcaby import plan
from kostky.agents.learned.network import MLP
from kostky.agents.learned.turn_values.agent import TurnValuesAgent
from kostky.agents.learned.turn_values.contract import turns_of
from kostky.agents.turn_search import SearchExpert
from kostky.envs.engine import policy_cache

BABA = "severska_baba"
UNUSUAL = {"scoring": "grouped", "prophecy": "points", "skill": (0, 2), "yggdrasil_wager": True}


@pytest.fixture(autouse=True)
def fresh_tables(tmp_path, monkeypatch):
    monkeypatch.setattr(disk.PolicyEntry, "_folder", tmp_path)


def baba_search(noise=0.0, **options):
    """Noise makes the values rough, as a network's are, so that no move is sure to be useless."""
    game = kostky.make_game(BABA, **options)
    starts = shipped_tables()["starts"][:, : game.settings.target + 1, : game.settings.target + 1]
    starts = starts.repeat(sides(game), axis=0)
    inner = starts[:, 1:, 1:]
    inner += noise * (np.random.default_rng(0).uniform(-1, 1, inner.shape) - inner)
    return BabaSearch(game, starts)


@cache
def choices(game, games):
    starts = game.model.start(games)
    if game.name == BABA:  # so short a game leaves no time to collect stones
        starts["attack"][:, :2], starts["defence"][:, :2] = np.random.default_rng(0).integers(4, size=(2, games, 2))
    states = random_states(game, starts=starts)
    states = states.compress(game.model.masks(states).sum(1) > 1)
    return game.model.observations(states), game.model.masks(states)


def assert_table_equals_search(search, games, monkeypatch):
    observations, masks = choices(search.game, games)
    searched = search.weights(observations, masks)
    assert search.tabulated_policy()
    monkeypatch.setattr(search, "best_actions", None)
    assert np.array_equal(search.weights(observations, masks), searched)


@pytest.mark.parametrize(
    "options", [{"target": 3}, {"target": 3, "noise": 0.5}, {"target": 2, "noise": 0.5, **UNUSUAL}]
)
def test_severska_babas_table_has_every_move_of_the_search(options, monkeypatch):
    assert_table_equals_search(baba_search(**options), 300, monkeypatch)


@pytest.mark.parametrize(
    "options",
    [{}, {"players": 1}, {"ending": "exact"}, {"strikes": 0, "minimum": 1200}, {"players": 1, "ending": "exact"}],
)
def test_ten_thousands_table_has_every_move_of_the_search(options, monkeypatch):
    solution = kostky.solve(kostky.make_game("deset_tisic", target=1000, **options))
    assert_table_equals_search(copy(solution.search), 300, monkeypatch)


def test_a_networks_table_has_every_move_of_its_search(monkeypatch):
    game, rng = kostky.make_game("deset_tisic", target=1000), np.random.default_rng(0)
    coding = turns_of(game).coding(game)
    layer = rng.integers(-9, 9, (coding.inputs, coding.outputs)) / 64, np.zeros(coding.outputs)
    agent = TurnValuesAgent(game, "rough", MLP([layer], coding.inputs, coding.outputs))
    assert_table_equals_search(agent.search, 300, monkeypatch)


def vector_steps(agent):
    envs = gymnasium.make_vec(environment_id(agent.game.name), 64, opponent=agent, **agent.game.options)
    envs.reset(seed=0)
    return np.array([np.column_stack(envs.step(envs.sample_actions())[:4]) for _ in range(60)])


def single_steps(agent):
    env, rng = (
        gymnasium.make(environment_id(agent.game.name), opponent=agent, **agent.game.options),
        np.random.default_rng(0),
    )
    seen, info = [], env.reset(seed=0)[1]
    for _ in range(300):
        observation, reward, over, _, info = env.step(rng.choice(np.flatnonzero(info["action_mask"])))
        seen.append([*observation, reward])
        info = env.reset()[1] if over else info
    return np.array(seen)


@pytest.mark.parametrize("steps", [vector_steps, single_steps])
def test_an_environment_turns_to_the_table_in_mid_play_and_no_game_changes(steps, monkeypatch):
    def opponent():
        return SearchExpert(baba_search(0.5, target=2, minigames=("loki", "valkyrie", "thor")))

    monkeypatch.setattr(turn_search, "_SECONDS_BEFORE_TABLE", np.inf)
    monkeypatch.setattr(policy_cache, "_SECONDS_BEFORE_TABLE", np.inf)
    expected, agent = steps(opponent()), opponent()
    monkeypatch.setattr(policy_cache, "_SECONDS_BEFORE_TABLE", 1e-9)
    assert np.array_equal(steps(agent), expected)
    monkeypatch.setattr(agent, "action_weights", None)
    assert np.array_equal(steps(agent), expected)


def test_a_match_reads_the_table_and_no_game_changes(monkeypatch):
    def result(agent):
        return kostky.evaluate(agent.game, agent, agent, games=60, luck=False, regret=False, exact=False)

    agent = SearchExpert(baba_search(0.5, target=2, minigames=("loki", "valkyrie", "thor")))
    expected = result(agent)
    agent.tabulated_policy()
    monkeypatch.setattr(agent, "action_weights", None)
    assert result(agent) == expected


def test_an_agent_that_only_holds_a_solution_is_asked_for_its_moves():
    class Careless(kostky.Agent):
        def action_weights(self, observations, masks):
            return masks

    game = kostky.make_game("deset_tisic", target=1000)
    agent = Careless(game, "careless")
    expected = kostky.evaluate(game, agent, games=100, exact=False)
    agent.solution = copy(kostky.solve(game))
    agent.solution.search = copy(agent.solution.search)
    agent.solution.tabulated_policy()
    assert kostky.evaluate(game, agent, games=100, exact=False) == expected


@pytest.mark.parametrize("layers", [8192, 40])
def test_vrhcabys_planned_turns_change_no_game(layers, monkeypatch):
    def opponent():
        return SearchExpert(kostky.make_agent("pretrained", kostky.make_game("vrhcaby")).search)

    monkeypatch.setattr(policy_cache, "_SECONDS_BEFORE_TABLE", np.inf)
    expected, agent = vector_steps(opponent()), opponent()
    monkeypatch.setattr(plan, "_MOST_LAYERS", layers)
    policy_cache.cache_of(agent).tabulate(agent)
    monkeypatch.setattr(agent, "action_weights", None)
    assert np.array_equal(vector_steps(agent), expected)


def test_one_game_makes_no_table(tmp_path):
    env = gymnasium.make(environment_id(BABA), opponent="optimal")
    info, over = env.reset(seed=0)[1], False
    while not over:
        *_, over, _, info = env.step(info["action_mask"].argmax())
    assert not list(tmp_path.iterdir())


def test_a_table_is_made_once_and_again_if_its_file_is_damaged(tmp_path):
    first = baba_search(target=1)
    words = first.tabulated_policy().table.words.copy()
    (path,) = tmp_path.glob("*.safetensors")
    made = path.stat().st_ino
    assert len(pickle.dumps(first)) < path.stat().st_size / 10
    assert not pickle.loads(pickle.dumps(first)).tabulated_policy().table.words.flags.writeable  # it is the file's
    assert path.stat().st_ino == made

    content = path.read_bytes()
    del first
    path.with_suffix(".new").write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    path.with_suffix(".new").replace(path)
    assert np.array_equal(baba_search(target=1).tabulated_policy().table.words, words)
    assert path.read_bytes()[-1] == content[-1]


def test_the_tables_used_longest_ago_make_room(tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "MOST_POLICY_BYTES", 25_000)
    entries = [disk.PolicyEntry("game", {"number": number}) for number in range(3)]
    for number, entry in enumerate(entries[:2]):
        entry.write({"moves": np.zeros(10_000, np.uint8)})
        os.utime(entry.path, (number, number))
    entries[0].read()
    entries[2].write({"moves": np.zeros(10_000, np.uint8)})
    assert [entry.exists() for entry in entries] == [True, False, True]
