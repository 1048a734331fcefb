"""Vrhcáby."""

from ...solving.specialist import Specialist
from . import solver
from .expert import make_expert

SPECIALIST = Specialist(solver=solver, fewest_states=solver.fewest_states, expert=make_expert, expert_v1=make_expert)
