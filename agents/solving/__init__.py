"""Solving games, keeping their solutions, and choosing an expert where there is none."""
