"""Veška (Louse) is a children's race with one die, to draw a louse.

First every player, in seat order, picks a number with `choose:1` to `choose:6`. Several may pick the same one. Then,
on your turn, `throw` the die. If it shows your number, you draw one more part: the body, the head, two eyes, six legs
and the tail. The first player with `parts` parts wins at once.

## How we read the printed rules

- A turn is one throw, whether it hits or not. Picking a number does not count as a turn.
"""

from dataclasses import replace
from math import cos, sin, tau

from ..contract import seat_after
from ..features import Seats, feature
from ..jit import rule
from ..limits import MAX_PLAYERS, MAX_TARGET
from ..options import option
from ..records import Ints
from ..scene import Panel, Scene, Stroke, Symbol
from . import _chance
from ._chance import ChanceOptions, State, race


class Options(ChanceOptions):
    DICE = 1

    parts: int = option(11, "How many parts win.", 1, MAX_TARGET)

    @property
    def goal(self) -> int:
        return self.parts

    def worth(self, faces: tuple[int, ...], number: int) -> int:
        return int(faces == (number,))


class Player(_chance.Player):
    number: int = feature("The chosen number, or 0 before the choice.", high=6)


class View(_chance.View):
    seats: Seats[Player]


ACTIONS = (*_chance.ACTIONS, *(f"choose:{number}" for number in range(1, 7)))
CHOOSE = ACTIONS.index("choose:1")
DESCRIPTIONS = (*_chance.DESCRIPTIONS, *(f"Pick {number} as the face that draws a part." for number in range(1, 7)))


@rule
def legal(s: State, o: Options, mask: Ints) -> None:
    if s.numbers[s.seat]:
        _chance.legal(s, o, mask)
    else:
        for action in range(CHOOSE, CHOOSE + 6):
            mask[action] = True


@rule
def act(s: State, o: Options, action: int) -> None:
    if action < CHOOSE:
        _chance.act(s, o, action)
    else:
        s.numbers[s.seat] = action - CHOOSE + 1
        s.seat = seat_after(o, s.seat, 1)


@rule
def observe(s: State, o: Options, seat: int, v: View) -> None:
    _chance.observe(s, o, seat, v)
    for distance in range(MAX_PLAYERS):
        if distance < o.players:
            v.seats[distance].number = s.numbers[seat_after(o, seat, distance)]


@rule
def restore(v: View, o: Options, s: State) -> None:
    _chance.restore(v, o, s)
    for seat in range(o.players):
        s.numbers[seat] = v.seats[seat].number


def _oval(x: float, y: float, half_width: float, half_height: float) -> Stroke:
    return tuple((x + half_width * cos(tau * step / 32), y + half_height * sin(tau * step / 32)) for step in range(33))


_LEFT_LEGS = (
    ((0.36, 0.41), (0.21, 0.36), (0.14, 0.23)),
    ((0.31, 0.55), (0.16, 0.52), (0.05, 0.59)),
    ((0.34, 0.70), (0.20, 0.73), (0.14, 0.88)),
)
_LEGS = [leg for left in _LEFT_LEGS for leg in (left, tuple((1 - x, y) for x, y in left))]
_EYES = [_oval(x, 0.16, 0.02, 0.02) for x in (0.445, 0.555)]
_TAIL = ((0.5, 0.83), (0.5, 0.89), (0.53, 0.94), (0.59, 0.96), (0.64, 0.93))
_LOUSE = (_oval(0.5, 0.57, 0.19, 0.26), _oval(0.5, 0.18, 0.135, 0.13), *_EYES, *_LEGS, _TAIL)


def _louse(parts: int) -> Symbol:
    counts = {"body": parts, "head": parts - 1, "eye": min(parts - 2, 2), "leg": min(parts - 4, 6), "tail": parts - 10}
    names = [f"{n} {name}s" if n > 1 and name in ("eye", "leg") else name for name, n in counts.items() if n > 0]
    return Symbol(", ".join(names) or "nothing drawn", _LOUSE[:parts])


def describe(s: State, o: Options, seat: int) -> Scene:
    scene = _chance.describe(s, o, seat)
    panels = []
    for other, panel in enumerate(scene.panels or [Panel()] * o.players):
        louse = _louse(int(s.scores[other]) * len(_LOUSE) // o.parts)  # whatever `parts` is, the winner's is whole
        panels.append(Panel((f"Number: {s.numbers[other] or '?'}", *panel.notes), drawing=louse))
    return replace(scene, panels=tuple(panels))


@rule
def heuristic(v: View, o: Options, mask: Ints, draw: int) -> int:
    return _chance.heuristic(v, o, mask, draw) if v.seats[0].number else CHOOSE + 5  # no number is luckier


RULES = race(
    __doc__,
    name="veska",
    title="Veška",
    english="Louse",
    options=Options,
    view=View,
    actions=ACTIONS,
    action_descriptions=DESCRIPTIONS,
    legal=legal,
    act=act,
    observe=observe,
    restore=restore,
    describe=describe,
    heuristic=heuristic,
)
