"""Modré oči (Blue Eyes) is a score game with three dice, in which only even faces count.

On your turn, `throw` the dice and add up those that show 2, 4 or 6. So 2, 3, 6 scores 8. After `rounds` rounds the
highest total wins, and equal totals share the win.

## How we read the printed rules

- The leaflet gives each player three throws. We take them one a turn, not all in a row.
"""

from ._chance import RoundsOptions, score_game


class Options(RoundsOptions):
    DICE = 3

    def worth(self, faces: tuple[int, ...], number: int) -> int:
        return sum(face for face in faces if face % 2 == 0)


RULES = score_game(__doc__, name="modre_oci", title="Modré oči", english="Blue Eyes", options=Options)
