"""All that is particular to one game. Each folder declares what it offers as its `SPECIALIST`."""
