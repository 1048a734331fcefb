"""Time kostky beside other libraries, in turns on one core, and print the median ratio of each row with its range."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import kostky


class Row(NamedTuple):
    ours: str
    peer: str


PEERS = {
    "pgx_tic_tac_toe": "Pgx tic-tac-toe",
    "envpool_blackjack": "EnvPool Blackjack",
    "open_spiel_states": "OpenSpiel Pig, states",
    "open_spiel_environment": "OpenSpiel Pig, `rl_environment`",
    "open_spiel_walk": "OpenSpiel Pig, `clone`",
    "open_spiel_successors": "OpenSpiel Pig, `child`",
    "open_spiel_playouts": "OpenSpiel Pig, playouts",
    "shimmy_liars_dice": "OpenSpiel Liar's Dice, Shimmy",
    "open_spiel_solve": "OpenSpiel `value_iteration`",
}
OPPONENTS = [
    *((game, "optimal") for game in ("jednicka", "machacek", "jednadvacet", "mezi_kozy")),
    *((game, "pretrained") for game in ("jednicka", "machacek")),
    # These search their turns.
    *((game, agent) for game in ("severska_baba", "deset_tisic") for agent in ("optimal", "pretrained")),
    ("deset_tisic,keep=choose", "optimal"),
    ("vrhcaby", "expert"),
]
ROWS = [
    Row("batch jednicka", "open_spiel_states"),
    Row("batch jednicka", "envpool_blackjack"),
    *(Row(f"batch {game}", "pgx_tic_tac_toe") for game in kostky.list_games()),
    Row("scan jednicka", "pgx_tic_tac_toe"),
    Row("vector jednicka", "pgx_tic_tac_toe"),
    *(Row(f"single {game}", "open_spiel_environment") for game in kostky.list_games()),
    Row("aec machacek", "shimmy_liars_dice"),
    Row("aec severska_baba", "shimmy_liars_dice"),
    Row("matches jednicka", "open_spiel_states"),
    Row("walk", "open_spiel_walk"),
    Row("successors", "open_spiel_successors"),
    Row("playouts", "open_spiel_playouts"),
    Row("solve", "open_spiel_solve"),
    Row("training real", "training free"),
    *(
        Row(f"{environment} {game} {opponent}", f"{environment} {game}")
        for game, opponent in OPPONENTS
        for environment in ("single", "vector")
    ),
]


class Worker:
    def __init__(self, python: str, script: str) -> None:
        command = [python, str(Path(__file__).with_name(script))]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def start(self, workload: str, seconds: float) -> None:
        print(json.dumps([workload, seconds]), file=self._process.stdin, flush=True)

    def rate(self, clock: str = "wall") -> float:
        assert self._process.stdout
        return float(json.loads(self._process.stdout.readline() or sys.exit("A worker failed."))[clock])

    def measure(self, workload: str, seconds: float, clock: str = "wall") -> float:
        self.start(workload, seconds)
        return self.rate(clock)


def spread(values: list[float], unit: str = "×") -> str:
    def figure(value: float) -> str:
        return f"{float(f'{value:.3g}'):,g}"

    return f"{figure(statistics.median(values))}{unit} ({figure(min(values))}–{figure(max(values))})"


def _rate(values: list[float]) -> str:
    rate = statistics.median(values)
    return next(
        f"{rate / size:.3g} {unit}/s" for size, unit in [(1e6, "M"), (1e3, "k"), (1, "")] if rate >= size or not unit
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", help="the Python of an environment with requirements.txt installed")
    parser.add_argument("--only", default="", help="only rows that match this pattern, such as 'batch'")
    parser.add_argument("--pairs", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=0.4, help="of each timing")
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall", help="cpu is steadier on a busy machine")
    arguments = parser.parse_args()

    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # the workers inherit it
    ours, peers = Worker(sys.executable, "ours.py"), Worker(arguments.peers, "peers.py")
    print("| ours | rate | beside | rate | ratio (range) |\n|---|--:|---|--:|--:|")
    for row in (row for row in ROWS if re.search(arguments.only, row.ours)):
        own, other = [], []
        for _ in range(arguments.pairs):
            own.append(ours.measure(row.ours, arguments.seconds, arguments.clock))
            other.append((peers if row.peer in PEERS else ours).measure(row.peer, arguments.seconds, arguments.clock))
        ratios = [mine / theirs for mine, theirs in zip(own, other, strict=True)]
        cells = row.ours, _rate(own), PEERS.get(row.peer, row.peer), _rate(other), spread(ratios)
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
