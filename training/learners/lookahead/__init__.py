"""Value learning with look-ahead."""
