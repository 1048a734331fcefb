"""A position as HTML, for notebooks. It sets no colours, so that it suits any theme."""

from collections.abc import Iterable
from html import escape

from ..scene import HIDDEN, DiceRow, Panel
from .text import Position, full_title, highlighted, name_faces, name_panel, status


def as_html(state: Position) -> str:
    """Show a position as an onlooker sees it."""
    scene, seats = state.scene(), range(state.game.players)
    marked, mark = highlighted(state), " ★" if state.is_over else " ◂"
    panels = [name_panel(panel) for panel in scene.panels or [Panel() for _ in seats]]
    rows = [("total", tuple(map(str, state.scores))), *([("", tuple(panels))] if any(panels) else []), *scene.sheet]
    parts = [
        f"<p><b>{escape(full_title(state.game.rules))}</b>: {status(state)}</p>",
        *(f"<div>{escape(row.label)}: {_dice(row)}</div>" for row in scene.dice),
        *(f"<div>{escape(note)}</div>" for note in scene.notes),
        "<table>",
        _row("th", ["", *(f"Seat {seat}{mark * (seat in marked)}" for seat in seats)]),
        *(_row("td", [label, *cells]) for label, cells in rows),
        "</table>",
    ]
    return "\n".join(["<div>", *parts, "</div>"])


def _dice(row: DiceRow) -> str:
    words = escape(name_faces(row.faces, row.symbols))
    if row.symbols:
        return words
    faces = "".join("?" if face == HIDDEN else "⚀⚁⚂⚃⚄⚅"[face - 1] for face in row.faces)
    return f'<span title="{words}" style="font-size: 2.5em; line-height: 1.1; vertical-align: middle">{faces}</span>'


def _row(tag: str, cells: Iterable[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"
