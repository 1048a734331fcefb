"""Jednička."""

from ...solving.specialist import Specialist
from . import scorer, solver

SPECIALIST = Specialist(solver=solver, scorer=scorer, fewest_states=solver.fewest_states)
