"""Jednadvacet (Twenty-One) is a race to an exact total.

On your turn, say how many dice you throw, with `throw:1` to `throw:6`, and add their sum to your total. The first
player whose total is exactly `target` wins. `overshoot` says what happens to a throw that goes past it:

- `"void"`: the throw does not count.
- `"restart"`: your total falls back to 0.
- `"wins"`: it counts in full, and you win.

With `accumulate=false` nothing is carried from turn to turn. All totals stay at 0, even the winner's, and one throw
has to make the target by itself (or pass it, with `"wins"`). The target must then be within reach of `max_dice` dice.

## How we read the printed rules

- The leaflet does not say how many dice are thrown. Any fixed number above one would strand a player on 20, so the
  thrower chooses.
- Nor does it say what happens past 21, or whether throws add up over turns. By default they do, and too high a throw
  is void. The other readings are options.
- Playing alone is our addition: the aim is then to finish in as few turns as possible.

## Heuristic

Within 6 of the target, throw one die. Further off, throw as many as fit into the gap at 3.5 pips each, or the nearest
number when a single throw has to make it. Where going past the target wins, throw all the dice.
"""

from typing import Literal, Self

from pydantic import model_validator

from ..contract import GameState, Rules, pass_turn, seat_after, win
from ..dice import HANDS, PIPS
from ..features import Seats, feature
from ..jit import rule
from ..limits import MAX_DICE, MAX_TARGET
from ..options import GameOptions, option
from ..records import Ints
from ..scene import DiceRow, Scene


class Options(GameOptions):
    target: int = option(21, "The total that wins.", 1, MAX_TARGET)
    max_dice: int = option(6, "The most dice in a throw.", 1, MAX_DICE)
    overshoot: Literal["void", "restart", "wins"] = option("void", "What a throw past the target does.")
    accumulate: bool = option(True, "Whether throws add up from turn to turn.")

    @model_validator(mode="after")
    def _within_reach(self) -> Self:
        if not self.accumulate and self.target > 6 * self.max_dice:
            raise ValueError(
                f"with accumulate=false and max_dice={self.max_dice} the target must be from 1 to {6 * self.max_dice}"
            )
        return self

    @property
    def overshoot_restarts(self) -> bool:
        return self.overshoot == "restart"

    @property
    def overshoot_wins(self) -> bool:
        return self.overshoot == "wins"


class State(GameState):
    last_hand: int


class Player:
    score: int = feature("Total, capped at the target.", high=lambda o: o.target)


class View:
    seats: Seats[Player]


ACTIONS = tuple(f"throw:{dice}" for dice in range(1, MAX_DICE + 1))
DESCRIPTIONS = ("Throw one die.", *(f"Throw {dice} dice, and count their sum." for dice in range(2, MAX_DICE + 1)))


@rule
def legal(s: State, o: Options, mask: Ints) -> None:
    for action in range(MAX_DICE):
        mask[action] = action < o.max_dice


@rule
def act(s: State, o: Options, action: int) -> None:
    s.dice_to_throw = action + 1


@rule
def land(s: State, o: Options, hand: int) -> None:
    s.last_hand = hand
    total = s.scores[s.seat] + PIPS[hand]
    counts = total <= o.target or o.overshoot_wins
    if o.accumulate and counts:
        s.scores[s.seat] = total
    elif o.overshoot_restarts:
        s.scores[s.seat] = 0
    if counts and total >= o.target:
        win(s, s.seat)
    else:
        pass_turn(s, o)


@rule
def observe(s: State, o: Options, seat: int, v: View) -> None:
    for distance in range(o.players):
        v.seats[distance].score = min(s.scores[seat_after(o, seat, distance)], o.target)


@rule
def restore(v: View, o: Options, s: State) -> None:
    for seat in range(o.players):
        s.scores[seat] = v.seats[seat].score


def describe(s: State, o: Options, seat: int) -> Scene:
    dice = (DiceRow(f"Last throw, {PIPS[s.last_hand]} in all", HANDS[s.last_hand]),) if s.last_hand else ()
    target = f"Target: {'at least' if o.overshoot_wins else 'exactly'} {o.target}"
    return Scene(dice=dice, notes=(target if o.accumulate else f"{target} in one throw",))


def announce(s: State, o: Options, move: int, after: State) -> list[str]:
    if not s.dice_to_throw:
        return []
    total = s.scores[s.seat] + PIPS[move]
    if after.winners:
        return [f"Seat {s.seat} makes {total}, and wins."]
    if total < o.target:
        return [] if o.accumulate else [f"{total} falls short of {o.target}."]
    result = f"seat {s.seat} falls back to 0" if o.overshoot_restarts and o.accumulate else "the throw does not count"
    return [f"{total} is past {o.target}, so {result}."]


def label(s: State, o: Options, action: int) -> str:
    return f"throw {action + 1} {'dice' if action else 'die'}"


@rule
def heuristic(v: View, o: Options, mask: Ints, draw: int) -> int:
    gap = o.target - v.seats[0].score
    if o.overshoot_wins:
        return o.max_dice - 1
    if gap <= 6:
        return 0
    dice = 2 * gap // 7 if o.accumulate else (2 * gap + 3) // 7
    return min(dice, o.max_dice) - 1


RULES = Rules(
    name="jednadvacet",
    title="Jednadvacet",
    english="Twenty-One",
    manual=__doc__,
    race=True,
    options=Options,
    state=State,
    view=View,
    actions=ACTIONS,
    action_descriptions=DESCRIPTIONS,
    legal=legal,
    act=act,
    land=land,
    observe=observe,
    restore=restore,
    describe=describe,
    announce=announce,
    label=label,
    heuristic=heuristic,
)
