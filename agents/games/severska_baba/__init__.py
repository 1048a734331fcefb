"""Severská bába.

For two it is solved. positions.py, moves.py and graph.py make the one graph that all turns share.
backward_induction.py solves a turn for all stones at once, and solver.py does so for every pair of totals. That gives
the table of starts.py, whose error interval_iteration.py bounds. In play, depth_first.py solves what a position needs
of its turn, outside.py values the duels, and search.py values any state by the two.

For many positions at once, decisions.py and endings.py give the same values without copying states, and policy.py
tabulates the best moves from them.
"""
