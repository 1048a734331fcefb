"""Solo Yahtzee without bonuses or jokers, as a user would write it. It is too large for the usual limit.

cd benchmarks && kostky --import yahtzee solve yahtzee --memory 8GB
"""

import numpy as np

import kostky
from kostky import GameOptions, GameState, Ints, Seats, feature, option

BOXES = (
    "ones", "twos", "threes", "fours", "fives", "sixes",
    "three_alike", "four_alike", "full_house", "small_straight", "large_straight", "yahtzee", "chance",
)  # fmt: skip
KEEPS = 31  # actions, one bit for each of the sorted dice; keeping all five is scoring


def points(faces):
    counts, run = sorted(map(faces.count, range(1, 7))), "".join("01"[face in faces] for face in range(1, 7))
    upper, total = [face * faces.count(face) for face in range(1, 7)], sum(faces)
    alike = [total * (counts[-1] >= 3), total * (counts[-1] >= 4), 25 * (counts[-2:] == [2, 3])]
    return [*upper, *alike, 30 * ("1111" in run), 40 * ("11111" in run), 50 * (counts[-1] == 5), total]


def kept(faces):
    """Return the hand that each action keeps, or -1 where an earlier action keeps the same."""
    hands = [kostky.HANDS.index(tuple(f for i, f in enumerate(faces) if bits >> i & 1)) for bits in range(KEEPS)]
    return [hand if hands.index(hand) == bits else -1 for bits, hand in enumerate(hands)]


POINTS, KEPT, SIZE = map(kostky.tabulate, (points, kept, len))
_NUMBERS = {faces: hand for hand, faces in enumerate(kostky.HANDS)}
JOINED = np.array(
    [[_NUMBERS.get(tuple(sorted(one + other)), 0) for other in kostky.HANDS[:462]] for one in kostky.HANDS[:210]],
    np.int16,
)


class Options(GameOptions):
    players: int = option(1, "How many play.", 1, 1)
    boxes: int = option(len(BOXES), "Only the last so many boxes are played.", 1, len(BOXES))


class State(GameState):
    hand: int
    throws: int
    filled: int  # one bit a box


class Player:
    filled: Ints = feature("1 for each box that is used.", labels=BOXES)


class View:
    hand: int = feature("The dice, or those kept while others are due.", high=461)
    throws: int = feature("Throws made in this turn.", high=3)
    seats: Seats[Player]


def start(s, o):
    s.filled, s.dice_to_throw = (1 << len(BOXES) - o.boxes) - 1, 5


def legal(s, o, mask):
    for bits in range(KEEPS):
        mask[bits] = s.throws < 3 and KEPT[s.hand, bits] >= 0
    for box in range(len(BOXES)):
        mask[KEEPS + box] = not s.filled >> box & 1


def act(s, o, action):
    if action < KEEPS:
        s.hand = KEPT[s.hand, action]
        s.dice_to_throw = 5 - SIZE[s.hand]
        return
    s.scores[0] += POINTS[s.hand, action - KEEPS]
    s.filled |= 1 << action - KEEPS
    s.hand = s.throws = 0
    if s.filled == (1 << len(BOXES)) - 1:
        kostky.win(s, 0)
    else:
        s.dice_to_throw = 5
        kostky.pass_turn(s, o)


def land(s, o, hand):
    s.hand = JOINED[s.hand, hand]
    s.throws += 1


def observe(s, o, seat, v):
    v.hand, v.throws = s.hand, s.throws
    for box in range(len(BOXES)):
        v.seats[0].filled[box] = s.filled >> box & 1


def heuristic(v, o, mask, draw):
    best = -1
    for box in range(len(BOXES)):
        if mask[KEEPS + box] and (best < 0 or POINTS[v.hand, box] > POINTS[v.hand, best]):
            best = box
    return KEEPS + best


kostky.register_game(
    kostky.Rules(
        name="yahtzee", title="Yahtzee", race=False, options=Options, state=State, view=View,
        actions=(*(f"keep:{bits:05b}" for bits in range(KEEPS)), *(f"score:{box}" for box in BOXES)),
        start=start, legal=legal, act=act, land=land, observe=observe, heuristic=heuristic,
    )
)  # fmt: skip
