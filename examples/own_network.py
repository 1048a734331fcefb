"""A torch module of your own, taken through a sweep, the suite, and a comparison and a report beside our baselines.

Its agents are stored as ONNX, so they play without torch or this file. It needs the extras train, onnx and report.

python own_network.py --out runs/residual
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

import torch
from pydantic import BaseModel, Field
from torch import nn

import kostky


class Settings(BaseModel):
    width: int = Field(32, ge=1)
    envs: int = Field(256, ge=1, description="Games in one update.")
    learning_rate: float = Field(0.01, gt=0)
    ent_coef: float = Field(0.02, ge=0)


class Residual(nn.Module):
    """From observations to logits. kostky applies the action mask."""

    def __init__(self, features, actions, width):
        super().__init__()
        self.embed = nn.Linear(features, width)
        self.block = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width), nn.GELU(), nn.Linear(width, width))
        self.head = nn.Linear(width, actions)

    def forward(self, observations):
        hidden = self.embed(4 * observations)
        return self.head(hidden + self.block(hidden))


def self_play(job):
    """REINFORCE, in which one network plays every seat. Each update learns from one whole game in each slot."""
    game, settings = job.game, job.settings
    torch.manual_seed(job.seed)
    network = Residual(len(game.observation_names), len(game.action_names), settings.width)
    optimizer = torch.optim.Adam(network.parameters(), settings.learning_rate)
    batch, steps = kostky.make_batch(game, size=settings.envs, seed=job.seed), 0

    for checkpoint in range(1, job.checkpoints + 1):
        while steps < job.steps * checkpoint / job.checkpoints:
            step, playing = batch.reset(), torch.ones(settings.envs, dtype=torch.bool)
            log_policies, returns = torch.zeros(2, settings.envs, game.players)  # by slot and seat
            entropy = 0
            while playing.any():
                logits = network(torch.tensor(step.observations)).masked_fill(~torch.tensor(step.masks), -1e9)
                policy = torch.distributions.Categorical(logits=logits)
                actions, seats = policy.sample(), nn.functional.one_hot(torch.tensor(step.seats), game.players)
                log_policies = log_policies + (playing * policy.log_prob(actions))[:, None] * seats
                entropy = entropy + playing * policy.entropy()
                step, steps = batch.step(actions.numpy()), steps + int(playing.sum())
                returns = returns + playing[:, None] * torch.tensor(step.rewards)
                playing = playing & ~torch.tensor(step.terminated | step.truncated)
            loss = -(((returns - returns.mean(0)) * log_policies).sum(1) + settings.ent_coef * entropy).mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        job.checkpoint(steps, network)  # its steps are the decisions of all seats, as the benchmark counts them


kostky.register_algorithm("residual", self_play, settings=Settings, track="model-free")

WITHOUT_TORCH = """
import sys
sys.modules["torch"] = None
import kostky
print("Without torch, the gap is", kostky.gap(sys.argv[1], sys.argv[2]).mean)
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/residual"))
    parser.add_argument("--decisions", type=float, default=1e6)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--checkpoints", type=int, default=5)
    given, game = parser.parse_args(), "jednadvacet"
    given.out.mkdir(parents=True, exist_ok=True)

    def run(*arguments):
        paths = os.pathsep.join([str(Path(__file__).parent), *filter(None, [os.environ.get("PYTHONPATH")])])
        command = [sys.executable, "-m", "kostky.cli", *map(str, arguments)]
        subprocess.run(command, env=os.environ | {"PYTHONPATH": paths}, check=True)

    mine, plan, scores = (given.out / name for name in ("residual", "residual.yaml", "residual.json"))
    changes = {"algorithm": "residual", "decisions": given.decisions, "checkpoints": given.checkpoints}
    sweep = {"games": [game], "seeds": list(range(given.seeds)), "set": changes | {"greedy": True, "gap": True}}
    plan.write_text(json.dumps(sweep))  # JSON is YAML too
    run("--import", "own_network", "sweep", plan, "--out", mine)
    run("evaluate", "suite", mine, "--out", scores)
    run("compare", scores, "maskable_ppo@1e6")  # its three seeds ship with kostky
    run("report", mine, scores, "--baselines", "--games", 1000, "--out", given.out / "report.html")
    subprocess.run([sys.executable, "-c", WITHOUT_TORCH, game, next(mine.glob("*/*/seed-0"))], check=True)


if __name__ == "__main__":
    main()
