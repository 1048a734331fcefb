import pickle
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings, strategies as st

import kostky
from kostky.agents.learned.agent import PolicyAgent
from kostky.agents.learned.agent_file import AGENT_FILE, save_agent
from kostky.agents.learned.encoders import ObservationEncoder
from kostky.agents.learned.network import MLP
from kostky.envs.support.errors import Refusal

SAMPLES = Path(__file__).parents[2] / "samples"
SAMPLE = SAMPLES / "agent-v1.safetensors"  # holds `by_hand()`
GAME = kostky.make_game("jednicka", target=20)
OBSERVATIONS, MASKS = np.array([[0, 0, 0], [5, 3, 0], [15, 0, 9]]) / 20, [[True, False], [True, True], [True, True]]


def by_hand():
    """The odds of stopping are e to the power of the turn's points past 10, less 1."""
    layers = [([[5], [0], [0]], [0]), ([[0, 1]], [0, -1])]
    return PolicyAgent(GAME, "by hand", ObservationEncoder(GAME, 0, 4), MLP(layers, 3, 2), greedy=False)


def changed(folder, arrays=(), **entries):
    saved, header = AGENT_FILE.read(SAMPLE)
    del header["checksum"]
    AGENT_FILE.write(folder / "changed.safetensors", saved | dict(arrays), header | entries)
    return folder / "changed.safetensors"


def test_a_file_of_format_1_plays_as_worked_out_by_hand(tmp_path):
    save_agent(tmp_path / "new", by_hand(), config={}, seed=0, steps=0)
    for path in (SAMPLE, tmp_path / "new"):
        agent = pickle.loads(pickle.dumps(kostky.make_agent(path, GAME)))
        stops = agent.probabilities(OBSERVATIONS, MASKS)[:, 1]
        assert stops == pytest.approx([0, 1 / (1 + np.e), 1 / (1 + np.e**-4)], abs=1e-6)


def test_a_file_of_format_2_plays_alike_and_its_checksum_covers_its_header(tmp_path):
    sample = SAMPLES / "agent-v2.safetensors"
    expected = by_hand().probabilities(OBSERVATIONS, MASKS)
    assert kostky.make_agent(sample, GAME).probabilities(OBSERVATIONS, MASKS).tolist() == expected.tolist()
    for old, new in [(b'spread\\": 4', b'spread\\": 5'), (b'format\\": 2', b'format\\": 1'), (b"F32", b"I32")]:
        (tmp_path / "changed").write_bytes(sample.read_bytes().replace(old, new, 1))
        with pytest.raises(Refusal, match="damaged"):
            kostky.make_agent(tmp_path / "changed", GAME)


def test_greedy_overrides_what_the_file_records(tmp_path):
    save_agent(tmp_path / "greedy", by_hand().with_greedy(True), config={}, seed=0, steps=0)

    def stops(path, **greedy):
        return kostky.make_agent(path, GAME, **greedy).probabilities(OBSERVATIONS, MASKS)[:, 1].tolist()

    assert stops(tmp_path / "greedy") == stops(SAMPLE, greedy=True) == [0, 0, 1]
    assert stops(tmp_path / "greedy", greedy=False) == stops(SAMPLE)


def test_small_features_are_also_fed_as_flags():
    game = kostky.make_game("jednicka", target=2)
    inputs = ObservationEncoder(game, one_hot=3, spread=4)(np.array([[1, 0, 0.5]], np.float32))
    assert inputs.tolist() == [[2, -2, 0, 0, 0, 1, 1, 0, 0, 0, 1, 0]]


def test_ramps_climb_away_from_zero_and_are_stored(tmp_path):
    encoder = ObservationEncoder(GAME, one_hot=0, spread=1, ramps=4)  # of five points each
    assert encoder(np.float32([[7, 20, 0]]) / 20)[0, 3:] == pytest.approx([1, 0.4, 0, 0, 1, 1, 1, 1, 0, 0, 0, 0])
    duel = kostky.make_game("machacek", target=2)
    behind = np.float32([[-0.5 * (name == "score") for name in duel.observation_names]])
    assert ObservationEncoder(duel, 0, 1, ramps=2)(behind)[0, -8:].tolist() == [0, 0, 1, 0, 0, 0, 0, 0]

    agent = PolicyAgent(GAME, "ramps", encoder, MLP([(np.eye(15, 2, -3), [0, 0])], 15, 2), greedy=False)
    kostky.save_agent(agent, tmp_path / "ramps.safetensors")
    loaded = kostky.make_agent(tmp_path / "ramps.safetensors", GAME)
    assert loaded.probabilities(OBSERVATIONS, MASKS)[1, 0] == pytest.approx(np.e / (np.e + 1))


def test_another_game_is_refused_by_name():
    with pytest.raises(Refusal, match="plays 'jednicka', not 'mezi_kozy'"):
        kostky.make_agent(SAMPLE, "mezi_kozy")
    with pytest.raises(Refusal, match=r"trained with target=20, so it does not fit jednicka\(\)"):
        kostky.make_agent(SAMPLE, "jednicka")


def test_an_option_that_is_newer_than_the_file_had_its_default(tmp_path):
    assert kostky.make_agent(changed(tmp_path, options={"target": 20}), GAME).game == GAME


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"features": ["turn_points", "total", "score_next1"]}, "features is 'total', where .* has 'score'"),
        ({"actions": ["throw"]}, "actions is None, where .* has 'stop'"),
        ({"scales": [[0, 20, 10]] * 3}, "scales"),
        ({"environment_version": 1}, "version 1 of the game"),
        ({"format": 3}, "format 3"),
        ({"kind": "oracle"}, "Unknown kind of agent 'oracle'"),
        ({"settings": {}}, "missing or wrong"),
        ({"arrays": {"bias0": np.zeros(2, np.float32)}}, "layers do not lead"),
        ({"arrays": {"bias0": np.full(1, np.nan, np.float32)}}, "NaN"),
    ],
)
def test_another_layout_is_refused_by_name(tmp_path, change, cause):
    with pytest.raises(Refusal, match=cause):
        kostky.make_agent(changed(tmp_path, **change), GAME)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.safetensors", b"", "is empty"),
        ("a.safetensors", SAMPLE.read_bytes()[:100], "cut short"),
        ("a.safetensors", SAMPLE.read_bytes()[:-1], "cut short"),
        ("a.safetensors", SAMPLE.read_bytes()[:-1] + b"\x01", "checksum"),
        ("a.safetensors", safetensors.numpy.save({"a": np.ones(1)}), "another program's"),
        ("a.safetensors", (SAMPLES / "run-v1" / "checkpoint.safetensors").read_bytes(), "of the type 'checkpoint'"),
        ("a.pt", pickle.dumps([1] * 9), "not in the safetensors format"),
        ("a.zip", b"PK\3\4", "can run code"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_agent_file_is_refused(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(Refusal, match=cause):
        kostky.make_agent(tmp_path / name, GAME)


def test_a_missing_or_oversize_file_and_a_folder_without_agents_are_refused(tmp_path):
    with (tmp_path / "large").open("wb") as file:
        file.truncate(2**31)
    for path, cause in [(tmp_path / "large", "limit"), (tmp_path / "none", "Cannot read"), (tmp_path, "not a run")]:
        with pytest.raises(Refusal, match=cause):
            kostky.make_agent(path, GAME)


ENTRIES = st.sampled_from(sorted(AGENT_FILE.read(SAMPLE)[1]))
VALUES = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2) | st.fixed_dictionaries({"one_hot": inner, "spread": inner, "greedy": inner})
    ),
    max_leaves=4,
)


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    entries=st.dictionaries(ENTRIES, VALUES, max_size=1),
    edits=st.lists(st.tuples(st.integers(0, SAMPLE.stat().st_size), st.binary(min_size=1, max_size=1)), max_size=2),
)
def test_a_mangled_file_plays_or_is_refused(tmp_path_factory, entries, edits):
    path = changed(tmp_path_factory.getbasetemp(), **entries)
    content = bytearray(path.read_bytes())
    for place, byte in edits:
        content[place : place + 1] = byte
    path.write_bytes(content)
    try:
        agent = kostky.make_agent(path, GAME)
    except Refusal:
        return
    assert agent.probabilities(OBSERVATIONS, MASKS).sum(1) == pytest.approx(1)
