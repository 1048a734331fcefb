"""A policy drawn over two features, from the positions that it met. The two are those that best tell the right move."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from ...envs.engine.model import BareStates
from ...envs.game import Game
from ..results.records import MAP_ACTIONS, MAP_CELLS, Axis, PolicyMap

Integers = NDArray[np.int64]

_GAMES = 5_000  # about so many are sampled
_MOST_NUMBERS = 2_000_000
_CHOICES_TO_PICK_AXES = 20_000
_MOST_FEATURES = 32


class Sample:
    """The choices of some games, beside the best ones. Its size is bounded, however long the match."""

    def __init__(self, game: Game, games: int) -> None:
        self._game, self._one_in = game, max(games // _GAMES, 1)
        self._parts: list[Integers] = []
        self._room = _MOST_NUMBERS // (game.model.features + 2) if game.model.features <= _MOST_FEATURES else 0

    def add(self, deals: Integers, states: BareStates, made: Integers, best: Integers) -> None:
        rows = np.flatnonzero(deals % self._one_in == 0)[: self._room]
        if len(rows):
            self._room -= len(rows)
            numbers = self._game.model.numbers(states.take(rows))
            self._parts.append(np.column_stack([numbers, made[rows], best[rows]]))

    def policy_map(self) -> PolicyMap | str:
        """Return the map, or why there is none."""
        if (features := self._game.model.features) > _MOST_FEATURES:
            return f"the observation has {features} features, and two say little where there are over {_MOST_FEATURES}"
        if not self._parts:
            return "the agent had no choice to make"
        *columns, made, best = np.concatenate(self._parts).T
        actions, choices = np.unique(np.stack([made, best]), return_inverse=True)
        axes = [_axis(*named) for named in zip(self._game.observation_names, columns, strict=True) if np.ptp(named[1])]
        if len(actions) > MAP_ACTIONS:
            return f"{len(actions)} actions were in use, and a map tells only {MAP_ACTIONS} apart"
        if len(axes) < 2:
            return "fewer than two features varied"
        made, best = choices.reshape(2, -1)
        (up, rows), (across, cells) = max(combinations(axes, 2), key=lambda pair: _told(pair[0][1], pair[1][1], best))
        return PolicyMap(
            across=across,
            up=up,
            actions=[self._game.action_names[action] for action in actions],
            agent=_as_text(_counts(rows, cells, made)),
            optimal=_as_text(_counts(rows, cells, best)),
        )


def _axis(feature: str, values: Integers) -> tuple[Axis, Integers]:
    """Return an axis, and the cell of each value. Rare high values share the last cell."""
    first = int(values.min())
    grain = int(np.gcd.reduce(values - first))
    last = max(int(np.quantile(values, 0.998, method="higher")), first + grain)
    step = grain * ((last - first) // grain // MAP_CELLS + 1)
    return Axis(feature=feature, first=first, step=step), (np.minimum(values, last) - first) // step


def _counts(rows: Integers, columns: Integers, choices: Integers) -> Integers:
    shape = rows.max() + 1, columns.max() + 1, MAP_ACTIONS
    return np.bincount(np.ravel_multi_index((rows, columns, choices), shape), minlength=np.prod(shape)).reshape(shape)


def _told(rows: Integers, columns: Integers, choices: Integers) -> float:
    """Return the log likelihood of the choices, each foretold from the others in its cell."""
    some = slice(None, None, len(rows) // _CHOICES_TO_PICK_AXES + 1)
    counts = _counts(rows[some], columns[some], choices[some])
    overall = counts.sum((0, 1)) / counts.sum()
    chances = (np.maximum(counts - 1, 0) + overall) / np.maximum(counts.sum(2, keepdims=True), 1)
    return float(xlogy(counts, chances).sum())


def _as_text(counts: Integers) -> list[str]:
    return ["".join(row) for row in np.where(counts.any(2), counts.argmax(2).astype(str), ".")]
