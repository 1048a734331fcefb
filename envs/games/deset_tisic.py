"""Hra o 10000 bodů, known in English as Ten Thousand, is a race with six dice.

Open your turn with `throw`. Dice score only together with others of the same throw:

| dice | points |
|---|---|
| a 1 | 100 |
| a 5 | 50 |
| three 1s | 1000 |
| three 2s, 3s, 4s, 5s or 6s | 200, 300, 400, 500 or 600 |
| 1, 2, 3, 4, 5 and 6 | 1500 |
| six alike | the game, at once |

The dice that score are put aside and count towards the turn. You may then `throw` the rest, or `stop` and bank the
turn's points if they come to `minimum`. With all six aside there is no stopping: you throw all six again. A throw in
which nothing scores wipes out the turn's points and passes the turn on.

A turn that banks nothing is a *blank*. After `strikes` blanks in a row your total falls to 0, and the count restarts.

There are two endings:

- `ending="last_round"`, the leaflet's variant A. Once a total reaches `target`, the seats that have not yet played in
  that round have their turn, and the highest total wins.
- `ending="exact"`, variant B. You win the moment that dice put aside bring your total and the turn's points to exactly
  `target`. If they bring them above it, the turn is a blank and its points come off your total, down to 0 at worst:
  three 5s at 9600 leave 9100. To escape that you may also `stop` below the minimum, for a blank.

With `keep="choose"`, a common house rule, you pick which of the scoring dice to put aside, as in `keep:1` or
`keep:2225`. You must pick at least one, and each one that you pick must score.

Observations cap totals at `target`, or at `target` + `minimum` + 8000 where rivals play out a last round. The
turn's points are capped too, at the level beyond which more would change nothing, but never below `target`.

## How we read the printed rules

- The leaflet has no prize for four or five alike or for three pairs, so a fourth or fifth die counts only as a 1 or 5.
- In variant B, going over costs all the points of the turn; the leaflet's example is a single throw and would also fit
  the last throw alone. An exact hit wins even below the minimum, since a total of 9700 could otherwise never win.
- In variant A, stopping below the minimum would equal losing the turn, so it is not among the legal actions.
- Playing alone is our addition: the aim is then to finish in as few turns as possible.

## Heuristic

Bank as soon as you may with one or two dice left, at 400 with three, at 1000 with four and at 3000 with five. Bank
whatever you may if that reaches the target, or if one more blank would wipe out your total. In the last round, throw
until you lead. Given a choice of dice, weigh their points against the dice left to throw; in variant B take an exact
hit and avoid going over.
"""

from itertools import combinations
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ..contract import GameState, Rules, leaders, pass_turn, seat_after, win
from ..dice import COUNTS, HANDS, SIZE, WITH_DIE, hand_of, tabulate
from ..features import Seats, feature
from ..jit import rule
from ..limits import MAX_PLAYERS, MAX_ROUNDS, MAX_TARGET
from ..options import GameOptions, option
from ..records import Ints
from ..scene import DiceRow, Panel, Scene

DICE = 6
STEP = 50  # all points are multiples of it
MARGIN = 8000  # of totals that observations tell apart beyond the target
_NEAR = 2000
_STRAIGHT = (1, 2, 3, 4, 5, 6)


def _scoring(faces: tuple[int, ...]) -> tuple[int, ...]:
    if faces == _STRAIGHT:
        return faces
    triples = [face for face in (2, 3, 4, 6) if faces.count(face) >= 3]
    return tuple(sorted([face for face in faces if face in (1, 5)] + triples * 3))


def _points(faces: tuple[int, ...]) -> int:
    if faces == _STRAIGHT:
        return 1500
    triples = sum((1000 if face == 1 else 100 * face) * (faces.count(face) // 3) for face in set(faces))
    return triples + 100 * (faces.count(1) % 3) + 50 * (faces.count(5) % 3)


# Tables by hand.
WINS = tabulate(lambda faces: len(faces) == DICE and len(set(faces)) == 1, np.bool_)
SCORING = tabulate(lambda faces: hand_of(_scoring(faces)))  # the hand of its dice that score
POINTS = tabulate(_points)

KEEPS = np.array([hand for hand in range(1, len(HANDS)) if SCORING[hand] == hand and not WINS[hand]], np.int16)
ACTIONS = ("throw", "stop", *(f"keep:{''.join(map(str, HANDS[hand]))}" for hand in KEEPS))
THROW, STOP, FIRST_KEEP = range(3)
DESCRIPTIONS = (
    "Throw the dice that are left. If none scores, the turn's points are lost.",
    "End the turn, and bank its points if they come to the minimum.",
    *(f"Put aside {', '.join(map(str, HANDS[hand]))}, for {POINTS[hand]} points." for hand in KEEPS),
)


def _choices(faces: tuple[int, ...]) -> list[int]:
    parts = {hand_of(part) for size in range(1, len(faces) + 1) for part in combinations(faces, size)}
    return [FIRST_KEEP + keep for keep, hand in enumerate(KEEPS.tolist()) if hand in parts]


def _choice_table() -> NDArray[np.int8]:
    choices = {hand: _choices(HANDS[hand]) for hand in KEEPS.tolist()}
    table = np.zeros((len(HANDS), max(map(len, choices.values())) + 1), np.int8)
    for hand, actions in choices.items():
        table[hand, : len(actions)] = actions
    return table


CHOICES = _choice_table()  # by hand of scoring dice: its `keep` actions, then zeros


class Options(GameOptions):
    target: int = Field(10_000, description="The total to reach.", ge=STEP, le=MAX_TARGET, multiple_of=STEP)
    minimum: int = option(350, "The fewest points that a turn can bank.", 0, MAX_TARGET)
    strikes: int = option(3, "So many blanks running wipe out a total; 0 is never.", 0, MAX_ROUNDS)
    ending: Literal["last_round", "exact"] = option("last_round", "Play the round out, or hit the target exactly.")
    keep: Literal["all", "choose"] = option("all", "Put aside every die that scores, or pick among them.")

    @property
    def exact(self) -> bool:
        return self.ending == "exact"

    @property
    def chooses(self) -> bool:
        return self.keep == "choose"

    @property
    def least_bank(self) -> int:
        return max(STEP, self.minimum + -self.minimum % STEP)

    @property
    def has_last_round(self) -> bool:
        return self.players > 1 and not self.exact

    @property
    def ceiling(self) -> int:
        """The highest total that observations show."""
        return self.target + self.least_bank + MARGIN if self.has_last_round else self.target


class State(GameState):
    turn_points: int
    dice_left: int
    offer: int  # the hand of scoring dice that the player must pick from
    last_throw: int
    blanks: Annotated[Ints, MAX_PLAYERS]


class Player:
    score: int = feature("Banked total, capped.", high=lambda o: o.ceiling, unit=lambda o: o.target)
    blanks: int = feature("Blanks running; 0 once the target is reached.", high=lambda o: o.strikes - 1)


class View:
    turn_points: int = feature(
        "Points of the turn in progress, capped.", high=lambda o: max(o.ceiling + STEP, o.least_bank), unit=1000
    )
    dice_left: int = feature("Dice not yet put aside.", low=1, high=DICE)
    dice: Ints = feature("`dice_left`, one-hot.", labels=range(1, DICE + 1))
    offer: Ints = feature("Scoring dice of each face, while some must be picked.", high=5, unit=3, labels=_STRAIGHT)
    offer_points: int = feature("What all of those are worth.", high=int(POINTS[KEEPS].max()), unit=1000)
    seats_after: int = feature("Seats after yours in a round; 0 in variant B.", high=lambda o: o.players - 1)
    shortfall: int = feature("Target less your total and the turn's points, from 0 to 2000.", high=_NEAR, unit=1000)
    lead: int = feature(
        "Your total and the turn's points less the best rival's total, within ±2000.", low=-_NEAR, high=_NEAR, unit=1000
    )
    seats: Seats[Player]


def action_count(o: Options) -> int:
    return len(ACTIONS) if o.chooses else FIRST_KEEP


@rule
def start(s: State, o: Options) -> None:
    s.dice_left = DICE


@rule
def legal(s: State, o: Options, mask: Ints) -> None:
    if s.offer:
        choice = 0
        while CHOICES[s.offer, choice]:
            mask[CHOICES[s.offer, choice]] = True
            choice += 1
    else:
        mask[THROW] = True
        mask[STOP] = (s.dice_left < DICE) & (o.exact | (s.turn_points >= o.minimum))


@rule
def act(s: State, o: Options, action: int) -> None:
    if action == THROW:
        s.dice_to_throw = s.dice_left
    elif action == STOP:
        _end_turn(s, o, s.turn_points if s.turn_points >= o.minimum else 0)
    else:
        _put_aside(s, o, KEEPS[action - FIRST_KEEP])


@rule
def land(s: State, o: Options, hand: int) -> None:
    s.last_throw = hand
    if WINS[hand]:
        win(s, s.seat)
    elif not SCORING[hand]:
        _end_turn(s, o, 0)
    elif o.chooses:
        s.offer = SCORING[hand]
    else:
        _put_aside(s, o, SCORING[hand])


@rule
def _put_aside(s: State, o: Options, hand: int) -> None:
    s.offer = 0
    s.turn_points += POINTS[hand]
    left = s.dice_left - SIZE[hand]
    s.dice_left = left if left else DICE
    if o.exact and s.scores[s.seat] + s.turn_points >= o.target:
        hit = s.scores[s.seat] + s.turn_points == o.target
        _end_turn(s, o, s.turn_points if hit else -s.turn_points)


@rule
def _end_turn(s: State, o: Options, gain: int) -> None:
    total = max(s.scores[s.seat] + gain, 0)
    blanks = s.blanks[s.seat] + 1 if gain <= 0 and o.strikes else 0
    struck_out = blanks == o.strikes and blanks > 0
    s.scores[s.seat], s.blanks[s.seat] = (0, 0) if struck_out else (total, blanks)
    s.turn_points, s.dice_left = 0, DICE
    if _best_total(s, o) >= o.target and (o.exact or s.seat == o.players - 1):
        s.turns += 1
        s.winners = leaders(s, o)
    else:
        pass_turn(s, o)


@rule
def _best_total(s: State, o: Options) -> int:
    best = 0
    for seat in range(o.players):
        best = max(best, s.scores[seat])
    return best


@rule
def observe(s: State, o: Options, seat: int, v: View) -> None:
    best = min(_best_total(s, o), o.ceiling)
    rival = 0
    for distance in range(o.players):
        other = seat_after(o, seat, distance)
        v.seats[distance].score = min(s.scores[other], o.ceiling)
        v.seats[distance].blanks = s.blanks[other] * (best < o.target)
        rival = max(rival, v.seats[distance].score * (distance > 0))
    enough = best + STEP if s.seat == o.players - 1 else o.ceiling + STEP * (best == o.ceiling)
    v.turn_points = min(s.turn_points, max(enough - s.scores[s.seat], o.target, o.least_bank))
    v.dice_left = s.dice_left
    v.dice[s.dice_left - 1] = 1
    if s.offer:
        v.offer_points = POINTS[s.offer]
        for face in range(1, 7):
            v.offer[face - 1] = COUNTS[s.offer, face]
    v.seats_after = (o.players - 1 - seat) * o.has_last_round
    reach = v.seats[0].score + v.turn_points * (seat == s.seat)
    v.shortfall = min(max(o.target - reach, 0), _NEAR)
    v.lead = min(max(reach - rival, -_NEAR), _NEAR) * (o.players > 1)


@rule
def restore(v: View, o: Options, s: State) -> None:
    s.seat = o.players - 1 - min(v.seats_after, o.players - 1) if o.has_last_round else 0
    s.turn_points, s.dice_left = v.turn_points, v.dice_left
    for face in range(1, 7):
        for _ in range(v.offer[face - 1]):
            s.offer = WITH_DIE[s.offer, face]
    for distance in range(o.players):
        seat = seat_after(o, s.seat, distance)
        s.scores[seat], s.blanks[seat] = v.seats[distance].score, v.seats[distance].blanks


def describe(s: State, o: Options, seat: int) -> Scene:
    dice = [DiceRow("Last throw", HANDS[s.last_throw])] if s.last_throw else []
    if s.offer:
        dice.append(DiceRow("Pick from", HANDS[s.offer], pointing="named"))
    notes = [] if s.winners else [f"Turn points: {s.turn_points}", f"Dice left: {s.dice_left}"]
    notes.append(f"Target: {'exactly ' if o.exact else ''}{o.target}")
    if _best_total(s, o) >= o.target and not s.winners:
        notes.append("This is the last round")
    blanks = [s.blanks[other] for other in range(o.players)]
    panels = tuple(Panel(notes=(f"Blanks: {count} of {o.strikes}",) if count else ()) for count in blanks)
    keeps = tuple(DiceRow(ACTIONS[keep], HANDS[KEEPS[keep - FIRST_KEEP]]) for keep in CHOICES[s.offer] if keep)
    return Scene(dice=tuple(dice), notes=tuple(notes), panels=panels, actions=keeps)


def announce(s: State, o: Options, move: int, after: State) -> list[str]:
    seat = f"seat {s.seat}"
    if s.dice_to_throw and WINS[move]:
        return [f"Six alike: {seat} wins the game at once."]
    aside = SCORING[move] if s.dice_to_throw else KEEPS[move - FIRST_KEEP] if move >= FIRST_KEEP else 0
    if after.turns == s.turns:
        has_used_all = aside and not after.offer and after.dice_left == DICE
        return [f"All six dice have scored, so {seat} throws them all again."] if has_used_all else []
    points, total = s.turn_points + POINTS[aside], s.scores[s.seat]
    if aside and total + points == o.target:
        return [f"Exactly {o.target}: {seat} wins."]
    if aside:
        blank = f"{total + points} is past {o.target}: the turn's {points} points come off the total of {seat}."
    elif s.dice_to_throw:
        blank = f"Bust: no die scores, and {seat} {f'loses the {points} points of' if points else 'ends'} its turn."
    elif points < o.minimum:
        blank = f"{points} points are below the minimum of {o.minimum}, so {seat} banks nothing."
    else:
        is_first = not after.winners and _best_total(s, o) < o.target <= total + points
        return [f"Seat {s.seat} has reached {o.target}, so this round is the last."] if is_first else []
    if s.blanks[s.seat] + 1 != o.strikes:
        return [blank]
    return [blank, f"That is blank {o.strikes} of {o.strikes}, which wipes out the total of {seat}."]


def label(s: State, o: Options, action: int) -> str:
    if action < FIRST_KEEP:
        return ACTIONS[action]
    hand = KEEPS[action - FIRST_KEEP]
    return f"keep {' '.join(map(str, HANDS[hand]))} for {POINTS[hand]}"


# By dice left: the turn's points at which to bank, and the points that having those dice to throw is worth.
_BANK_AT = np.array([0, 0, 0, 400, 1000, 3000, 0])
_PROMISE = np.array([0, 0, 0, 20, 100, 220, 400])


@rule
def heuristic(v: View, o: Options, mask: Ints, draw: int) -> int:
    own = v.seats[0]
    reach = own.score + v.turn_points
    if not mask[THROW]:
        return _pick_dice(v, o, mask, o.target - reach)
    if not mask[STOP] or v.turn_points < o.minimum:
        return THROW
    rival = 0
    for distance in range(1, o.players):
        rival = max(rival, v.seats[distance].score)
    if max(reach, rival) >= o.target:
        return STOP if reach > rival else THROW
    last_chance = own.score > 0 and own.blanks == o.strikes - 1
    return STOP if last_chance or v.turn_points >= _BANK_AT[v.dice_left] else THROW


@rule
def _pick_dice(v: View, o: Options, mask: Ints, missing: int) -> int:
    best_action, best_worth = THROW, -np.inf
    for keep in range(len(KEEPS)):
        if mask[FIRST_KEEP + keep]:
            points, left = POINTS[KEEPS[keep]], max(v.dice_left - SIZE[KEEPS[keep]], 0)
            worth = points + _PROMISE[left if left else DICE]
            if o.exact and points >= missing:
                worth = MAX_TARGET if points == missing else -points
            if worth > best_worth:
                best_action, best_worth = FIRST_KEEP + keep, worth
    return best_action


RULES = Rules(
    name="deset_tisic",
    title="Hra o 10000 bodů",
    english="Ten Thousand",
    manual=__doc__,
    race=True,
    options=Options,
    state=State,
    view=View,
    actions=ACTIONS,
    action_descriptions=DESCRIPTIONS,
    action_count=action_count,
    start=start,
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
