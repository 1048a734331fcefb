"""What a viewer cannot know about a position. A viewer is a seat, or None for an onlooker, who knows no secret."""

import numpy as np

from ...envs.state import State


def imagined(state: State, viewer: int | None, rng: np.random.Generator) -> State:
    """Return a position that the viewer cannot tell from this one."""
    for seat in range(state.game.players) if viewer is None else [viewer]:
        state = state.resample(seat, rng)
    return state


def holds_secret(state: State, viewer: int | None = None) -> bool:
    """Say whether anything is hidden from the viewer, which it is if imagining the position takes a random draw."""
    if state.game.rules.secrets is None:
        return False
    rng = np.random.default_rng(0)
    unused = rng.bit_generator.state
    return imagined(state, viewer, rng).key() != state.key() or rng.bit_generator.state != unused
