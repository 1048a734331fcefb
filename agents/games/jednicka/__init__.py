"""Jednička."""

from ...solving.specialist import Specialist
from . import solver

SPECIALIST = Specialist(solver=solver)
