"""What may stand for a seed."""

from typing import Any

import numpy as np

from .errors import whole_number

_SOURCES = np.random.Generator, np.random.BitGenerator, np.random.SeedSequence


def seed_number(seed: Any, high: int | None = None) -> int:
    """Return a whole number as it is, and draw one from any of numpy's generators."""
    if isinstance(seed, np.random.RandomState):
        seed = seed.randint(2**63, dtype=np.int64)
    elif isinstance(seed, _SOURCES):
        seed = np.random.default_rng(seed).integers(2**63)
    return whole_number("The seed", seed, 0, high)
