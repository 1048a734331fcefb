import codecs
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

import kostky
from kostky.envs.catalog import BUILT_IN
from kostky.envs.support.errors import Refusal
from kostky.training.config import ALGORITHMS, Config, flattened
from kostky.training.loading import load_config
from kostky.training.recipes import shipped_configs
from kostky.training.yaml_file import read_yaml

SAMPLE = Path(__file__).parents[1] / "samples" / "config-v1.yaml"
TEXT = SAMPLE.read_text(encoding="utf-8")


def read(folder, content):
    path = folder / "můj config.yaml"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return load_config(path)[1]


def test_the_sample_means_what_it_says():
    name, config = load_config(SAMPLE)
    assert (name, config.played) == ("config-v1", kostky.make_game("jednicka", target=50))
    assert (config.settings.steps, config.settings.learning_rate, config.settings.layers) == (10**6, 3e-4, (32, 16))
    assert (config.seed, config.self_play.snapshots, config.plays_greedily) == (10, 0.5, True)


@pytest.mark.parametrize(
    "content",
    [
        codecs.BOM_UTF8 + TEXT.encode(),
        *(TEXT.encode(encoding) for encoding in ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1250")),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace("  ", "\N{NO-BREAK SPACE}" * 2),
        TEXT.replace("Jednička", "JEDNIC\N{COMBINING CARON}KA"),
        *(TEXT.replace("1e6", steps) for steps in ("1_000_000", "1000000.0", "1.0E+6", '"1e6"')),
        TEXT.replace("3e-4", ".0003"),
        TEXT.replace("seed: 10", "seed: 010"),
        TEXT.replace("maskable_ppo", "MaskablePPO"),
        TEXT.replace("[32, 16]", "32, 16"),
        f"---\n{TEXT}dqn:\n...\n",
    ],
    ids=lambda _: "",
)
def test_a_config_reads_the_same_however_it_is_saved(tmp_path, content):
    assert read(tmp_path, content).resolved() == load_config(SAMPLE)[1].resolved()


def alias_bomb():
    lines = [f"k{level}: &a{level} [{', '.join([f'*a{level - 1}'] * 9)}]" for level in range(1, 15)]
    return "\n".join(["k0: &a0 [1]", *lines])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("- jednicka", "key: value"),
        ("seed: 1", "game is missing"),
        (TEXT + "seed: 2\n", "'seed' a second time"),
        (TEXT + "sede: 2\n", "'sede'. Did you mean 'seed'"),
        (TEXT + "steps: 1e6\n", "steps belongs in the section"),
        (TEXT + "opponent: []\n", "at opponent: It must be an agent"),
        (TEXT + "opponent: {random: -1}\n", "at opponent: It must be an agent"),
        (TEXT + "  n_timesteps: 1e6\n", "'n_timesteps'. Here it is called `steps`"),
        (TEXT + "n_envs: 8\n", "called `envs`, in an algorithm's section"),
        (TEXT + "  policy_kwargs: dict(net_arch=[8])\n", "called `layers`"),
        (TEXT + "  clip_range: lin_0.2\n", "ppo.clip_range cannot be 'lin_0.2'"),
        ("kostky/Jednicka-v0: {n_timesteps: 1e6}", "Unknown key 'kostky/Jednicka-v0'"),
        (TEXT + "dqn: 3\n", "dqn cannot be 3: it is a section"),
        (TEXT.replace("learning_rate", "learning-rate"), "at ppo: Unknown key 'learning-rate'"),
        (TEXT.replace("3e-4", "0,0003"), "ppo.learning_rate cannot be '0,0003'"),
        (TEXT.replace("3e-4", "nan"), "ppo.learning_rate cannot be 'nan'"),
        (TEXT.replace("1e6", "1e99"), "ppo.steps cannot be"),
        (TEXT.replace("1e6", "100.000"), "ppo.steps cannot be 100.0"),
        (TEXT.replace("1e6", "9" * 9000), "ppo.steps cannot be"),
        (TEXT.replace("seed: 10", "seed: true"), "at seed: It must be a number"),
        (TEXT.replace("[32, 16]", "[32, 1e9]"), "ppo.layers.1 cannot be"),
        (TEXT.replace("[32, 16]", "[true]"), "at ppo.layers"),
        (TEXT.replace("target: 50", "target: 0"), "target=0"),
        (TEXT.replace("Jednička", "dvojka"), "Unknown game 'dvojka'"),
        (TEXT.replace("format: 1", "format: 9"), "reads format 1 or 2"),
        (TEXT.replace("snapshots: 0.5", "snapshots: 0.5\n  latest: 0.6"), "add up to at most 1"),
        (TEXT + "  envs: 65536\n  n_steps: 65536\n", "envs × n_steps may be at most"),
        (TEXT.replace("  steps", "\tsteps"), "not tabs"),
        ("game: !!python/object/apply:os.getcwd []", "tags are not supported"),
        ("game: &a [*a]", "limit"),
        (alias_bomb(), "limit"),
        ("game: " + "[" * 5000, "limit"),
        ("#" * 100_000, "larger than the limit"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not text"),
    ],
    ids=lambda value: repr(value[-20:]),
)
def test_a_bad_config_is_refused_by_its_cause(tmp_path, content, cause):
    with pytest.raises(Refusal, match=cause) as refusal:
        read(tmp_path, content)
    assert len(str(refusal.value)) < 600


def test_an_alias_repeats_a_value(tmp_path):
    (tmp_path / "a.yaml").write_text("a: &same [1, no, '2']\nb: *same")
    assert read_yaml(tmp_path / "a.yaml", "file") == {"a": [1, "no", "2"], "b": [1, "no", "2"]}


def test_a_bare_override_finds_its_section():
    overrides = {"steps": "2e4", "target": "30", "latest": 0.1, "algorithm": "dqn", "dqn": {"envs": 8}}
    config = load_config(SAMPLE, overrides)[1]
    assert (config.dqn.steps, config.ppo.steps, config.dqn.envs) == (20_000, 10**6, 8)
    assert (config.played.options["target"], config.self_play.latest, config.self_play.snapshots) == (30, 0.1, 0.5)


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"targt": 5}, "Did you mean 'target'"),
        ({"n_envs": 8}, "Here it is called `envs`"),
        ({"ppo.n_timesteps": 8}, "Here it is called `steps`"),
        ({"learning_rate": "lin_1e-3"}, "learning_rate cannot be 'lin_1e-3'"),
        ({"opponent": "optimal", "players": 1}, "takes no opponent"),
        ({"opponent": "optimal", "algorithm": "lookahead"}, "plays only itself"),
        ({"opponent": "optimal", "latest": 0.5}, "leaves the opponent no episodes"),
        ({"steps": 1e4, "ppo.steps": 1e5}, "ppo.steps is set twice"),
        ({"seed.low": 1}, "not a section"),
        ({"algorithm": "sac", "steps": 1e4}, "Unknown algorithm 'sac'"),
        ({"players": 1, "reward": "lead"}, "needs rivals"),
        (["steps"], "must be a dict"),
    ],
)
def test_a_bad_override_is_refused(overrides, cause):
    with pytest.raises(Refusal, match=cause):
        load_config(SAMPLE, overrides)


def test_a_game_stands_for_its_config():
    assert load_config("Modré oči")[1].played == kostky.make_game("modre_oci", rerolls=2)
    game = kostky.make_game("modre_oci", rounds=5)
    assert load_config(game)[1].played == game


def test_every_game_has_a_config_and_machacek_samples():
    assert {name: load_config(name)[1].played.name for name in shipped_configs()}.items() >= {
        (game, game) for game in BUILT_IN
    }
    assert not any(load_config(name)[1].plays_greedily for name in ("machacek", "machacek_duel"))


@pytest.mark.parametrize("name", shipped_configs())
def test_a_resolved_config_reads_back_as_itself(tmp_path, name):
    config = load_config(name)[1]
    assert read(tmp_path, config.as_yaml()).resolved() == config.resolved()


def test_no_solver_opposes_a_shipped_agent_or_starts_it_off():
    configs = [load_config(name)[1] for name in shipped_configs()]
    assert all(config.opponent in ("heuristic", "random") and config.init is None for config in configs)


def test_the_manual_lists_every_key():
    page = (Path(__file__).parents[2] / "docs" / "training.md").read_text(encoding="utf-8")
    keys = {key.rpartition(".")[2] for key in flattened(Config(game="jednicka").model_dump())}
    assert {key for key in keys | set(ALGORITHMS) if f"`{key}`" not in page} == set()


def test_a_config_is_checked_before_torch_is_imported(tmp_path):
    code = (
        "import kostky, sys\ntry: kostky.train('jednicka', seed=-1)\nexcept ValueError: print('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, cwd=tmp_path).stdout.strip() == b"False"
    assert not any(tmp_path.iterdir())


PIECES = st.sampled_from(
    [*":-[]{},&*!|>?#'\"\n\t\0 ", "1e999", "null", "true", "ppo", "game", "options", "\\UFFFFFFFF"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)
KEYS = st.sampled_from(sorted({*Config.model_fields, *flattened(Config(game="jednicka").model_dump()), "target"}))


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(
    edits=st.lists(st.tuples(st.integers(0, len(TEXT)), st.integers(0, 8), PIECES), max_size=3),
    overrides=st.dictionaries(KEYS, VALUES, max_size=2),
)
def test_a_mangled_config_is_read_or_refused(tmp_path_factory, edits, overrides):
    text, path = TEXT, tmp_path_factory.getbasetemp() / "mangled.yaml"
    for start, length, piece in edits:
        text = text[:start] + piece + text[start + length :]
    path.write_text(text, encoding="utf-8")
    try:
        config = load_config(path, overrides)[1]
    except Refusal:
        return
    assert Config.model_validate(config.resolved()).resolved() == config.resolved()
