"""Moves in words."""

from collections.abc import Sequence

from ..scene import HIDDEN
from ..state import State
from .text import name_faces, name_row


def is_secret(state: State) -> bool:
    """Say whether only `state.seat` may see the coming action or dice."""
    secrets = state.game.rules.secrets
    return secrets is not None and secrets.is_private(state.record, state.game.settings)


def name_move(state: State, move: str | Sequence[int], seat: int | None = None) -> str:
    """Name the action or the throw that follows a state, as a seat sees it, by default as an onlooker does."""
    hidden = seat != state.seat and is_secret(state)
    if isinstance(move, str):
        return f"Seat {state.seat}: {'a secret choice' if hidden else move}"
    return f"Seat {state.seat} throws {name_faces([HIDDEN] * len(move) if hidden else move)}"


def narrate(before: State, move: str | Sequence[int], after: State, seat: int | None = None) -> str:
    """Name a move, with the symbols on its dice, the dice that it uncovered and the totals that it changed."""
    told = name_move(before, move, seat)
    if isinstance(move, str):
        if _hides_dice(before) and not _hides_dice(after):
            told += "".join(f" ({name_row(row)})" for row in after.scene().dice)
    elif not is_secret(before) and (rows := [row for row in after.scene().dice if row.symbols]):
        told += f" ({name_faces(move, rows[0].symbols)})"
    totals = enumerate(zip(before.scores, after.scores, strict=True))
    changes = [f"seat {other} has {new} ({new - old:+})" for other, (old, new) in totals if new != old]
    return f"{told} → {', '.join(changes)}" if changes else told


def _hides_dice(state: State) -> bool:
    return state.game.rules.secrets is not None and any(HIDDEN in row.faces for row in state.scene().dice)
