"""What makes a stretch of learning come out the same each time."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from threadpoolctl import threadpool_limits

from ...envs.engine.streams import seed_key
from ..config import Config


def seed_from(config: Config, steps: int) -> int:
    """Return the seed of the work that starts at this step count."""
    return int(seed_key(f"learn from {steps}", config.seed))


@contextmanager
def reproducibly(config: Config, steps: int) -> Iterator[np.random.Generator]:
    """Yield the generator for the work that starts at this step count, and hold numpy to the config's threads."""
    with threadpool_limits(config.threads, "blas"):
        yield np.random.default_rng(seed_from(config, steps))
