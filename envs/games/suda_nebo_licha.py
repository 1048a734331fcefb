"""Sudá nebo lichá (Even or Odd) is a score game with two dice, played for a `parity` that is agreed beforehand.

On your turn, `throw` the dice. If both have that parity you score their sum, and otherwise nothing. After `rounds`
rounds the highest total wins, and equal totals share the win.

## How we read the printed rules

- The leaflet names no number of rounds. We play three, as in the games printed before it, with one throw a turn.
"""

from dataclasses import replace
from typing import Literal

from ..options import option
from ..scene import Scene
from . import _chance
from ._chance import RoundsOptions, State, score_game


class Options(RoundsOptions):
    DICE = 2

    parity: Literal["even", "odd"] = option("even", "What both dice must be to score.")

    def worth(self, faces: tuple[int, ...], number: int) -> int:
        return sum(faces) if all(face % 2 == (self.parity == "odd") for face in faces) else 0


def describe(s: State, o: Options, seat: int) -> Scene:
    scene = _chance.describe(s, o, seat)
    return replace(scene, notes=(f"Both dice must be {o.parity}", *scene.notes))


RULES = score_game(
    __doc__, name="suda_nebo_licha", title="Sudá nebo lichá", english="Even or Odd", options=Options, describe=describe
)
