"""Vrhcáby."""

from ...solving.specialist import Specialist
from . import solver
from .expert import make_expert

SPECIALIST = Specialist(solver=solver, expert=make_expert, expert_v1=make_expert)
