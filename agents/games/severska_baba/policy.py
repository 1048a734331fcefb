"""The search's moves in every position for two, as a table that the compiled loops read.

A decision has a move for each of the 256 lanes, which is stored as its rank among the decision's options. One bit of
that rank for all lanes is a *plane*, of four words. Within a *segment* of a turn's planes, equal planes are stored
once, and so are equal words. That saves four fifths of the memory.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import int64, uint64
from numpy.typing import NDArray

from ....envs.engine.index import distinct, with_room
from ....envs.engine.policy_table import EVENLY, UNKNOWN
from ....envs.engine.threads import in_parallel, thread_count
from ....envs.game import Game
from ....envs.games.severska_baba.state import ACCEPT, ALLOW, CHALLENGE, DUEL, STOP, THOR
from ....envs.intrinsics import count_bits, new_floats, prefetch
from ....envs.jit import Kernel, kernel, rule
from ....envs.lanes import LANES as DOUBLES, larger, load, load_doubled, smaller, spread, store, subtract, where_less
from ....envs.support.progress import Progress
from ...agent import Floats
from ...cache import Tables
from ...hashing import find, hash_table
from .backward_induction import BackwardInduction
from .decisions import EFFECT_BITS, NO_TERM, TERMS, Decisions, decision_key, decisions_of
from .endings import Endings
from .graph import TOLERANCE
from .outside import standing
from .starts import Values, leaves_of_turn
from .stones import LANES, NOTHING, WORST, Shifts, shifts_of, stones_in

VERSION = 2
GAMES = 4_000
MOST_TURNS = 450  # of 1.3 MB each

_MOST_THREADS = 3  # of 60 MB each
_WORDS = LANES // 64  # of a plane
_CONSTANTS = 2  # the first planes and words of each segment are all 0 and all 1, and are read from the first segment
_SEGMENT = 2**16 // _WORDS - _CONSTANTS  # planes, so that 16 bits can number their words
_COLUMN_SHIFT = DUEL + 3
_MOST_BITS = DUEL.bit_length()  # of a rank
_ROWS_AHEAD = 8
_REFUSES = 8  # the bit of `duels` above the minigame
_LOW_BITS = uint64(0x0101010101010101)


class Table(NamedTuple):
    """A turn is a flat index into (side, need - 1, the rival's need - 1)."""

    decisions: NDArray[np.int64]  # a hash table. An entry is bits for the actions, its planes, its first column.
    segments: NDArray[np.int64]  # by (turn, segment): its first row of `planes`, and of `words`
    planes_of: NDArray[np.uint16]  # by (turn, column): a plane of the column's segment
    planes: NDArray[np.uint16]  # by (plane, lane // 64): a word of the segment
    words: NDArray[uint64]  # a lane's bit is 8 * (lane % 8) + lane // 8 % 8
    duels: NDArray[np.uint8]  # by (turn, stones)


@rule
def look_up(table: Table, s: Any, o: Any) -> int:
    if s.phase > THOR:
        return EVENLY
    turn, stones = _turn(s, o), stones_in(s)
    if turn < 0:
        return UNKNOWN
    if s.phase >= CHALLENGE:
        duel = table.duels[turn, stones]
        return int(DUEL + duel % _REFUSES if s.phase == CHALLENGE else ACCEPT + duel // _REFUSES)
    entry = find(table.decisions, decision_key(s, o.groups_last))
    if entry < 0:
        return UNKNOWN
    rank, lane = 0, stones % LANES
    for bit in range(entry >> DUEL & 7):
        column = (entry >> _COLUMN_SHIFT) + bit
        rank += _bit(table, _word(table, turn, column, _plane(table, turn, column), lane), lane) << bit
    return _action(entry, rank)


@kernel
def look_up_dice(table: Table, slots: NDArray[np.void], rows: NDArray[np.int64], options: Any) -> NDArray[np.int64]:
    """Like `look_up` for many games of a `ManyGames`, but leave the duels UNKNOWN.

    Each read of a look-up waits for the one before. Here each is made for all rows in turn, so that the waits overlap.
    """
    o, actions, count = options[0], np.full(len(rows), UNKNOWN), 0
    asked, turns, lanes, entries, ranks, active, places = np.zeros((7, len(rows)), np.int64)
    for index, row in enumerate(rows):
        prefetch(slots[rows[min(index + _ROWS_AHEAD, len(rows) - 1)]], 0)
        s = slots[row].state
        asked[count], turns[count], lanes[count] = index, _turn(s, o), stones_in(s) % LANES
        entries[count] = decision_key(s, o.groups_last)
        count += (s.phase < CHALLENGE) & (turns[count] >= 0)
    for i in range(count):
        entries[i] = max(find(table.decisions, entries[i]), 0)
    for bit in range(_MOST_BITS):
        longer = 0
        for i in range(count):
            active[longer] = i
            longer += entries[i] >> DUEL & 7 > bit
        for i in active[:longer]:
            places[i] = _plane(table, turns[i], (entries[i] >> _COLUMN_SHIFT) + bit)
        for i in active[:longer]:
            places[i] = _word(table, turns[i], (entries[i] >> _COLUMN_SHIFT) + bit, places[i], lanes[i])
        for i in active[:longer]:
            ranks[i] += _bit(table, places[i], lanes[i]) << bit
    for i in range(count):
        action = _action(entries[i], ranks[i])
        if entries[i] and slots[rows[asked[i]]].mask[action]:
            actions[asked[i]] = action
    return actions


@rule
def _turn(s: Any, o: Any) -> int:
    """Return -1 if a total has reached the target."""
    side, need, rival_need = standing(o, s)
    return int((side * o.target + need - 1) * o.target + rival_need - 1) if min(need, rival_need) else -1


@rule
def _plane(table: Table, turn: int, column: int) -> int:
    plane = table.planes_of[uint64(turn), uint64(column)]
    return int(plane + table.segments[uint64(turn), uint64(column) // uint64(_SEGMENT), 0] * (plane >= _CONSTANTS))


@rule
def _word(table: Table, turn: int, column: int, plane: int, lane: int) -> int:
    word = table.planes[uint64(plane), uint64(lane >> 6)]
    return int(word + table.segments[uint64(turn), uint64(column) // uint64(_SEGMENT), 1] * (word >= _CONSTANTS))


@rule
def _bit(table: Table, word: int, lane: int) -> int:
    return int(int64(table.words[uint64(word)]) >> 8 * (lane & 7) + (lane >> 3 & 7) & 1)


@rule
def _action(entry: int, rank: int) -> int:
    for _ in range(rank):
        entry &= entry - 1
    return int(count_bits(uint64((entry & -entry) - 1)))


def tabulate(game: Game, starts: Values, progress: Progress) -> Tables:
    """Return the fields of a `Table`."""
    decisions, endings = decisions_of(game), Endings(game, starts)
    bits = np.ceil(np.log2(np.diff(decisions.first_options))).astype(np.int32)
    firsts = np.column_stack([decisions.first_options, np.cumsum([0, *bits.tolist()])]).astype(np.int32)
    turns, columns = list(np.argwhere(np.ones(starts[:, 1:, 1:].shape[:3])) + np.array([0, 1, 1])), int(firsts[-1, 1])
    planes_of = np.empty((len(turns), columns), np.uint16)
    segments = np.empty((len(turns), -(-columns // _SEGMENT), 2), np.int64)
    planes, words, used = np.empty((0, _WORDS), np.uint16), np.empty(0, uint64), (0, 0)
    workers = [_Worker(game, starts, endings, firsts) for _ in range(min(thread_count(), _MOST_THREADS))]

    def work(start: int, stop: int) -> None:
        for worker in range(start, stop):
            workers[worker].tabulate(turns[done + worker], planes_of[done + worker])

    for done in range(0, len(turns), len(workers)):
        progress(done / len(turns))
        in_parallel(work, count := min(len(workers), len(turns) - done))
        for turn, worker in enumerate(workers[:count], done):
            for segment, (own_planes, own_words) in enumerate(worker.segments):
                segments[turn, segment], ends = used, (used[0] + len(own_planes), used[1] + len(own_words))
                with_room(planes, ends[0])[used[0] : ends[0]] = own_planes
                with_room(words, ends[1])[used[1] : ends[1]] = own_words
                used = ends

    duels = (endings.minigames + _REFUSES * endings.refusals).astype(np.uint8).reshape(len(turns), -1)
    actions = np.add.reduceat(1 << decisions.actions.astype(np.int64), firsts[:-1, 0])
    entries = actions | bits.astype(np.int64) << DUEL | firsts[:-1, 1].astype(np.int64) << _COLUMN_SHIFT
    return Table(
        hash_table(decisions.keys, entries), segments, planes_of, planes[: used[0]], words[: used[1]], duels
    )._asdict()


class _Worker:
    """The memory in which one thread tabulates a turn."""

    def __init__(self, game: Game, starts: Values, endings: Endings, firsts: NDArray[np.int32]) -> None:
        self._game, self._starts, self._endings, self._firsts = game, starts, endings, firsts
        self._induction, self._decisions = BackwardInduction(game), decisions_of(game)
        self._planes = np.empty((firsts[-1, 1], _WORDS), uint64)
        self.segments: list[tuple[NDArray[np.uint16], NDArray[uint64]]] = []  # the planes and the words of each

    def tabulate(self, turn: Any, planes_of: NDArray[np.uint16]) -> None:
        nodes = self._induction.everything(leaves_of_turn(self._game, self._starts, *turn), TOLERANCE, afresh=True)
        values = nodes.ravel(), self._endings.of_turn(*turn).ravel()
        work, ranks = new_floats(2 * LANES), np.zeros(LANES // 8, uint64)
        shifts = shifts_of(DOUBLES, work.dtype)
        _WRITE_PLANES(self._decisions, self._firsts, shifts, *values, work, ranks.view(np.uint8), ranks, self._planes)
        self.segments = []
        for first in range(0, len(planes_of), _SEGMENT):
            planes, planes_of[first : first + _SEGMENT] = _merged(self._planes[first : first + _SEGMENT])
            words, numbers = _merged(planes.reshape(-1, 1))
            self.segments.append((numbers.reshape(planes.shape), words.ravel()))


def _merged(rows: NDArray[uint64]) -> tuple[NDArray[uint64], NDArray[np.uint16]]:
    """Return the different rows, and the number of each row among them."""
    rows = np.concatenate([np.repeat([[uint64(0)], [~uint64(0)]], rows.shape[1], axis=1), rows])
    firsts, numbers = distinct(rows.view(np.int32), np.zeros(len(rows), np.int32))
    return rows.take(firsts, axis=0), numbers[_CONSTANTS:].astype(np.uint16)


def _write_planes(
    d: Decisions,
    firsts: NDArray[np.int32],
    shifts: Shifts,
    nodes: NDArray[np.float32],
    endings: Floats,
    work: Floats,
    ranks: NDArray[np.uint8],
    rank_words: NDArray[uint64],
    planes: NDArray[uint64],
) -> None:
    """Rank the first of the best options, as `pick_best` does.

    `work` holds each lane's best value so far, and then its rank. `rank_words` is the memory of `ranks`.
    """
    zero, one, worst = spread(0.0), spread(1.0), spread(np.float64(WORST))
    for decision in range(len(firsts) - 1):
        first, last = int64(firsts[decision, 0]), int64(firsts[decision + 1, 0])
        for option in range(first, last if last - first > 1 else first):
            for lane in range(0, LANES, DOUBLES):
                value = _term(shifts, nodes, endings, d.terms[option, 1], lane)
                for term in range(2, TERMS):
                    if d.terms[option, term] != NO_TERM:
                        value = larger(value, _term(shifts, nodes, endings, d.terms[option, term], lane))
                if d.terms[option, 0] != NO_TERM:
                    value = smaller(value, _term(shifts, nodes, endings, d.terms[option, 0], lane))
                if d.actions[first] == ALLOW:  # the rival decides
                    value = subtract(zero, value)
                elif d.actions[option] == STOP:  # a sure win is taken at once
                    value = where_less(value, one, value, spread(2.0))
                best = worst if option == first else load(work, lane)
                store(work, LANES + lane, where_less(best, value, spread(option - first), load(work, LANES + lane)))
                store(work, lane, larger(best, value))
        for lane in range(len(ranks)):
            ranks[lane] = np.int32(work[uint64(LANES + lane)])
        for bit in range(firsts[decision + 1, 1] - firsts[decision, 1]):
            for word in range(_WORDS):
                bits = uint64(0)
                for eighth in range(8):
                    bits |= (rank_words[8 * word + eighth] >> uint64(bit) & _LOW_BITS) << uint64(eighth)
                planes[firsts[decision, 1] + bit, word] = bits


@rule
def _term(shifts: Shifts, nodes: NDArray[np.float32], endings: Floats, term: int, lane: int) -> Any:
    """Return a term's values in a block of lanes."""
    at, effect = (term >> EFFECT_BITS) * LANES + lane, term & (1 << EFFECT_BITS) - 1
    if at < len(endings):
        return load(endings, at)
    if effect == NOTHING:
        return _clipped(load_doubled(nodes, at))
    value, block = spread(np.float64(WORST)), uint64((effect * LANES + lane) // DOUBLES)
    for piece in range(shifts.firsts[block], shifts.firsts[block + uint64(1)]):
        moved = _clipped(load_doubled(nodes, at + shifts.distances[uint64(piece)]))
        value = where_less(spread(0.0), load(shifts.inside, piece * DOUBLES), moved, value)
    return value


@rule
def _clipped(values: Any) -> Any:
    return smaller(larger(values, spread(-1.0)), spread(1.0))


_WRITE_PLANES = Kernel(_write_planes, _nrt=False)
