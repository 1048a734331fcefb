"""95% intervals for a mean, from running sums.

A normal interval trusts the sample's variance, and so fails where rare losses have not shown up yet. Each end of ours
is Gaffke's bound instead: add one unseen outcome, as bad (or as good) as can be, and take a quantile of the mean under
flat Dirichlet weights. That is Clopper-Pearson for wins and losses, and tends to the normal interval as games grow.
"""

import math
from typing import NamedTuple

from scipy.special import betaincinv

from ...agents.agent import Floats
from ..fields import High, Low, Number, Record

TAIL = 0.025  # of a 95% interval, on each side


class Estimate(Record):
    """A sampled figure.

    Attributes:
        mean: The estimate.
        low: The lower end of its 95% interval.
        high: The upper end.
    """

    mean: Number
    low: Low
    high: High

    def __str__(self) -> str:
        return "{} ({} to {})".format(*self.as_text())

    def as_text(self) -> tuple[str, str, str]:
        """Return the three numbers with as many decimals as the interval's width makes worth reading."""
        width = self.high - self.low
        decimals = min(max(2 - math.floor(math.log10(width)), 1), 6) if 0 < width < math.inf else 3
        return f"{self.mean:z.{decimals}f}", f"{self.low:z.{decimals}f}", f"{self.high:z.{decimals}f}"


class Moments(NamedTuple):
    """All that an interval needs to know of a sample."""

    size: int = 0
    mean: float = 0.0
    squares: float = 0.0  # summed, about the mean
    cubes: float = 0.0
    least: float = math.inf
    most: float = -math.inf

    @classmethod
    def of(cls, values: Floats) -> "Moments":
        if not values.size:
            return cls()
        mean = float(values.mean())
        deviations = values - mean
        squared = deviations * deviations  # not `@`, whose rounding depends on the number of threads
        sums = float(squared.sum()), float((squared * deviations).sum())
        return cls(values.size, mean, *sums, float(values.min()), float(values.max()))

    @property
    def variance(self) -> float:
        return self.squares / max(self.size - 1, 1)

    def merged(self, other: "Moments") -> "Moments":
        if not (self.size and other.size):
            return self if self.size else other
        size, gap = self.size + other.size, other.mean - self.mean
        between = gap * gap * self.size * other.size / size
        skew = gap * (between * (self.size - other.size) + 3 * (self.size * other.squares - other.size * self.squares))
        return Moments(
            size,
            self.mean + gap * other.size / size,
            self.squares + other.squares + between,
            self.cubes + other.cubes + skew / size,
            min(self.least, other.least),
            max(self.most, other.most),
        )

    def lower_bound(self, worst: float) -> float:
        """Return the interval's lower end, if no unseen outcome is below both `worst` and all that were seen."""
        return self._quantile(min(worst, self.least), TAIL)

    def upper_bound(self, best: float) -> float:
        return self._quantile(max(best, self.most), 1 - TAIL)

    def _quantile(self, unseen: float, level: float) -> float:
        """Stand in for the sample by two values with its three moments, whose weighted mean has a beta distribution."""
        if math.isinf(unseen):
            return unseen
        size, mean, squares, cubes, least, most = self.merged(Moments(1, unseen, 0, 0, unseen, unseen))
        spread = math.sqrt(squares / size)
        if not (spread**3):
            return mean
        above = math.exp(math.asinh(cubes / size / spread**3 / 2))  # how far the higher one lies, in spreads
        below = 1 / above
        weight = float(betaincinv(size * below / (above + below), size * above / (above + below), level))
        return min(max(mean + spread * (weight * above - (1 - weight) * below), least), most)
