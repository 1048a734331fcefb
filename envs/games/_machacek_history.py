"""Macháček's option `history`: the same rules over a longer state and view, so the usual game pays nothing for it."""

from dataclasses import replace
from functools import cache
from typing import Annotated, Any

from ..contract import Rules, seat_after
from ..dice import FACES
from ..features import Seats, feature, player_of
from ..jit import rule
from ..records import Ints

MAX_HISTORY = 32

# What is kept of a duel.
_CLAIM, _OPENING, _TO_BEAT, _BELIEVED, _OPEN_FACE, _HAND, _HOLDER, _WINNER, _LOSER = range(9)
_FIELDS = 9


@cache
def with_history(rules: Rules, duels: int) -> Rules:
    ago, ranks = range(1, duels + 1), len(rules.actions) - 2
    plain_act, plain_land, plain_observe = rules.act, rules.land, rules.observe

    class State(rules.state):  # type: ignore[misc, name-defined]
        past: Annotated[Ints, duels * _FIELDS]  # the latest duel first

    class Player(player_of(rules.view)):  # type: ignore[misc]
        shown_true: Ints = feature("1 if this player's dice were shown in that duel, and matched.", labels=ago)
        shown_false: Ints = feature("1 if they were shown, and did not.", labels=ago)
        challenged: Ints = feature("1 if this player doubted, or claimed a Macháček that was believed.", labels=ago)

    class View(rules.view):  # type: ignore[misc, name-defined]
        past_claim: Ints = feature("The rank of the claim that ended that duel.", high=ranks, labels=ago)
        past_to_beat: Ints = feature("The rank that it had to beat.", high=ranks, labels=ago)
        past_opening: Ints = feature("The rank of the chain's first claim.", high=ranks, labels=ago)
        past_believed: Ints = feature("How many claims were believed.", high=ranks, labels=ago)
        past_low_die: Ints = feature("The lower of the dice that were shown.", high=6, labels=ago)
        past_high_die: Ints = feature("The higher of them.", high=6, labels=ago)
        past_open_face: Ints = feature("The one that lay open; 0 if none.", high=6, labels=ago)
        seats: Seats[Player]

    def act(s: Any, o: Any, action: int) -> None:
        before = _duel_so_far(s)
        plain_act(s, o, action)
        _note(s, before)

    def land(s: Any, o: Any, hand: int) -> None:
        before = _duel_so_far(s)
        plain_land(s, o, hand)
        _note(s, before)

    def observe(s: Any, o: Any, seat: int, v: Any) -> None:
        plain_observe(s, o, seat, v)
        _show(s, o, seat, v)

    return replace(rules, state=State, view=View, act=act, land=land, observe=observe)


@rule
def _duel_so_far(s: Any) -> tuple[int, int, int, int, int, int]:
    opening = s.chain[0] >> 8 & 255 if s.links else s.claim
    return s.turns, s.holder, opening, s.to_beat, s.links, s.open_face


@rule
def _note(s: Any, before: tuple[int, int, int, int, int, int]) -> None:
    """Keep the duel, if the last move ended it."""
    turns, holder, opening, to_beat, believed, open_face = before
    if s.turns == turns:
        return
    past = s.past
    for place in range(len(past) - 1, _FIELDS - 1, -1):
        past[place] = past[place - _FIELDS]
    past[_CLAIM], past[_OPENING], past[_TO_BEAT], past[_BELIEVED] = s.shown_claim, opening, to_beat, believed
    past[_HAND], past[_OPEN_FACE] = s.shown_hand, open_face
    past[_HOLDER], past[_WINNER], past[_LOSER] = holder, s.duel_winner, s.duel_loser


@rule
def _show(s: Any, o: Any, seat: int, v: Any) -> None:
    past = s.past
    for duel in range(min(s.turns, len(past) // _FIELDS)):
        at = duel * _FIELDS
        v.past_claim[duel], v.past_to_beat[duel] = past[at + _CLAIM], past[at + _TO_BEAT]
        v.past_opening[duel], v.past_believed[duel] = past[at + _OPENING], past[at + _BELIEVED]
        v.past_low_die[duel], v.past_high_die[duel] = FACES[past[at + _HAND], 0], FACES[past[at + _HAND], 1]
        v.past_open_face[duel] = past[at + _OPEN_FACE]
        for distance in range(o.players):
            other = seat_after(o, seat, distance)
            held, won, lost = other == past[at + _HOLDER], other == past[at + _WINNER], other == past[at + _LOSER]
            v.seats[distance].shown_true[duel], v.seats[distance].shown_false[duel] = held and won, held and lost
            v.seats[distance].challenged[duel] = (won or lost) and not held
