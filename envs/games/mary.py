"""Mary is a score game of six rounds with one die, which has to show the number of the round.

On your turn, `throw` the die. In the first round only a 1 scores, in the second only a 2, and so on. A hit is worth
its pips, so a perfect game makes 21. The highest total wins, and equal totals share the win.

## How we read the printed rules

- The leaflet gives each player six throws. We take them one a turn, not all in a row.
"""

from ._chance import ChanceOptions, score_game


class Options(ChanceOptions):
    DICE = 1

    @property
    def length(self) -> int:
        return 6

    def worth(self, faces: tuple[int, ...], number: int) -> int:
        return number if faces == (number,) else 0


RULES = score_game(__doc__, name="mary", title="Mary", english="Mary", options=Options)
