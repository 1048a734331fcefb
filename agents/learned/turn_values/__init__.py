"""Agents that search each turn exactly, and value the start of the next one by a network."""
