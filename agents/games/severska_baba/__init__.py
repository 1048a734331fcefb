"""Severská bába."""

from ...solving.specialist import Specialist
from .expert_v1 import make_expert

SPECIALIST = Specialist(expert=make_expert, expert_v1=make_expert, had_solver_in_v1=lambda game: False)
