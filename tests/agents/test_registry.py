import subprocess
import sys

import pytest

import kostky
from kostky.agents import games, registry
from kostky.agents.solving.protocols import OwnMultiplayer, OwnPolicyEvaluation, Solver

TRAIN = """
import sys
from kostky.training.algorithms import make_learner
from kostky.training.loading import load_config

for game, options in ("deset_tisic", {"target": 500}), ("severska_baba", {"target": 2}), ("vrhcaby", {"rounds": 1}):
    settings = {"algorithm": "turn_values", "envs": 2, "layers": "4", "n_steps": 1}
    learner = make_learner(load_config(game, settings | options, 0)[1])
    learner.learn(2, lambda steps: None)
    learner.agent()
print(*sys.modules)
"""


def test_learning_imports_no_solver():
    modules = subprocess.run(
        [sys.executable, "-c", TRAIN], stdout=subprocess.PIPE, text=True, check=True
    ).stdout.split()
    ours = [name for name in modules if name.startswith("kostky.agents.")]
    assert sum(name.startswith("kostky.agents.games.") and name.endswith(".turn_values") for name in ours) == 3
    assert not [name for name in ours if {"solving", "solver", "policy_evaluation", "expert"} & set(name.split("."))]


def test_a_new_folder_is_found_without_being_listed(tmp_path):
    (tmp_path / "veska").mkdir()
    (tmp_path / "veska" / "__init__.py").touch()
    (tmp_path / "veska" / "solver.py").write_text(
        "from ...solving.solution import Cost\n"
        "VERSION = 1\n"
        "def cost(game): return Cost.SLOW\n"
        "def compute(game, progress): return {}\n"
    )
    program = (
        f"import kostky, {games.__name__} as games; games.__path__.append({str(tmp_path)!r})\n"
        "kostky.make_agent('optimal', kostky.make_game('veska'))"
    )
    assert (
        "needs a solve of over"
        in subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    )


@pytest.mark.parametrize(
    ("role", "names"),
    [
        ("solver", {"VERSION", *vars(Solver)}),
        ("policy_evaluation", {*dir(OwnPolicyEvaluation)}),
        ("multiplayer", {*dir(OwnMultiplayer)}),
        ("expert", {"make_expert"}),
        ("exploiter", {"Exploiter"}),
        ("turn_values", {"TURNS"}),
    ],
)
def test_each_module_has_what_its_role_needs(role, names):
    assert registry.games_with(role)
    for game in registry.games_with(role):
        module = registry.own_module(kostky.make_game(game), role)
        assert {name for name in names if not name.startswith("_")} <= set(vars(module)), game
