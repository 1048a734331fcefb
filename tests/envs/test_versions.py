"""Two versions of one game, side by side."""

import dataclasses
import json

import gymnasium
import pytest

import kostky
from kostky.envs import catalog
from kostky.envs.games import jednicka
from kostky.evaluation.play.replay import Replay, load_replay, save_replay
from kostky.training.sweeps.file import plan_sweep

BRIEF = {"algorithm": "lookahead", "steps": 1000, "envs": 16, "layers": [4], "checkpoints": 1, "strength_games": 2}


class ShortOptions(jednicka.Options):
    target: int = kostky.option(7, "The total that wins.", 1, 100)


class LongerOptions(ShortOptions):
    colour: str = kostky.option("red", "Changes nothing.")


FIRST = dataclasses.replace(jednicka.RULES, name="my_pig", title="My Pig", english="", options=ShortOptions)
SECOND = dataclasses.replace(FIRST, version=1, options=jednicka.Options)


@pytest.fixture(autouse=True)
def first_version(monkeypatch):
    monkeypatch.setattr(catalog, "_registered", {})
    kostky.register_game(FIRST)


def test_each_id_plays_its_own_rules_and_the_bare_name_the_last_registered():
    kostky.register_game(SECOND)
    for version, rules in enumerate([FIRST, SECOND]):
        name = f"kostky/MyPig-v{version}"
        assert gymnasium.make(name).unwrapped.game.rules is kostky.aec_env(name).game.rules is rules
    assert kostky.make_game("my_pig").rules is SECOND
    assert kostky.make_game("kostky/MyPig-v0", target=7) != kostky.make_game("my_pig", target=7)
    assert kostky.list_games().count("my_pig") == 1


@pytest.mark.parametrize("name", ["kostky/MyPig-v1", "kostky/Jednicka-v1"])
def test_a_missing_version_is_refused_with_those_that_exist(name):
    with pytest.raises(kostky.Refusal, match=f"no version 1 .* {name[:-1]}0"):
        kostky.make_game(name)


def test_stored_runs_and_replays_keep_their_version(tmp_path):
    first = kostky.make_game("my_pig")
    kostky.train("my_pig", out=tmp_path / "before", overrides=BRIEF)
    save_replay(Replay(first, ["a", "b"]), tmp_path / "replay.json")
    kostky.register_game(SECOND)
    assert load_replay(tmp_path / "replay.json").game == first
    assert kostky.train(tmp_path / "before", resume=True).agent.game == first
    assert kostky.train(first, out=tmp_path / "after", overrides=BRIEF).agent.game == first


def test_a_sweep_finds_its_runs_after_the_game_gains_an_option(tmp_path):
    (tmp_path / "sweep.yaml").write_text(json.dumps({"games": ["my_pig"], "set": BRIEF}))
    (trial,) = plan_sweep(tmp_path / "sweep.yaml", tmp_path / "out")
    kostky.train("my_pig", out=trial.run.folder, overrides=BRIEF)
    kostky.register_game(dataclasses.replace(FIRST, options=LongerOptions))
    assert plan_sweep(tmp_path / "sweep.yaml", tmp_path / "out")[0].run.folder == trial.run.folder
