"""The algorithms, each with its settings. None may import a solver or an expert."""
