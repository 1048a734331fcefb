"""Násobek (Product) is a score game with two dice, which are multiplied.

On your turn, `throw` the dice and score their product: 3 and 5 make 15. After `rounds` rounds the highest total wins,
and equal totals share the win.

## How we read the printed rules

- The leaflet describes a single throw, so the game has one round. Longer games take one throw a turn.
"""

from math import prod

from ._chance import RoundsOptions, rounds_option, score_game


class Options(RoundsOptions):
    DICE = 2

    rounds: int = rounds_option(1)

    def worth(self, faces: tuple[int, ...], number: int) -> int:
        return prod(faces)


RULES = score_game(__doc__, name="nasobek", title="Násobek", english="Product", options=Options)
