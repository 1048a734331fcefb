"""A batch whose games can be saved as bare states, which outlast any layout of the engine's."""

import numpy as np

from ....envs.adapters.batch import Batch, Step
from ....envs.engine.machine import BareStates


class ResumableBatch(Batch):
    def bare_states(self) -> BareStates:
        return self._slots.states(self._slots.rows)

    def reset_to(self, states: BareStates, *, seed: int) -> Step:
        step, machine, records = self.reset(seed=seed), self.game.machine, self._slots.records
        step.observations[:], step.masks[:] = machine.observations(states), machine.masks(states)
        step.seats[:], records["state"] = states["seat"], states
        records["mask"][:, : machine.actions] = step.masks.view(np.uint8)
        return step
