"""Checks the solvers against values that separate programs computed.

python benchmarks/known_values.py           # all of them
python benchmarks/known_values.py --quick   # without the long solves

A cached solution is only loaded. To time the solves, set KOSTKY_CACHE to an empty folder.
"""

import json
import time
from pathlib import Path

import typer

import kostky

KNOWN = Path(__file__).parents[1] / "tests" / "agents" / "solving" / "known_values.json"
TOLERANCE = 1e-6  # relative above 1, unless a row says otherwise


def main(quick: bool = False) -> None:
    print(f"{'known':>13}{'solved':>16}{'off by':>9}{'bound':>9}{'CPU s':>8}  game")
    wrong = 0
    for row in json.loads(KNOWN.read_text()):
        if quick and row.get("slow"):
            continue
        game, known, started = kostky.make_game(row["game"], **row["options"]), row["value"], time.process_time()
        solution = kostky.solve(game)
        seconds, off = time.process_time() - started, abs(solution.value - known) / max(1, abs(known))
        wrong += not off <= row.get("within", TOLERANCE)
        figures = f"{known:>13.9g}{solution.value:>16.10g}{off:>9.0e}{solution.error_bound:>9.0e}{seconds:>8.2f}"
        print(f"{figures}  {game!r}", flush=True)
    print(f"{wrong} are off by more than their tolerance." if wrong else "All agree.")
    raise typer.Exit(min(wrong, 1))


if __name__ == "__main__":
    typer.run(main)
