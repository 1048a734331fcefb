"""What networks are fed. Stored weights depend on every detail of these encodings.

A ramp rises from 0 to 1 over a part of a number's range, so a row of ramps is a piecewise-linear encoding.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...envs.features import Layout
from ...envs.game import Game
from ...envs.jit import kernel
from ...envs.limits import MAX_DICE
from ...envs.support.errors import Refusal, whole_number
from ..agent import Observations
from .network import Floats32

Keys = NDArray[np.int32]

MAX_ONE_HOT = 256
MAX_SPREAD = 100
MAX_RAMPS = 64


class Staircases(NamedTuple):
    """Each feature's ramps, which climb one after another as it moves away from 0: (features, 2), upwards and down."""

    firsts: NDArray[np.uint32]  # the input that is the lowest ramp
    counts: NDArray[np.uint32]
    slopes: Floats32  # ramps to a unit of the observation

    @staticmethod
    def of(layout: Layout, most: int, first: int) -> "Staircases":
        reaches = np.column_stack([layout.high, -layout.low]).clip(0)
        # A bound may lie far beyond the usual values, which a feature's unit shows.
        reaches = np.where(reaches > most, np.minimum(reaches, 2 * layout.units[:, None]), reaches)
        counts = np.minimum(reaches, most).astype(np.uint32) * (layout.high - layout.low > 1)[:, None]
        firsts = first + counts.cumsum().reshape(counts.shape) - counts
        slopes = counts / reaches.clip(1) * layout.units[:, None] * [1, -1]
        return Staircases(firsts.astype(np.uint32), counts, slopes.astype(np.float32))


class ObservationEncoder:
    """The observation, then a flag for each value of the features with at most `one_hot`, then up to `ramps` ramps
    for each feature that is no flag.

    Features other than flags are centred and multiplied by `spread`. Between 0 and 1 a new network is nearly linear,
    and takes many times longer to learn a sharp threshold. Observations are first clipped to `bounds`, if any.
    """

    def __init__(self, game: Game, one_hot: int, spread: float, bounds: Floats32 | None = None, ramps: int = 0) -> None:
        layout = game.model.layout
        if bounds is not None and (bounds.shape != (2, len(layout.names)) or not (bounds[0] <= bounds[1]).all()):
            raise Refusal("The bounds of the network's inputs are not a lowest and a highest value for each feature.")
        self.bounds = bounds  # the lowest of each feature, and the highest
        self.one_hot = whole_number("one_hot", one_hot, 0, MAX_ONE_HOT)
        if not 0 < spread <= MAX_SPREAD:
            raise Refusal(f"spread must be above 0 and at most {MAX_SPREAD}.")
        self.spread = spread
        counts = layout.high - layout.low + 1
        self._scales = np.where(counts > 2, spread, 1).astype(np.float32)
        self._centres = np.where((counts > 2) & (layout.low >= 0), 0.5, 0).astype(np.float32)
        self._columns = np.flatnonzero((counts > 2) & (counts <= one_hot))
        self._units, self._lows = layout.units[self._columns], layout.low[self._columns]
        self._counts = counts[self._columns]
        self._starts = len(counts) + self._counts.cumsum() - self._counts
        self.ramps = whole_number("ramps", ramps, 0, MAX_RAMPS)
        self.staircases = Staircases.of(layout, ramps, first=len(counts) + int(self._counts.sum()))
        self.size = len(counts) + int(self._counts.sum()) + int(self.staircases.counts.sum())

    def __call__(self, observations: Observations) -> Floats32:
        if self.bounds is not None:
            observations = observations.clip(*self.bounds)
        scaled = (observations - self._centres) * self._scales
        if self.size == observations.shape[1]:
            return scaled
        inputs = np.zeros((len(observations), self.size), np.float32)
        inputs[:, : observations.shape[1]] = scaled
        levels = np.rint(observations[:, self._columns] * self._units).astype(np.int64) - self._lows
        np.put_along_axis(inputs, self._starts + levels.clip(0, self._counts - 1), 1, axis=1)
        _climb_staircases(np.ascontiguousarray(observations, np.float32), self.staircases, inputs)
        return inputs


class KeyEncoder:
    """Each number of a state's key, and then ramps that climb to 1 one after another.

    A count with few values has a ramp for each. Secrets are left out.
    """

    def __init__(self, game: Game, most: int) -> None:
        self.most = whole_number("ramps", most, 0, MAX_RAMPS)
        layout = game.model.layout
        undeclared = 1 + (0 if game.rules.secrets else len(game.rules.unseen))  # the dice due come first
        bounds = [*zip(layout.low, layout.high, layout.units, strict=True), *[(0, MAX_DICE, MAX_DICE)] * undeclared]
        inputs = [(column, 0.0, 1 / unit, -np.inf, np.inf) for column, (_, _, unit) in enumerate(bounds)]
        for column, (low, high, _) in enumerate(bounds):
            if (count := min(high - low, most)) > 1:
                width = (high - low) / count
                inputs += [(column, low + ramp * width, 1 / width, 0, 1) for ramp in range(count)]
        self.size = len(inputs)
        self._columns = np.array([column for column, *_ in inputs], np.uint32)
        self._shapes = np.array([shape for _, *shape in inputs], np.float32).T.copy()

    def __call__(self, keys: Keys) -> Floats32:
        inputs = np.empty((len(keys), self.size), np.float32)
        _climb(keys, self._columns, self._shapes, inputs)
        return inputs


class Ramps:
    """Straight lines between knots, over the whole numbers from 0. They run level past the last knot."""

    def __init__(self, knots: Iterable[int]) -> None:
        points = np.unique([0, *knots])
        climbed = ((np.arange(points[-1] + 1)[:, None] - points[:-1]) / np.diff(points)).clip(0, 1)
        self.size = len(points) - 1
        self._inputs = (climbed - 0.5).astype(np.float32)
        self._shapes = np.column_stack([np.ones(len(climbed)), climbed / len(points) ** 0.5]).astype(np.float32)

    def __call__(self, numbers: NDArray[Any]) -> Floats32:
        """Return `size` inputs for each number: how far up each ramp it is."""
        inputs: Floats32 = self._inputs.take(numbers, axis=0, mode="clip")
        return inputs

    def shapes(self, numbers: NDArray[Any]) -> Floats32:
        """Return for each number the `size + 1` factors by which outputs add up to their curve there."""
        return self._shapes.take(numbers, axis=0, mode="clip")


@kernel
def _climb_staircases(observations: Floats32, staircases: Staircases, inputs: Floats32) -> None:
    for row in range(len(observations)):
        for feature in range(observations.shape[1]):
            side = int(observations[row, feature] < 0)
            climbed = observations[row, feature] * staircases.slopes[feature, side]
            ramps = inputs[row, staircases.firsts[feature, side] :]
            for ramp in range(staircases.counts[feature, side]):
                ramps[ramp] = min(max(climbed - np.float32(ramp), np.float32(0)), np.float32(1))


@kernel
def _climb(keys: Keys, columns: NDArray[np.uint32], shapes: Floats32, inputs: Floats32) -> None:
    starts, slopes, floors, ceilings = shapes[0], shapes[1], shapes[2], shapes[3]
    for row in range(len(keys)):
        key, line = keys[row], inputs[row]
        for index in range(len(columns)):
            line[index] = key[columns[index]]
        for index in range(len(columns)):
            line[index] = min(max((line[index] - starts[index]) * slopes[index], floors[index]), ceilings[index])
