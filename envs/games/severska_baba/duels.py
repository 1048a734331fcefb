"""The eight minigames, and the secrets that two of them keep."""

from collections.abc import Hashable

import numpy as np

from ...contract import Secrets, win
from ...jit import rule
from ...records import Ints
from .runes import FEHU, RUNES
from .state import (
    ACCEPT,
    CHALLENGE,
    CONTEST,
    DUEL,
    GUESS,
    HAND,
    HIT,
    LOKI,
    MINIGAMES,
    REFUSE,
    RUNE_DUEL,
    SKALUGASI,
    THOR,
    VALKYRIE,
    YGGDRASIL,
    Options,
    State,
    next_seat,
    next_turn,
)

FIRST_PHASE = np.array([THOR, CONTEST, LOKI, SKALUGASI, RUNE_DUEL, VALKYRIE, CONTEST, YGGDRASIL])  # by minigame
UNDECIDED, NOBODY = -2, -1  # in place of a winning seat


@rule
def legal_in_duel(s: State, o: Options, mask: Ints) -> None:
    for minigame in range(len(MINIGAMES)):
        mask[DUEL + minigame] = o.minigame_bits >> minigame & (s.phase == CHALLENGE)
    mask[ACCEPT] = mask[REFUSE] = s.phase == THOR
    mask[HAND] = mask[HAND + 1] = s.phase == LOKI
    for rune in range(len(RUNES)):
        mask[GUESS + rune] = s.phase == VALKYRIE


@rule
def act_in_duel(s: State, o: Options, action: int) -> None:
    challenger, challenged, winner = s.on_turn, next_seat(s, o), UNDECIDED
    if s.phase == CHALLENGE:
        s.minigame = action - DUEL
        s.phase = FIRST_PHASE[s.minigame]
        s.seat = challenged if s.phase <= LOKI else challenger
        s.dice_to_throw = s.phase > LOKI
    elif action == ACCEPT:
        s.phase, s.seat, s.dice_to_throw = CONTEST, challenger, 1
    elif action == REFUSE:
        winner = NOBODY
    elif s.phase == LOKI:
        hand = action - HAND + 1
        if s.seat == challenged:
            s.challenged_secret, s.seat = hand, challenger
        else:
            winner = challenged if hand == s.challenged_secret else challenger
    elif s.seat == challenger:
        s.guessed, s.seat = action - GUESS + 1, challenged
    else:
        first_right, second_right = s.guessed == s.challenged_secret, action - GUESS + 1 == s.challenger_secret
        winner = NOBODY if first_right == second_right else challenger if first_right else challenged
    if winner != UNDECIDED:
        settle(s, o, winner, 1)


@rule
def land_in_duel(s: State, o: Options, die: int) -> None:
    challenger, challenged, thrower, winner = s.on_turn, next_seat(s, o), s.seat, UNDECIDED
    s.seat, s.dice_to_throw = challenger + challenged - thrower, 1  # as long as the duel goes on
    if s.phase == HIT or (s.phase == RUNE_DUEL and die == FEHU + 1):
        winner = thrower
    elif s.phase == VALKYRIE and thrower == challenger:
        s.challenger_secret = die
    elif s.phase == VALKYRIE:
        s.challenged_secret, s.dice_to_throw = die, 0
    elif s.phase >= CONTEST and thrower == challenger:
        s.to_beat = die
    elif s.phase >= CONTEST:
        lead = s.to_beat + s.skills[challenger] - die - s.skills[challenged]
        s.to_beat = 0
        winner = challenger if lead > 0 else challenged if lead < 0 else UNDECIDED
    if winner == UNDECIDED:
        return
    if s.phase == SKALUGASI:
        s.phase, s.seat = HIT, winner
    else:
        settle(s, o, winner, stake(o, s.phase, die))


@rule
def stake(o: Options, phase: int, die: int) -> int:
    """Return the points for winning a duel in this phase. Only Skalugási's depend on the last die."""
    if phase in (SKALUGASI, HIT):
        return 1 + (die > 3)
    return o.yggdrasil_points if phase == YGGDRASIL else 2 if phase == CONTEST else 1


@rule
def settle(s: State, o: Options, winner: int, points: int) -> None:
    """End the duel, and with it the turn."""
    s.dice_to_throw = s.to_beat = s.challenger_secret = s.challenged_secret = s.guessed = 0
    if winner != NOBODY:
        s.scores[winner] += points
        if o.yggdrasil_wager and s.phase == YGGDRASIL:
            loser = s.on_turn + next_seat(s, o) - winner
            s.scores[loser] = max(s.scores[loser] - points, 0)
        if s.scores[winner] >= o.target:
            s.seat = winner
            win(s, winner)
            return
    next_turn(s, o)


def own_secret(s: State, o: Options, seat: int) -> int:
    return int(s.challenger_secret if seat == s.on_turn else s.challenged_secret if seat == next_seat(s, o) else 0)


def _is_private(s: State, o: Options) -> bool:
    return bool((s.phase == LOKI and s.seat != s.on_turn) or (s.phase == VALKYRIE and s.dice_to_throw))


def _redraw(s: State, o: Options, seat: int, rng: np.random.Generator) -> None:
    if s.challenger_secret and seat != s.on_turn:
        s.challenger_secret = int(rng.integers(len(RUNES))) + 1
    if s.challenged_secret and seat != next_seat(s, o):
        s.challenged_secret = int(rng.integers(2 if s.phase == LOKI else len(RUNES))) + 1


def _recall(s: State, o: Options, seat: int) -> Hashable:
    return own_secret(s, o, seat), int(s.guessed)


def _tell(s: State, o: Options, seat: int) -> list[str]:
    return []  # the scene shows all that a seat recalls


SECRETS = Secrets(is_private=_is_private, redraw=_redraw, recall=_recall, tell=_tell)
