"""The loops that run a game's rules. `kernels.py` copies this module for each game, and fills in the rules below.

layout.py describes `slot`, `context` and `table`. As in the rules, `s` is a state and `o` the options.
"""

from typing import Any

from numpy import int64, uint64
from numpy.typing import NDArray

from ..contract import seat_after
from ..dice import FIRST_THROW, THROWS
from ..limits import MAX_PLAYERS
from .intrinsics import copy_row, on_stack, prefetch, scale_row
from .layout import ANY_SEAT, CALLER, DECIDING, OUTSIDE, RANDOM, RESTART, TERMINATED, THROWING, TRUNCATED, WAITING
from .payoffs import add_earnings, earned, forfeit
from .sampling import agent_bits, random_action
from .streams import DICE, SEATING, below, draw, split

Array = NDArray[Any]

_OF_THE_GAME: Any = None
start = legal = act = land = observe = restore = heuristic = _OF_THE_GAME

_NO_ACTION = -1


# Steps of one game


def clear(array: Array, length: int) -> None:
    for index in range(length):
        array[index] = 0


def features(context: Any, o: Any) -> int:
    """Derived and not stored, so that it is a constant wherever the number of players is."""
    a_seat = (len(context.numbers) - len(context.two_seats)) // (MAX_PLAYERS - 2)
    return int(len(context.two_seats) + (o.players - 2) * a_seat)


def look(context: Any, o: Any, s: Any, seat: int) -> None:
    """Leave in `context.seen` what a seat sees."""
    clear(context.numbers, features(context, o))
    # The bound changes nothing, but spares the rules their checks for negative indexes.
    observe(s, o, int64(min(uint64(seat), uint64(o.players - 1))), context.seen)


def find_legal(o: Any, s: Any, holder: Any, can_act: bool) -> None:
    clear(holder.mask_words, len(holder.mask_words))
    if can_act:
        legal(s, o, holder.mask)
    else:
        holder.mask[0] = True


def restart(o: Any, slot: Any) -> None:
    slot.episodes += 1
    slot.key = split(slot.seed, slot.episodes)
    slot.first = slot.wanted_first
    if slot.first == ANY_SEAT:
        slot.first = below(draw(slot.key, SEATING, 0, 0, 0), o.players)
    slot.steps = slot.throws = slot.throws_turn = 0
    slot.called = slot.illegal = False
    clear(slot.state_words, len(slot.state_words))
    start(slot.state, o)


def throw_dice(o: Any, slot: Any) -> None:
    s = slot.state
    # Counting throws within the turn deals two agents the same dice again after their choices have differed.
    slot.throws = slot.throws * (s.turns == slot.throws_turn) + 1
    slot.throws_turn = s.turns
    first, last = FIRST_THROW[uint64(s.dice_to_throw)], FIRST_THROW[uint64(s.dice_to_throw + 1)]
    slot.landed = THROWS[uint64(first + below(draw(slot.key, DICE, s.seat, s.turns, slot.throws), last - first))]
    s.dice_to_throw = 0
    land(s, o, int64(slot.landed))


def accept(context: Any, o: Any, slot: Any, action: int) -> int:
    """Return the action to play in place of one from outside, if any."""
    if slot.status != WAITING:
        slot.called, slot.illegal = True, False
    if slot.state.winners or slot.steps >= context.hard_stop:
        return _NO_ACTION
    if slot.mask[uint64(action)]:
        return action
    slot.illegal = True
    if not context.substitute:
        forfeit(context, o, slot.state)
        return _NO_ACTION
    action = 0
    while not slot.mask[action]:
        action += 1
    return action


def advance(context: Any, o: Any, slot: Any, command: int, pauses: bool) -> int:
    """Carry out a command, then play on until someone outside is needed. Return the slot's status."""
    s, action = slot.state, _NO_ACTION
    if command >= 0:
        action = accept(context, o, slot, command)
    elif command == RESTART:
        restart(o, slot)
    may_throw = not pauses or command < RESTART
    while True:
        if action >= 0:
            act(s, o, action)
            slot.steps += 1
        while s.dice_to_throw and may_throw:
            throw_dice(o, slot)
            may_throw = not pauses
        can_act = not (s.winners or s.dice_to_throw or slot.steps >= context.hard_stop)
        find_legal(o, s, slot, can_act)
        if not can_act:
            return TERMINATED if s.winners else THROWING if s.dice_to_throw else TRUNCATED

        player = context.players[uint64(seat_after(o, s.seat, o.players - slot.first))]
        if player == CALLER:
            return TRUNCATED if slot.steps >= context.max_steps and slot.called else DECIDING
        if player == OUTSIDE:
            return WAITING
        if player == RANDOM:
            action = random_action(slot)
        else:
            look(context, o, s, s.seat)
            action = heuristic(context.seen, o, slot.mask, below(agent_bits(slot), context.heuristic_draws))


def step(context: Any, o: Any, slot: Any, command: int, pauses: bool, rewards: Array, row: Any) -> None:
    """Advance a slot, add what that pays to `rewards[row]`, and look through its viewer's eyes."""
    if command != RESTART:
        add_earnings(context, o, slot, rewards, row, -1.0)
    slot.status = advance(context, o, slot, command, pauses)
    add_earnings(context, o, slot, rewards, row, 1.0)
    look(context, o, slot.state, slot.first if slot.status >= TERMINATED else slot.state.seat)


def step_table(tables: Array, command: int) -> tuple[int, int, bool]:
    table = tables[0]
    context, slot = table.context, table.slot
    if slot.status != WAITING or command == RESTART:
        clear(table.rewards[0], context.callers)
    step(context, context.options, slot, command, context.pause_at_dice, table.rewards, 0)
    scale_row(table.observation, 0, features(context, context.options), context.numbers, context.units)
    return slot.status, slot.state.seat, slot.illegal


# Many games. Each loop is compiled twice, once with the usual terms as constants, which runs a third faster.


def settle_usual(context: Any, o: Any) -> bool:
    """Return whether the terms are the usual ones, and if so restate them where the compiler can see it."""
    if o.players != 2 or context.pays_as_it_goes or context.pause_at_dice:
        return False
    o.players = 2
    context.pays_as_it_goes = context.pause_at_dice = False
    return True


def show(context: Any, o: Any, slot: Any, out: Any, row: Any) -> None:
    scale_row(out.observations, row, features(context, o), context.numbers, context.units)
    copy_row(out.masks, row, context.actions, slot.mask)
    out.seats[row] = slot.state.seat


def step_slots(contexts: Array, slots: Array, rows: Array, commands: Array, out: Any) -> None:
    context, o = on_stack(contexts[0]), on_stack(contexts[0].options)
    if settle_usual(context, o):
        step_rows(context, o, slots, rows, commands, out)
    else:
        step_rows(on_stack(contexts[0]), contexts[0].options, slots, rows, commands, out)


def step_rows(context: Any, o: Any, slots: Array, rows: Array, commands: Array, out: Any) -> None:
    pauses = context.pause_at_dice  # read once, so that it stays a constant
    for index in range(len(rows)):
        row = uint64(rows[index])
        slot = slots[row]
        step(context, o, slot, commands[index], pauses, out.rewards, row)
        out.statuses[row], out.illegal[row] = slot.status, slot.illegal
        show(context, o, slot, out, row)


def step_batch(contexts: Array, slots: Array, commands: Array, out: Any, first: int, last: int) -> None:
    context, o = on_stack(contexts[0]), on_stack(contexts[0].options)
    if settle_usual(context, o):
        step_and_restart(context, o, slots, commands, out, first, last)
    else:
        step_and_restart(on_stack(contexts[0]), contexts[0].options, slots, commands, out, first, last)


def step_and_restart(context: Any, o: Any, slots: Array, commands: Array, out: Any, first: int, last: int) -> None:
    """Step games whose seats are all the caller's, and restart those that end."""
    for row in range(uint64(first), uint64(last)):
        slot, command = slots[row], commands[row]
        prefetch(slot, 4)
        s, restarting = slot.state, command == RESTART
        if not restarting:
            add_earnings(context, o, slot, out.rewards, row, -1.0)
            action = accept(context, o, slot, command)
            if slot.illegal:
                out.illegal[row] = True
            if action >= 0:
                act(s, o, action)
                slot.steps += 1
        while True:
            if restarting:
                restart(o, slot)
            while s.dice_to_throw:
                throw_dice(o, slot)
            add_earnings(context, o, slot, out.rewards, row, 1.0)
            if restarting or not (s.winners or slot.steps >= context.max_steps):
                break
            out.terminated[row], out.truncated[row], restarting = s.winners != 0, s.winners == 0, True
            for seat in range(o.players):
                look(context, o, s, seat)
                scale_row(
                    out.finals, int64(row) * o.players + seat, features(context, o), context.numbers, context.units
                )
        find_legal(o, s, slot, not s.winners)
        look(context, o, s, s.seat)
        show(context, o, slot, out, row)


# Bare states, for machine.py


def start_states(contexts: Array, states: Array) -> None:
    for row in range(len(states)):
        start(states[row], contexts[0].options)


def move_states(contexts: Array, states: Array, moves: Array, rewards: Array) -> None:
    context, o = contexts[0], contexts[0].options
    for row in range(len(states)):
        s = states[row]
        before = earned(context, o, s, 0)  # before the end only a lone player has earned anything
        if s.dice_to_throw:
            s.dice_to_throw = 0
            land(s, o, moves[row])
        else:
            act(s, o, moves[row])
        for seat in range(o.players):
            rewards[row, seat] = earned(context, o, s, seat) - before


def mask_states(contexts: Array, states: Array, masks: Array) -> None:
    context = on_stack(contexts[0])
    for row in range(len(states)):
        s = states[row]
        find_legal(context.options, s, context, not (s.winners or s.dice_to_throw))
        copy_row(masks, row, context.actions, context.mask)


def view_states(contexts: Array, states: Array, seats: Array, numbers: Array) -> None:
    context = on_stack(contexts[0])
    for row in range(len(states)):
        look(context, context.options, states[row], seats[row])
        copy_row(numbers, row, features(context, context.options), context.numbers)


def restore_states(contexts: Array, numbers: Array, states: Array) -> None:
    context = on_stack(contexts[0])
    for row in range(len(states)):
        for column in range(features(context, context.options)):
            context.numbers[column] = numbers[row, column]
        restore(context.seen, context.options, states[row])


def count_heuristic_choices(contexts: Array, numbers: Array, masks: Array, counts: Array) -> None:
    context = on_stack(contexts[0])
    for row in range(len(numbers)):
        for column in range(features(context, context.options)):
            context.numbers[column] = numbers[row, column]
        for action in range(context.actions):
            context.mask[action] = masks[row, action]
        for number in range(context.heuristic_draws):
            action = heuristic(context.seen, context.options, context.mask, number)
            if 0 <= action < context.actions:
                counts[row, action] += 1
