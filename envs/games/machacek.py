"""Macháček is a bluffing game with two hidden dice, a close relative of the one known in English as Mia.

There are 43 claims. From the lowest:

| claims | true when the dice show |
|---|---|
| `claim:11` to `claim:66` | those two digits, in either order |
| `claim:indian1` to `claim:indian6` | that double |
| `claim:machacek` | 1 and 2 |

So 5 and 5 may be called 55 or five Indians, and 1 and 2 may be called 12, 21 or Macháček.

A game is a series of *duels*, each a chain of rising claims. The first player throws the dice, looks at them in secret,
and makes any claim, true or not. The next player chooses:

- `believe`: the dice stay hidden for good. The believer throws afresh and has to claim something higher.
- `doubt`: the dice are shown. The claimant wins the duel if they match the claim, and the doubter wins it if they do
  not, even when they are better than claimed.

Nothing is higher than Macháček. Whoever believes it throws in the open, and wins the duel only with another 1 and 2.

A duel moves one point from its loser to its winner, who opens the next chain (the loser does, with `starter="loser"`).
The first total to reach `target` wins the game. With `target=1` a game is a single duel. Totals always add up to 0,
so none can fall below −`target` times the number of rivals.

In the hard version, `open_die=true`, the dice of every throw land one by one and the first is for all to see. With
`reverse_every`, play changes direction after each so many duels, which makes no difference to two players.

With `history=k`, observations also hold the last k duels, the latest first. The name of each such feature ends
in how many duels ago it was, and its value is 0 for a duel that has not been played. They hold only what everyone saw:
the claims, the dice that were shown, who bluffed and who doubted. The rules are the same, and agents made without
`history` ignore these features.

## How we read the printed rules

- A claim that is not higher than the last would lose at once. Any bluff is at least as good, so such a claim is not
  among the legal actions.
- The leaflet leaves open who starts after a duel. We let the winner: two perfect players then need 59 duels on
  average, and 175 if the loser starts.

## Heuristic

Claim the best that the dice show, if that is high enough. Otherwise bluff with one of the next four claims that an
honest player could make, at random, and open a chain with such a bluff on a quarter of the hands below 51. Always
doubt Macháček and a claim that the open die rules out. Doubt any other claim at random, the more often the harder it
was to make honestly and the harder it is to beat.
"""

from collections.abc import Hashable
from itertools import product
from typing import Annotated, Literal, NamedTuple, NewType

import numpy as np

from ..contract import GameState, Rules, Secrets, seat_after, win
from ..dice import FACES, FIRST_HAND, HANDS, WITH_DIE, hand_of
from ..features import Seats, feature
from ..intrinsics import set_flags
from ..jit import rule
from ..limits import MAX_PLAYERS, MAX_ROUNDS
from ..options import GameOptions, option
from ..records import Ints
from ..scene import HIDDEN, DiceRow, Scene
from ._machacek_history import MAX_HISTORY, with_history

SIDES = range(1, 7)
_HAND_CLAIMED = {
    **{f"{tens}{units}": hand_of((tens, units)) for tens, units in product(SIDES, SIDES)},
    **{f"indian{face}": hand_of((face, face)) for face in SIDES},
    "machacek": hand_of((1, 2)),
}
CLAIMS = tuple(_HAND_CLAIMED)
MACHACEK = len(CLAIMS)  # a claim's rank counts from 1, and rank 0 is no claim
TRUE_HAND = np.array([0, *_HAND_CLAIMED.values()], np.int8)  # by rank
FIRST_PAIR = int(FIRST_HAND[2])
PAIRS = HANDS[FIRST_PAIR : FIRST_HAND[3]]


Duels = NewType("Duels", int)  # a plain int would join the compiled options, whose bytes pickles hold


class Options(GameOptions):
    players: int = option(2, "How many play.", 2, MAX_PLAYERS)
    target: int = option(10, "The total that wins.", 1, MAX_ROUNDS)
    starter: Literal["winner", "loser"] = option("winner", "Who of a duel's two opens the next chain.")
    open_die: bool = option(False, "The hard version: everyone sees the first die of each throw.")
    reverse_every: int = option(0, "Play changes direction after so many duels; 0 is never.", 0, MAX_ROUNDS)
    history: Duels = option(0, "Observations also hold so many of the last duels.", 0, MAX_HISTORY)

    def _extended(self, rules: Rules) -> Rules:
        return with_history(rules, self.history) if self.history else rules

    def _unextended(self) -> dict[str, int]:
        return {"history": 0} if self.history else {}

    @property
    def winner_starts(self) -> bool:
        return self.starter == "winner"

    @property
    def reversal_period(self) -> int:
        return self.reverse_every if self.players > 2 else 0


class State(GameState):
    holder: int  # whose dice are on the table, or due
    to_beat: int  # the rank that the holder believed
    claim: int  # the holder's rank, while it is judged
    hand: int
    open_face: int
    backwards: int
    duels_to_reversal: int
    shown_hand: int  # of the last duel, like the next three
    shown_claim: int
    duel_winner: int
    duel_loser: int
    links: int
    chain: Annotated[Ints, MACHACEK]  # the believed claims, each the bytes of a `Link`


class Player:
    score: int = feature(
        "Total.", low=lambda o: -o.target * (o.players - 1), high=lambda o: o.target, unit=lambda o: o.target
    )
    holds_dice: int = feature("1 for the player who is about to claim, or whose claim is being judged.")


class View:
    judging: int = feature("1 while a claim waits to be believed or doubted.")
    claim_rank: int = feature("That claim, from 1 for 11 to 43 for Macháček; else 0.", high=MACHACEK)
    to_beat_rank: int = feature("The claim that the dice's holder has or had to beat; 0 if none.", high=MACHACEK)
    low_die: int = feature("The lower of your own dice; 0 unless you hold them.", high=6)
    high_die: int = feature("The higher of your own dice; 0 unless you hold them.", high=6)
    open_face: int = feature("The die that everyone sees; 0 if none.", high=6)
    backwards: int = feature("1 while play runs against the order of seats.")
    duels_to_reversal: int = feature("Duels until play changes direction; 0 if never.", high=lambda o: o.reverse_every)
    claim: Ints = feature("`claim_rank`, one-hot.", labels=CLAIMS)
    to_beat: Ints = feature("`to_beat_rank`, one-hot.", labels=CLAIMS)
    hand: Ints = feature("Your own dice, one-hot.", labels=[f"{low}{high}" for low, high in PAIRS])
    open: Ints = feature("`open_face`, one-hot.", labels=SIDES)
    seats: Seats[Player]


ACTIONS = (*(f"claim:{claim}" for claim in CLAIMS), "believe", "doubt")  # a claim's action is its rank less 1
BELIEVE, DOUBT, ACTION_COUNT = MACHACEK, MACHACEK + 1, len(ACTIONS)
DESCRIPTIONS = (
    *(f"Claim that your dice are {' and '.join(map(str, HANDS[hand]))}." for hand in _HAND_CLAIMED.values()),
    "Let the claim stand unseen. You throw next, and must beat it.",
    "Have the dice shown. You win a point if they do not match the claim, and else lose one.",
)


@rule
def start(s: State, o: Options) -> None:
    s.duels_to_reversal = o.reversal_period
    _hand_dice_to(s, o, 0, 0)


@rule
def legal(s: State, o: Options, mask: Ints) -> None:
    higher_claims = (1 << MACHACEK) - (1 << s.to_beat)  # a bit for each action
    set_flags(mask, 0, ACTION_COUNT, 1 << BELIEVE | 1 << DOUBT if s.claim else higher_claims)


@rule
def act(s: State, o: Options, action: int) -> None:
    if action == BELIEVE:
        s.chain[s.links] = s.holder | s.claim << 8 | s.hand << 16 | s.open_face << 24
        s.links += 1
        _hand_dice_to(s, o, s.seat, s.claim)
    elif action == DOUBT:
        _settle(s, o, s.claim, s.seat)
    else:
        s.claim = action + 1
        s.seat = seat_after(o, s.seat, o.players - 1 if s.backwards else 1)


@rule
def land(s: State, o: Options, hand: int) -> None:
    if o.open_die and not s.open_face:
        s.open_face = hand
        s.dice_to_throw = 1
        return
    s.hand = WITH_DIE[hand, s.open_face]
    if s.to_beat == MACHACEK:
        _settle(s, o, MACHACEK, s.chain[s.links - 1] & 255)


@rule
def _hand_dice_to(s: State, o: Options, seat: int, to_beat: int) -> None:
    s.seat = s.holder = seat
    s.to_beat = to_beat
    s.claim = s.hand = s.open_face = 0
    s.dice_to_throw = 1 if o.open_die else 2


@rule
def _settle(s: State, o: Options, claim: int, rival: int) -> None:
    """Show the dice: their holder beats the rival if they match the claim."""
    matches = s.hand == TRUE_HAND[claim]
    winner, loser = (s.holder, rival) if matches else (rival, s.holder)
    s.scores[winner] += 1
    s.scores[loser] -= 1
    s.shown_hand, s.shown_claim, s.duel_winner, s.duel_loser = s.hand, claim, winner, loser
    while s.links:
        s.links -= 1
        s.chain[s.links] = 0
    if o.reversal_period:
        s.duels_to_reversal -= 1
        if not s.duels_to_reversal:
            s.duels_to_reversal = o.reversal_period
            s.backwards ^= 1
    _hand_dice_to(s, o, winner if o.winner_starts else loser, 0)
    if s.scores[winner] >= o.target:
        s.dice_to_throw = 0
        win(s, winner)
    else:
        s.turns += 1


@rule
def observe(s: State, o: Options, seat: int, v: View) -> None:
    # Whatever a claimant sees besides their dice, the judge sees too. Exact best responses rest on that.
    v.judging = s.claim > 0
    v.claim_rank, v.to_beat_rank, v.open_face = s.claim, s.to_beat, s.open_face
    v.backwards, v.duels_to_reversal = s.backwards, s.duels_to_reversal
    v.claim[max(s.claim - 1, 0)] = s.claim > 0
    v.to_beat[max(s.to_beat - 1, 0)] = s.to_beat > 0
    v.open[max(s.open_face - 1, 0)] = s.open_face > 0
    own = s.hand * (seat == s.holder)
    v.low_die, v.high_die = FACES[own, 0], FACES[own, 1]
    v.hand[max(own - FIRST_PAIR, 0)] = own > 0
    for distance in range(o.players):
        other = seat_after(o, seat, distance)
        v.seats[distance].score = s.scores[other]
        v.seats[distance].holds_dice = other == s.holder


class Link(NamedTuple):
    """A claim that was believed."""

    seat: int
    claim: int
    hand: int
    open_face: int


def _chain(s: State) -> list[Link]:
    return [Link(*int(s.chain[link]).to_bytes(4, "little")) for link in range(s.links)]


def is_private(s: State, o: Options) -> bool:
    return bool(s.dice_to_throw and s.to_beat != MACHACEK and (s.open_face or not o.open_die))


def redraw(s: State, o: Options, seat: int, rng: np.random.Generator) -> None:
    def fresh_hand(open_face: int) -> int:
        return hand_of((open_face or int(rng.integers(1, 7)), int(rng.integers(1, 7))))

    for position, link in enumerate(_chain(s)):
        if link.seat != seat:
            s.chain[position] = int.from_bytes(bytes(link._replace(hand=fresh_hand(link.open_face))), "little")
    if s.hand and s.holder != seat:
        s.hand = fresh_hand(int(s.open_face))


def recall(s: State, o: Options, seat: int) -> Hashable:
    return tuple(link if link.seat == seat else link._replace(hand=0) for link in _chain(s))


_CLAIMED_DICE = tuple(
    DiceRow(f"claim:{claim}", tuple(map(int, claim)) if claim.isdigit() else HANDS[hand])
    for claim, hand in _HAND_CLAIMED.items()
)


def tell(s: State, o: Options, seat: int) -> list[str]:
    return [
        f"Earlier in this chain seat {link.seat} claimed {_spoken(link.claim)}"
        + (f", holding {' and '.join(map(str, HANDS[link.hand]))}" if link.seat == seat else "")
        + (f", with an open {link.open_face}" if link.open_face else "")
        for link in _chain(s)
    ]


def describe(s: State, o: Options, seat: int) -> Scene:
    dice, notes = [], []
    if s.shown_hand and not s.links:
        dice.append(DiceRow("Shown in the last duel", HANDS[s.shown_hand]))
        notes.append(f"Seat {s.duel_winner} beat seat {s.duel_loser} in a duel over {_spoken(s.shown_claim)}")
    if s.hand or s.open_face:
        seen = (int(s.open_face), HIDDEN) if s.hand else (int(s.open_face),)
        faces = HANDS[s.hand] if s.hand and seat == s.holder else seen
        dice.append(DiceRow(f"Dice of seat {s.holder}", faces, pointing="named"))
    if s.open_face:
        notes.append(f"Open die: {s.open_face}")
    if s.links:
        notes.append(f"Believed: {', '.join(_spoken(link.claim) for link in _chain(s))}")
    if s.claim:
        notes.append(f"Seat {s.holder} claims {_spoken(s.claim)}")
    if o.reversal_period:
        notes.append(f"Play runs {'down' if s.backwards else 'up'} the seats; duels to go: {s.duels_to_reversal}")
    return Scene(dice=tuple(dice), notes=(*notes, f"Target: {o.target}"), actions=_CLAIMED_DICE)


def announce(s: State, o: Options, move: int, after: State) -> list[str]:
    if after.turns == s.turns:
        return []
    shown, is_true = " and ".join(map(str, HANDS[after.shown_hand])), after.duel_winner == s.holder
    if s.dice_to_throw:
        verdict = f"Seat {s.holder} throws {shown} in the open, which is {'' if is_true else 'not '}another Macháček."
    else:
        verdict = f"Seat {s.holder} had {shown}, so {_spoken(s.claim)} was {'true' if is_true else 'a bluff'}."
    return [verdict, f"Seat {after.duel_winner} takes a point from seat {after.duel_loser}."]


def label(s: State, o: Options, action: int) -> str:
    return f"claim {_spoken(action + 1)}" if action < BELIEVE else ACTIONS[action]


def _spoken(rank: int) -> str:
    return CLAIMS[rank - 1].replace("indian", "Indian ").replace("machacek", "Macháček")


DRAWS = 12
_BLUFFS = 4
_WEAK = CLAIMS.index("51")  # the last rank below it
_BEST_CLAIM = np.array([np.flatnonzero(hand == TRUE_HAND).max(initial=0) for hand in range(FIRST_HAND[3])], np.int8)
_BEST_OF_THROW = _BEST_CLAIM[WITH_DIE[1:7, 1:7]]  # [first face - 1, second face - 1]
_HONEST = [_BEST_OF_THROW.ravel(), *_BEST_OF_THROW]  # by open face: the best claim of each throw that fits it
# [open face, rank]: the chance that a throw has nothing above that rank, and claims above it that would look honest.
_FALLS_SHORT = np.array([[np.mean(best <= rank) for rank in range(MACHACEK + 1)] for best in _HONEST])
_BLUFF = np.array(
    [
        [np.resize(sorted(set(best[best > rank])) or [rank + 1], _BLUFFS) for rank in range(MACHACEK)]
        for best in _HONEST
    ],
    np.int8,
)


@rule
def heuristic(v: View, o: Options, mask: Ints, draw: int) -> int:
    if v.judging:
        claimed = TRUE_HAND[v.claim_rank]
        ruled_out = v.open_face and v.open_face != FACES[claimed, 0] and v.open_face != FACES[claimed, 1]
        suspicion = _FALLS_SHORT[v.open_face, v.to_beat_rank] + _FALLS_SHORT[0, v.claim_rank] / 2
        return DOUBT if ruled_out or v.claim_rank == MACHACEK or draw + 0.5 < suspicion * DRAWS else BELIEVE
    best: int = _BEST_CLAIM[WITH_DIE[v.low_die, v.high_die]]
    opens_with_bluff = not v.to_beat_rank and best <= _WEAK and draw < DRAWS // 4
    if best > v.to_beat_rank and not opens_with_bluff:
        return best - 1
    bluff: int = _BLUFF[v.open_face, min(max(best, v.to_beat_rank), MACHACEK - 1), draw % _BLUFFS]
    return bluff - 1


RULES = Rules(
    name="machacek",
    title="Macháček",
    english="Mia",
    manual=__doc__,
    race=True,
    options=Options,
    state=State,
    view=View,
    actions=ACTIONS,
    action_descriptions=DESCRIPTIONS,
    unseen=("hand",),
    start=start,
    legal=legal,
    act=act,
    land=land,
    observe=observe,
    describe=describe,
    announce=announce,
    label=label,
    secrets=Secrets(is_private, redraw, recall, tell),
    heuristic=heuristic,
    heuristic_draws=DRAWS,
)
