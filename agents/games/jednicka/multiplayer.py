"""Jednička for three and more.

As for two, a turn is kept only as the chances of its endings, and totals are solved from the highest down. The only
cycle is a whole round of 1s, so the turns with the same totals are solved together, and then forgotten.

A turn is numbered by its totals, from the mover's on, as digits in the base of the target. `ended[..., rivals, own]` is
a value just after a turn, where `rivals` is the number of the others' totals, and `own` is the target for a win.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ....envs.game import Game
from ....envs.jit import kernel, rule
from ....envs.support.errors import Unsolvable
from ....envs.support.progress import Progress, reporting
from ...agent import Agent, Floats
from ...solving.multiplayer.rotations import from_responder, numbered, responders_only, returns_by_circle
from ...solving.protocols import LeafValues, Response, Seating
from ...solving.solution import Tables
from .policy_evaluation import opening_values, turn_endings
from .solver import JednickaSolution, gains_of, solve_turn

Indexes = NDArray[np.int64]

VERSION = 1

_MOST_VALUES = 20_000_000  # turns, times the square of the players
_CHEAP_POSITIONS = 2_000_000
_TURNS_A_BATCH = 2**15  # few turns run long, and the agent is asked about those together
_POLICY_STEPS = 100
_UNDAMPED_STEPS, _DAMPED_STEPS = 6, 24
_SETTLED = 1e-13


def check(game: Game) -> None:
    if game.settings.target**game.players * game.players**2 > _MOST_VALUES:
        raise Unsolvable(f"its totals can stand in more than {_MOST_VALUES // game.players**2:,} ways")


def is_cheap(game: Game) -> bool:
    return bool(game.settings.target ** (game.players + 1) * game.players <= 3 * _CHEAP_POSITIONS)


def returns(game: Game, seatings: Sequence[Seating]) -> Floats:
    def solved(circles: list[Seating]) -> Iterator[Floats]:
        with reporting(f"scoring {game!r}") as progress:
            for ended in _ended(game, circles, progress):
                openings = np.roll(ended[:, :, 0, 0].T, 1, axis=0)  # as if the member before had thrown a 1
                yield openings if len(ended) > 1 else responders_only(openings[:, 0])

    return returns_by_circle(seatings, solved)


def response(game: Game, seatings: Sequence[Seating]) -> Response:
    with reporting(f"finding the best response in {game!r}") as progress:
        (ended,) = _ended(game, [from_responder(seatings[0])], progress)
    return policy(game, {"ended": ended[0, 0].copy()})


def leaf_values(game: Game, agents: Sequence[Agent]) -> LeafValues:
    with reporting(f"scoring {game!r}") as progress:
        (ended,) = _ended(game, [agents], progress)
    return partial(opening_values, game, ended)


def search(game: Game, progress: Progress) -> Tables:
    """Search for an equilibrium by best-response dynamics, in one round of turns after another."""
    ended, gains = _new_values(game, game.players)[:, 0].copy(), gains_of(game)
    for turns in _rounds(game, progress):
        _equilibrate(turns, gains, ended)
    return {"ended": ended[0]}


def policy(game: Game, tables: Tables) -> Response:
    return JednickaSolution(game, tables["ended"], 0.0).weights


def _new_values(game: Game, whose: int) -> Floats:
    """Return `ended` for so many members' returns, as [whose return, the member whose turn it was, rivals, own]."""
    players, target = game.players, game.settings.target
    ended = np.zeros((whose, players, target ** (players - 1), target + 1))
    ended[..., target] = ((players * np.eye(whose, players) - 1) / (players - 1))[..., None]
    return ended


def _rounds(game: Game, progress: Progress) -> Iterator[Indexes]:
    """Yield batches of [round, place]: the turns of a round of 1s. Totals that differ only by a rotation come once."""
    players, target = game.players, game.settings.target
    totals = np.indices((target,) * players, np.int16).reshape(players, -1)
    possible = ((totals == 0) | (totals >= gains_of(game).min())).all(0)
    turns = np.array(
        [np.ravel_multi_index(np.roll(totals, -place, 0), (target,) * players) for place in range(players)]
    )
    kept = np.flatnonzero(possible & (turns[0] == turns.min(0)))
    rounds, size = turns.T[kept[np.argsort(-totals.sum(0)[kept], kind="stable")]], _TURNS_A_BATCH // players
    for start in range(0, len(rounds), size):
        yield np.ascontiguousarray(rounds[start : start + size])
        progress(start / len(rounds))


def _ended(game: Game, circles: list[Seating], progress: Progress) -> list[Floats]:
    players, gains, (agents, rows) = game.players, gains_of(game), numbered(circles)
    results = [_new_values(game, players if members[0] else 1) for members in rows]
    for turns in _rounds(game, progress):
        distinct, copies = np.unique(turns, return_inverse=True)
        totals = np.column_stack(np.unravel_index(distinct, (game.settings.target,) * players))
        endings = np.stack([turn_endings(agent, totals) for agent in agents])
        for members, ended in zip(rows, results, strict=True):
            _evaluate(turns, copies.reshape(turns.shape), endings, members - 1, gains, ended)
    return results


@rule
def _close_round(chances: Floats, banked: Floats, after_a_1: Floats) -> None:
    """Value each turn's end in a 1, given each turn's chance to bank and its value from that."""
    value, onward, players = 0.0, 0.0, len(chances)
    for place in range(players - 1, -1, -1):  # by sums alone, so that tiny chances keep their digits
        value = banked[place] + (1 - chances[place]) * value
        onward = chances[place] + (1 - chances[place]) * onward
    value = value / onward if onward else 0.0
    for place in range(players - 1, -1, -1):
        after_a_1[place] = value
        value = banked[place] + (1 - chances[place]) * value


@kernel
def _evaluate(turns: Indexes, rows: Indexes, endings: Floats, members: Indexes, gains: Indexes, ended: Floats) -> None:
    """`endings` is [agent, a turn's row, total], and `members` holds agents, or -1 for the first's best response."""
    players, target = len(members), ended.shape[3] - 1
    work, chances, banked, after_a_1 = (
        np.empty((3, target + 1)),
        np.empty(players),
        np.empty(players),
        np.empty(players),
    )
    owns, rivals = np.empty(players, np.int64), np.empty(players, np.int64)
    for index in range(len(turns) * players):
        number, first = divmod(index, players)
        for member in range(players):
            owns[member], rivals[member] = divmod(turns[number, (first + member) % players], ended.shape[2])
        for whose in range(len(ended)):
            for member in range(1 if members[0] < 0 else 0, players):
                row, chance, value = rows[number, (first + member) % players], 0.0, 0.0
                for total in range(owns[member] + 1, target + 1):
                    chance += endings[members[member], row, total]
                    value += endings[members[member], row, total] * ended[whose, member, rivals[member], total]
                chances[member], banked[member] = chance, value
            mine, own, rival = ended[whose, 0], owns[0], rivals[0]
            after_a_1[0] = mine[rival, own + 1]  # a guess, for policy iteration
            for _ in range(_POLICY_STEPS):
                bust = mine[rival, own] = after_a_1[0]
                if members[0] < 0:
                    banked[0] = solve_turn(mine, gains, rival, own, 0, work) - work[2, 0] * bust
                    chances[0] = 1 - work[2, 0]
                _close_round(chances, banked, after_a_1)
                if members[0] >= 0 or abs(after_a_1[0] - bust) < _SETTLED:
                    break
            for member in range(players):
                ended[whose, member, rivals[member], owns[member]] = after_a_1[member]


@kernel
def _equilibrate(turns: Indexes, gains: Indexes, ended: Floats) -> None:
    """`ended` is [place from the mover, rivals, own]. Where choices go round in a circle, values move by ever less."""
    players, target = len(ended), ended.shape[2] - 1
    work, reach = np.empty((3, target + 1)), np.empty(target + 1)
    chances, banked, after_a_1 = np.empty(players), np.empty((players, players)), np.empty(players)
    for number in range(len(turns)):
        owns, rivals = turns[number] // ended.shape[1], turns[number] % ended.shape[1]
        for mover in range(players):
            ended[0, rivals[mover], owns[mover]] = ended[0, rivals[mover], owns[mover] + 1]
        for step in range(_UNDAMPED_STEPS + _DAMPED_STEPS):
            banked[:], reach[:], change = 0.0, 0.0, 0.0
            for mover in range(players):
                own, rival = owns[mover], rivals[mover]
                solve_turn(ended[0], gains, rival, own, 0, work)
                chances[mover], reach[0] = 1 - work[2, 0], 1.0
                for points in range(target - own + 1):
                    here, reach[points] = reach[points], 0.0
                    if here and work[2, points]:  # it throws on
                        for gain in gains:
                            reach[min(points + gain, target - own)] += here / 6
                    elif here:
                        for place in range(players):
                            banked[(mover + place) % players, mover] += here * ended[place, rival, own + points]
            for whose in range(players):
                _close_round(chances, banked[whose], after_a_1)
                for mover in range(players):
                    place = (whose - mover) % players
                    error = after_a_1[mover] - ended[place, rivals[mover], owns[mover]]
                    ended[place, rivals[mover], owns[mover]] += error / max(1, step + 2 - _UNDAMPED_STEPS)
                    change = max(change, abs(error))
            if change < _SETTLED:
                break
