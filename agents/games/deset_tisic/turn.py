"""Backward induction inside a turn of Hra o 10000 bodů, from the values of all ways to end the turn.

Points count in steps of 50. Turn points only grow, so a turn is solved in one pass from its highest points down, and
`LANES` turns go through that pass side by side.
"""

from collections import Counter
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from ....envs.dice import FIRST_HAND, PROBABILITY, SIZE
from ....envs.engine.threads import in_parallel
from ....envs.game import Game
from ....envs.games.deset_tisic import CHOICES, DICE, FIRST_KEEP, KEEPS, POINTS, SCORING, STEP, STOP, THROW, WINS
from ....envs.intrinsics import new_floats
from ....envs.jit import kernel, rule
from ....envs.lanes import LANES, any_less, larger, load, multiply_add, spread, store, where_less
from ...agent import Floats

Indexes = NDArray[np.int64]

LONGEST_THROW = int(POINTS[KEEPS].max()) // STEP
SIX_ALIKE = float(PROBABILITY[WINS].sum())
ROW = DICE * LANES  # the values of one number of points, by dice left and lane
_BLOCKS_A_THREAD = 4


class LeafValues(NamedTuple):
    """The leaf values of some turns, to their player. Each array but `table` has an entry a turn."""

    table: Floats  # flat: the value of ending with so many points is table[offset + points]
    offsets: Indexes
    last: Indexes  # more points change nothing; in variant B they end the turn, and `table` has one throw more
    blank: Floats


class Throws(NamedTuple):
    """The throws of each number of dice, merged into outcomes that offer the same choices.

    A choice is a distance in the array of values, from the row of the present points.
    """

    blank_chance: Floats  # by dice
    first_outcome: Indexes  # by dice
    chance: Floats  # by outcome
    first_choice: Indexes  # by outcome
    inherited: Indexes  # by outcome: if its choices begin with all those of the one before, how many those are
    choices: Indexes
    keeps: NDArray[np.int16]  # [hand of scoring dice]: the hands that may be put aside, then zeros
    all_aside_chance: float  # of having to throw all six dice again at once
    least_bank: int
    exact: bool
    win: float


@lru_cache(8)
def tabulate_throws(game: Game) -> Throws:
    o = game.settings
    keeps = np.where(CHOICES, KEEPS[CHOICES - FIRST_KEEP], 0)[:, :-1] if o.chooses else SCORING[:, None]
    blank_chance, outcomes = np.zeros(DICE + 1), [Counter[Any]() for _ in range(DICE + 1)]
    for hand in np.flatnonzero(~WINS)[1:]:
        dice, kept = int(SIZE[hand]), [keep for keep in keeps[SCORING[hand]] if keep]
        if not o.exact:  # more points never hurt, so of as many dice only the best count
            kept = list({SIZE[keep]: keep for keep in sorted(kept, key=POINTS.item)}.values())
        if kept:
            outcomes[dice][tuple(sorted({_distance(dice, keep) for keep in kept}))] += PROBABILITY[hand]
        else:
            blank_chance[dice] += PROBABILITY[hand]
    merged = [outcome for of_dice in outcomes for outcome in sorted(of_dice.items())]
    sixes = np.arange(FIRST_HAND[DICE], FIRST_HAND[DICE + 1])
    return Throws(
        blank_chance,
        np.cumsum([0, *map(len, outcomes)]),
        np.array([chance for _, chance in merged], float),
        np.cumsum([0, *(len(choices) for choices, _ in merged)]),
        np.array([count for of_dice in outcomes for count in _inherited(sorted(of_dice))], np.int64),
        np.array([choice for choices, _ in merged for choice in choices], np.int64),
        np.ascontiguousarray(keeps, np.int16),
        0.0 if o.chooses else float(PROBABILITY[sixes] @ ((SCORING[sixes] == sixes) & ~WINS[sixes])),
        o.least_bank // STEP,
        o.exact,
        1.0 if game.players > 1 else -1.0,
    )


def _inherited(outcomes: list[tuple[int, ...]]) -> list[int]:
    return [len(old) if new[: len(old)] == old else 0 for old, new in pairwise([(), *outcomes])]


@rule
def _distance(dice: int, keep: int) -> int:
    left = dice - int(SIZE[keep])
    return int(POINTS[keep]) // STEP * ROW + ((left if left else DICE) - 1) * LANES


def look_inside(
    throws: Throws, leaves: LeafValues, turns: Indexes, points: Indexes, dice: Indexes, offers: Indexes
) -> Floats:
    """Return for each position the value of throwing, of stopping, and of each of `throws.keeps[offer]`, or NaN.

    `turns` says which of the leaves' turns each position is in.
    """
    by_length = np.argsort(leaves.last, kind="stable")  # lanes of a like length waste the least
    ranks = np.argsort(by_length)[turns]
    order = np.argsort(ranks, kind="stable")
    firsts = np.searchsorted(ranks[order], np.arange(len(by_length) + 1))
    leaves = LeafValues._make([leaves.table, *(column[by_length] for column in leaves[1:])])
    positions = np.column_stack([points, dice, offers]).astype(np.int64)
    found = np.full((len(turns), FIRST_KEEP + throws.keeps.shape[1]), np.nan)
    in_parallel(
        lambda start, stop: _solve_blocks(throws, leaves, start, stop, firsts, order, positions, found),
        -(-len(by_length) // LANES),
        _BLOCKS_A_THREAD,
        uneven=True,
    )
    return found


def opening_values(throws: Throws, leaves: LeafValues) -> Floats:
    turns = np.arange(len(leaves.last))
    return look_inside(throws, leaves, turns, 0 * turns, 0 * turns + DICE, 0 * turns)[:, THROW]


@kernel
def _solve_blocks(
    throws: Throws,
    leaves: LeafValues,
    start: int,
    stop: int,
    firsts: Indexes,
    order: Indexes,
    positions: Indexes,
    found: Floats,
) -> None:
    count = len(leaves.last)
    rows = leaves.last[min(stop * LANES, count) - 1] + LONGEST_THROW + 1 if count else 0
    values, banks = new_floats(rows * ROW), new_floats(rows * LANES)
    for block in range(start, stop):
        turns = np.minimum(np.arange(block * LANES, (block + 1) * LANES), count - 1)
        rows = leaves.last[turns[-1]] + LONGEST_THROW + 1
        fill_banks(throws, leaves, turns, rows, banks)
        fill_values(throws, leaves.last[turns].astype(np.float64), leaves.blank[turns], rows, banks, values)
        for turn in range(turns[0], turns[-1] + 1):
            lane = turn - turns[0]
            for position in order[firsts[turn] : firsts[turn + 1]]:
                points = min(positions[position, 0], leaves.last[turn] - throws.exact)
                dice, offer = positions[position, 1], positions[position, 2]
                cell = points * ROW + lane
                found[position, THROW] = _throw_value(throws, values, cell, dice, leaves.blank[turn])
                if dice < DICE and banks[points * LANES + lane] > -np.inf:
                    found[position, STOP] = banks[points * LANES + lane]
                for choice in range(throws.keeps.shape[1]):
                    keep = throws.keeps[offer, choice]
                    if keep:
                        found[position, FIRST_KEEP + choice] = values[cell + _distance(dice, keep)]


@rule
def _throw_value(throws: Throws, values: Floats, cell: int, dice: int, blank: float) -> float:
    value: float = throws.blank_chance[dice] * blank + (dice == DICE) * SIX_ALIKE * throws.win
    for outcome in range(throws.first_outcome[dice], throws.first_outcome[dice + 1]):
        best = -np.inf
        for choice in range(throws.first_choice[outcome], throws.first_choice[outcome + 1]):
            best = max(best, values[cell + throws.choices[choice]])
        value += throws.chance[outcome] * best
    return value


@rule
def fill_banks(throws: Throws, leaves: LeafValues, turns: Indexes, rows: int, banks: Floats) -> None:
    """Write the value of stopping, by points and lane."""
    for lane, turn in enumerate(turns):
        offset, last = leaves.offsets[turn], leaves.last[turn]
        for points in range(rows):
            banks[points * LANES + lane] = leaves.table[offset + min(points, last + throws.exact * LONGEST_THROW)]
        for points in range(min(throws.least_bank, last)):
            banks[points * LANES + lane] = leaves.blank[turn] if throws.exact else -np.inf


@rule
def fill_values(throws: Throws, lasts: Floats, blanks: Floats, rows: int, banks: Floats, values: Floats) -> None:
    """Write the value of each position before its decision, by points, dice left and lane."""
    last, blank = load(lasts, 0), load(blanks, 0)
    # From `last` on, the player banks as soon as the dice allow it.
    risk = 0.0 if throws.exact else throws.blank_chance[DICE] / (1 - throws.all_aside_chance)
    prize = 0.0 if throws.exact else SIX_ALIKE / (1 - throws.all_aside_chance)
    not_banked = multiply_add(spread(risk), blank, spread(prize * throws.win))
    for points in range(rows - 1, -1, -1):
        row, here, bank = points * ROW, spread(points), load(banks, points * LANES)
        for dice in range(1, DICE + 1):
            chance = throws.blank_chance[dice]
            if dice < DICE:
                value = bank
                at_best = multiply_add(spread(chance), blank, spread((1 - chance) * throws.win))
                if any_less(where_less(here, last, bank, at_best), at_best):
                    thrown = throw_lanes(throws, values, row, dice, blank)
                    value = where_less(here, last, where_less(bank, thrown, thrown, bank), bank)
            else:
                value = multiply_add(spread(1 - risk - prize), bank, not_banked)
                if any_less(here, last):
                    value = where_less(here, last, throw_lanes(throws, values, row, dice, blank), value)
            store(values, row + (dice - 1) * LANES, value)


@rule
def throw_lanes(throws: Throws, values: Floats, row: int, dice: int, blank: Any) -> Any:
    value = multiply_add(spread(throws.blank_chance[dice]), blank, spread((dice == DICE) * SIX_ALIKE * throws.win))
    best = value
    for outcome in range(uint64(throws.first_outcome[dice]), uint64(throws.first_outcome[dice + 1])):
        first, end = uint64(throws.first_choice[outcome]), uint64(throws.first_choice[outcome + uint64(1)])
        if not throws.inherited[outcome]:
            best = load(values, row + throws.choices[first])
        for choice in range(first + uint64(max(throws.inherited[outcome], 1)), end):
            best = larger(best, load(values, row + throws.choices[choice]))
        value = multiply_add(spread(throws.chance[outcome]), best, value)
    return value


def catch_up_values(game: Game, widest_gap: int) -> Floats:
    """Return by gap, from 0, the value of a turn that wins by gaining more than the gap and loses by gaining less."""
    throws = tabulate_throws(game)._replace(exact=False, win=1.0)
    gaps = np.arange(widest_gap + 1)
    table = np.concatenate([np.full(widest_gap, -1.0), [0.0], np.ones(throws.least_bank + 1)])
    last = np.maximum(gaps + 1, throws.least_bank)
    return opening_values(throws, LeafValues(table, widest_gap - gaps, last, np.full(len(gaps), -1.0)))
