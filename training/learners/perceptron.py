"""A network that learns: ReLU layers, their gradients and their optimiser, in numpy."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ...agents.learned.network import Arrays, Floats32, Network
from ...envs.jit import kernel
from ...envs.support.errors import Refusal
from .learner import nested
from .soap import Soap


class Perceptron:
    """Call it on a batch, work out the loss's gradient by its outputs, and give that to `descend`."""

    def __init__(self, sizes: Sequence[int], seed: int, clip: float = np.inf) -> None:
        """`sizes` run from the inputs to the outputs, and `clip` is SOAP's."""
        rng = np.random.RandomState(seed % 2**32)
        self.layers = [  # a weight has the shape (outputs, inputs)
            (_uniform(rng, (after, before), max(before, 1) ** -0.5), _uniform(rng, (after,), max(before, 1) ** -0.5))
            for before, after in pairwise(sizes)
        ]
        self._optimizer = Soap([array for layer in self.layers for array in layer], clip)
        self._signals: list[Floats32] = []  # what each layer was last fed

    def __call__(self, inputs: Floats32) -> Floats32:
        self._signals = [inputs]
        for weight, bias in self.layers[:-1]:
            self._signals.append(self._signals[-1] @ weight.T)
            _rectify(self._signals[-1], bias)
        weight, bias = self.layers[-1]
        return self._signals[-1] @ weight.T + bias

    def gradients(self, errors: Floats32) -> list[Floats32]:
        """Given a loss's gradient by the outputs of the last call, return that by each weight and bias in turn."""
        gradients: list[Floats32] = []
        for index in reversed(range(len(self.layers))):
            gradients[:0] = errors.T @ self._signals[index], np.ones(len(errors), np.float32) @ errors
            if index:
                errors = np.dot(errors, self.layers[index][0])  # unlike @, it is quick with one output too
                _silence(errors, self._signals[index])
        return gradients

    def descend(self, errors: Floats32, rate: float) -> None:
        """Take a step against `gradients(errors)`."""
        if not np.abs(errors).max() < 1e9:
            raise Refusal("The network's values are NaN or infinite, as happens when the learning rate is too high.")
        self._optimizer.descend(self.gradients(errors), rate)

    def network(self) -> Network:
        """Return a copy for an agent to play by."""
        layers = [(weight.T, bias) for weight, bias in self.layers]
        return Network(layers, len(layers[0][0]), len(layers[-1][1]))

    def load(self, network: Network) -> None:
        """Undo `network`."""
        for (weight, bias), (new_weight, new_bias) in zip(self.layers, network.layers, strict=True):
            weight[:], bias[:] = new_weight.T, new_bias

    def arrays(self) -> Arrays:
        """Return all that learning changes, as live views."""
        arrays = nested("optimizer", self._optimizer.arrays())
        for index, (weight, bias) in enumerate(self.layers):
            arrays |= {f"weights/{index}.weight": weight, f"weights/{index}.bias": bias}
        return arrays


def _uniform(rng: np.random.RandomState, shape: tuple[int, ...], bound: float) -> Floats32:
    """Draw first weights as torch does, so that a seed starts where it did in release 0.1."""
    fractions = rng.randint(2**32, size=shape, dtype=np.uint32) % 2**24 / 2**24
    return (bound * (2 * fractions - 1)).astype(np.float32)


@kernel
def _rectify(sums: Floats32, bias: Floats32) -> None:
    for row in range(len(sums)):
        for unit in range(len(bias)):
            sums[row, unit] = max(sums[row, unit] + bias[unit], np.float32(0))


@kernel
def _silence(errors: Floats32, signals: Floats32) -> None:
    """No error passes back through a unit that was off."""
    flat_errors, flat_signals = errors.reshape(-1), signals.reshape(-1)
    for index in range(len(flat_errors)):
        flat_errors[index] *= np.float32(flat_signals[index] > 0)
