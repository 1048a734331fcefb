"""Train every shipped config, ship the agents, and write the table of docs/training.md.

    python benchmarks/agents.py [CONFIG ...]

Finished runs and their scores are kept in runs/, and only what is missing is done. Given configs, it works on those
alone. Other rows of the table stay as they are.
"""

import argparse
import json
import shutil
from pathlib import Path
from typing import Any

import kostky
from kostky.agents.learned.agent_file import LAST
from kostky.agents.learned.pretrained import WEIGHTS
from kostky.agents.solving.analysis import analysis_of
from kostky.envs.support.files import write_file
from kostky.training.recipes import shipped, shipped_configs, tuned_algorithms

ROOT = Path(__file__).parents[1]
RUNS = ROOT / "runs"
PAGE = ROOT / "docs" / "training.md"

GAMES = 10_000  # where a figure cannot be exact
SLOW_GAMES = {"severska_baba": 4_000}
SCORE_FILE = "score.json"
COLUMNS = ("config", "algorithm", "measure", "heuristic", "trained", "MaskablePPO")


def measure_of(game: kostky.Game) -> str:
    if game.players == 1:
        return "mean score"
    if game.name == "machacek" and analysis_of(game).evaluates_quickly:
        return "exploitability"
    if analysis_of(game).cost is None:
        return "share against heuristic"
    return "exploitability" if analysis_of(game).gap_is_exploitability else "share against optimal"


def score(game: kostky.Game, agent: Any) -> str:
    """Return an agent's figure: exact if that is possible, and otherwise without luck, with its 95% margin."""
    measure = measure_of(game)
    if measure == "exploitability":
        return f"{kostky.exploitability(game, agent):z.4f}"
    games = SLOW_GAMES.get(game.name, GAMES)
    if measure == "share against heuristic":
        estimate = kostky.evaluate(game, agent, ["heuristic"] * (game.players - 1), games=games).best_estimate
        mean, margin = estimate.mean, (estimate.high - estimate.low) / 2
    else:
        optimum = kostky.solve(game).value if game.players == 1 else 0.0  # over the seats
        gap = kostky.gap(game, agent, games=games)
        mean, margin = optimum - gap.mean, (gap.high - gap.low) / 2
    if game.players == 1:
        return f"{mean:.1f}" + (f" ± {margin:.1f}" if margin else "")
    slope = (game.players - 1) / game.players
    return f"{100 * (slope * mean + 1 / game.players):.2f}" + (f" ± {100 * slope * margin:.2f}%" if margin else "%")


def kept_score(path: Path, game: kostky.Game, agent: Any) -> str:
    if not path.exists():
        write_file(path, json.dumps(score(game, agent)))
    return json.loads(path.read_text())


def work_on(name: str) -> dict[str, str]:
    """Train and score a config, ship its agent, and return its cells of the table."""
    run = kostky.train(name, seed=0, out=RUNS / f"{name}-0", resume=True, progress=True)
    shutil.copyfile(run.folder / LAST, WEIGHTS / f"{name}.safetensors")
    algorithm, *others = tuned_algorithms(shipped(name))
    cells = {
        "config": f"`{name}`",
        "algorithm": algorithm,
        "measure": measure_of(run.game),
        "heuristic": kept_score(RUNS / f"{name}-heuristic.json", run.game, "heuristic"),
        "trained": f"**{kept_score(run.folder / SCORE_FILE, run.game, run.agent)}**",
    }
    if "maskable_ppo" in others:
        out, overrides = RUNS / f"{name}-maskable_ppo-0", {"algorithm": "maskable_ppo"}
        run = kostky.train(name, seed=0, out=out, overrides=overrides, resume=True, progress=True)
        cells["MaskablePPO"] = kept_score(run.folder / SCORE_FILE, run.game, run.agent)
    return cells


def write_row(cells: dict[str, str]) -> None:
    """Replace one config's row, and keep the others."""
    page = PAGE.read_text(encoding="utf-8")
    table = page.partition("<!-- results -->\n")[2].partition("<!-- end of results -->")[0]
    old = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:])
    rows = {row[0].strip("`"): row for row in (*old, [cells.get(column, "") for column in COLUMNS])}
    ordered = [rows[name] for name in shipped_configs() if name in rows]
    lines = (f"| {' | '.join(row)} |\n" for row in (COLUMNS, ["---"] * len(COLUMNS), *ordered))
    write_file(PAGE, page.replace(table, "".join(lines)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("configs", nargs="*", metavar="CONFIG", default=shipped_configs())
    for name in parser.parse_args().configs:
        if name not in shipped_configs():
            parser.error(f"choose from {', '.join(shipped_configs())}")
        write_row(work_on(name))


if __name__ == "__main__":
    main()
