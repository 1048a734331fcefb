"""The mechanism of the seven games of pure chance. Each game says only what a throw is worth, and when play ends.

That reaches the rules as a table among the options, so games with the same kinds of options share their machine code.
"""

from abc import abstractmethod
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ..contract import GameState, Rules, leaders, pass_turn, seat_after, win
from ..dice import FIRST_HAND, HANDS, PROBABILITY
from ..features import Seats, feature
from ..jit import rule
from ..limits import MAX_PLAYERS, MAX_ROUNDS
from ..options import GameOptions, option
from ..records import Ints
from ..scene import DiceRow, Panel, Scene

MAX_REROLLS = 10
HORIZON = 20  # the heuristic plans for at most so many throws
HAND_COUNT = int(FIRST_HAND[4])  # of up to three dice

# Continues each game's own manual, which ends in its list of readings.
_MANUAL = """\
- Playing alone is our addition: the aim is then {aim}.

## Rerolls

As printed, the game has no choice that changes the odds. No policy can be better than another, so it can serve as a
control in an experiment.

Our house rule `rerolls` adds a decision. Each player gets that many tokens for the whole game. While you hold one,
you answer every throw of yours: `accept` scores it, and `reroll` pays a token to throw all of its dice again.

## Heuristic

Reroll when that raises the expected total of your remaining throws, counting the loss of the token and looking at most
{horizon} throws ahead.
{ending}
"""


class ChanceOptions(GameOptions):
    DICE: ClassVar[int]

    rerolls: int = option(0, "House rule: how many throws each player may repeat in a game.", 0, MAX_REROLLS)

    @abstractmethod
    def worth(self, faces: tuple[int, ...], number: int) -> int:
        """Return what ascending dice score. `number` is the one that the player chose, or else the round, up to 6."""

    @property
    def length(self) -> int:
        """The rounds of a score game."""
        return 0

    @property
    def goal(self) -> int:
        """The total that wins a race."""
        return 0

    @property
    def dice(self) -> int:
        return self.DICE

    @property
    def worths(self) -> Annotated[Ints, 6 * HAND_COUNT]:
        """`worth` by number and hand."""
        return self._table().ravel()

    @property
    def best_throw(self) -> int:
        return int(self._table().max())

    @property
    def points_in_216_throws(self) -> int:
        """The average throw, as a whole number."""
        return round(216 * float(self._table()[0] @ PROBABILITY[:HAND_COUNT]))

    @property
    def least_to_accept(self) -> Annotated[Ints, (HORIZON + 1) * (MAX_REROLLS + 1)]:
        """By throws left and tokens held: the worst throw that beats a reroll, for the highest expected total."""
        table, chances = self._table(), PROBABILITY[:HAND_COUNT] * [len(h) == self.DICE for h in HANDS[:HAND_COUNT]]
        expected = np.zeros((HORIZON + 1, MAX_REROLLS + 1))
        least = np.zeros(expected.shape, np.int32)
        for left in range(1, HORIZON + 1):
            worths = table[min(max(self.length - left, 0), 5)]
            expected[left, 0] = expected[left - 1, 0] + chances @ worths
            for tokens in range(1, self.rerolls + 1):
                kept, rerolled = expected[left - 1, tokens], expected[left, tokens - 1]
                expected[left, tokens] = chances @ np.maximum(worths + kept, rerolled)
                least[left, tokens] = np.floor(rerolled - kept + 1e-9) + 1
        return least.ravel()

    def _table(self) -> NDArray[np.int32]:
        table = np.zeros((6, HAND_COUNT), np.int32)
        for hand in range(FIRST_HAND[self.DICE], FIRST_HAND[self.DICE + 1]):
            table[:, hand] = [self.worth(HANDS[hand], number) for number in range(1, 7)]
        return table


def rounds_option(default: int) -> Any:
    return option(default, "How many turns each player has.", 1, MAX_ROUNDS)


class RoundsOptions(ChanceOptions):
    rounds: int = rounds_option(3)

    @property
    def length(self) -> int:
        return self.rounds


class State(GameState):
    rounds_played: int
    pending: bool
    throw_points: int
    last_hand: int
    rerolls_used: Annotated[Ints, MAX_PLAYERS]
    numbers: Annotated[Ints, MAX_PLAYERS]  # 0 where none is chosen


class Player:
    score: int = feature("Total, in a race capped at the goal.", high=lambda o: o.goal or o.length * o.best_throw)
    rerolls: int = feature("Reroll tokens left.", high=lambda o: o.rerolls)


class View:
    pending: int = feature("1 while a throw waits for `accept` or `reroll`.")
    throw_points: int = feature("What that throw would score.", high=lambda o: o.best_throw)
    seats: Seats[Player]


class RoundsView(View):
    rounds_left: int = feature("Rounds left, this one included.", high=lambda o: o.length)
    later_seats: int = feature("How many seats play after the observer in a round.", high=lambda o: o.players - 1)


ACTIONS = ("throw", "accept", "reroll")
THROW, ACCEPT, REROLL = range(3)
DESCRIPTIONS = ("Make your throw.", "Score this throw as it is.", "Pay a token, and make this throw again.")


@rule
def legal(s: State, o: ChanceOptions, mask: Ints) -> None:
    mask[THROW] = not s.pending
    mask[ACCEPT] = mask[REROLL] = s.pending


@rule
def act(s: State, o: ChanceOptions, action: int) -> None:
    if action == ACCEPT:
        score(s, o, s.throw_points)
    else:
        s.rerolls_used[s.seat] += action == REROLL
        s.dice_to_throw = o.dice
    s.pending = False
    s.throw_points = 0


@rule
def land(s: State, o: ChanceOptions, hand: int) -> None:
    s.last_hand = hand
    number = s.numbers[s.seat] or min(s.rounds_played + 1, 6)
    points = o.worths[(number - 1) * HAND_COUNT + hand]
    if s.rerolls_used[s.seat] < o.rerolls:
        s.pending = True
        s.throw_points = points
    else:
        score(s, o, points)


@rule
def score(s: State, o: ChanceOptions, points: int) -> None:
    s.scores[s.seat] += points
    if o.goal and s.scores[s.seat] >= o.goal:
        win(s, s.seat)
        return
    pass_turn(s, o)
    s.rounds_played += s.seat == 0
    if o.length and s.rounds_played == o.length:
        s.winners = leaders(s, o)


@rule
def observe(s: State, o: ChanceOptions, seat: int, v: View) -> None:
    v.pending = s.pending
    v.throw_points = s.throw_points
    for distance in range(MAX_PLAYERS):  # a fixed length is unrolled, which makes a step a fifth faster
        if distance < o.players:
            other = seat_after(o, seat, distance)
            v.seats[distance].score = min(s.scores[other], o.goal) if o.goal else s.scores[other]
            v.seats[distance].rerolls = o.rerolls - s.rerolls_used[other]


@rule
def observe_rounds(s: State, o: ChanceOptions, seat: int, v: RoundsView) -> None:
    observe(s, o, seat, v)
    v.rounds_left = o.length - s.rounds_played
    v.later_seats = o.players - 1 - seat


@rule
def restore(v: View, o: ChanceOptions, s: State) -> None:
    s.pending = v.pending > 0
    s.throw_points = v.throw_points
    for distance in range(o.players):
        other = seat_after(o, s.seat, distance)
        s.scores[other] = v.seats[distance].score
        s.rerolls_used[other] = o.rerolls - v.seats[distance].rerolls


@rule
def restore_rounds(v: RoundsView, o: ChanceOptions, s: State) -> None:
    s.seat = o.players - 1 - v.later_seats
    s.rounds_played = o.length - v.rounds_left
    restore(v, o, s)


def describe(s: State, o: ChanceOptions, seat: int) -> Scene:
    notes = [f"Target: {o.goal}" if o.goal else f"Round {min(s.rounds_played + 1, o.length)} of {o.length}"]
    if s.pending:
        notes.append(f"This throw would score {s.throw_points}")
    tokens = [Panel((f"Rerolls: {o.rerolls - s.rerolls_used[other]}",)) for other in range(o.players)]
    dice = (DiceRow("Last throw", HANDS[s.last_hand]),) if s.last_hand else ()
    return Scene(dice=dice, notes=tuple(notes), panels=tuple(tokens) if o.rerolls else ())


@rule
def answer_throw(v: View, o: ChanceOptions, throws_left: int) -> int:
    least = o.least_to_accept[min(throws_left, HORIZON) * (MAX_REROLLS + 1) + v.seats[0].rerolls]
    return ACCEPT if v.throw_points >= least else REROLL


@rule
def heuristic(v: View, o: ChanceOptions, mask: Ints, draw: int) -> int:
    if not v.pending:
        return THROW
    missing = o.goal - v.seats[0].score
    if v.throw_points >= missing:
        return ACCEPT
    throws_left = 216 * missing // o.points_in_216_throws + 1
    return REROLL if throws_left == 1 else answer_throw(v, o, throws_left)


@rule
def heuristic_rounds(v: RoundsView, o: ChanceOptions, mask: Ints, draw: int) -> int:
    if not v.pending:
        return THROW
    if v.rounds_left == 1 and o.players > 1:
        rival = 0
        for distance in range(1, o.players):
            rival = max(rival, v.seats[distance].score)
        lead = v.seats[0].score + v.throw_points - rival
        if lead < 0:
            return REROLL
        if lead > 0 and v.later_seats == 0:
            return ACCEPT
    return answer_throw(v, o, v.rounds_left)


def race(manual: str, **own: Any) -> Rules:
    """Return the rules of a race, with `own` added to the shared parts or in their place."""
    ending = "Accept a throw that wins, and reroll any other once an average throw would be more than enough."
    manual += _MANUAL.format(aim="to finish in as few turns as possible", horizon=HORIZON, ending=ending)
    shared: dict[str, Any] = _SHARED | {"view": View, "observe": observe, "restore": restore, "heuristic": heuristic}
    return Rules(race=True, manual=manual, **shared | own)


def score_game(manual: str, **own: Any) -> Rules:
    """Return the rules of a game of so many rounds."""
    ending = "In the last round, reroll whatever leaves you behind, and accept a lead if nobody plays after you."
    manual += _MANUAL.format(aim="as high a total as possible", horizon=HORIZON, ending=ending)
    shared: dict[str, Any] = _SHARED | {"view": RoundsView, "observe": observe_rounds, "restore": restore_rounds}
    return Rules(race=False, manual=manual, heuristic=heuristic_rounds, **shared | own)


_SHARED: dict[str, Any] = {
    "has_decisions": False,
    "state": State,
    "actions": ACTIONS,
    "action_descriptions": DESCRIPTIONS,
    "legal": legal,
    "act": act,
    "land": land,
    "describe": describe,
}
