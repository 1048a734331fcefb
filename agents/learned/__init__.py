"""Agents that learned from play, and their files. They need numpy alone."""
