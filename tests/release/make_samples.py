"""Writes what a release stores, and what it answers, for later releases to be held to.

Run it with that release installed: python make_samples.py FOLDER [runs | pickles | sweeps | answers]
"""

import json
import lzma
import pickle
import shutil
import sys
from pathlib import Path
from unittest import mock

import gymnasium
import numpy as np
import yaml

import kostky

BRIEF = {"target": 10, "checkpoints": 2, "strength_games": 10, "steps": 2048, "envs": 16, "layers": [4]}
ALGORITHMS = {
    "maskable_ppo": {"batch_size": 64, "snapshots": 0.5},
    "ppo": {"batch_size": 64},
    "a2c": {},
    "dqn": {"buffer_size": 128, "batch_size": 16, "learning_starts": 64},
    "lookahead": {"ramps": 2},
}
OPPONENTS = [
    ("jednicka", "heuristic", {}),
    ("severska_baba", "random", {}),
    ("jednicka", "optimal", {"target": 10}),
    ("jednadvacet", "optimal", {"target": 8}),
    ("machacek", "optimal", {"target": 2}),
    ("deset_tisic", "optimal", {"target": 500}),
    ("jednadvacet", "pretrained", {}),
    ("machacek", "pretrained", {"target": 1}),
    ("severska_baba", "expert", {"target": 8}),
    ("vrhcaby", "expert", {"figures": ["sixes", "poker"], "rounds": 4}),
    ("machacek", "expert", {"players": 3, "target": 2}),
    ("deset_tisic", "expert", {"players": 3, "target": 500}),
    ("jednicka", "expert", {"players": 3, "target": 10}),
]


def play_on(env, steps=40):
    """Return the rewards and observations of a fixed way to play."""
    seen = []
    for number in range(steps):
        legal = np.flatnonzero(env.unwrapped.action_masks())
        observation, reward, terminated, truncated, _ = env.step(int(legal[number % len(legal)]))
        seen.append([reward, *observation.tolist()])
        if terminated or truncated:
            env.reset()
    return seen


def play_all_seats(env, steps=10):
    seen = []
    for _ in range(steps):
        observation = env.last()[0]
        seen.append(observation["observation"].tolist())
        env.step(int(observation["action_mask"].argmax()))
    return seen


def play_batch(batch, steps=10):
    return [batch.step(batch.sample_actions()).observations.tolist() for _ in range(steps)]


def play_vector(envs, steps=10):
    return [envs.step(envs.action_masks().argmax(1))[0].tolist() for _ in range(steps)]


def runs(folder):
    """Stop a run of each algorithm after the first of its two checkpoints."""
    for algorithm, settings in ALGORITHMS.items():
        out, overrides = folder / "half-finished" / algorithm, BRIEF | settings | {"algorithm": algorithm}
        with mock.patch("kostky.training.progress.Display.checkpoint", side_effect=KeyboardInterrupt):
            try:
                kostky.train("jednicka", out=out, overrides=overrides)
            except KeyboardInterrupt:
                shutil.rmtree(out / "tensorboard")
                (out / ".lock").unlink(missing_ok=True)


def pickles(folder):
    """Each pickle holds an object, the name of a way to play on, and what that then showed."""
    made = {}
    for name, opponent, options in OPPONENTS:
        made[f"{name}-{opponent}"] = play_on, gymnasium.make(_id(name), opponent=opponent, **options)
    made["aec"] = play_all_seats, kostky.aec_env("machacek")
    made["batch"] = play_batch, kostky.make_batch("jednicka", size=3)
    made["vector"] = play_vector, gymnasium.make_vec(_id("jednicka"), num_envs=3)
    made["sb3"] = play_vector, kostky.sb3_env("jednicka", num_envs=3, seed=1)
    (folder / "pickles").mkdir(exist_ok=True)
    for label, (play, env) in made.items():
        env.reset(**({} if label == "sb3" else {"seed": 1}))
        play(env, 3)
        stored = pickle.dumps(env)
        (folder / "pickles" / f"{label}.xz").write_bytes(
            lzma.compress(pickle.dumps((stored, play.__name__, play(env))))
        )
    games = [kostky.make_game(name, players=3) for name in kostky.list_games()]
    (folder / "games.xz").write_bytes(lzma.compress(pickle.dumps([(g, g.options, g.new_state()) for g in games])))


def sweeps(folder):
    from kostky.training.sweep_file import plan_sweep

    recipes = folder / "sweep"
    recipes.mkdir(exist_ok=True)
    for name in kostky.list_games():  # files of their own, since a shipped config may be tuned
        (recipes / f"{name}.yaml").write_text(f"game: {name}\n")
    names = []
    for algorithm in ALGORITHMS:
        games = [f"{name}.yaml" for name in kostky.list_games() if (name, algorithm) != ("machacek", "lookahead")]
        sweep = recipes / f"sweep-{algorithm}.yaml"
        sweep.write_text(yaml.safe_dump({"games": games, "vary": {"algorithm": [algorithm]}}, default_flow_style=None))
        names += [trial.run.folder.as_posix() for trial in plan_sweep(sweep, Path())]
    (recipes / "folders.txt").write_text("\n".join(sorted(names)) + "\n")


def answers(folder):
    scored = kostky.suite({"severska_baba": "heuristic", "vrhcaby": "heuristic"})
    matches = {
        name: kostky.evaluate(name, "heuristic", "expert", games=40, regret=False, exact=False)
        for name in ("severska_baba", "vrhcaby")
    }
    found = {
        "suite": {score.match.game: score.mean for score in scored.scores},
        "expert": {name: [match.mean, match.mean_length, match.adjusted.mean] for name, match in matches.items()},
    }
    (folder / "answers.json").write_text(json.dumps(found, indent=2) + "\n")


def _id(name):
    return f"kostky/{name.title().replace('_', '')}-v0"


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(exist_ok=True)
    for part in sys.argv[2:] or ["runs", "pickles", "sweeps", "answers"]:
        globals()[part](Path(sys.argv[1]))
