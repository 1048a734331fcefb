"""Mezi kozy (Between the Goats) is a race in which you bet that one die will land between two others.

On your turn, `throw` three dice. The lowest and the highest are the goats.

- If all three are equal, you gain 5 points and the turn is over.
- If the goats are neighbours, as in 4, 5, 5, nothing fits between them. You lose 1 point and the turn is over.
- Otherwise you must stake 1 to 5 points, with `bet:1` to `bet:5`, even points that you do not have. One more die is
  thrown. You gain the stake if it lands strictly between the goats, and lose it if not. After 2, 4, 5 only a 3 or a 4
  wins.

The first player with a total of at least `target` wins. A total never falls below 0, unless `allow_negative` is set.
It then has no floor, but observations show anything below −3 × `target` as that number.

## How we read the printed rules

- The floor at 0 is ours: the leaflet only says to subtract. Without a floor the best betting just breaks even, and
  weak players drift away from the target for ever.
- The leaflet's penalty for dice that roll off the table has no use here.
- Playing alone is our addition: the aim is then to finish in as few turns as possible.

## Heuristic

Take the bet with the best average result, counting neither points past the target nor losses that the floor absorbs.
Of equally good bets take the highest. So it stakes 5 on even odds or better, or with next to nothing to lose, and
otherwise 1, but never more than it needs to win.
"""

from ..contract import GameState, Rules, pass_turn, seat_after, win
from ..dice import FACES, HANDS
from ..features import Seats, feature
from ..jit import rule
from ..limits import MAX_TARGET
from ..options import GameOptions, option
from ..records import Ints
from ..scene import DiceRow, Scene

MAX_BET = 5
TRIPLE_POINTS = 5


class Options(GameOptions):
    target: int = option(20, "The total that wins.", 1, MAX_TARGET)
    allow_negative: bool = option(False, "Whether a total can fall below 0.")

    @property
    def lowest_seen(self) -> int:
        return -3 * self.target if self.allow_negative else 0


class State(GameState):
    low_goat: int  # this, `between` and `bet` are 0 unless a bet is being made or settled
    between: int
    bet: int
    last_hand: int
    last_die: int


class Player:
    score: int = feature(
        "Total, capped at the target and, with `allow_negative`, at −3 × the target.",
        low=lambda o: o.lowest_seen,
        high=lambda o: o.target,
        unit=lambda o: o.target,
    )


class View:
    between: int = feature("How many faces would win the bet; 0 when no bet is open.", high=4)
    low_goat: int = feature("The lowest of the three dice; 0 when no bet is open.", high=4)
    seats: Seats[Player]


ACTIONS = ("throw", *(f"bet:{points}" for points in range(1, MAX_BET + 1)))  # a bet's index is its stake
THROW = 0
DESCRIPTIONS = (
    "Throw three dice, of which the lowest and the highest are the goats.",
    *(f"Stake {points} that one more die lands strictly between the goats." for points in range(1, MAX_BET + 1)),
)


@rule
def legal(s: State, o: Options, mask: Ints) -> None:
    mask[THROW] = s.between == 0
    for bet in range(1, MAX_BET + 1):
        mask[bet] = s.between > 0


@rule
def act(s: State, o: Options, action: int) -> None:
    s.bet = action
    s.dice_to_throw = 3 if action == THROW else 1


@rule
def land(s: State, o: Options, hand: int) -> None:
    if s.bet:
        s.last_die = hand
        settle(s, o, s.bet if 0 < hand - s.low_goat <= s.between else -s.bet)
        return
    s.last_hand, s.last_die = hand, 0
    spread = FACES[hand, 2] - FACES[hand, 0]
    if spread > 1:
        s.low_goat, s.between = FACES[hand, 0], spread - 1
    else:
        settle(s, o, -1 if spread else TRIPLE_POINTS)


@rule
def settle(s: State, o: Options, points: int) -> None:
    total = s.scores[s.seat] + points
    s.scores[s.seat] = total if o.allow_negative else max(total, 0)
    s.low_goat = s.between = s.bet = 0
    if total >= o.target:
        win(s, s.seat)
    else:
        pass_turn(s, o)


@rule
def observe(s: State, o: Options, seat: int, v: View) -> None:
    v.between, v.low_goat = s.between, s.low_goat
    for distance in range(o.players):
        v.seats[distance].score = max(o.lowest_seen, min(s.scores[seat_after(o, seat, distance)], o.target))


@rule
def restore(v: View, o: Options, s: State) -> None:
    s.between, s.low_goat = v.between, v.low_goat
    for seat in range(o.players):
        s.scores[seat] = v.seats[seat].score


def describe(s: State, o: Options, seat: int) -> Scene:
    dice = [DiceRow("Goats", HANDS[s.last_hand])] if s.last_hand else []
    notes = [f"Target: {o.target}"]
    if s.last_die:
        dice.append(DiceRow("Deciding die", (s.last_die,)))
    if s.between:
        notes.append(f"Winning faces: {', '.join(str(s.low_goat + step + 1) for step in range(s.between))}")
    if s.bet:
        notes.append(f"Stake: {s.bet}")
    return Scene(dice=tuple(dice), notes=tuple(notes))


def announce(s: State, o: Options, move: int, after: State) -> list[str]:
    if not s.dice_to_throw or after.between:
        return []
    gain = after.scores[s.seat] - s.scores[s.seat]
    if s.bet:
        cause = f"The {move} is {'' if gain > 0 else 'not '}between the goats"
    else:
        cause = "Three alike" if gain > 0 else "Nothing fits between the goats"
    if gain > 0:
        return [f"{cause}: seat {s.seat} wins {gain}."]
    loss = s.bet or 1
    return [f"{cause}: seat {s.seat} loses {loss}{', but a total stops at 0' if -gain < loss else ''}."]


@rule
def heuristic(v: View, o: Options, mask: Ints, draw: int) -> int:
    if not v.between:
        return THROW
    own = v.seats[0].score
    best, best_result = 1, -6 * MAX_BET
    for bet in range(1, MAX_BET + 1):
        gain, loss = min(bet, o.target - own), bet if o.allow_negative else min(bet, own)
        result = v.between * gain - (6 - v.between) * loss
        if result >= best_result and (bet == 1 or gain == bet):
            best, best_result = bet, result
    return best


RULES = Rules(
    name="mezi_kozy",
    title="Mezi kozy",
    english="Between the Goats",
    manual=__doc__,
    race=True,
    options=Options,
    state=State,
    view=View,
    actions=ACTIONS,
    action_descriptions=DESCRIPTIONS,
    unseen=("bet",),
    legal=legal,
    act=act,
    land=land,
    observe=observe,
    restore=restore,
    describe=describe,
    announce=announce,
    heuristic=heuristic,
)
