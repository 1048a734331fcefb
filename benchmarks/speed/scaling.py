"""Measure start-up times, and how speed and memory scale with threads, batch size and the length of a run."""

import os
import subprocess
import sys
import tempfile

from compare import Worker, spread

import kostky

PAIRS, SECONDS = 5, 0.6

FIRST_STEP = """
import time; began = time.process_time()
import gymnasium, kostky; imported = time.process_time()
env = gymnasium.make(kostky.envs.catalog.environment_id("{game}")); env.step(env.reset()[1]["action_mask"].argmax())
print(imported - began, time.process_time() - began)
"""
MEMORY = """
import kostky
def megabytes(): return int(open("/proc/self/statm").read().split()[1]) * 4096 / 1e6
def run(batch, steps):
    for _ in range(steps // batch.size): batch.step(batch.sample_actions())
small = kostky.make_batch("{game}", size=1); small.reset(); run(small, 1); before = megabytes()
batch = kostky.make_batch("{game}", size={size}); batch.reset(); run(batch, 400 * {size}); warm = megabytes()
run(batch, {steps}); print(warm - before, megabytes() - warm)
"""


def figures(program: str, **variables: str) -> list[float]:
    done = subprocess.run(
        [sys.executable, "-c", program], env=os.environ | variables, stdout=subprocess.PIPE, check=True
    )
    return [float(figure) for figure in done.stdout.split()]


def start_up() -> None:
    imports, cold, warm = [], [], []
    with tempfile.TemporaryDirectory() as cache:
        for game in kostky.list_games():
            variables = {"NUMBA_CACHE_DIR": f"{cache}/{game}", "OMP_NUM_THREADS": "1"}
            cold.append(figures(FIRST_STEP.format(game=game), **variables)[1])
            imported, stepped = figures(FIRST_STEP.format(game=game), **variables)
            imports.append(imported), warm.append(stepped)
    print(f"| `import kostky` | {spread(imports, ' CPU s')} |")
    print(f"| import and first step, compiling, over the games | {spread(cold, ' CPU s')} |")
    print(f"| the same in a later process | {spread(warm, ' CPU s')} |", flush=True)


def worker(threads: int) -> Worker:
    os.environ["KOSTKY_THREADS"] = str(threads)
    return Worker(sys.executable, "ours.py")


def threads() -> None:
    threaded, processes = worker(2), [worker(1), worker(1)]
    for whole, half in [
        ("batch jednicka 131072", "batch jednicka 65536"),
        ("batch severska_baba 40960", "batch severska_baba 20480"),
        ("matches jednicka 400000", "matches jednicka 200000"),
        ("solver_pass", "solver_pass"),
    ]:
        ratios = []
        for _ in range(1 + PAIRS):  # the first warms up
            together = threaded.measure(whole, SECONDS)
            for process in processes:
                process.start(half, SECONDS)
            ratios.append(together / sum(process.rate() for process in processes))
        print(f"| {whole}: two threads against two processes | {spread(ratios[1:])} |", flush=True)


def batch_size() -> None:
    alone = worker(1)
    for game in "jednicka", "vrhcaby", "severska_baba":
        rates = [
            [alone.measure(f"batch {game} {size}", SECONDS, "cpu") for size in (4096, 40960)] for _ in range(PAIRS)
        ]
        print(f"| {game}: time a step, 40,960 games against 4,096 | {spread([a / b for a, b in rates])} |")
        small, large = (figures(MEMORY.format(game=game, size=size, steps=0))[0] for size in (4096, 40960))
        print(f"| {game}: memory of 4,096 and of 40,960 games | {small:.1f} MB, {large:.1f} MB |", flush=True)
    growth = figures(MEMORY.format(game="jednicka", size=4096, steps=100_000_000))[1]
    print(f"| jednicka: growth of memory over 100 million steps | {growth:.1f} MB |")


if __name__ == "__main__":
    print("| measure | median (range) |\n|---|--:|")
    for part in start_up, threads, batch_size:
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
