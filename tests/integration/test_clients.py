"""Other libraries' trainers really learn our games, by the examples that the manual links to."""

import re
import sys

import pytest
from integration.environments import ROOT, TORCH, Environment, run

pytestmark = pytest.mark.integration

# sb3-contrib, SuperSuit and OpenSpiel come with our own extras, and are pinned in constraints.txt.
CLIENTS = {"rllib": "ray[rllib]==2.61.0", "tianshou": "tianshou==2.1.0", "torchrl": "torchrl==0.15.0"}
CLIENTS["minari"] = "minari[create,hdf5]==0.5.4"
KEPT = ROOT / "build" / "clients"

# For each example: its client, a small size, and a substitution that blinds it to the masks.
EXAMPLES = {
    "sb3_contrib_ppo": (None, "--target 20 --steps 10000", (r"learn\((.*)\)", r"learn(\1, use_masking=False)")),
    "masked_ppo": (None, "--target 20 --steps 200000", ("~masks", "masks & False")),
    "rllib_machacek": ("rllib", "--steps 6000", ("masks == 0", "masks < 0")),
    "tianshou_dqn": ("tianshou", "--target 20 --steps 10000", (r"kostky.DictMask\(.*", "env")),
    "torchrl_ppo": (
        "torchrl",
        "--target 20 --steps 8192",
        (r"\{.*\s+.*MaskedCategorical", '["logits"], distribution_class=torch.distributions.Categorical'),
    ),
}


def python(client, *arguments, expect=0):
    """Run Python with that client and this checkout. The environment is kept until its requirements change."""
    folder = KEPT / (client or "main")
    folder.mkdir(parents=True, exist_ok=True)
    if client is None:
        return run(sys.executable, *arguments, folder=folder, expect=expect)
    stamp = folder / "installed"
    wanted = "\n".join([sys.version, str(ROOT), TORCH, CLIENTS[client], (ROOT / "pyproject.toml").read_text("utf-8")])
    if not stamp.exists() or stamp.read_text("utf-8") != wanted:
        stamp.unlink(missing_ok=True)
        torch = [] if client == "minari" else [TORCH]
        Environment.create(folder).install(*torch, CLIENTS[client], "--editable", ROOT)
        stamp.write_text(wanted, "utf-8")
    return Environment(folder).run("python", *arguments, expect=expect)


@pytest.mark.parametrize("example", EXAMPLES)
def test_it_learns(example):
    client, size, _ = EXAMPLES[example]
    out = python(client, ROOT / "examples" / f"{example}.py", *size.split()).stdout
    print(out)
    assert figure("learned: return", out) > figure("random: return", out) + 0.2  # both are exact


@pytest.mark.parametrize("example", EXAMPLES)
def test_it_fails_without_masks(example, tmp_path):
    """So an example that ran to its end has heeded them."""
    client, size, edit = EXAMPLES[example]
    blind = tmp_path / "blind.py"
    blind.write_text(re.sub(*edit, (ROOT / "examples" / f"{example}.py").read_text("utf-8")), "utf-8")
    assert "is illegal" in python(client, blind, *size.split(), expect=1).stderr


def figure(label, out):
    return float(re.search(rf"{label} (\S+)", out)[1])


def test_ppo_learns_through_supersuit():
    out = python(None, ROOT / "examples" / "supersuit_ppo.py", "--target", 20, "--steps", 40_000).stdout
    print(out)
    assert figure("learned: return", out) > figure("random: return", out) + 0.2


def test_minari_records_and_replays_a_dataset_but_only_with_the_callback(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    example, plain = ROOT / "examples" / "minari_dataset.py", tmp_path / "plain.py"
    out = python("minari", example, "--target", 20, "--games", 30, "--slips", 0.3).stdout
    assert out.startswith("30 games replayed") and figure("steps and", out) > 0
    plain.write_text(example.read_text("utf-8").replace("step_data_callback=SameKeys, ", ""), "utf-8")
    assert "illegal_action" in python("minari", plain, "--target", 20, "--slips", 0.3, expect=1).stderr


def test_open_spiels_tree_search_plays_jednicka():
    out = python(None, ROOT / "examples" / "open_spiel_algorithms.py", "mcts").stdout
    print(out)
    assert figure("MCTS: return", out) > 0.2


def test_open_spiels_exploitability_of_liars_dice_is_ours():
    out = python(None, ROOT / "examples" / "open_spiel_algorithms.py", "exploitability").stdout
    print(out)
    assert figure("OpenSpiel: exploitability", out) == pytest.approx(figure("kostky: exploitability", out), abs=1e-6)


RLLIB_MODULE = """
import gymnasium, kostky, torch
from ray.rllib.algorithms.ppo.ppo_catalog import PPOCatalog
from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule

env = kostky.DictMask(gymnasium.make("kostky/Jednicka-v0", seat=0), style="rllib")
module = ActionMaskingTorchRLModule(
    observation_space=env.observation_space, action_space=env.action_space, catalog_class=PPOCatalog, model_config={}
)
seen = {key: torch.tensor(value)[None] for key, value in env.reset(seed=0)[0].items()}
print(module.forward_exploration({"obs": seen})["action_dist_inputs"].softmax(1).tolist())
"""


def test_rllibs_own_masking_module_reads_dict_mask():
    assert python("rllib", "-c", RLLIB_MODULE).stdout == "[[1.0, 0.0]]\n"  # a turn cannot open with "stop"


def test_the_manual_names_the_tested_versions():
    page = (ROOT / "docs" / "integrations.md").read_text("utf-8")
    ours = re.findall(
        r"^(?:sb3_contrib|gymnasium|supersuit|open.spiel)==.*",
        (ROOT / "constraints.txt").read_text(),
        re.MULTILINE | re.IGNORECASE,
    )
    for requirement in [*CLIENTS.values(), *ours]:
        assert requirement.split("==")[1] in page
