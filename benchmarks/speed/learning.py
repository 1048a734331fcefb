"""Time two learners to a gap of 0.02 in Jednička, each with its shipped settings, taking turns.

A run is scored exactly at every tenth of its steps, and ends at the first gap within the goal. The CPU seconds are
those of making the learner and learning: neither imports, nor compiling, nor scoring count.
"""

import argparse
import statistics
import time

import torch

import kostky
from kostky.training.algorithms import make_learner
from kostky.training.loading import load_config

GOAL, SCORINGS = 0.02, 10
ALGORITHMS = "selfplay_ppo", "maskable_ppo"


def learn_to_goal(algorithm: str, seed: int) -> tuple[float, int, float]:
    """Return the seconds, the steps and the gap. If that is above the goal, the whole run did not reach it."""
    config = load_config("jednicka", {"algorithm": algorithm}, seed)[1]
    started = time.process_time()
    learner, seconds = make_learner(config), 0.0
    for part in range(1, SCORINGS + 1):
        learner.learn(config.settings.steps * part // SCORINGS, lambda _: None)
        seconds += time.process_time() - started
        if (gap := kostky.gap(config.played, learner.agent()).mean) <= GOAL:
            break
        started = time.process_time()
    return seconds, learner.steps, gap


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seeds = range(parser.parse_args().seeds)
    torch.set_num_threads(1)
    for algorithm in ALGORITHMS:
        make_learner(load_config("jednicka", {"algorithm": algorithm})[1]).learn(1, lambda _: None)

    print(f"| to a gap of {GOAL} | seed | CPU seconds | steps | gap |\n|---|--:|--:|--:|--:|")
    ratios = []
    for seed in seeds:
        times = []
        for algorithm in ALGORITHMS:
            seconds, steps, gap = learn_to_goal(algorithm, seed)
            cells = f"{'over ' * (gap > GOAL)}{seconds:.1f} | {steps / 1e6:.1f}M | {gap:.4f}"
            print(f"| `{algorithm}` | {seed} | {cells} |", flush=True)
            times.append(seconds)
        ratios.append(times[1] / times[0])
    print(f"\nThe median ratio of the times is {statistics.median(ratios):.1f}.")


if __name__ == "__main__":
    main()
