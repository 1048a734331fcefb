"""Keeps torch reproducible, and turns its state into plain arrays."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from ....agents.learned.network import Arrays
from ...config import Config
from ..learner import nested, part
from ..reproducible import seed_from


@contextmanager
def reproducibly(config: Config, steps: int) -> Iterator[int]:
    """Seed the global generators, which torch and SB3 draw from, for the work that starts at this step count.

    Yield the seed. The caller's generators and thread count are put back afterwards.
    """
    seed = seed_from(config, steps)
    numpy_state, threads = np.random.get_state(), torch.get_num_threads()
    try:
        with torch.random.fork_rng(devices=[]):
            torch.set_num_threads(config.threads)
            torch.default_generator.manual_seed(seed)
            np.random.seed(seed % 2**32)
            yield seed
    finally:
        np.random.set_state(numpy_state)
        torch.set_num_threads(threads)


def save_torch(module: torch.nn.Module, optimizer: torch.optim.Optimizer) -> Arrays:
    arrays = nested("weights", {name: tensor.numpy().copy() for name, tensor in module.state_dict().items()})
    for index, state in optimizer.state_dict()["state"].items():
        arrays |= nested(f"optimizer/{index}", {name: tensor.numpy().copy() for name, tensor in state.items()})
    return arrays


def restore_torch(module: torch.nn.Module, optimizer: torch.optim.Optimizer, arrays: Arrays) -> None:
    def tensors(prefix: str) -> dict[str, torch.Tensor]:
        return {name: torch.tensor(array) for name, array in part(prefix, arrays).items()}

    module.load_state_dict(tensors("weights"))
    indexes = {int(name.partition("/")[0]) for name in part("optimizer", arrays)}
    state = {index: tensors(f"optimizer/{index}") for index in indexes}
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
