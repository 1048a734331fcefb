"""The loop of `make_batch`, whose games are all the caller's. It is copied for each game, as loops.py is."""

from typing import Any

from numpy import int64, uint64

from .intrinsics import on_stack, prefetch, scale_row
from .layout import RESTART
from .loops import Array, accept, act, features, find_legal, look, restart, settle_usual, show, throw_dice
from .payoffs import add_earnings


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
            action = accept(context, o, slot, command) if command >= 0 else command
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
