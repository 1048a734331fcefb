"""What evaluation returns, and how that is stored and shown."""
