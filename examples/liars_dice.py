"""Liar's Dice for two, as OpenSpiel plays it by default.

Each player throws in secret. They then take turns to bid that all the dice together show at least so many of a face,
where sixes are wild. A bid must name more dice than the last, or as many of a higher face. Or the player calls `liar`:
the dice are shown, and the bidder wins if the bid was true.
"""

from collections.abc import Hashable
from typing import Annotated

import numpy as np

import kostky
from kostky import DiceRow, GameOptions, GameState, Ints, Scene, Seats, feature, option

MOST_DICE = 2
FACES = range(1, 7)
BIDS = tuple(f"{count}x{face}" for count in range(1, 2 * MOST_DICE + 1) for face in FACES)
LIAR = 0  # the other actions are the bids, from the lowest
DESCRIPTIONS = (
    "Have the dice shown. You win if the last bid was false, and else lose.",
    *(f"Bid that at least {bid[0]} of all the dice show {bid[2]}, where sixes are wild." for bid in BIDS),
)
COUNTS = kostky.tabulate(lambda faces: [faces.count(face) for face in FACES])  # [hand, face - 1]


class Options(GameOptions):
    players: int = option(2, "How many play.", 2, 2)
    dice: int = option(1, "Dice for each player.", 1, MOST_DICE)


class State(GameState):
    hands: Annotated[Ints, 2]
    last_bid: int  # its action
    bids: Annotated[Ints, len(BIDS)]


class Player:
    to_act: int = feature("1 for the player who is to throw or to speak.")


class View:
    # An agent has no memory but its view. So the solver needs the view to hold all that the seat has seen and done.
    own: Ints = feature("How many of your dice show each face.", high=lambda o: o.dice, labels=FACES)
    bid: Ints = feature("1 for each bid so far. Bids rise and players alternate, so this tells all.", labels=BIDS)
    seats: Seats[Player]


def action_count(o: Options) -> int:
    return 1 + 12 * o.dice


def start(s: State, o: Options) -> None:
    s.dice_to_throw = o.dice


def land(s: State, o: Options, hand: int) -> None:
    s.hands[s.seat] = hand
    s.seat = 1 - s.seat
    if not s.hands[s.seat]:
        s.dice_to_throw = o.dice


def legal(s: State, o: Options, mask: Ints) -> None:
    mask[LIAR] = s.last_bid > 0
    for action in range(s.last_bid + 1, 12 * o.dice + 1):
        mask[action] = True


def act(s: State, o: Options, action: int) -> None:
    if action != LIAR:
        s.last_bid, s.bids[action - 1] = action, 1
        kostky.pass_turn(s, o)
        return
    count, face = (s.last_bid - 1) // 6 + 1, (s.last_bid - 1) % 6
    shown = 0
    for seat in range(2):
        shown += COUNTS[s.hands[seat], 5] + (COUNTS[s.hands[seat], face] if face < 5 else 0)
    kostky.win(s, 1 - s.seat if shown >= count else s.seat)


def observe(s: State, o: Options, seat: int, v: View) -> None:
    for face in range(6):
        v.own[face] = COUNTS[s.hands[seat], face]
    for bid in range(len(BIDS)):
        v.bid[bid] = s.bids[bid]
    v.seats[0 if seat == s.seat else 1].to_act = 1


def heuristic(v: View, o: Options, mask: Ints, draw: int) -> int:
    """Make the lowest bid that your own dice bear out, with one of the rival's on one draw in three."""
    for action in range(1, 12 * o.dice + 1):
        count, face = (action - 1) // 6 + 1, (action - 1) % 6
        if mask[action] and count <= v.own[5] + (v.own[face] if face < 5 else 0) + (draw == 0):
            return action
    return LIAR


def is_private(s: State, o: Options) -> bool:
    return s.dice_to_throw > 0


def redraw(s: State, o: Options, seat: int, rng: np.random.Generator) -> None:
    if s.hands[1 - seat] and not s.winners:
        s.hands[1 - seat] = kostky.HANDS.index(tuple(sorted(rng.integers(1, 7, o.dice))))


def recall(s: State, o: Options, seat: int) -> Hashable:
    return ()  # the view forgets nothing


def describe(s: State, o: Options, seat: int) -> Scene:
    rows = [
        DiceRow(
            f"Dice of seat {owner}", kostky.HANDS[hand] if owner == seat or s.winners else (kostky.HIDDEN,) * o.dice
        )
        for owner, hand in enumerate(s.hands)
        if hand
    ]
    bids = [bid for bid, made in zip(BIDS, s.bids, strict=True) if made]
    return Scene(dice=tuple(rows), notes=(f"Bids: {', '.join(bids) or 'none yet'}",))


kostky.register_game(
    kostky.Rules(
        name="liars_dice", title="Liar's Dice", manual=__doc__, race=False,
        options=Options, state=State, view=View,
        actions=("liar", *(f"bid:{bid}" for bid in BIDS)), action_count=action_count,
        action_descriptions=DESCRIPTIONS,
        start=start, legal=legal, act=act, land=land, observe=observe, describe=describe,
        unseen=("hands",), secrets=kostky.Secrets(is_private, redraw, recall),
        heuristic=heuristic, heuristic_draws=3,
    )
)  # fmt: skip
