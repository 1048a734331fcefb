"""Macháček."""

from ...solving.specialist import Specialist
from . import scorer, solver
from .expert import make_expert

SPECIALIST = Specialist(solver=solver, scorer=scorer, expert=make_expert, expert_v1=make_expert)
