"""Learned values between turns, under an exact search of the turn."""
