"""Tallies, intervals and ratings."""
