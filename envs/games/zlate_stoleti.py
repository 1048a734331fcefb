"""Zlaté století (Golden Century) is a race with two dice, in which doubles multiply.

On your turn, `throw` the dice and add their sum to your total. A double scores the product instead, so two 5s make
25. The first player with a total of at least `target` wins at once.

## How we read the printed rules

- The leaflet says that a throw is added and a double multiplied, but not by what. We multiply the two dice.
  `doubles="twice"` gives the other reading, twice their sum.
- A turn is one throw.
"""

from typing import Literal

from ..limits import MAX_TARGET
from ..options import option
from ._chance import ChanceOptions, race


class Options(ChanceOptions):
    DICE = 2

    target: int = option(100, "The total that wins.", 1, MAX_TARGET)
    doubles: Literal["product", "twice"] = option("product", "A double scores its product, or twice its sum.")

    @property
    def goal(self) -> int:
        return self.target

    def worth(self, faces: tuple[int, ...], number: int) -> int:
        low, high = faces
        if low != high:
            return low + high
        return low * high if self.doubles == "product" else 2 * (low + high)


RULES = race(__doc__, name="zlate_stoleti", title="Zlaté století", english="Golden Century", options=Options)
