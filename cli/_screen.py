"""Fits a game into a terminal of 80 by 24."""

import textwrap
from collections.abc import Iterable, Sequence

from ..envs.rendering.text import as_text, full_title, highlighted, name_panel, name_row, status
from ..envs.scene import Panel
from ..envs.state import State
from ..envs.support.errors import printable

COLUMNS = 80
ROWS = 21  # which leaves room for the last move, a comment on it and the prompt
_GAP = "   "


def wrap(text: str) -> str:
    lines = printable(text).split("\n")
    return "\n".join(textwrap.fill(line, COLUMNS, subsequent_indent="  ", break_on_hyphens=False) for line in lines)


def position(state: State, seat: int | None, below: str = "") -> str:
    """Show a position with its dice drawn, or if that takes too many rows, more tightly."""
    roomy = wrap(f"{as_text(state, seat)}\n{below}".rstrip())
    return roomy if roomy.count("\n") + 1 < ROWS else wrap("\n".join([*_tight(state, seat), below]).rstrip())


def _tight(state: State, seat: int | None) -> list[str]:
    scene, marked, mark = state.scene(seat), highlighted(state), "*" if state.is_over else ">"
    panels = scene.panels or [Panel()] * state.game.players
    seats = [
        f"{mark if other in marked else ' '} Seat {other}: {score} {name_panel(panel)}".rstrip()
        for other, (score, panel) in enumerate(zip(state.scores, panels, strict=True))
    ]
    title = f"{full_title(state.game.rules)}: {status(state)}"
    return [title, *_flow(map(name_row, scene.dice)), *_flow(scene.notes), *_sheet(scene.sheet), *_flow(seats)]


def _flow(items: Iterable[str]) -> list[str]:
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1] + _GAP + item) <= COLUMNS:
            lines[-1] += _GAP + item
        else:
            lines.append(item)
    return lines


def _sheet(sheet: Sequence[tuple[str, Sequence[str]]]) -> list[str]:
    """Cut the sheet into as many blocks as fit side by side."""
    lines: list[str] = []
    for height in range(1, len(sheet) + 1):
        blocks = [_block(sheet[first : first + height], height) for first in range(0, len(sheet), height)]
        lines = [_GAP.join(parts).rstrip() for parts in zip(*blocks, strict=True)]
        if max(map(len, lines)) <= COLUMNS:
            break
    return lines


def _block(rows: Sequence[tuple[str, Sequence[str]]], height: int) -> list[str]:
    rows = [("seat", [str(seat) for seat in range(len(rows[0][1]))]), *rows]
    left, width = max(len(label) for label, _ in rows), max(2, *(len(cell) for _, cells in rows for cell in cells))
    lines = [label.ljust(left) + "".join(f" {cell or '.':>{width}}" for cell in cells) for label, cells in rows]
    return lines + [" " * len(lines[0])] * (height + 1 - len(lines))
