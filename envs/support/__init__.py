"""Errors, files, formats and progress. Nothing here knows a game."""
