"""Binds the loops to one game's rules."""

from functools import cache
from types import FunctionType
from typing import Any, NamedTuple

from ..contract import Rules
from ..fingerprint import fingerprint
from ..jit import Kernel, clone, rule
from . import loops


class Kernels(NamedTuple):
    step_table: Kernel[..., tuple[int, int, bool]]
    step_slots: Kernel[..., None]
    step_batch: Kernel[..., None]
    start_states: Kernel[..., None]
    move_states: Kernel[..., None]
    mask_states: Kernel[..., None]
    view_states: Kernel[..., None]
    restore_states: Kernel[..., None]
    count_heuristic_choices: Kernel[..., None]


def _no_setup(s: Any, o: Any) -> None:
    pass


@cache
def kernels_for(rules: Rules) -> Kernels:
    own = {name: getattr(rules, name) for name in ("start", "legal", "act", "land", "observe", "restore", "heuristic")}
    own = {"start": _no_setup} | {name: function for name, function in own.items() if function}
    tag = fingerprint(*own.values())
    namespace = vars(loops) | {name: rule(function) for name, function in own.items()}
    for name, function in vars(loops).items():
        if isinstance(function, FunctionType) and function.__module__ == loops.__name__:
            namespace[name] = rule(clone(function, namespace, tag))
    return Kernels(*(Kernel(namespace[name], rules.name, _nrt=False) for name in Kernels._fields))
