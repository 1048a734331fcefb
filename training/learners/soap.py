"""SOAP (Vyas and others, 2024): Adam, run along the principal axes of each matrix's gradients.

Choosing between close actions needs networks far more precise than Adam reaches in the same time.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy import float32

from ...agents.learned.network import Arrays, Floats32
from ...envs.jit import Kernel, rule
from .tiles import matmul, padded

_BETA1, _BETA2 = 0.9, 0.99
_PRECONDITION_EVERY = 40  # steps
_TINY = 1e-12  # added to gradients, or the averages of a dead unit decay into denormal floats, which are slow


class _State(NamedTuple):
    """Of one parameter. A vector is a matrix of one row here, which is never turned. All else is padded."""

    parameter: Floats32
    mean: Floats32
    square: Floats32  # along the axes
    left_axes: Floats32  # the paper's Q of L, the covariance of the gradients' rows
    right_axes: Floats32  # and that of R, the covariance of their columns
    turned_mean: Floats32  # these two follow from those above, and save a third of the time
    right_inverse: Floats32
    work: Floats32
    half_turned: Floats32


class Soap:
    """Changes its parameters in place."""

    def __init__(self, parameters: Sequence[Floats32], clip: float = np.inf, track_every: int = 1) -> None:
        """Along no axis is a step longer than `clip` times the learning rate.

        After the first steps, the axes follow only every `track_every`-th gradient, and are renewed as much more
        rarely, which saves time.
        """
        self._clip, self._track_every, self._steps = float(clip), track_every, np.zeros(())
        self._states = [_first_state(parameter) for parameter in parameters]
        self._views = [_views(*pair) for pair in zip(self._states, parameters, strict=True)]
        self._maybe_restored = True
        self._descend = _DESCEND.entry(self._states[0], np.zeros(1, float32), False, 0.0, 0.0, 0.0)

    def arrays(self) -> Arrays:
        """Return all that it remembers, as views that may be written before the next step."""
        self._maybe_restored, views = True, [own | {"step": self._steps} for own in self._views]
        return {f"{index}/{name}": array for index, own in enumerate(views) for name, array in own.items()}

    def step(self, gradients: Sequence[Floats32], learning_rate: float) -> None:
        self._steps[()] = steps = int(self._steps) + 1
        every = 1 if steps <= _PRECONDITION_EVERY else self._track_every
        rarely = _PRECONDITION_EVERY * self._track_every
        new_axes = steps in (1, 2, 4, 8, 16) or steps % (_PRECONDITION_EVERY if steps < rarely else rarely) == 0
        pace = float(learning_rate), (1 - _BETA2**steps) ** 0.5 / (1 - _BETA1**steps), self._clip
        for state, views, gradient in zip(self._states, self._views, gradients, strict=True):
            is_matrix = gradient.ndim == 2
            if is_matrix and steps % every == 0:
                _track(views, gradient + _TINY, _BETA2**every, new_axes)
            if is_matrix and new_axes:
                views["turned_mean"][:] = views["left_axes"].T @ views["mean"] @ views["right_axes"]
            if is_matrix and (new_axes or self._maybe_restored):
                columns = gradient.shape[1]
                state.right_inverse[:columns, :columns] = views["right_axes"].T
            self._descend(state, np.ascontiguousarray(gradient, float32).ravel(), is_matrix, *pace)
        self._maybe_restored = False


def _first_state(parameter: Floats32) -> _State:
    matrix = np.atleast_2d(parameter)
    (rows, columns), own = matrix.shape, matrix.shape
    left, right = [(rows, rows), (columns, columns)] if parameter.ndim == 2 else [(0, 0)] * 2
    return _State(matrix, *(padded(*shape) for shape in (own, own, left, right, own, right, own, own)))


def _views(state: _State, parameter: Floats32) -> Arrays:
    """Return what a checkpoint holds of a parameter, without the padding."""
    rows, columns = state.parameter.shape
    if parameter.ndim == 1:
        return {name: getattr(state, name)[0, :columns] for name in ("mean", "turned_mean", "square")}
    return {
        "mean": state.mean[:rows, :columns],
        "turned_mean": state.turned_mean[:rows, :columns],
        "square": state.square[:rows, :columns],
        "left_spread": np.zeros((rows, rows), float32),
        "left_axes": state.left_axes[:rows, :rows],
        "right_spread": np.zeros((columns, columns), float32),
        "right_axes": state.right_axes[:columns, :columns],
    }


def _track(views: Arrays, gradient: Floats32, decay: float, new_axes: bool) -> None:
    """Update the covariances L and R, and if it is time their eigenvectors."""
    for side, rows in ("left", gradient), ("right", gradient.T):
        covariance = views[f"{side}_spread"]
        covariance *= decay
        covariance += (1 - decay) * rows @ rows.T
        if new_axes:
            views[f"{side}_axes"][:] = np.linalg.eigh(covariance.astype(np.float64)).eigenvectors


def with_turned_means(arrays: Arrays) -> Arrays:
    """Add what checkpoints before version 3 lack. It is stored since deriving it again would round differently."""
    derived = {}
    for own in (name.removesuffix("square") for name in arrays if name.endswith("/square")):
        mean = arrays[f"{own}mean"]
        if f"{own}left_axes" in arrays:
            mean = arrays[f"{own}left_axes"].T @ mean @ arrays[f"{own}right_axes"]
        derived[f"{own}turned_mean"] = mean
    return derived | arrays


def _descend(
    state: _State, gradient: Floats32, is_matrix: bool, learning_rate: float, bias_correction: float, clip: float
) -> None:
    (rows, columns), work = state.parameter.shape, state.work
    for row in range(rows):
        line = gradient[row * columns :]
        for column in range(columns):
            work[row, column] = line[column] + float32(_TINY)
            state.mean[row, column] += float32(1 - _BETA1) * (work[row, column] - state.mean[row, column])
    if is_matrix:
        _turn(state, state.left_axes.T, state.right_axes)
    for row in range(rows):
        _adam(work[row], state.turned_mean[row], state.square[row], float32(bias_correction), float32(clip))
    if is_matrix:
        _turn(state, state.left_axes, state.right_inverse)
    for row in range(rows):
        for column in range(columns):
            state.parameter[row, column] -= float32(learning_rate) * work[row, column]


_DESCEND = Kernel(_descend, _nrt=False)


@rule
def _turn(state: _State, left: Floats32, right: Floats32) -> None:
    """`work = left @ work @ right`."""
    rows, columns = state.parameter.shape
    matmul(left, state.work, state.half_turned, rows, rows, columns)
    matmul(state.half_turned, right, state.work, rows, columns, columns)


@rule
def _adam(gradient: Floats32, mean: Floats32, square: Floats32, bias_correction: float32, clip: float32) -> None:
    """Update the moments, and write Adam's direction over the gradient."""
    for index in range(len(gradient)):
        mean[index] += float32(1 - _BETA1) * (gradient[index] - mean[index])
        square[index] += float32(1 - _BETA2) * (gradient[index] * gradient[index] - square[index])
        direction = mean[index] / (np.sqrt(square[index]) + float32(1e-9)) * bias_correction
        gradient[index] = min(max(direction, -clip), clip)
