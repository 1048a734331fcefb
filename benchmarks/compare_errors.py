"""How often `compare` raises a false alarm, and how often it finds a true difference, in simulated studies."""

import argparse
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import kostky
from kostky.evaluation.baselines import by_task
from kostky.evaluation.compare import seeds_of
from kostky.evaluation.statistics.difference import Seeds, difference_of

Draw = Callable[[np.random.Generator, tuple[int, int]], np.ndarray]  # scores, of the shape (tasks, seeds)


class Study(NamedTuple):
    tasks: int
    a: Draw
    b: Draw
    error: float | np.ndarray = 0.0  # of sampling, in each task, which a side's seeds share
    seeds_of_b: int | None = None  # by default as many as A has


def normal(mean: float | np.ndarray, deviation: float | np.ndarray) -> Draw:
    return lambda rng, shape: rng.normal(mean, deviation, shape).clip(0, 4)


def failing(share: float) -> Draw:
    return lambda rng, shape: rng.normal(2, 0.05, shape) * (rng.random(shape) > share)


EQUAL = {
    "one task, seeds scatter": Study(1, normal(2, 0.2), normal(2, 0.2)),
    "one task, every other seed fails": Study(1, failing(0.5), failing(0.5)),
    "one task, A scatters five times as much": Study(1, normal(2, 0.5), normal(2, 0.1), seeds_of_b=10),
    "nine tasks, seeds scatter": Study(9, normal(2, 0.2), normal(2, 0.2)),
    "nine tasks, half the scores are 0": Study(9, normal(0, 0.2), normal(0, 0.2)),
    "nine tasks, one seed in five fails": Study(9, failing(0.2), failing(0.2)),
    "nine tasks, A scatters five times as much": Study(9, normal(2, 0.5), normal(2, 0.1)),
    "nine tasks, sampled scores": Study(9, normal(2, 0.05), normal(2, 0.05), error=0.05),
    "nine tasks, B is a fixed agent": Study(9, normal(2, 0.2), normal(2, 0), seeds_of_b=1),
    "nine tasks, only A's seeds fail, one in five": Study(9, failing(0.2), normal(1.6, 0.05)),
}
APART = {
    f"{name}, seeds scatter by {deviation}": Study(tasks, normal(2.2, deviation), normal(2, deviation))
    for name, tasks, deviations in (("nine tasks", 9, (0.1, 0.2, 0.3, 0.37)), ("one task", 1, (0.05, 0.1, 0.2)))
    for deviation in deviations
}


def like_the_baselines(lead: float) -> dict[str, Study]:
    """Each task has the scatter and the sampling error of a shipped baseline. Without a lead, also its mean score."""
    studies = {}
    for name, suite in kostky.baselines().items():
        if suite.budget and not suite.missing:
            tasks = list(map(seeds_of, by_task(suite).values()))
            means, deviations, errors = np.array([(x.mean(), x.std(ddof=1), error) for x, error in tasks]).T
            means = 2.0 if lead else means[:, None]  # a score that stops at 0 or 4 would not have the whole lead
            a, b = (normal(means + ahead, deviations[:, None]) for ahead in (lead, 0))
            title = f"like `{name}`, which scatters by {np.mean(deviations**2) ** 0.5:.2f}"
            studies[title] = Study(9, a, b, errors)
            if lead:
                studies[f"the same, against the three seeds of `{name}`"] = Study(9, a, b, errors, seeds_of_b=3)
    return studies


def alarms(study: Study, seeds: int, studies: int) -> float:
    """Return the share of studies with p < 0.05."""
    rng, found = np.random.default_rng(0), 0
    for _ in range(studies):
        a, b = study.a(rng, (study.tasks, seeds)), study.b(rng, (study.tasks, study.seeds_of_b or seeds))
        errors = np.broadcast_to(study.error, study.tasks)
        sides = [[Seeds(x + rng.normal(0, e), e) for x, e in zip(side, errors, strict=True)] for side in (a, b)]
        found += difference_of(list(zip(*sides, strict=True)), rng, permutations=399).p_value < 0.05
    return found / studies


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    parser.add_argument("--only", default="", metavar="TEXT", help="the rows that have this text, such as @")
    given, counts = parser.parse_args(), (2, 3, 5, 10)
    for title, cases, lead in ("no true difference", EQUAL, 0), ("A is better by 0.2", APART, 0.2):
        print(f"\n| {title} | {' | '.join(f'{seeds} seeds' for seeds in counts)} |\n|---|{'--:|' * 4}")
        for name, study in (like_the_baselines(lead) | cases).items():
            if given.only in name:
                shares = (f"{alarms(study, seeds, given.studies):.1%}" for seeds in counts)
                print(f"| {name} | {' | '.join(shares)} |", flush=True)
