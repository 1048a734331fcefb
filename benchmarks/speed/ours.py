"""Our workloads. Play is uniformly random among the legal actions, and its cost is included."""

import random
import time
from itertools import count
from typing import Any

import gymnasium
import numpy as np
from timing import BATCH, Workload, aec_episodes, any_legal, jax_scan, serve

import kostky
from kostky.envs.catalog import environment_id

SETTLING_SECONDS = 5


def batch(game: str, size: str = str(BATCH)) -> Workload:
    games = kostky.make_batch(game, size=int(size), seed=0)
    games.reset()

    def step() -> int:
        games.step(games.sample_actions())
        return games.size

    return step


def scan(game: str) -> Workload:
    env = kostky.jax_env(game, auto_reset=True)
    return jax_scan(env.init, env.step)


def vector(game: str, opponent: str = "heuristic") -> Workload:
    """Only the caller's decisions count: neither the opponent's, nor the calls that reset."""
    env: Any = gymnasium.make_vec(num_envs=BATCH, opponent=opponent, **_environment(game))
    env.reset(seed=0)

    def step() -> int:
        _, _, terminated, truncated, _ = env.step(env.sample_actions())
        return BATCH - int(np.count_nonzero(terminated | truncated))

    return step if opponent == "heuristic" else _settled(step)


def single(game: str, opponent: str = "heuristic") -> Workload:
    """As `gymnasium.make` returns it. Only the caller's decisions count."""
    env = gymnasium.make(opponent=opponent, **_environment(game))
    env.reset(seed=0)

    def episode() -> int:
        (_, info), decisions, over = env.reset(), 0, False
        while not over:
            _, _, terminated, truncated, info = env.step(any_legal(info["action_mask"]))
            decisions, over = decisions + 1, terminated or truncated
        return decisions

    return episode if opponent == "heuristic" else _settled(episode)


def _environment(game: str) -> dict[str, Any]:
    """Read a game's name and any options, as in "deset_tisic,keep=choose"."""
    name, *options = game.split(",")
    return {"id": environment_id(name), **dict(option.split("=") for option in options)}


def _settled(workload: Workload) -> Workload:
    """Play for some seconds first, as any training does: an opponent's answers are kept once it has given them."""
    until = time.process_time() + SETTLING_SECONDS
    while time.process_time() < until:
        workload()
    return workload


def walk() -> Workload:
    """Jednička on `State`, with a copy at each move. Throws count as moves."""
    game, rng = kostky.make_game("jednicka"), np.random.default_rng(0)

    def episode() -> int:
        state, moves = game.new_state(), 0
        while not state.is_over:
            state, moves = state.copy(), moves + 1
            if state.dice_to_throw:
                state.throw(rng)
            else:
                state.apply(random.choice(state.legal_actions()))
        return moves

    return episode


def successors() -> Workload:
    """Of the positions of random games of Jednička, with and without a die due."""
    game, rng, found = kostky.make_game("jednicka"), np.random.default_rng(0), []
    state = game.new_state()
    while len(found) < BATCH:
        found.append(state.copy())
        state.throw(rng) if state.dice_to_throw else state.apply(random.choice(state.legal_actions()))
        state = game.new_state() if state.is_over else state
    states = kostky.States(found)
    return lambda: len(states.successors().states)


def playouts() -> Workload:
    """Whole random games of Jednička count."""
    states, seeds = kostky.States([kostky.make_game("jednicka").new_state()] * BATCH), count()
    return lambda: len(states.playouts("random", seed=next(seeds)))


def aec(game: str) -> Workload:
    return aec_episodes(kostky.aec_env(game))


def matches(game: str, games: str = "50000") -> Workload:
    seeds = count()

    def match() -> int:
        bare = {"luck": False, "regret": False, "exact": False}
        result = kostky.evaluate(game, "heuristic", "heuristic", games=int(games), seed=next(seeds), **bare)
        return round(result.mean_length * result.games)

    return match


def solve() -> Workload:
    """The solver itself, past the cache."""
    from kostky.agents.games.jednicka import solver as jednicka

    def solve_to_20() -> int:
        game = kostky.make_game("jednicka", target=20)
        jednicka.load(game, jednicka.compute(game, lambda _: None))
        return 1

    return solve_to_20


def solver_pass() -> Workload:
    """One of the twenty or so passes that solve the default Hra o 10000 bodů."""
    from kostky.agents.games.deset_tisic.race import Duel

    duel = Duel(kostky.make_game("deset_tisic"))

    def one_pass() -> int:
        duel.iterate(duel.first_guess())
        return 1

    return one_pass


def training(environment: str) -> Workload:
    """Jednička's MaskablePPO, on the real environment or on one that replays a single step."""
    import torch

    from kostky.training.algorithms import make_learner
    from kostky.training.train import plan_run

    torch.set_num_threads(1)
    learner: Any = make_learner(plan_run("jednicka", overrides={"algorithm": "maskable_ppo"}).config)
    if environment == "free":
        env = learner.model.env
        env.reset()
        step, masks = env.step(np.zeros(env.num_envs, int)), env.action_masks()
        env.step, env.action_masks = lambda actions: step, lambda: masks

    def learn() -> int:
        before = learner.steps
        learner.learn(before + 2**16, lambda _: None)
        return int(learner.steps - before)

    return learn


if __name__ == "__main__":
    serve(globals())
