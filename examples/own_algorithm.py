"""An algorithm of your own, taken through five seeds to a report beside one of ours. The report needs its extra.

python own_algorithm.py
kostky --import own_algorithm train jednadvacet --set algorithm=cross_entropy --set gap=true
"""

import subprocess
import sys

import numpy as np
from pydantic import BaseModel, Field

import kostky


class Settings(BaseModel):
    population: int = Field(24, ge=8)
    games: int = Field(200, ge=1, description="That each candidate plays.")


def cross_entropy(job):
    """The cross-entropy method: draw linear policies, and move towards those that beat the opponent most."""
    game, settings, rng = job.game, job.settings, np.random.default_rng(job.seed)
    shape = (len(game.observation_names) + 1, len(game.action_names))  # the last row holds the biases
    mean, spread, steps = np.zeros(shape), np.ones(shape), 0
    rival, quick = job.opponent if game.players > 1 else None, {"luck": False, "regret": False, "exact": False}

    def policy(weights):
        return kostky.network_agent(game, [(weights[:-1], weights[-1])], greedy=True)

    while steps < job.steps:
        drawn, dice = rng.normal(mean, spread, (settings.population, *shape)), rng.integers(2**32)
        terms = {"games": settings.games, "seed": dice, "max_steps": 300, **quick}
        results = [kostky.evaluate(game, policy(weights), rival, **terms) for weights in drawn]
        elite = drawn[np.argsort([result.low for result in results])[-settings.population // 4 :]]
        mean, spread = elite.mean(0), elite.std(0) + 0.05
        steps += round(sum(result.games * result.mean_length for result in results))
        job.checkpoint(steps, policy(mean), spread=spread.mean())


kostky.register_algorithm("cross_entropy", cross_entropy, settings=Settings)

if __name__ == "__main__":
    game = "jednadvacet"
    for algorithm, own in ("cross_entropy", {}), ("selfplay_ppo", {"envs": 512, "checkpoints": 10}):
        for seed in range(5):
            overrides = {"algorithm": algorithm, "steps": 5e5, "gap": True, **own}
            run = kostky.train(game, seed=seed, out=f"runs/own/{algorithm}-{seed}", overrides=overrides, resume=True)
            print(f"{algorithm}, seed {seed}: gap {run.gaps[-1]}")
    subprocess.run([sys.executable, "-m", "kostky.cli", "report", "runs/own", "--out", "runs/own.html"], check=True)
