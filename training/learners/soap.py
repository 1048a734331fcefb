"""SOAP (Vyas and others, 2024), which torch lacks: Adam, run along the principal axes of each matrix's gradients.

Choosing between afterstates needs values far more precise than Adam reaches in the same time.
"""

from collections.abc import Iterable
from typing import Any

import torch

_MOMENTUM, _MEMORY = 0.9, 0.99
_AXES_LAST = 40  # steps
_TINY = 1e-12  # added to gradients, or the averages of a dead unit decay into denormal floats, which are slow


class Soap(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[torch.nn.Parameter]) -> None:
        super().__init__(parameters, {})

    @torch.no_grad()
    def descend(self, rate: float) -> None:
        """Take a step against the gradients, and clear them."""
        for parameter in self.param_groups[0]["params"]:
            gradient, state = parameter.grad + _TINY, self.state[parameter]
            parameter.grad = None
            if not state:
                state.update(step=torch.zeros(()), mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
            steps = int(state["step"].add_(1))
            mean = state["mean"].lerp_(gradient, 1 - _MOMENTUM)
            if gradient.ndim == 1:
                direction = _scaled(mean, gradient, state)
            else:
                left, right = _axes(gradient, state, "left", steps), _axes(gradient.T, state, "right", steps)
                direction = left @ _scaled(left.T @ mean @ right, left.T @ gradient @ right, state) @ right.T
            parameter.sub_(direction, alpha=rate * (1 - _MEMORY**steps) ** 0.5 / (1 - _MOMENTUM**steps))


def _scaled(mean: torch.Tensor, gradient: torch.Tensor, state: dict[str, Any]) -> torch.Tensor:
    square: torch.Tensor = state["square"].lerp_(gradient.square(), 1 - _MEMORY)
    return mean / square.sqrt().add_(1e-9)


def _axes(gradient: torch.Tensor, state: dict[str, torch.Tensor], side: str, steps: int) -> torch.Tensor:
    """Track how the rows of the gradients vary together, and return the eigenvectors of that."""
    if steps == 1:
        state[f"{side}_spread"] = torch.zeros(len(gradient), len(gradient))
    spread = state[f"{side}_spread"].addmm_(gradient, gradient.T, beta=_MEMORY, alpha=1 - _MEMORY)
    if steps in (1, 2, 4, 8, 16) or steps % _AXES_LAST == 0:
        state[f"{side}_axes"] = torch.linalg.eigh(spread.double()).eigenvectors.float().contiguous()
    return state[f"{side}_axes"]
