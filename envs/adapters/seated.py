"""Many games of one seat against opponents: what the Gymnasium and SB3 vectors share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..engine.slots import Outputs, Rows, Slots
from ..engine.table import environment_key
from ..engine.terms import Terms
from ..support.errors import Refusal
from . import shared


class SeatedSlots(Slots):
    """Slot i with seed s plays the games of the single environment with that seed."""

    def __init__(self, terms: Terms, size: int, render_mode: str | None) -> None:
        super().__init__(terms, size)
        self.render_mode = shared.checked_render_mode(render_mode)
        self.seed(np.random.default_rng().integers(2**64, size=self.size, dtype=np.uint64))

    def reset(self, seeds: Sequence[int | None] | None, rows: Rows) -> Outputs:
        """Restart these rows, with their seeds if they have any, and return what every row shows."""
        if seeds is not None:
            if len(seeds) != self.size:
                raise Refusal(f"Give one seed, or a list of {self.size}, not of {len(seeds)}.")
            seeded = np.array([row for row in rows.tolist() if seeds[row] is not None], np.int64)
            self.seed([environment_key(seeds[row]) for row in seeded.tolist()], seeded)
        out = self.new_outputs()
        if len(rows) < self.size:
            self.require_start()
            out.observations[:] = self.game.machine.observations(self.states(self.rows), self.records["first"])
            out.masks[:] = self.masks()
        self.restart(rows, out)
        return out

    def render(self, row: int, mode: str | None) -> Any:
        return shared.render(mode, self.state(row), int(self.records["first"][row]))
