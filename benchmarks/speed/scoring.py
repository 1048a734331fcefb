"""Time the scoring of an agent with luck and regret, in CPU seconds of a whole new process."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile

EVALUATE = "kostky.evaluate('severska_baba', 'pretrained', 'heuristic', games={})"
WORK = {
    "`evaluate` in Severská bába, `pretrained` against `heuristic`, 10,000 games": EVALUATE.format(10_000),
    "the same, 100,000 games": EVALUATE.format(100_000),
    "the whole suite, for `heuristic`": "kostky.suite('heuristic')",
}


def seconds(code: str, **variables: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = os.environ | {"KOSTKY_THREADS": "1", "OMP_NUM_THREADS": "1"} | variables
    subprocess.run([sys.executable, "-c", f"import kostky; {code}"], env=environment, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2, help="the last counts, as the first may fill the caches")
    runs = range(parser.parse_args().runs)
    print("| scoring | CPU seconds |\n|---|--:|")
    for name, code in WORK.items():
        print(f"| {name} | {[seconds(code) for _ in runs][-1]:.1f} |", flush=True)
    with tempfile.TemporaryDirectory() as empty:
        first = seconds(EVALUATE.format(10_000), KOSTKY_CACHE=empty)
    print(f"| the 10,000 games for the first time, which makes the agent's table | {first:.1f} |")
