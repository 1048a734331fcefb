import json
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st
from PIL import Image
from support import run_cli

from kostky.envs.support.errors import Refusal
from kostky.evaluation.play.replay import MAX_BYTES, MAX_MOVES, load_replay, save_replay

SAMPLE = Path(__file__).parents[2] / "samples" / "replay-v1.json"
TEXT = SAMPLE.read_text()
FIELDS = json.loads(TEXT)


def changed(**fields):
    return json.dumps(FIELDS | fields).encode()


def test_the_sample_loads_and_saves_unchanged(tmp_path):
    replay = load_replay(SAMPLE)
    assert (replay.game.name, replay.state.scores, replay.state.returns) == ("machacek", (-1, 1), (-1, 1))
    save_replay(replay, tmp_path / "again.json")
    again = json.loads((tmp_path / "again.json").read_text())
    assert again["options"].items() >= FIELDS["options"].items()  # newer options are added, with their defaults
    assert again | {name: FIELDS[name] for name in ("kostky_version", "options")} == FIELDS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_replay_that_windows_saved_again_is_the_same(tmp_path, encoding):
    (tmp_path / "game.json").write_text(TEXT, encoding=encoding, newline="\r\n")
    assert load_replay(tmp_path / "game.json") == load_replay(SAMPLE)


BAD = {
    "empty": b" \n",
    "cut short": TEXT[:-20].encode(),
    "is not JSON.": b"\x89PNG\r\n\x1a\n",
    "or is not JSON": b"[" * 100_000,
    "some other JSON": b'{"format": "kostky-results"}',
    "larger than the limit": b" " * (MAX_BYTES + 1),
    "has the format 2": changed(format_version=2),
    "version 7 of machacek": changed(game_version=7),
    "Unknown game": changed(game="chess"),
    "Unknown machacek option 'game'": changed(options={"game": 1}),
    '"moves" must be a list': changed(moves="throw"),
    'no "seats"': TEXT.replace('"seats"', '"chairs"').encode(),
    "gives 'game' twice": TEXT.replace("{", '{"game": "mary",', 1).encode(),
    "must be 2 names": changed(seats=["person"]),
    "the limit is 50,000": changed(moves=[[1]] * (MAX_MOVES + 1)),
    "Move 1 breaks the rules. A die": changed(moves=[[1, 7]]),
    "Move 2 must be the name": changed(moves=[[1, 2], 3]),
    "Move 2 breaks the rules. The action doubt is illegal": changed(moves=[[1, 2], "doubt"]),
    "the game is over": changed(moves=[*FIELDS["moves"], [1, 1]]),
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_file_is_refused_by_name_and_cause(tmp_path, cause):
    (tmp_path / "game.json").write_bytes(BAD[cause])
    code, out, err = run_cli("replay", tmp_path / "game.json")
    assert (code, out) == (2, "")
    assert cause in err
    assert "game.json" in err


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from(FIELDS["moves"]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(list(FIELDS["options"])), inner),
    max_leaves=6,
)


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(
    st.builds(lambda name, value: changed(**{name: value}), st.sampled_from(list(FIELDS)), JSON)
    | st.builds(lambda at, junk: TEXT[:at].encode() + junk + TEXT[at + 1 :].encode(), st.integers(0, 400), st.binary())
)
def test_a_damaged_file_is_refused_or_is_a_legal_game(tmp_path_factory, content):
    file = tmp_path_factory.getbasetemp() / "fuzzed.json"
    file.write_bytes(content)
    try:
        replay = load_replay(file)
    except Refusal as refusal:
        assert "fuzzed.json" in str(refusal)
    else:
        assert len(list(replay.steps())) == len(json.loads(content)["moves"])


def test_a_replay_shows_a_seat_only_its_own_dice_until_the_doubt():
    onlooker, seat = run_cli("replay", SAMPLE).out, run_cli("replay", SAMPLE, "--seat", 0, "--positions").out
    assert onlooker.startswith("Macháček (target: 1) with ")
    assert onlooker.count("throws ? ?") == 2
    assert "Seat 0: doubt (Shown in the last duel: 4 5) → seat 0 has -1 (-1), seat 1 has 1 (+1)" in onlooker
    assert "Dice of seat 0: 1 3" in seat
    assert "4 5" not in seat.partition("Seat 0: doubt")[0]


def test_names_in_a_replay_stay_text(tmp_path):
    (tmp_path / "game.json").write_bytes(changed(seats=["\x1b[2J[red]", "\ud800"]))
    assert r"\x1b[2J[red] in seat 0, \ud800 in seat 1" in run_cli("replay", tmp_path / "game.json").out


def test_a_gif_has_a_frame_a_move_and_one_at_each_end(tmp_path):
    assert run_cli("replay", SAMPLE, "--gif", tmp_path / "game.gif").code == 0
    with Image.open(tmp_path / "game.gif") as gif:
        assert gif.n_frames == len(FIELDS["moves"]) + 2
    assert "ends in .gif" in run_cli("replay", SAMPLE, "--gif", tmp_path / "game.json").err
