"""Dvojice a trojice (Pairs and Triples) is a score game with three dice, in which only equal faces count.

On your turn, `throw` the dice and add up those that match another. So 1, 4, 4 scores 8, three 2s score 6, and three
different faces nothing. After `rounds` rounds the highest total wins, and equal totals share the win.

## How we read the printed rules

- The leaflet does not say how many dice are thrown. We use three, since a triple needs that many.
- Nor does it say what a pair or a triple is worth. We count its pips.
- It gives each player three throws. We take them one a turn, not all in a row.
"""

from ._chance import RoundsOptions, score_game


class Options(RoundsOptions):
    DICE = 3

    def worth(self, faces: tuple[int, ...], number: int) -> int:
        return sum(face for face in faces if faces.count(face) > 1)


RULES = score_game(
    __doc__, name="dvojice_a_trojice", title="Dvojice a trojice", english="Pairs and Triples", options=Options
)
