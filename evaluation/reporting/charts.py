"""The report's charts, each as the address of an inline SVG image."""

import base64
import io
import math
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ...envs.support.errors import needs_extra
from ..results.records import Axis, PolicyMap
from ..results.runs import Checkpoint
from ..statistics.intervals import Estimate

with needs_extra("report"):
    import matplotlib
    from matplotlib.colors import ListedColormap
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch
    from matplotlib.ticker import EngFormatter, MaxNLocator

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#555555")
_LINES = ("-", "-.", ":")
_INK, _FAINT = "#1f2933", "#e4e7eb"
_LONGEST_LABEL = 44
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a name stays text
    "text.usetex": False,
    "svg.hashsalt": "kostky",  # the same input gives the same page
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.edgecolor": "#9aa5b1",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}


@matplotlib.rc_context(_STYLE)
def intervals(estimates: Sequence[tuple[str, Estimate]], unit: str, marks: Sequence[float] = ()) -> str:
    figure = Figure(figsize=(9, 0.75 + 0.26 * len(estimates)))
    axes = figure.subplots()
    for mark in marks:
        axes.axvline(mark, color="#9aa5b1", linewidth=0.8)
    for row, (_, estimate) in enumerate(estimates):
        ends = [end if math.isfinite(end) else estimate.mean for end in (estimate.low, estimate.high)]
        axes.plot(ends, [row, row], color=_COLOURS[0], linewidth=2, marker="|", markersize=9)
        axes.plot(estimate.mean, row, "o", color=_COLOURS[0], markersize=4)
    axes.set_yticks(range(len(estimates)), [_short(label) for label, _ in estimates])
    axes.set(ylim=(len(estimates) - 0.4, -0.6), xlabel=unit)
    axes.grid(color=_FAINT)
    return _address(figure)


@matplotlib.rc_context(_STYLE)
def learning_curves(groups: Mapping[str, Sequence[Sequence[Checkpoint]]], unit: str, top: tuple[str, float]) -> str:
    """Draw each group of runs in one colour, below the line of the strongest play."""
    figure = Figure(figsize=(9, 3.6 + 0.1 * len(groups)))
    axes = figure.subplots()
    handles = [axes.axhline(top[1], color=_INK, linestyle="--", linewidth=1)]
    for number, curves in enumerate(groups.values()):
        colour, line = _COLOURS[number % len(_COLOURS)], _LINES[number // len(_COLOURS) % len(_LINES)]
        for curve in curves:
            steps, strengths = [point.steps for point in curve], [point.strength for point in curve]
            (drawn,) = axes.plot(steps, strengths, color=colour, linestyle=line, marker=".", linewidth=1.3)
        handles.append(drawn)
    figure.legend(handles, [_short(label) for label in (top[0], *groups)], loc="outside lower center", ncols=3)
    axes.set(xlabel="training steps", ylabel=unit)
    axes.xaxis.set_major_formatter(EngFormatter(sep=" "))
    axes.grid(color=_FAINT)
    return _address(figure)


@matplotlib.rc_context(_STYLE)
def policy_maps(policy_map: PolicyMap, agent: str) -> str:
    figure = Figure(figsize=(9, 3.4))
    left, right = figure.subplots(1, 2, sharey=True)
    _draw_map(left, policy_map, policy_map.agent, _short(agent))
    _draw_map(right, policy_map, policy_map.optimal, "optimal, in the same positions")
    left.set_ylabel(_short(policy_map.up.feature))
    handles = [Patch(color=colour) for colour in _COLOURS[: len(policy_map.actions)]]
    figure.legend(handles, [_short(action) for action in policy_map.actions], loc="outside right center")
    return _address(figure)


def _draw_map(axes: "Axes", policy_map: PolicyMap, rows: Sequence[str], title: str) -> None:
    def span(axis: Axis, cells: int) -> tuple[float, float]:
        return axis.first - 0.5, axis.first - 0.5 + axis.step * cells

    cells = np.array([[math.nan if cell == "." else int(cell) for cell in row] for row in rows])
    axes.imshow(
        cells,
        cmap=ListedColormap(_COLOURS),
        vmin=-0.5,
        vmax=len(_COLOURS) - 0.5,
        origin="lower",
        aspect="auto",
        interpolation="nearest",
        extent=(*span(policy_map.across, cells.shape[1]), *span(policy_map.up, cells.shape[0])),
    )
    axes.set(title=title, xlabel=_short(policy_map.across.feature))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))


def _short(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else "…" + label[1 - _LONGEST_LABEL :]


def _address(figure: Figure) -> str:
    image = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the tables spell the name out
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
