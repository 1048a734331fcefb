"""Anderson's acceleration of a fixed-point iteration (Anderson 1965, in the form of Walker and Ni 2011)."""

from collections.abc import Callable, Iterator
from itertools import count

import numpy as np

from ..agent import Floats


def accelerated(step: Callable[[Floats], Floats], guess: Floats, memory: int) -> Iterator[tuple[Floats, Floats]]:
    """Yield each `step(guess)` and its residual, for as long as the caller wants.

    The next guess is the mixture of the last `memory` results whose residuals cancel best.
    """
    result_changes, residual_changes = np.zeros((2, memory, len(guess)))
    products, before = np.zeros((memory, memory)), None
    for number in count():
        result = step(guess)
        residual = result - guess
        yield result, residual
        guess = result
        if before is not None:
            row = number % memory
            length = np.sqrt(np.square(residual - before[1]).sum()) or 1.0
            result_changes[row], residual_changes[row] = (result - before[0]) / length, (residual - before[1]) / length
            products[row] = products[:, row] = np.einsum("mn,n->m", residual_changes, residual_changes[row])
            mixture = np.linalg.lstsq(products, np.einsum("mn,n->m", residual_changes, residual), rcond=1e-12)[0]
            guess = result - np.einsum("mn,m->n", result_changes, mixture)
        before = result, residual
