"""Jednička, known in English as Pig, is a race with one die.

On your turn, `throw` as often as you dare. Each face from 2 to 6 adds to the points of the turn. A 1 wipes those
points out and passes the turn on. Once the turn has points you may `stop`, which adds them to your total and passes
the turn on.

The first player to bank a total of at least `target` wins. Points that are not banked do not count.

## How we read the printed rules

- Playing alone is our addition: the aim is then to finish in as few turns as possible.

## Heuristic

"Keep pace and end race", after Neller and Presser. Stop as soon as that wins. Otherwise throw on if anyone is within
29 of the target, and else stop at 21 points, plus one for every 8 by which the best rival leads. Alone, stop at 20.
"""

from ..contract import GameState, Rules, pass_turn, seat_after, win
from ..features import Seats, feature
from ..jit import rule
from ..limits import MAX_TARGET
from ..options import GameOptions, option
from ..records import Ints
from ..scene import DiceRow, Scene


class Options(GameOptions):
    target: int = option(100, "The total that wins.", 1, MAX_TARGET)


class State(GameState):
    turn_points: int
    last_die: int


class Player:
    score: int = feature("Banked total, capped at the target.", high=lambda o: o.target)


class View:
    turn_points: int = feature("Points of the turn in progress, capped at the target.", high=lambda o: o.target)
    seats: Seats[Player]


ACTIONS = ("throw", "stop")
THROW, STOP = range(2)
DESCRIPTIONS = (
    "Throw the die: 2 to 6 add to the turn's points, and a 1 loses them and ends the turn.",
    "Bank the turn's points, and end the turn.",
)


@rule
def legal(s: State, o: Options, mask: Ints) -> None:
    mask[THROW] = True
    mask[STOP] = s.turn_points > 0


@rule
def act(s: State, o: Options, action: int) -> None:
    if action == THROW:
        s.dice_to_throw = 1
        return
    s.scores[s.seat] += s.turn_points
    s.turn_points = 0
    if s.scores[s.seat] >= o.target:
        win(s, s.seat)
    else:
        pass_turn(s, o)


@rule
def land(s: State, o: Options, die: int) -> None:
    s.last_die = die
    if die == 1:
        s.turn_points = 0
        pass_turn(s, o)
    else:
        s.turn_points += die


@rule
def observe(s: State, o: Options, seat: int, v: View) -> None:
    v.turn_points = min(s.turn_points, o.target)
    for distance in range(o.players):
        v.seats[distance].score = min(s.scores[seat_after(o, seat, distance)], o.target)


@rule
def restore(v: View, o: Options, s: State) -> None:
    s.turn_points = v.turn_points
    for seat in range(o.players):
        s.scores[seat] = v.seats[seat].score


def describe(s: State, o: Options, seat: int) -> Scene:
    dice = (DiceRow("Last throw", (s.last_die,)),) if s.last_die else ()
    return Scene(dice=dice, notes=(f"Turn points: {s.turn_points}", f"Target: {o.target}"))


def announce(s: State, o: Options, move: int, after: State) -> list[str]:
    if not s.dice_to_throw or move != 1:
        return []
    return [f"A 1 ends the turn of seat {s.seat}{f', and loses its {s.turn_points} points' if s.turn_points else ''}."]


@rule
def heuristic(v: View, o: Options, mask: Ints, draw: int) -> int:
    own = v.seats[0].score
    if own + v.turn_points >= o.target:
        return STOP
    if o.players == 1:
        return STOP if v.turn_points >= 20 else THROW  # nobody to race: a throw at 20 gains nothing on average
    rival = 0
    for distance in range(1, o.players):
        rival = max(rival, v.seats[distance].score)
    if max(own, rival) >= o.target - 29:
        return THROW
    return STOP if v.turn_points >= max(1, 21 + (rival - own + 4) // 8) else THROW


RULES = Rules(
    name="jednicka",
    title="Jednička",
    english="Pig",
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
    heuristic=heuristic,
)
