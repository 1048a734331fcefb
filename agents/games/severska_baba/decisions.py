"""The decisions inside a turn, with the value of each action as a formula in the values of the graph's nodes.

The graph keeps only the moves that perfect play needs. These are all the legal ones, valued to the last bit as
search.py values them, but ready for all stones at once and with no states to copy.

An action's value is min(cap, max(first, second, third)), of those *terms* that it has. A term is a node and an effect.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....envs.engine.model import BareStates
from ....envs.game import Game
from ....envs.games.severska_baba.runes import ALGIZ, EHWAZ, FEHU, KAUNAZ, SCORING_RUNES, THURISAZ, size
from ....envs.games.severska_baba.state import (
    ALLOW,
    ATTACK_DIE,
    ATTACK_SHIELD,
    BLOCK,
    CHANGE,
    CHANGING,
    DEFEND,
    INTERRUPT,
    PREPARE,
    SAVE,
    STOP,
    STRIP,
    STRIP_ATTACK,
    STRIP_DEFENCE,
    THROW,
    YIELD,
)
from ....envs.intrinsics import count_bits
from ....envs.jit import Kernel, rule
from ...agent import Floats
from ...hashing import find_all, hash_table
from . import stones
from .graph import turn_of, turn_rules
from .positions import ENDING_KEYS, key_of, keys_after_move, keys_of, states_of
from .stones import COUNTS, EFFECTS, IMPOSSIBLE, LANES, NOTHING, SPEND_DEFENCE, stones_in

Numbers = NDArray[np.int64]

NO_TERM = -1
TERMS = 4
EFFECT_BITS = 6  # the lowest of a term

# The decisions that go with one node: of its dice, with and without the right to stop; of one or two stones to strip;
# and for each way to change, whether to interrupt it and whether to block.
_CHANGES = ALLOW - CHANGE
_MOST_TERMS = 3 * ALLOW  # of one decision
_DICE, _NO_STOP, _STRIPS, _INTERRUPTS, _BLOCKS, _KINDS = 0, 1, 2, 4, 4 + _CHANGES, 4 + 2 * _CHANGES


class Decisions(NamedTuple):
    keys: Numbers  # by decision
    places: Numbers  # a hash table of the decisions, by key
    first_options: NDArray[np.int32]  # by decision, and one more
    actions: NDArray[np.uint8]  # by option, ascending within a decision
    terms: NDArray[np.int32]  # by (option, term): the cap comes first


def decisions_of(game: Game) -> Decisions:
    return _decisions(turn_rules(game))


@rule
def decision_key(s: Any, groups_last: bool) -> int:
    """Return the key of a decision for two that is not part of a duel."""
    kind, rival_attack = _DICE if s.has_saved | s.has_changed else _NO_STOP, s.attack[1 - s.on_turn]
    if s.phase == STRIP:
        kind = _STRIPS + s.strips - 1
    elif s.phase == CHANGING:
        blocking = s.seat == s.on_turn
        change = count_bits(np.uint64(s.partner - 1)) // 4 + 1 if s.partner else 0
        kind, rival_attack = (_BLOCKS if blocking else _INTERRUPTS) + change, rival_attack + blocking
    return key_of(s, rival_attack, groups_last) * _KINDS + kind if rival_attack < COUNTS else -1


class Located(NamedTuple):
    decisions: Numbers  # by state, or -1
    lanes: Numbers  # by state
    order: Numbers  # the states that have a decision, sorted by it, so that what they read lies close together


def locate(game: Game, states: BareStates) -> Located:
    keys, lanes = np.empty((2, len(states)), np.int64)
    _WRITE_KEYS(states, game.settings.groups_last, keys, lanes)
    decisions = find_all(decisions_of(game).places, keys)
    return Located(decisions, lanes, np.argsort(decisions)[np.count_nonzero(decisions < 0) :])


def _write_keys(states: BareStates, groups_last: bool, keys: Numbers, lanes: Numbers) -> None:
    for row in range(len(states)):
        keys[row], lanes[row] = decision_key(states[row], groups_last), stones_in(states[row]) % LANES


def terms_of(game: Game, located: Located) -> tuple[Numbers, Numbers]:
    """Return the nodes and the lanes of all terms."""
    nodes, lanes = np.empty((2, len(located.order) * _MOST_TERMS), np.int64)
    count = _LIST_TERMS(decisions_of(game), located, nodes, lanes)
    return nodes[:count], lanes[:count]


def _list_terms(d: Decisions, located: Located, nodes: Numbers, lanes: Numbers) -> int:
    count = 0
    for row in located.order:
        decision, lane = located.decisions[row], located.lanes[row]
        for option in range(d.first_options[decision], d.first_options[decision + 1]):
            for column in range(TERMS):
                term = d.terms[option, column]
                moved_to = IMPOSSIBLE if term == NO_TERM else EFFECTS[term & (1 << EFFECT_BITS) - 1, lane]
                if moved_to != IMPOSSIBLE:
                    nodes[count], lanes[count] = term >> EFFECT_BITS, moved_to
                    count += 1
    return count


def option_values(game: Game, nodes: Any, endings: Floats, located: Located) -> Floats:
    """Return the `action_values` of states of one turn, given the values of its nodes. No decision gets only NaN."""
    values = np.full((len(located.lanes), game.model.actions), np.nan)
    _VALUE_OPTIONS(decisions_of(game), nodes, endings.reshape(-1, LANES), located, values)
    return values


def _value_options(d: Decisions, nodes: Any, endings: Floats, located: Located, values: Floats) -> None:
    for row in located.order:
        decision, lane = located.decisions[row], located.lanes[row]
        first = d.first_options[decision]
        for option in range(first, d.first_options[decision + 1]):
            value = -np.inf
            for term in range(1, TERMS):
                value = max(value, _term(nodes, endings, d.terms[option, term], lane))
            if d.terms[option, 0] != NO_TERM:
                value = min(value, _term(nodes, endings, d.terms[option, 0], lane))
            if value > -np.inf:
                values[row, d.actions[option]] = -value if d.actions[first] == ALLOW else value  # the rival decides


@rule
def _term(nodes: Any, endings: Floats, term: int, lane: int) -> Any:
    if term == NO_TERM:
        return -np.inf
    node, lane = term >> EFFECT_BITS, EFFECTS[term & (1 << EFFECT_BITS) - 1, lane]
    if lane == IMPOSSIBLE:
        return -np.inf
    return endings[node, lane] if node < len(endings) else min(max(np.float64(nodes[node, lane]), -1.0), 1.0)


_WRITE_KEYS, _LIST_TERMS = Kernel(_write_keys, _nrt=False), Kernel(_list_terms, _nrt=False)
_VALUE_OPTIONS = Kernel(_value_options, _nrt=False)


@lru_cache(4)
def _decisions(game: Game) -> Decisions:
    options = np.concatenate(list(_options(game)))
    nodes = turn_of(game).find(options[:, 0] // _KINDS)  # in their order, the terms that are read lie close together
    options = options[np.lexsort([options[:, 1], options[:, 0], nodes])]
    options = options[np.diff(options[:, :2], axis=0, prepend=-1).any(1)]
    firsts = np.flatnonzero(np.diff(options[:, 0], prepend=-1))
    keys, places = options[firsts, 0], hash_table(options[firsts, 0], np.arange(len(firsts)))
    first_options = np.append(firsts, len(options)).astype(np.int32)
    return Decisions(keys, places, first_options, options[:, 1].astype(np.uint8), options[:, 2:].astype(np.int32))


def _options(game: Game) -> Iterator[Numbers]:
    """Yield rows of (a decision's key, an action, its terms)."""
    turn, model, groups_last = turn_of(game), game.model, game.settings.groups_last

    def term(keys: Numbers, effect: int = NOTHING, where: Any = True) -> Numbers:
        return np.where(where, turn.find(np.where(where, keys, ENDING_KEYS[0])) << EFFECT_BITS | effect, NO_TERM)

    def rows(keys: Numbers, kind: Any, action: Any, *terms: Any, cap: Any = NO_TERM) -> Numbers:
        missing = [NO_TERM] * (TERMS - 1 - len(terms))
        return np.column_stack(np.broadcast_arrays(keys * _KINDS + kind, action, cap, *terms, *missing))

    keys = turn.keys[turn.keys > ENDING_KEYS[-1]]
    states = states_of(model, keys)
    deciding = (states["dice_to_throw"] == 0) & (keys_of(states, keys % COUNTS, groups_last) == keys)
    keys, states = keys[deciding], states.compress(deciding)
    states["defence"][:, 0] = states["phase"] == PREPARE
    after, parents, actions, *_ = model.successors(states)
    own, children = keys[parents], keys_after_move(after, keys[parents] % COUNTS, groups_last)
    kinds = np.where(states["has_saved"] | states["has_changed"], _DICE, _NO_STOP)
    dice = size(after["saved"].astype(np.int64) - states["saved"][parents])

    def of_dice(chosen: Any, *terms: Any, cap: Any = NO_TERM) -> Numbers:
        return rows(own[chosen], kinds[parents[chosen]], actions[chosen], *terms, cap=cap)

    found = [rows(keys, kinds, action, term(keys, effect)) for action, effect in _ATTACKS.items()]
    for (action, saved), effect in _EFFECTS.items():
        chosen = (actions == action) & ((dice == saved) | (action < SAVE))
        found.append(of_dice(chosen, term(children[chosen], effect)))

    for saved in (1, 2):
        chosen = (actions == _SAVE[KAUNAZ]) & (dice == saved)
        saves, attack = children[chosen], children[chosen] % COUNTS
        # Defence stones may run out only once there are no attack stones left to take.
        most = np.minimum(attack, saved)
        last = term(saves - most, np.take(stones.STRIP_DEFENCE, saved - most))
        fewer = [term(saves - taken, stones.STRIP_EXACTLY[saved - taken], taken < most) for taken in range(saved)]
        found.append(of_dice(chosen, last, *fewer))
        saves = saves[attack > 0]
        one_each = term(saves - 1, stones.STRIP_EXACTLY[1])
        yield rows(saves, _STRIPS, STRIP_ATTACK, term(saves - 1))
        yield rows(saves, _STRIPS, STRIP_DEFENCE, term(saves, stones.STRIP_EXACTLY[1]))
        if saved == 2:
            yield rows(saves, _STRIPS + 1, STRIP_ATTACK, one_each, term(saves - 2, where=saves % COUNTS > 1))
            yield rows(saves, _STRIPS + 1, STRIP_DEFENCE, one_each, term(saves, stones.STRIP_EXACTLY[2]))

    free, contested = ((actions >= CHANGE) & ((own % COUNTS > 0) == is_contested) for is_contested in (False, True))
    changing, change, interrupted = own[contested], actions[contested] - CHANGE, states.take(parents[contested])
    interrupted["attack"][:, 1] = 1
    model.move(interrupted, CHANGE)
    model.move(interrupted, INTERRUPT)
    allowed, blocked = term(children[contested]), term(children[contested] - 1, SPEND_DEFENCE)
    yielded = term(keys_after_move(interrupted, changing % COUNTS - 1, groups_last))
    found += [of_dice(free, term(children[free])), of_dice(contested, blocked, yielded, cap=allowed)]
    yield rows(changing, _INTERRUPTS + change, ALLOW, allowed)
    yield rows(changing, _INTERRUPTS + change, INTERRUPT, blocked, yielded)
    yield rows(changing, _BLOCKS + change, BLOCK, blocked)
    yield rows(changing, _BLOCKS + change, YIELD, yielded)

    yield (listed := np.concatenate(found))
    # A key does not tell whether a change has given the right to stop, so such a node has both decisions.
    twice = np.isin(listed[:, 0], keys[states["has_changed"] > 0] * _KINDS + _DICE) & (listed[:, 1] != STOP)
    yield listed[twice] + np.eye(1, listed.shape[1], dtype=np.int64) * (_NO_STOP - _DICE)


_SAVE = {rune: action for action, rune in enumerate(SCORING_RUNES, SAVE)}
_ATTACKS = {ATTACK_DIE: stones.WITHHOLD_DIE, ATTACK_SHIELD: stones.BREAK_SHIELD}
_EFFECTS = {  # by action and the dice that it saves
    (THROW, 0): NOTHING,
    (STOP, 0): NOTHING,
    (DEFEND, 0): SPEND_DEFENCE,
    **{(_SAVE[rune], dice): NOTHING for rune in (FEHU, EHWAZ) for dice in (1, 2)},
    **{(_SAVE[ALGIZ], dice): stones.GAIN_DEFENCE[dice] for dice in (1, 2)},
    **{(_SAVE[THURISAZ], dice): stones.GAIN_ATTACK[dice][0] for dice in (1, 2)},
}
