"""The shipped agents against the table in docs/training.md."""

import subprocess
import sys
from pathlib import Path

import pytest

import kostky
from kostky.agents.learned.agent_file import AGENT_FILE
from kostky.agents.learned.pretrained import WEIGHTS
from kostky.agents.registry import own_module
from kostky.agents.solving.analysis import analysis_of
from kostky.envs.support.errors import Refusal
from kostky.evaluation.statistics.tally import win_share
from kostky.training.config import validated
from kostky.training.loading import load_config
from kostky.training.recipes import shipped_configs

SHIPPED = sorted(path.stem for path in WEIGHTS.glob("*.safetensors"))
TOLERANCES = {"vrhcaby": 1.5, "vrhcaby_solo": 1.0, "jednicka_three": 0.4}  # about three standard errors

# A gap that the shipped agent stays under, and the next best agent that we have, which does not.
GAPS = {
    "deset_tisic": (4e-4, "fitted"),
    "dvojice_a_trojice": (3e-4, "heuristic"),
    "jednadvacet": (1e-5, "heuristic"),
    "jednicka": (8e-4, "heuristic"),
    "machacek": (0.005, "heuristic"),
    "machacek_duel": (6e-4, "heuristic"),
    "machacek_open_die": (0.008, "heuristic"),
    "machacek_three": (0.57, "heuristic"),
    "machacek_three_short": (0.05, "heuristic"),
    "mary": (0.0012, "heuristic"),
    "mezi_kozy": (0.002, "heuristic"),
    "modre_oci": (1e-4, "heuristic"),
    "nasobek": (1e-9, "heuristic"),
    "severska_baba": (6e-4, "heuristic"),
    "suda_nebo_licha": (3e-6, "heuristic"),
    "veska": (1e-9, "random"),  # the heuristic is perfect
    "zlate_stoleti": (8e-4, "heuristic"),
}
# Where the gap needs another long solve: by how much more than the fitted search it beats the heuristic, at least.
LEADS = {"deset_tisic_choose": 0.005, "deset_tisic_exact": 0.001}


def published(name):
    page = (Path(__file__).parents[3] / "docs" / "training.md").read_text(encoding="utf-8")
    table = page.partition("<!-- results -->\n")[2].partition("<!--")[0]
    columns, *rows = ([cell.strip(" *`%") for cell in line.split("|")] for line in table.splitlines())
    return next(dict(zip(columns, row, strict=True)) for row in rows if row[1] == name)


def luck_adjusted(agent):
    """Return the percentage of wins against the heuristic, or the solo score. No long solve values the dice."""
    game = agent.game
    valuer = own.make_expert(game) if (own := own_module(game, "expert")) else analysis_of(game).expert()
    mean = kostky.evaluate(game, agent, games=2000, luck=valuer, regret=False, exact=False).adjusted.mean
    return mean if game.players == 1 else 100 * win_share(mean, game.players)


def published_against_the_heuristic(row):
    """Two agents that are both nearly perfect differ against each other as they do against perfect play."""
    trained, heuristic = (float(row[column].partition("±")[0]) for column in ("trained", "heuristic"))
    return 50 + trained - heuristic if row["measure"] == "share against optimal" else trained


def test_the_game_of_every_config_has_one_agent_and_all_are_small():
    games = [load_config(name)[1].played for name in SHIPPED]
    assert len(set(games)) == len(games)
    assert set(games) == {load_config(name)[1].played for name in shipped_configs()}
    assert sum(path.stat().st_size for path in WEIGHTS.iterdir()) <= 15 * 10**6


@pytest.mark.parametrize("name", SHIPPED)
def test_an_agent_comes_from_its_config_and_holds_its_figures(name):
    config, row = load_config(name)[1], published(name)
    header = AGENT_FILE.read(WEIGHTS / f"{name}.safetensors")[1]
    assert validated(header["config"], name).resolved() == config.resolved()  # an older header lacks later keys
    assert header["steps"] >= config.settings.steps

    game = config.played
    agent = kostky.make_agent("pretrained", game)
    if row["measure"] == "exploitability":
        assert kostky.exploitability(game, agent) == pytest.approx(float(row["trained"]), abs=2e-4)
    elif row["measure"] == "share against optimal" and analysis_of(game).evaluates_quickly:
        lead = kostky.exact_returns(game, [agent, "optimal"])[0] + kostky.exact_returns(game, ["optimal", agent])[1]
        assert 50 + 25 * lead == pytest.approx(float(row["trained"]), abs=0.011)
    elif game.players > 2 and game.rules.secrets:
        result = kostky.evaluate(game, agent, games=3600, seed=1, luck=False, regret=False, exact=False)
        assert result.low > 0 or game.name == "machacek", "it beats the heuristic, unless it is made to be safe"
        assert 100 * win_share(result.mean, game.players) == pytest.approx(published_against_the_heuristic(row), abs=3)
    elif name not in GAPS and name not in LEADS:
        assert luck_adjusted(agent) == pytest.approx(
            published_against_the_heuristic(row), abs=TOLERANCES.get(name, 0.6)
        )


@pytest.mark.parametrize("name", GAPS)
def test_an_agents_gap_is_under_a_bound_that_the_next_best_agent_misses(name):
    game, (bound, rival) = load_config(name)[1].played, GAPS[name]
    rival = own_module(game, "expert").make_expert(game) if rival == "fitted" else rival
    games = 1000 if name == "deset_tisic" else 100
    assert kostky.gap(game, "pretrained", games=games).mean < bound < kostky.gap(game, rival, games=games).mean


def test_jednickas_agent_for_three_is_hard_to_exploit():
    # The next best agent is the expert, at 0.0099.
    assert kostky.exploitability(load_config("jednicka_three")[1].played, "pretrained") < 0.002


@pytest.mark.parametrize("name", LEADS)
def test_an_agent_does_better_than_the_fitted_search_on_the_same_dice(name):
    game = load_config(name)[1].played
    fitted = own_module(game, "expert").make_expert(game)
    shipped, next_best = (
        kostky.evaluate(game, agent, games=2000, luck=fitted, regret=False, exact=False).adjusted.mean
        for agent in ("pretrained", fitted)
    )
    assert shipped > next_best + LEADS[name]


def test_they_load_and_play_without_torch():
    code = f"""
import sys, kostky
from kostky.training.loading import load_config
sys.modules["torch"] = None
for name in {SHIPPED}:
    game = load_config(name)[1].played
    step = kostky.make_batch(game, size=2, seed=0).reset()
    print(round(kostky.make_agent("pretrained", game).probabilities(step.observations, step.masks).sum()))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout.split() == ["2"] * len(SHIPPED), done.stderr


def test_other_options_are_refused_with_what_exists():
    with pytest.raises(Refusal, match=r"plays machacek\(target=3\).*machacek\(\), machacek\(target=1\)"):
        kostky.make_agent("pretrained", kostky.make_game("machacek", target=3))
